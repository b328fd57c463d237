//! Good matrices, against nalgebra and exact answers.

use super::{Outcome, SIZES, assert_statuses, definite, dense, factor, right_sides, rows};
use crate::support::{Float, matrix, packed, rng, vector};
use batchmat_math::{Status, SymMatrix};
use nalgebra::DMatrix;

for_both_types!(
    general_matrices,
    indefinite_matrices,
    definite_matrices,
    definite_matrices_at_the_edges,
    logarithms_are_accurate,
    empty_matrices_are_ok,
    extreme_pivot_blocks,
    methods_that_factor_for_one_use,
);

/// The error that a stable algorithm may make in an inverse of `a`, relative to its norm.
fn tolerance<T: Float>(a: &DMatrix<f64>, inverse: &DMatrix<f64>) -> f64 {
    4.0 * T::EPSILON.to_f64() * a.norm() * inverse.norm()
}

#[track_caller]
fn assert_near(actual: &Outcome, expected: &DMatrix<f64>, tolerance: f64) {
    assert_eq!(actual.status, Status::Ok);
    let error = (&actual.value - expected).norm() / expected.norm();
    assert!(error <= tolerance, "n = {}: {error:e} > {tolerance:e}", expected.nrows());
}

fn sizes() -> impl Iterator<Item = usize> {
    SIZES[1..].iter().flat_map(|&n| [n; 20])
}

fn general_matrices<T: Float>() {
    let rng = &mut rng();
    for n in sizes() {
        let a = dense(n, rng);
        let (got, inverse) = (factor::<T>(&a), a.clone().try_inverse().unwrap());
        let limit = tolerance::<T>(&a, &inverse);
        assert_near(&got.inverse, &inverse, limit);
        assert_near(&got.lu_inverse, &inverse, limit);
        assert_near(&got.lu_solve, &(&inverse * right_sides(n)), limit);
        assert_eq!(got.lu_solve_vector.value, got.lu_solve.value.columns(0, 1));

        let determinant = a.lu().determinant();
        assert_near(&got.determinant, &rows([[determinant]]), limit);
        let (log, expected) = (&got.log_determinant.value, determinant.abs().ln());
        assert_eq!(log[0], determinant.signum());
        assert!((log[1] - expected).abs() <= limit + T::EPSILON.to_f64() * expected.abs());
    }
}

fn indefinite_matrices<T: Float>() {
    let rng = &mut rng();
    for (k, n) in sizes().enumerate() {
        let mut a = dense(n, rng);
        a.fill_upper_triangle_with_lower_triangle();
        if k % 2 == 0 && n > 1 {
            // Only a 2 x 2 pivot can start.
            a.fill_diagonal(0.0);
        }
        let (got, inverse) = (factor::<T>(&a), a.clone().try_inverse().unwrap());
        assert_near(&got.packed_inverse, &inverse, tolerance::<T>(&a, &inverse));
        assert_eq!(got.symmetric_inverse.value, got.packed_inverse.value);
        if a.cholesky().is_none() {
            assert_statuses(got.cholesky(), Status::WrongKind);
        }
    }
}

fn definite_matrices<T: Float>() {
    let rng = &mut rng();
    for n in sizes() {
        let a = definite(n, rng);
        let (got, expected) = (factor::<T>(&a), a.clone().cholesky().unwrap());
        let inverse = expected.inverse();
        let limit = tolerance::<T>(&a, &inverse);
        for outcome in [&got.symmetric_inverse, &got.packed_inverse, &got.cholesky_inverse] {
            assert_near(outcome, &inverse, limit);
        }
        assert_near(&got.cholesky_solve, &expected.solve(&right_sides(n)), limit);
        assert_near(&got.cholesky_lower, &expected.l(), limit);
        assert_eq!(got.cholesky_lower.value, got.cholesky_lower.value.lower_triangle());
        let whitened = expected.l().solve_lower_triangular(&right_sides(n)).unwrap();
        assert_near(&got.cholesky_whiten, &whitened, limit);
        let (log, expected) = (got.cholesky_log_determinant.value[0], expected.ln_determinant());
        assert!((log - expected).abs() <= limit + T::EPSILON.to_f64() * expected.abs());
    }
}

/// The fast path doubts both a subnormal diagonal and a last pivot this small.
fn definite_matrices_at_the_edges<T: Float>() {
    let (epsilon, tiny) = (T::EPSILON.to_f64(), T::MIN_POSITIVE.to_f64().sqrt() / 16.0);
    let near = (epsilon.log2() / 2.0).floor().exp2() * 8.0;
    for lower in [rows([[tiny, 0.0], [3.0, 4.0]]), rows([[1.0, 0.0], [1.0, near]])] {
        let got = factor::<T>(&(&lower * lower.transpose()));
        assert_near(&got.cholesky_lower, &lower, 0.0);
        let whitened = lower.solve_lower_triangular(&right_sides(2)).unwrap();
        assert_near(&got.cholesky_whiten, &whitened, epsilon);
        let logarithm = 2.0 * lower.determinant().ln();
        assert_near(&got.cholesky_log_determinant, &rows([[logarithm]]), epsilon);
    }
}

fn logarithms_are_accurate<T: Float>() {
    for x in (1..4000).map(|step| T::of(f64::from(step) / 999.0)) {
        let got = SymMatrix::<T, 1>::from_packed([x]).cholesky().log_determinant().ok().unwrap();
        let expected = x.to_f64().ln();
        assert!(
            (got.to_f64() - expected).abs() <= 1.5 * T::EPSILON.to_f64() * expected.abs(),
            "{x}"
        );
    }
}

fn empty_matrices_are_ok<T: Float>() {
    let got = factor::<T>(&rows([]));
    assert_statuses(got.general(), Status::Ok);
    assert_statuses(got.symmetric(), Status::Ok);
    assert_statuses(got.cholesky(), Status::Ok);
    assert_eq!(got.determinant.value.as_slice(), [1.0]);
    assert_eq!(got.log_determinant.value.as_slice(), [1.0, 0.0]);
}

/// The determinant of such a block underflows or overflows, though its inverse fits.
fn extreme_pivot_blocks<T: Float>() {
    let (subnormal, huge) = (T::MIN_POSITIVE.to_f64() / 2.0, T::MAX.binade().to_f64());
    for x in [subnormal, -subnormal, huge, -huge] {
        let got = factor::<T>(&rows([[0.0, x], [x, 0.0]]));
        for outcome in [&got.inverse, &got.lu_inverse, &got.symmetric_inverse, &got.packed_inverse]
        {
            assert_eq!(outcome.status, Status::Ok, "{x:e}");
            assert_eq!(outcome.value, rows([[0.0, 1.0 / x], [1.0 / x, 0.0]]));
        }
    }
}

fn methods_that_factor_for_one_use<T: Float>() {
    let (a, s) = (matrix::<T, 2, 2>([[1, 2], [4, 0]]), packed::<T, 2>(&[0, 2, 4]));
    assert_eq!(a.solve(&vector([5, 4])).ok(), Ok(vector([1, 2])));
    assert_eq!(s.solve(&matrix([[4, 2], [10, 4]])).ok(), Ok(matrix([[1, 0], [2, 1]])));
    assert_eq!([a.determinant().ok(), s.determinant().ok()], [-8.0, -4.0].map(|x| Ok(T::of(x))));
    for (log, magnitude) in [(a.log_determinant(), 8_f64), (s.log_determinant(), 4.0)] {
        let log = log.ok().unwrap();
        assert_eq!(log.sign, -T::ONE);
        approx::assert_ulps_eq!(log.log_abs, T::of(magnitude.ln()), max_ulps = 1);
    }
}
