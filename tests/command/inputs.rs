//! Whatever `numpy.save` writes for real numbers gives the right result.

use crate::support::*;

/// A matrix that is not symmetric, and its inverse.
const A: [u8; 4] = [1, 2, 3, 7];
const X: [f64; 4] = [7.0, -2.0, -3.0, 1.0];

/// The inverse of one 2x2 matrix of this type, and the bytes of each of its entries.
fn invert_one(descr: &str, little_endian: &[u8]) -> (Vec<f64>, usize) {
    let mut data = little_endian.to_vec();
    if descr.starts_with('>') {
        data.chunks_mut(little_endian.len() / 4).for_each(<[u8]>::reverse);
    }
    let folder = Folder::with("a.npy", &npy(descr, &[2, 2], &data));
    folder.run("invert a.npy -o x.npy").exits(0);
    let file = folder.read("x.npy");
    if file.windows(3).any(|descr| descr == b"<f4") {
        (parse::<f32>(&file).1.into_iter().map(f64::from).collect(), 4)
    } else {
        (parse(&file).1, 8)
    }
}

#[track_caller]
fn check(code: &str, data: &[impl bytemuck::Pod], expected: [f64; 4], bytes: usize) {
    for order in if code.ends_with('1') { &["|"][..] } else { &["<", ">"] } {
        let (x, found_bytes) = invert_one(&format!("{order}{code}"), bytemuck::cast_slice(data));
        assert_eq!(found_bytes, bytes, "{order}{code}");
        let tolerance = if bytes == 4 { 1e-5 } else { 1e-14 };
        approx::assert_relative_eq!(x[..], expected[..], epsilon = 0.0, max_relative = tolerance);
    }
}

#[test]
fn floats_keep_their_precision_in_either_byte_order() {
    check("f4", &A.map(f32::from), X, 4);
    check("f8", &A.map(f64::from), X, 8);
}

#[test]
fn integers_of_every_width_and_bools_give_f64() {
    macro_rules! widths {
        ($($bytes:literal $signed:ty, $unsigned:ty;)*) => {$(
            check(concat!("i", $bytes), &A.map(|entry| -(entry as $signed)), X.map(|x| -x), 8);
            // The top bit of 7 * scale is set.
            let scale: $unsigned = 1 << (8 * $bytes - 3);
            let scaled = A.map(|entry| entry as $unsigned * scale);
            check(concat!("u", $bytes), &scaled, X.map(|x| x / scale as f64), 8);
        )*};
    }
    widths!(1 i8, u8; 2 i16, u16; 4 i32, u32; 8 i64, u64;);
    check("b1", &[1u8, 1, 0, 1], [1.0, -1.0, 0.0, 1.0], 8);
}

#[test]
fn half_precision_gives_f32() {
    check("f2", &[0x3c00u16, 0x4000, 0x4200, 0x4700], X, 4);
    // The smallest subnormal number, and the most negative one.
    check("f2", &[0x0001u16, 0, 0, 0xfbff], [16_777_216.0, 0.0, 0.0, -1.0 / 65504.0], 4);
    let folder = Folder::with("a.npy", &npy("<f2", &[2, 1, 1], &[0x7c00u16, 0x7e00]));
    assert_has(&folder.run("invert a.npy -o x.npy").exits(1), &["non-finite 2"]);
}

#[test]
fn every_order_and_header_version_gives_the_same_file() {
    let (shape, a) = ([2, 5, 3, 3], random::<f64>(90));
    let folder = Folder::with("a.npy", &npy("<f8", &shape, &a));
    folder.run("invert a.npy -o expected.npy").exits(0);
    let by_columns: Vec<_> =
        (0..90).map(|e| a[e % 2 * 45 + e / 2 % 5 * 9 + e / 10 % 3 * 3 + e / 30]).collect();
    for version in 1..=3 {
        for (is_fortran, data) in [(false, &a), (true, &by_columns)] {
            let header = dictionary("<f8", is_fortran, &shape);
            let file = with_header(version, &header, bytemuck::cast_slice(data));
            folder.write("a.npy", &file);
            folder.run("invert a.npy -o x.npy").exits(0);
            assert_eq!(folder.read("x.npy"), folder.read("expected.npy"));

            let piped = Run::of(&mut folder.command("invert - -o -"), &file);
            piped.exits(0);
            assert_eq!(piped.stdout, folder.read("expected.npy"));
            assert_has(&piped.stderr, &["10 matrices"]);
        }
    }
}

#[test]
fn shapes_are_kept_with_one_matrix_or_none() {
    let cases: [(&[u64], &[f32], usize); 5] = [
        (&[1, 1], &[2.0], 1),
        (&[0, 3, 3], &[], 0),
        (&[4, 0, 2, 2], &[], 0),
        (&[3, 0, 0], &[], 3),
        (&[0, 0], &[], 1),
    ];
    for (shape, a, count) in cases {
        let folder = Folder::with("a.npy", &npy("<f4", shape, a));
        folder.run("invert a.npy -o x.npy --status s.npy").exits(0);
        assert_eq!(folder.load("x.npy"), (shape.to_vec(), vec![0.5f32; a.len()]));
        assert_eq!(folder.load("s.npy"), (shape[..shape.len() - 2].to_vec(), vec![0u8; count]));
    }
    let folder = Folder::with("a.npy", &npy("<f4", &[1 << 55, 0, 0], &[0u8; 0]));
    assert_has(&folder.run("invert a.npy -o x.npy").exits(0), &[&format!("ok {}", 1u64 << 55)]);
}

#[test]
fn a_second_array_in_the_file_gets_a_warning() {
    let folder = Folder::with("a.npy", &npy("<f4", &[1, 1], &[2.0f32]).repeat(2));
    let run = folder.run("invert a.npy -o x.npy");
    run.exits(0);
    assert_has(&run.stderr, &["a.npy", "after its first array"]);
    assert_eq!(folder.load::<f32>("x.npy").1, [0.5]);
}

#[test]
fn a_later_array_is_never_destroyed_and_a_pipe_warns_of_it_too() {
    let file = npy("<f4", &[1, 1], &[2.0f32]).repeat(2);
    let folder = Folder::with("a.npy", &file);
    folder.run("invert a.npy -o a.npy").fails(&["a.npy", "after its first array"]);
    Run::of(&mut folder.command("invert - -o a.npy"), &file).fails(&["after its first array"]);
    assert_eq!(folder.read("a.npy"), file);
    let piped = Run::of(&mut folder.command("invert - -o x.npy"), &file);
    piped.exits(0);
    assert_has(&piped.stderr, &["standard input", "after its first array"]);
}

#[test]
fn a_pipe_that_stays_open_is_not_waited_for() {
    let folder = Folder::new();
    let mut child = folder.command("invert - -o x.npy").spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::io::Write::write_all(&mut stdin, &npy("<f4", &[1, 1], &[2.0f32])).unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn other_spellings_that_numpy_reads_give_the_same_result() {
    let data = A.map(f64::from);
    let types =
        ["f8", "=f8", "|f8", "<d", "d", "float64"].map(|descr| dictionary(descr, false, &[2, 2]));
    let dialects = [
        "{'descr': '<f8', 'fortran_order': False, 'shape': (2L, 2L), }",
        "{u'descr': u'<f8', u'fortran_order': False, u'shape': (2L, 2L)}",
        r#"{"shape": (2, 2), "fortran_order": False, "descr": "f8"}"#,
    ];
    for header in types.iter().map(String::as_str).chain(dialects) {
        let folder = Folder::with("a.npy", &with_header(1, header, bytemuck::cast_slice(&data)));
        folder.run("invert a.npy -o x.npy").exits(0);
        approx::assert_relative_eq!(folder.load::<f64>("x.npy").1[..], X[..], max_relative = 1e-14);
    }
}

#[test]
fn thousands_of_threads_are_capped() {
    let folder = Folder::with("a.npy", TRACKS);
    let most = std::thread::available_parallelism().unwrap().get().max(64);
    assert_has(
        &folder.run("invert a.npy -o x.npy --threads 100000").exits(0),
        &[&format!("{most} threads")],
    );
}
