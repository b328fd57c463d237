//! Bad matrices. `outcome` checks that each failure is filled with the one NaN.

use super::{SIZES, assert_statuses, definite, factor, rows};
use crate::support::{Float, assert_bits, matrix, packed, rng};
use batchmat_math::{SMatrix, SVector, Status};
use nalgebra::DMatrix;
use rand::RngExt;

for_both_types!(
    singular_matrices_are_never_ok,
    zero_pivots_are_singular,
    nearly_singular_matrices_keep_their_result,
    non_finite_input_outranks_the_rest,
    bad_right_sides_fail_their_solve_alone,
    cholesky_refuses_what_is_not_definite,
    definiteness_is_that_of_the_stored_numbers,
    asymmetry_is_the_wrong_kind,
);

fn singular_matrices_are_never_ok<T: Float>() {
    let rng = &mut rng();
    for n in SIZES[2..].iter().flat_map(|&n| [n; 100]) {
        let mut integers =
            |r, c| DMatrix::from_fn(r, c, |_, _| f64::from(rng.random_range(-9..=9)));
        let (mut left, right) = (integers(n, n - 1), integers(n - 1, n));
        // The first right-hand side is then consistent.
        left.fill_column(0, 1.0);
        let a = &left * right;
        assert!(factor::<T>(&a).general().iter().all(|got| !got.status.is_ok()), "{a}");

        let signs = DMatrix::from_fn(n - 1, n - 1, |i, j| f64::from(i == j) * [1.0, -1.0][i % 2]);
        for a in [&left * left.transpose(), &left * signs * left.transpose()] {
            let got = factor::<T>(&a);
            let mut outcomes = got.symmetric().into_iter().chain(got.cholesky());
            assert!(outcomes.all(|got| !got.status.is_ok()), "{a}");
        }
    }
}

fn zero_pivots_are_singular<T: Float>() {
    for a in [rows([[0.0]]), rows([[1.0, 2.0], [2.0, 4.0]]), DMatrix::zeros(32, 32)] {
        let got = factor::<T>(&a);
        assert_statuses(got.general(), Status::Singular);
        assert_statuses(got.symmetric(), Status::Singular);
        assert_statuses(got.cholesky(), Status::WrongKind);
    }
}

fn nearly_singular_matrices_keep_their_result<T: Float>() {
    let gap = 4.0 * T::EPSILON.to_f64();
    let got = factor::<T>(&rows([[1.0, 1.0], [1.0, 1.0 + gap]]));
    for outcome in [&got.inverse, &got.lu_inverse, &got.packed_inverse, &got.cholesky_inverse] {
        assert_eq!(outcome.status, Status::IllConditioned);
        assert_eq!(outcome.value, rows([[1.0 + gap, -1.0], [-1.0, 1.0]]) / gap);
    }
}

fn non_finite_input_outranks_the_rest<T: Float>() {
    let rng = &mut rng();
    for &n in &SIZES[1..] {
        for bad in [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            for mut a in [definite(n, rng), -definite(n, rng), DMatrix::zeros(n, n)] {
                let (i, j) = (rng.random_range(0..n), rng.random_range(0..n));
                a[(i, j)] = bad;
                let got = factor::<T>(&a);
                assert_statuses(got.general(), Status::NonFinite);
                let others = [&got.determinant, &got.log_determinant, &got.symmetric_inverse];
                assert_statuses(others, Status::NonFinite);
                if j <= i {
                    assert_statuses(got.symmetric(), Status::NonFinite);
                    assert_statuses(got.cholesky(), Status::NonFinite);
                }
            }
        }
    }
}

fn bad_right_sides_fail_their_solve_alone<T: Float>() {
    let a = packed::<T, 2>(&[1, 0, 1]) * T::of(0.25);
    let (lu, cholesky) = (a.lu(), a.cholesky());
    // The last one overflows in the solution.
    for bad in [-T::NAN, T::INFINITY, T::MAX] {
        let b = SMatrix::new([[T::ONE, T::ONE], [T::ONE, bad]]);
        for (x, status) in [lu.solve(&b).into_parts(), cholesky.solve(&b).into_parts()] {
            assert_eq!(status, Status::NonFinite);
            x.iter().for_each(|&x| assert_bits(x, f64::NAN, bad));
        }
    }
    let b = matrix([[1, 0], [2, 0]]);
    assert_eq!([lu.solve(&b).ok(), cholesky.solve(&b).ok()], [Ok(matrix([[4, 0], [8, 0]])); 2]);
    assert_eq!(lu.solve(&SVector::zeros()).ok(), Ok(SVector::zeros()));
}

/// The root of the negative pivot is the processor's own NaN, which must not show.
fn cholesky_refuses_what_is_not_definite<T: Float>() {
    let rng = &mut rng();
    for &n in &SIZES[1..] {
        for (k, pivot) in (0..n).flat_map(|k| [(k, -1.0), (k, 0.0), (k, -0.0)]) {
            let mut a = definite(n, rng);
            a[(k, k)] = pivot;
            assert_statuses(factor::<T>(&a).cholesky(), Status::WrongKind);
        }
    }
    assert_statuses(factor::<T>(&rows([[1.0, 2.0], [2.0, 1.0]])).cholesky(), Status::WrongKind);
}

/// The determinants are 1 and -1 by turns, which the type's own roundings cannot tell apart.
fn definiteness_is_that_of_the_stored_numbers<T: Float>() {
    let (mut low, mut middle, mut is_definite) = (1.0, 1.0, true);
    while low + middle < 1.0 / T::EPSILON.to_f64() {
        for got in factor::<T>(&rows([[low, middle], [middle, low + middle]])).cholesky() {
            assert_eq!(got.status != Status::WrongKind, is_definite, "{low}: {}", got.status);
        }
        (low, middle, is_definite) = (middle, low + middle, !is_definite);
    }
}

fn asymmetry_is_the_wrong_kind<T: Float>() {
    let limit = T::EPSILON.to_f64().sqrt();
    for scale in [1e-12, 1.0, 1e12] {
        let skewed = |by: f64| factor::<T>(&(rows([[1.0, 0.5 + by], [0.5, 1.0]]) * scale));
        assert_eq!(skewed(4.0 * limit).symmetric_inverse.status, Status::WrongKind);
        let got = skewed(limit / 4.0);
        assert_statuses(got.symmetric(), Status::Ok);
        assert_eq!(got.symmetric_inverse.value, got.packed_inverse.value);
    }
}
