//! Results, statuses, exit codes and what is printed.

use crate::support::*;
use nalgebra::Matrix5;

#[test]
fn the_shipped_tracks_invert_to_full_accuracy() {
    let folder = Folder::with("a.npy", TRACKS);
    let text = folder.run("invert a.npy -o x.npy").exits(0);
    assert_has(
        &text,
        &["3000 matrices (5x5, f32) on cpu", "ok 3000\n", "singular 0\n", "matrices/s"],
    );

    let ((shape, a), (found_shape, x)) = (parse::<f32>(TRACKS), folder.load::<f32>("x.npy"));
    assert_eq!(found_shape, shape);
    for (a, x) in a.chunks(25).zip(x.chunks(25)) {
        let exact = Matrix5::from_row_slice(a).cast::<f64>().cholesky().unwrap().inverse();
        // In these units every entry is at most 1, however mixed the real ones are.
        let units = Matrix5::from_diagonal(&exact.diagonal().map(|d| d.sqrt().recip()));
        let found = Matrix5::from_row_slice(x).cast::<f64>();
        let error = (units * (found - exact) * units).amax();
        assert!(error < 1e-4, "{error}");
    }
}

#[test]
fn flagged_matrices_are_written_counted_and_located() {
    let (good, singular) = ([4.0, 2.0, 2.0, 2.0], [1.0, 2.0, 2.0, 4.0]);
    let close = [1.0, 1.0, 1.0, 1.0 + f64::EPSILON];
    let a = [good, singular, close, [f64::NAN, 0.0, 0.0, 1.0], good, singular];
    let folder = Folder::with("a.npy", &npy("<f8", &[2, 3, 2, 2], &a));
    for backend in BACKENDS {
        let run = folder.run(&format!("invert a.npy -o x.npy --status s.npy --backend {backend}"));
        let counts = "ok 2\nill-conditioned 1 at index (0, 2)\nsingular 2 at index (0, 1), (1, 2)\n\
                      non-finite 1 at index (1, 0)\n";
        assert_has(&run.exits(1), &[counts, &format!("on {backend}")]);
        assert_eq!(folder.load::<u8>("s.npy"), (vec![2, 3], vec![0, 2, 1, 3, 0, 2]));
        let (shape, x) = folder.load::<f64>("x.npy");
        assert_eq!((&shape[..], &x[16..20]), (&[2, 3, 2, 2][..], &[0.5, -0.5, -0.5, 1.0][..]));
        assert!(x[4..8].iter().all(|entry| entry.is_nan()));
    }
}

#[test]
fn a_strategy_is_used_or_says_what_it_takes() {
    let folder = Folder::with("a.npy", &npy("<f8", &[3, 9, 9], &random::<f64>(243)));
    folder.run("invert a.npy -o x.npy --strategy thread").fails(&["a.npy", "thread", "not 9"]);
    folder.run("invert a.npy -o x.npy --strategy fast").fails(&["fast", "auto, thread, warp"]);
    assert_eq!(folder.names(), ["a.npy"]);
    folder.run("invert a.npy -o x.npy --strategy warp").exits(0);
}

#[test]
fn every_operation_takes_large_matrices() {
    let n = 41;
    let diagonal = |entry| nalgebra::DMatrix::<f64>::from_diagonal_element(n, n, entry);
    let (a, inverse) = (diagonal(2.0), diagonal(0.5));
    let folder = Folder::with("a.npy", &npy("<f8", &[n as u64; 2], a.as_slice()));
    for backend in BACKENDS {
        let result = |operation: &str| {
            folder.run(&format!("{operation} -o x.npy --backend {backend}")).exits(0);
            folder.load::<f64>("x.npy").1
        };
        assert_eq!(result("invert a.npy"), inverse.as_slice());
        assert_eq!(result("invert a.npy --symmetric"), inverse.as_slice());
        assert_eq!(result("solve a.npy a.npy"), diagonal(1.0).as_slice());
        assert_eq!(result("det a.npy"), [2f64.powi(41)]);
    }
}

#[test]
fn a_symmetric_inverse_takes_indefinite_matrices_and_flags_other_kinds() {
    let a = [[0.0, 2.0, 2.0, 0.0], [4.0, 2.0, 2.0, 2.0], [1.0, 2.0, 3.0, 4.0]];
    let folder = Folder::with("a.npy", &npy("<f8", &[3, 2, 2], &a));
    let text = folder.run("invert a.npy -o x.npy --symmetric --status s.npy").exits(1);
    assert_has(&text, &["not symmetric 1 at index 2\n"]);
    assert_eq!(folder.load::<u8>("s.npy").1, [0, 0, 4]);
    assert_eq!(folder.load::<f64>("x.npy").1[..8], [0.0, 0.5, 0.5, 0.0, 0.5, -0.5, -0.5, 1.0]);
    folder.run("invert a.npy -o x.npy --symmetric --strategy warp").fails(&["--symmetric"]);
}

#[test]
fn a_solve_is_in_f32_only_if_both_inputs_are() {
    let a = [[0.0f32, 2.0, 4.0, 4.0], [1.0, 2.0, 2.0, 4.0]];
    let b = [[8i8, 10, 12, 20, 28, 36], [1, 1, 1, 2, 2, 2]];
    let x = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    let folder = Folder::with("a.npy", &npy("<f4", &[2, 2, 2], &a));
    folder.write("single.npy", &npy("<f4", &[2, 2, 3], &b.map(|b| b.map(f32::from))));
    folder.write("whole.npy", &npy("|i1", &[2, 2, 3], &b));

    assert_has(&folder.run("solve a.npy single.npy -o x.npy").exits(1), &["singular 1 at index 1"]);
    let (shape, found) = folder.load::<f32>("x.npy");
    assert_eq!((&shape[..], &found[..6]), (&[2, 2, 3][..], &x[..]));
    folder.run("solve a.npy whole.npy -o whole.npy").exits(1);
    assert_eq!(folder.load::<f64>("whole.npy").1[..6], x.map(f64::from));

    folder.write("none.npy", &npy("<f4", &[2, 2, 0], &[0u8; 0]));
    folder.run("solve a.npy none.npy -o x.npy --status s.npy").exits(1);
    assert_eq!(folder.load::<f32>("x.npy"), (vec![2, 2, 0], vec![]));
    assert_eq!(folder.load::<u8>("s.npy").1, [0, 2]);
}

#[test]
fn a_determinant_keeps_its_value_and_its_logarithm_outlasts_overflow() {
    let a = [[0.0f32, 2.0, 4.0, 4.0], [1.0, 2.0, 2.0, 4.0], [1e30, 0.0, 0.0, 1e30]];
    let folder = Folder::with("a.npy", &npy("<f4", &[3, 2, 2], &a));
    assert_has(
        &folder.run("det a.npy -o d.npy").exits(1),
        &["ok 1\n", "singular 1 at index 1", "non-finite 1 at index 2"],
    );
    let (shape, d) = folder.load::<f32>("d.npy");
    assert_eq!((&shape[..], &d[..]), (&[3][..], &[-8.0, 0.0, f32::INFINITY][..]));

    folder.run("det a.npy -o d.npy --log").exits(1);
    let (shape, d) = folder.load::<f32>("d.npy");
    assert_eq!(shape, [3, 2]);
    let expected = [-1.0, 8f32.ln(), 0.0, f32::NEG_INFINITY, 1.0, 2.0 * 1e30f32.ln()];
    approx::assert_relative_eq!(d[..], expected[..], max_relative = 1e-6);
}

#[test]
fn a_matrix_without_entries_has_the_determinant_one() {
    let folder = Folder::with("a.npy", &npy("<f8", &[2, 0, 0], &[0u8; 0]));
    folder.run("det a.npy -o d.npy").exits(0);
    assert_eq!(folder.load("d.npy"), (vec![2], vec![1.0f64; 2]));
    folder.run("det a.npy -o d.npy --log").exits(0);
    assert_eq!(folder.load("d.npy"), (vec![2, 2], vec![1.0f64, 0.0, 1.0, 0.0]));
}

#[test]
fn a_tolerance_can_only_lower_the_limit() {
    let folder = Folder::with("a.npy", &npy("<f4", &[2, 2], &[3.0f32, 1.0, 1.0, 0.334]));
    folder.run("invert a.npy -o x.npy --tolerance 1e-6").exits(0);
    let exact = f64::from(0.334f32) / (3.0 * f64::from(0.334f32) - 1.0);
    approx::assert_relative_eq!(
        f64::from(folder.load::<f32>("x.npy").1[0]),
        exact,
        max_relative = 1e-6
    );
    assert_has(&folder.run("det a.npy -o d.npy --tolerance 1e-9").exits(1), &["ill-conditioned 1"]);
    for tolerance in ["0.2", "0", "-1", "nan"] {
        folder
            .run(&format!("invert a.npy -o y.npy --tolerance {tolerance}"))
            .fails(&["at most 0.125"]);
    }
}
