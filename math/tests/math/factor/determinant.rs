//! Determinants at the ends of the range.

use super::{SIZES, assert_statuses, factor, rows};
use crate::support::Float;
use batchmat_math::Status;
use nalgebra::DMatrix;

for_both_types!(
    logarithms_outlive_overflow_and_underflow,
    factors_may_leave_the_range_on_the_way,
    the_ends_of_the_range_are_exact,
    a_singular_matrix_gives_zero,
);

fn logarithms_outlive_overflow_and_underflow<T: Float>() {
    for &n in &SIZES[2..] {
        for x in [T::MAX, T::MIN_POSITIVE, T::MIN_POSITIVE * T::EPSILON].map(T::to_f64) {
            let mut a = DMatrix::from_diagonal_element(n, n, x);
            a.swap_rows(0, n - 1);
            let got = factor::<T>(&a);
            let end = if x > 1.0 { f64::NEG_INFINITY } else { 0.0 };
            assert_eq!(
                (got.determinant.status, got.determinant.value[0]),
                (Status::NonFinite, end)
            );
            let log = got.log_determinant;
            assert_eq!((log.status, log.value[0]), (Status::Ok, -1.0));
            approx::assert_ulps_eq!(T::of(log.value[1]), T::of(n as f64 * x.ln()), max_ulps = 2);
        }
    }
}

fn factors_may_leave_the_range_on_the_way<T: Float>() {
    let tiny = T::MIN_POSITIVE.to_f64();
    for first in [tiny, 1.0 / tiny] {
        let diagonal = [first, first, 3.0, 1.0 / first, 1.0 / first];
        let a = DMatrix::from_fn(5, 5, |i, j| if i == j { diagonal[i] } else { 0.0 });
        assert_eq!(factor::<T>(&a).determinant.value[0], 3.0);
    }
}

fn the_ends_of_the_range_are_exact<T: Float>() {
    for x in [T::MAX, -T::MAX, T::MIN_POSITIVE * T::EPSILON].map(T::to_f64) {
        let (first, second) = if x.abs() > 1.0 { (x / 4.0, 4.0) } else { (x * 4.0, 0.25) };
        assert_eq!(factor::<T>(&rows([[first, 1.0], [0.0, second]])).determinant.value[0], x);
    }
}

fn a_singular_matrix_gives_zero<T: Float>() {
    for a in [rows([[0.0]]), rows([[1.0, 2.0], [-2.0, -4.0]]), DMatrix::zeros(32, 32)] {
        let got = factor::<T>(&a);
        assert_statuses([&got.determinant, &got.log_determinant], Status::Singular);
        assert_eq!(got.determinant.value[0].to_bits(), 0);
        assert_eq!(got.log_determinant.value.as_slice(), [0.0, f64::NEG_INFINITY]);
    }
}
