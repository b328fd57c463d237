//! Bad input exits with 2, names the file and the cause, and changes nothing.

use crate::support::*;

const NOTHING: &[u8] = &[];

#[track_caller]
fn refused(file: &[u8], words: &[&str]) {
    let folder = Folder::with("bad.npy", file);
    folder.write("x.npy", b"old");
    let run = folder.run("invert bad.npy -o x.npy --status s.npy");
    run.fails(words);
    run.fails(&["bad.npy"]);
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    assert_eq!(folder.read("x.npy"), b"old");
    assert_eq!(folder.names(), ["bad.npy", "x.npy"]);
}

#[test]
fn a_file_cut_anywhere_is_truncated() {
    refused(NOTHING, &["empty"]);
    for length in [3, 7, 9, 11, 12, 40, 127, 128, 1000, TRACKS.len() - 1] {
        refused(&TRACKS[..length], &["truncated"]);
    }
}

#[test]
fn a_pipe_that_ends_early_changes_nothing() {
    for is_fortran in [false, true] {
        let file = with_header(1, &dictionary("<f4", is_fortran, &[1 << 20, 2, 2]), &[0; 999]);
        let folder = Folder::with("x.npy", b"old");
        Run::of(&mut folder.command("invert - -o x.npy --status s.npy"), &file)
            .fails(&["standard input", "truncated"]);
        assert_eq!((folder.read("x.npy"), folder.names().len()), (b"old".to_vec(), 1));
    }
}

#[test]
fn a_shape_must_fit_the_file_and_be_square() {
    refused(&npy("<f8", &[1 << 40, 5, 5], &[0.0; 25]), &["truncated", "(1099511627776, 5, 5)"]);
    refused(&npy("<f8", &[1 << 62, 2, 2], NOTHING), &["larger than any file"]);
    refused(&npy("<f8", &[0, 1 << 40, 1 << 40], NOTHING), &["larger than any file"]);
    refused(&npy("<f8", &[2, 3, 4], &[0.0; 24]), &["(2, 3, 4)", "not square"]);
    refused(&npy("<f8", &[4], &[0.0; 4]), &["(4,)", "(..., n, n)"]);
    refused(&npy("<f8", &[], &[0.0]), &["()", "(..., n, n)"]);
}

#[test]
fn data_that_is_not_numbers_is_named() {
    let kinds = [
        ("<c32", "complex long double"),
        ("<U2", "text"),
        ("|S3", "text"),
        ("|O", "objects"),
        ("<M8[ns]", "dates"),
        ("<m8[25s]", "real numbers"),
        ("|V4", "raw bytes"),
        ("<f16", "long double"),
    ];
    for (descr, cause) in kinds {
        refused(&npy(descr, &[1, 1], &[0u8; 32]), &[cause]);
    }
    let records =
        "{'descr': [('x', '<f4'), ('y', '<f4')], 'fortran_order': False, 'shape': (1, 1)}";
    refused(&with_header(1, records, &[0; 8]), &["structured"]);
}

#[test]
fn other_formats_are_told_how_to_convert() {
    refused(b"PK\x03\x04\x2d\0\0\0\0\0\0\0\x21\0arr_0.npy", &[".npz", "truncated"]);
    for text in [&b"1,0\r\n0,1\r\n"[..], b"\xef\xbb\xbfa;b\n1,5;2\n", b"\xff\xfe1\0,\x002\0", b"4"]
    {
        refused(text, &["CSV", "numpy.loadtxt"]);
    }
    refused(b"\x1f\x8b\x08\0", &["gzip"]);
    refused(&[0; 100], &["not a .npy file"]);
}

#[test]
fn a_damaged_header_is_refused() {
    refused(b"\x93NUMPY\x02\0\xff\xff\xff\xff{", &["damaged"]);
    refused(b"\x93NUMPY\x01\0\0\0{}", &["damaged"]);
    refused(&with_header(4, "{}", NOTHING), &["version is 4.0"]);
    refused(&with_header(1, "{'descr': '<f4', 'shape': (2, 2", NOTHING), &["damaged"]);
    refused(&with_header(1, "{'descr': '<f4', 'shape': (2, 2)}", NOTHING), &["fortran_order"]);
    refused(&with_header(1, &"(".repeat(5000), NOTHING), &["damaged"]);
}

#[test]
fn a_missing_file_and_a_folder_are_named() {
    let folder = Folder::new();
    folder.run("invert missing.npy -o x.npy").fails(&["missing.npy"]);
    std::fs::create_dir(folder.path("inner")).unwrap();
    folder.run("invert inner -o x.npy").fails(&["inner"]);
    assert_eq!(folder.names(), ["inner"]);
}

#[test]
fn a_size_limit_is_raised_before_any_data_is_needed() {
    let header = npy("<f8", &[1, 1 << 20, 1 << 20], NOTHING);
    Run::of(&mut Folder::new().command("invert - -o x.npy --strategy thread"), &header)
        .fails(&["standard input", "not 1048576"]);
}
