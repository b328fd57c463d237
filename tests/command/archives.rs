//! An array of an .npz file is read as the .npy file that it is.

use crate::support::*;
use std::io::{Cursor, Write};
use zip::CompressionMethod::{self, Deflated, Stored};
use zip::write::{SimpleFileOptions, ZipWriter};

fn npz(method: CompressionMethod, arrays: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, array) in arrays {
        // As NumPy does.
        let options = SimpleFileOptions::default().compression_method(method).large_file(true);
        archive.start_file(format!("{name}.npy"), options).unwrap();
        archive.write_all(array).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn the_only_array_needs_no_name_in_a_file_or_a_pipe() {
    let folder = Folder::with("a.npy", TRACKS);
    folder.run("invert a.npy -o expected.npy").exits(0);
    for method in [Stored, Deflated] {
        folder.write("a.npz", &npz(method, &[("arr_0", TRACKS)]));
        folder.run("invert a.npz -o x.npy").exits(0);
        Run::of(&mut folder.command("invert - -o y.npy"), &folder.read("a.npz")).exits(0);
        assert!(
            [folder.read("x.npy"), folder.read("y.npy")]
                .iter()
                .all(|x| *x == folder.read("expected.npy"))
        );
    }
}

#[test]
fn one_of_several_is_named_and_the_archive_is_never_replaced() {
    let [a, b] = [2.0f64, 3.0].map(|entry| npy("<f8", &[1, 1], &[entry]));
    let archive = npz(Deflated, &[("a", &a), ("b:2", &b)]);
    let folder = Folder::with("both.npz", &archive);
    folder.run("solve both.npz:a both.npz:b:2 -o x.npy").exits(0);
    assert_eq!(folder.load::<f64>("x.npy").1, [1.5]);
    folder.run("invert both.npz -o x.npy").fails(&["\"a\", \"b:2\"", ":NAME"]);
    folder.run("invert both.npz:c -o x.npy").fails(&["no array \"c\""]);
    folder.run("invert x.npy:a -o y.npy").fails(&["not an .npz"]);
    for arguments in
        ["both.npz:a -o both.npz", "both.npz:a -o both.npz:a", "x.npy -o y.npy --status both.npz"]
    {
        folder.run(&format!("invert {arguments}")).fails(&["archive"]);
    }
    assert_eq!(folder.read("both.npz"), archive);
}

#[test]
fn a_changed_bit_is_an_error_and_nothing_is_written() {
    let mut archive = npz(Stored, &[("a", TRACKS)]);
    archive[TRACKS.len() / 2] ^= 1;
    let folder = Folder::with("a.npz", &archive);
    folder.run("invert a.npz -o x.npy").fails(&["a.npz", "checksum"]);
    assert_eq!(folder.names(), ["a.npz"]);
}
