//! The error of an inverse in the units that the library's documented scaling gives.

use crate::Matrix;
use crate::exact::{Magnitude, Target};

/// The error of the finite `values` as the inverse of `a`, once both are scaled.
pub fn scaled_error(a: &Matrix, inverse: &Target, values: &[f64]) -> f64 {
    let (n, (rows, columns)) = (a.nrows(), exponents(a));
    let largest = |sizes: &[Magnitude]| {
        let unit = |at: usize| Magnitude::new(1.0, -columns[at / n] - rows[at % n]);
        Magnitude::largest(sizes.iter().enumerate().map(|(at, &size)| size * unit(at)))
    };
    largest(&inverse.differences(values.iter().copied())).over(largest(&inverse.sizes))
}

/// Those of the row and column factors: from the diagonal if that bounds every entry, else maxima.
fn exponents(a: &Matrix) -> (Vec<i64>, Vec<i64>) {
    let n = a.nrows();
    let exponent = |i, j| Magnitude::of(a[(i, j)]).exponent();
    let diagonal = Vec::from_iter((0..n).map(|i| -(exponent(i, i) + 1).div_euclid(2)));
    let is_bounded = |i| (0..n).all(|j| exponent(i, j) + diagonal[i] + diagonal[j] < 1);
    if a.diagonal().min() > 0.0 && (0..n).all(is_bounded) {
        return (diagonal.clone(), diagonal);
    }
    let to_one = |exponent: &dyn Fn(usize) -> i64| -(0..n).map(exponent).max().unwrap_or(0);
    let rows = Vec::from_iter((0..n).map(|i| to_one(&|j| exponent(i, j))));
    let columns = (0..n).map(|j| to_one(&|i| exponent(i, j) + rows[i])).collect();
    (rows, columns)
}
