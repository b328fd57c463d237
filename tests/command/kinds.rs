//! `cholesky`, `--definite` and `--symmetric`.

use crate::support::*;
use nalgebra::Matrix5;

/// Definite, indefinite, negative definite, not symmetric, and not finite.
const KINDS: [[f64; 4]; 5] = [
    [4.0, 2.0, 2.0, 5.0],
    [0.0, 2.0, 2.0, 0.0],
    [-1.0, 0.0, 0.0, -1.0],
    [4.0, 1.0, 2.0, 5.0],
    [4.0, 2.0, 2.0, f64::NAN],
];

#[test]
fn only_definite_matrices_get_definite_results() {
    let folder = Folder::with("a.npy", &npy("<f8", &[5, 2, 2], &KINDS));
    folder.write("b.npy", &npy("<f8", &[2], &[8.0, 12.0]));
    let cases: [(&str, &[u64], &[f64]); 5] = [
        ("cholesky a.npy", &[5, 2, 2], &[2.0, 0.0, 1.0, 2.0]),
        ("invert a.npy --definite", &[5, 2, 2], &[0.3125, -0.125, -0.125, 0.25]),
        ("solve a.npy b.npy --definite", &[5, 2], &[1.0, 2.0]),
        ("det a.npy --definite", &[5], &[16.0]),
        ("det a.npy --definite --log", &[5, 2], &[1.0, 16f64.ln()]),
    ];
    for backend in BACKENDS {
        for (command, shape, first) in cases {
            let run = folder.run(&format!("{command} -o x.npy --status s.npy --backend {backend}"));
            assert_has(&run.exits(1), &["not definite 3 at index 1, 2, 3\n"]);
            assert_eq!(folder.load::<u8>("s.npy").1, [0, 4, 4, 4, 3], "{command}");
            let (found_shape, x) = folder.load::<f64>("x.npy");
            assert_eq!(found_shape, shape);
            approx::assert_relative_eq!(x[..first.len()], first[..], max_relative = 1e-15);
            assert!(x[first.len()..].iter().all(|entry| entry.is_nan()), "{command}: {x:?}");
        }
    }
}

#[test]
fn a_symmetric_solve_takes_indefinite_matrices() {
    let folder = Folder::with("a.npy", &npy("<f8", &[5, 2, 2], &KINDS));
    folder.write("b.npy", &npy("<f8", &[2], &[8.0, 12.0]));
    for backend in BACKENDS {
        let command = format!("solve a.npy b.npy --symmetric -o x.npy --backend {backend}");
        assert_has(&folder.run(&command).exits(1), &["ok 3\n", "not symmetric 1 at index 3\n"]);
        assert_eq!(folder.load::<f64>("x.npy").1[..6], [1.0, 2.0, 6.0, 4.0, -8.0, -12.0]);
    }
}

#[test]
fn one_matrix_of_any_kind_serves_many_right_hand_sides() {
    let folder = Folder::with("a.npy", &npy("<f8", &[2, 2], &KINDS[0]));
    folder.write("b.npy", &npy("<f8", &[2, 2, 1], &[8.0, 12.0, 4.0, 2.0]));
    for backend in BACKENDS {
        for kind in ["symmetric", "definite"] {
            folder
                .run(&format!("solve a.npy b.npy --{kind} -o x.npy --backend {backend}"))
                .exits(0);
            assert_eq!(folder.load("x.npy"), (vec![2, 2, 1], vec![1.0f64, 2.0, 1.0, 0.0]));
        }
    }
}

#[test]
fn the_shipped_tracks_have_nalgebras_factors_and_determinants() {
    let folder = Folder::with("a.npy", TRACKS);
    assert_has(&folder.run("cholesky a.npy -o l.npy").exits(0), &["Factored 3000 matrices"]);
    folder.run("det a.npy -o d.npy --log --definite").exits(0);
    let (l, d) = (folder.load::<f32>("l.npy").1, folder.load::<f32>("d.npy").1);
    for ((a, l), d) in parse::<f32>(TRACKS).1.chunks(25).zip(l.chunks(25)).zip(d.chunks(2)) {
        let a = Matrix5::from_row_slice(a).cast::<f64>();
        let (exact, units) = (a.cholesky().unwrap(), a.diagonal().map(|d| d.sqrt().recip()));
        let error = Matrix5::from_row_slice(l).cast::<f64>() - exact.l();
        assert!((Matrix5::from_diagonal(&units) * error).amax() < 1e-5);
        assert!(d[0] == 1.0 && (f64::from(d[1]) - exact.ln_determinant()).abs() < 1e-3);
    }
}

#[test]
fn empty_input_has_empty_factors_and_options_must_agree() {
    let folder = Folder::new();
    for shape in [[2, 0, 0], [0, 3, 3]] {
        folder.write("a.npy", &npy("<f4", &shape, &[0u8; 0]));
        folder.run("cholesky a.npy -o l.npy").exits(0);
        assert_eq!(folder.load::<f32>("l.npy"), (shape.to_vec(), vec![]));
    }
    for command in ["invert a.npy", "solve a.npy a.npy"] {
        folder
            .run(&format!("{command} -o x.npy --symmetric --definite"))
            .fails(&["cannot be used"]);
    }
    folder.run("invert a.npy -o x.npy --definite --strategy warp").fails(&["--definite"]);
    folder.write("a.npy", &npy("<f4", &[1, 2], &[1.0f32; 2]));
    folder.run("cholesky a.npy -o x.npy").fails(&["a.npy", "not square"]);
    assert_eq!(folder.names(), ["a.npy", "l.npy"]);
}
