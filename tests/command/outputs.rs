//! Outputs appear whole or not at all, wherever their paths lead.

use crate::support::*;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

fn one_matrix() -> Folder {
    Folder::with("a.npy", &npy("<f4", &[1, 1], &[4.0f32]))
}

#[track_caller]
fn assert_inverse(file: &[u8]) {
    assert_eq!(parse::<f32>(file).1, [0.25]);
}

#[test]
fn the_output_may_be_the_input_and_keeps_its_permissions() {
    let folder = one_matrix();
    fs::set_permissions(folder.path("a.npy"), Permissions::from_mode(0o640)).unwrap();
    folder.run("invert a.npy -o a.npy").exits(0);
    assert_inverse(&folder.read("a.npy"));
    assert_eq!(fs::metadata(folder.path("a.npy")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(folder.names(), ["a.npy"]);
}

#[test]
fn a_write_protected_file_is_replaced_only_by_those_who_may_write_it() {
    let folder = one_matrix();
    folder.write("x.npy", b"old");
    fs::set_permissions(folder.path("x.npy"), Permissions::from_mode(0o444)).unwrap();
    let is_root = File::options().write(true).open(folder.path("x.npy")).is_ok();
    folder.run("invert a.npy -o x.npy").exits(if is_root { 0 } else { 2 });
    assert_eq!(folder.read("x.npy") == b"old", !is_root);
}

#[test]
fn a_link_stays_and_its_target_is_written() {
    let folder = one_matrix();
    symlink("target.npy", folder.path("link.npy")).unwrap();
    // The link dangles at first.
    for _ in 0..2 {
        folder.run("invert a.npy -o link.npy").exits(0);
        assert!(folder.path("link.npy").is_symlink());
        assert_inverse(&folder.read("target.npy"));
        folder.write("target.npy", b"old");
    }
    symlink("loop.npy", folder.path("loop.npy")).unwrap();
    folder.run("invert a.npy -o loop.npy").fails(&["loop.npy"]);
}

#[test]
fn a_named_pipe_is_written_and_not_replaced() {
    let folder = one_matrix();
    Run::of(folder.program("mkfifo").arg("pipe"), &[]).exits(0);
    let pipe = folder.path("pipe");
    let reader = std::thread::spawn(move || fs::read(pipe).unwrap());
    folder.run("invert a.npy -o pipe").exits(0);
    assert!(fs::metadata(folder.path("pipe")).unwrap().file_type().is_fifo());
    assert_inverse(&reader.join().unwrap());
}

#[test]
fn a_bad_destination_is_named_and_nothing_is_written() {
    let folder = one_matrix();
    symlink("x.npy", folder.path("link.npy")).unwrap();
    let cases: [(&str, &[&str]); 7] = [
        ("-o missing/x.npy", &["missing/x.npy", "folder"]),
        ("-o x.npy --status missing/s.npy", &["missing/s.npy", "folder"]),
        ("-o .", &["folder"]),
        ("-o new/", &["new/", "folder"]),
        ("-o x.npy --status ./x.npy", &["same file"]),
        ("-o x.npy --status link.npy", &["same file"]),
        ("-o x.npy --status a.npy", &["a.npy", "input"]),
    ];
    for (outputs, words) in cases {
        folder.run(&format!("invert a.npy {outputs}")).fails(words);
        assert_eq!(folder.names(), ["a.npy", "link.npy"]);
    }
}

#[test]
fn a_full_disk_leaves_both_outputs_as_they_were() {
    let folder = Folder::with("a.npy", TRACKS);
    folder.write("x.npy", b"old");
    folder.write("s.npy", b"old");
    // A limit on the size of files stands in for the disk. The statuses fit, and the results do not.
    let script = "trap '' XFSZ; ulimit -f 64; exec \"$0\" invert a.npy -o x.npy --status s.npy";
    Run::of(folder.program("sh").args(["-c", script]).arg(binary()), &[]).fails(&["x.npy"]);
    assert_eq!([folder.read("x.npy"), folder.read("s.npy")], [b"old"; 2]);
    assert_eq!(folder.names(), ["a.npy", "s.npy", "x.npy"]);
}

#[test]
fn a_signal_leaves_the_old_output_and_nothing_else() {
    for signal in ["INT", "TERM", "KILL"] {
        let folder = Folder::with("x.npy", b"old");
        let mut child =
            folder.command("invert - -o x.npy --status s.npy --threads 1").spawn().unwrap();
        // More than a chunk and a pipe hold, so results are on their way when this returns.
        let start = npy("<f8", &[1 << 30, 1, 1], &vec![2.0f64; 600_000]);
        child.stdin.as_mut().unwrap().write_all(&start).unwrap();
        let script = format!("kill -{signal} {}", child.id());
        Run::of(folder.program("sh").args(["-c", &script]), &[]).exits(0);
        assert!(!child.wait().unwrap().success());
        assert_eq!(folder.read("x.npy"), b"old");
        assert_eq!(folder.names(), ["x.npy"]);
    }
}

#[test]
fn a_closed_pipe_does_not_panic() {
    let folder = one_matrix();
    let run = |arguments| {
        let (_, writer) = io::pipe().unwrap();
        Run::of(folder.command(arguments).stdout(writer), &[])
    };
    for arguments in ["invert a.npy -o x.npy", "info", "--help", "bench --sizes 2 --counts 1"] {
        let run = run(arguments);
        run.exits(0);
        assert!(!run.stderr.contains("error"), "{}", run.stderr);
    }
    assert_inverse(&folder.read("x.npy"));
    // This is more than a pipe holds, in case another test's child still has its other end.
    folder.write("a.npy", TRACKS);
    run("invert a.npy -o -").fails(&["Broken pipe"]);
}

#[test]
fn earlier_outputs_go_back_if_a_later_one_cannot_take_its_place() {
    let folder = Folder::with("s.npy", b"old");
    let mut child =
        folder.command("qr - -o r.npy --q q.npy --status s.npy --threads 1").spawn().unwrap();
    // More than a pipe holds, so the outputs are open when this returns.
    let (file, mut stdin) =
        (npy("<f8", &[50_000, 1, 1], &[2.0f64; 50_000]), child.stdin.take().unwrap());
    stdin.write_all(&file[..file.len() - 1]).unwrap();
    fs::create_dir(folder.path("r.npy")).unwrap();
    stdin.write_all(&file[file.len() - 1..]).unwrap();
    drop(stdin);
    assert_eq!(child.wait().unwrap().code(), Some(2));
    assert_eq!(folder.read("s.npy"), b"old");
    assert_eq!(folder.names(), ["r.npy", "s.npy"]);

    let name = "x".repeat(248);
    folder.write("a.npy", &file);
    folder.run(&format!("invert a.npy -o {name} --status s.npy")).fails(&["247 bytes"]);
    folder.run("invert a.npy -o x.npy --status s.npy").exits(0);
    assert!(!folder.names().iter().any(|name| name.starts_with(".batchmat")));
}

#[test]
fn a_redirected_file_counts_as_that_file() {
    let folder = one_matrix();
    for (arguments, cause) in [
        ("invert - -o x.npy --status a.npy <a.npy", "input"),
        ("invert a.npy -o - --status s.npy >s.npy", "same file"),
    ] {
        let script = format!("exec \"$0\" {arguments}");
        Run::of(folder.program("sh").args(["-c", &script]).arg(binary()), &[]).fails(&[cause]);
    }
    assert_eq!(folder.load::<f32>("a.npy").1, [4.0]);
}
