//! `lstsq`, `qr`, `eigh` and `svd`, and complex files.

use crate::support::{Folder, assert_has, dictionary, npy, with_header};
use approx::assert_relative_eq;
use batchmat::Complex;

const NOTHING: &[f64] = &[];

#[test]
fn lstsq_broadcasts_over_any_shape() {
    let folder = Folder::with("a.npy", &npy("<i4", &[3, 2], &[1, 0, 1, 1, 1, 2]));
    folder.write("b.npy", &npy("<f8", &[2, 3, 1], &[1.0, 2.0, 6.0, 1.0, 1.0, 1.0]));
    assert_has(&folder.run("lstsq a.npy b.npy -o x.npy").exits(0), &["2 matrices (3x2, f64)"]);
    let (shape, x) = folder.load::<f64>("x.npy");
    assert_eq!(shape, [2, 2, 1]);
    assert_relative_eq!(x[..], [0.5, 2.5, 1.0, 0.0], epsilon = 1e-14);

    folder.write("wide.npy", &npy("<f4", &[2, 1, 2], &[3.0f32, 4.0, 0.0, 0.0]));
    folder.write("b.npy", &npy("<f4", &[1], &[25.0f32]));
    folder.run("lstsq wide.npy b.npy -o x.npy --status s.npy").exits(1);
    assert_relative_eq!(folder.load::<f32>("x.npy").1[..2], [3.0, 4.0], epsilon = 1e-5);
    assert_eq!(folder.load::<u8>("s.npy").1, [0, 2]);
    folder.run("lstsq a.npy b.npy -o x.npy").fails(&["(1,)", "(3,) or (..., 3, k)"]);
}

#[test]
fn each_decomposition_writes_what_is_asked_for() {
    let folder = Folder::with("a.npy", &npy("<f8", &[1, 3, 2], &[0.0, 3.0, -2.0, 0.0, 0.0, 0.0]));
    folder.run("qr a.npy -o r.npy --q q.npy").exits(0);
    assert_eq!(folder.load::<f64>("r.npy"), (vec![1, 2, 2], vec![2.0, 0.0, 0.0, 3.0]));
    assert_eq!(folder.load::<f64>("q.npy"), (vec![1, 3, 2], vec![0.0, 1.0, -1.0, 0.0, 0.0, 0.0]));
    folder.run("svd a.npy -o s.npy --vh vh.npy").exits(0);
    assert_eq!(folder.load::<f64>("s.npy"), (vec![1, 2], vec![3.0, 2.0]));
    assert_eq!(folder.load::<f64>("vh.npy"), (vec![1, 2, 2], vec![0.0, 1.0, 1.0, 0.0]));
    assert_eq!(folder.names(), ["a.npy", "q.npy", "r.npy", "s.npy", "vh.npy"]);

    folder.run("eigh a.npy -o w.npy").fails(&["not square"]);
    folder
        .run("svd a.npy -o s.npy --u x.npy --vh x.npy")
        .fails(&["--u and --vh are the same file"]);
    folder.run("qr a.npy -o r.npy --q a.npy").fails(&["would replace an input"]);
}

#[test]
fn matrices_without_entries_have_numpy_s_shapes() {
    let folder = Folder::with("a.npy", &npy("<f8", &[2, 0, 3], NOTHING));
    folder.write("b.npy", &npy("<f8", &[0], NOTHING));
    folder.run("lstsq a.npy b.npy -o x.npy").exits(0);
    assert_eq!(folder.load::<f64>("x.npy"), (vec![2, 3], vec![0.0; 6]));
    folder.write("long.npy", &npy("<f8", &[0, 1 << 28], NOTHING));
    folder.run("lstsq long.npy long.npy -o x.npy").fails(&["over 2^30 elements"]);
    folder.write("none.npy", &npy("<f8", &[0, 1 << 29, 2], NOTHING));
    folder.run("svd none.npy -o s.npy").exits(0);
    folder.run("svd a.npy -o s.npy --vh vh.npy").exits(0);
    assert_eq!(
        [folder.load::<f64>("s.npy").0, folder.load::<f64>("vh.npy").0],
        [vec![2, 0], vec![2, 0, 3]]
    );
}

#[test]
fn complex_files_are_read_in_any_order() {
    let by_columns = [2.0f64, 0.0, 0.0, -1.0, 0.0, 1.0, 2.0, 0.0].map(f64::to_be_bytes);
    let folder = Folder::with(
        "turned.npy",
        &with_header(1, &dictionary(">c16", true, &[2, 2]), by_columns.as_flattened()),
    );
    folder.write("a.npy", &npy("<c8", &[2, 2], &[2.0f32, 0.0, 0.0, 1.0, 0.0, -1.0, 2.0, 0.0]));
    folder.write("b.npy", &npy("<f8", &[2], &[3.0, 0.0]));
    for command in ["solve a.npy", "solve turned.npy", "solve --definite a.npy", "lstsq turned.npy"]
    {
        assert_has(&folder.run(&format!("{command} b.npy -o x.npy")).exits(0), &["complex f64"]);
        let x = folder.load::<Complex<f64>>("x.npy").1;
        assert!((x[0] - 2.0).norm() + (x[1] - Complex::i()).norm() < 1e-14, "{command}: {x:?}");
    }
    folder.run("eigh a.npy -o w.npy --vectors v.npy").exits(0);
    assert_relative_eq!(folder.load::<f32>("w.npy").1[..], [1.0, 3.0], epsilon = 1e-6);
    assert_eq!(folder.load::<Complex<f32>>("v.npy").0, [2, 2]);
    for options in ["", " --definite"] {
        folder.run(&format!("det a.npy -o d.npy --log{options}")).exits(0);
        let pair = folder.load::<Complex<f32>>("d.npy").1;
        assert!((pair[0] - 1.0).norm() + (pair[1] - 3f32.ln()).norm() < 1e-6, "{pair:?}");
    }

    folder
        .write("symmetric.npy", &npy("<c8", &[2, 2], &[2.0f32, 0.0, 0.0, 1.0, 0.0, 1.0, 2.0, 0.0]));
    assert_has(
        &folder.run("invert symmetric.npy -o x.npy --symmetric").exits(1),
        &["not Hermitian 1"],
    );
}
