//! Dense random matrices, each with one thing wrong.

use rand::RngExt;

use super::{Draw, mirrored};
use crate::Matrix;

/// General or symmetric, and nearly always good.
pub fn normal(draw: &mut Draw) -> Matrix {
    let a = draw.normals(draw.n, draw.n);
    if draw.coin() { mirrored(a) } else { a }
}

/// A product of integers, so it is exactly singular: general, indefinite or semidefinite.
pub fn low_rank(draw: &mut Draw) -> Matrix {
    let n = draw.n;
    let rank = if draw.coin() { n - 1 } else { draw.count(1, n - 1) };
    let mut integers = || draw.normals(n, rank).map(|entry| (40.0 * entry).round());
    let (left, other) = (integers(), integers());
    let right = match draw.rng.random_range(0..3) {
        0 => other,
        1 => Matrix::from_fn(n, rank, |i, j| left[(i, j)] * super::alternating(j)),
        _ => left.clone(),
    };
    left * right.transpose()
}

/// The noise sweeps it through the limit.
pub fn low_rank_plus_noise(draw: &mut Draw) -> Matrix {
    let a = low_rank(draw);
    let is_symmetric = a == a.transpose();
    let a = &a / a.amax().max(1.0) + draw.normals(draw.n, draw.n) * (draw.n as f64 * draw.gap());
    if is_symmetric { mirrored(a) } else { a }
}

/// Of few or many samples, in which two variables measure nearly the same thing.
pub fn covariance(draw: &mut Draw) -> Matrix {
    let (n, count) = (draw.n, draw.count(draw.n, 4 * draw.n));
    let mut samples = draw.normals(count, n);
    let twin = samples.column(0) + samples.column(n - 1) * (16.0 * draw.gap()).sqrt();
    samples.set_column(n - 1, &twin);
    mirrored(samples.tr_mul(&samples) / count as f64)
}

/// The triangles differ by anything from a rounding to far past √eps, in one place or in all.
pub fn nearly_symmetric(draw: &mut Draw) -> Matrix {
    let mut a = match draw.rng.random_range(0..4) {
        0 => mirrored(draw.normals(draw.n, draw.n)),
        1 => super::classic::saddle_point(draw),
        2 => mirrored(low_rank(draw)),
        _ => covariance(draw),
    };
    let size = draw.precision.roundoff().powf(1.0 - 0.8 * draw.shape);
    if draw.coin() {
        // Scaling one row keeps a singular matrix singular, as far as rounding does.
        a.row_mut(draw.rng.random_range(0..draw.n)).scale_mut(1.0 + size.log2().round().exp2());
        return a;
    }
    a.map(|entry| entry * (1.0 + size * draw.normal()))
}

/// Its entries, its inverse or its determinant are close to overflow or underflow.
pub fn edge_of_range(draw: &mut Draw) -> Matrix {
    let a = if draw.coin() { normal(draw) } else { covariance(draw) };
    let (largest, digits) = (draw.precision.largest().log2(), -draw.precision.epsilon().log2());
    let exponent = match draw.coin() {
        true => largest - 0.01 - digits * draw.shape.powi(3),
        false => -largest + digits * (1.0 - 2.0 * draw.shape),
    };
    if draw.rng.random_bool(0.3) {
        let own = a.determinant().abs().max(f64::MIN_POSITIVE).log2();
        return a * ((exponent - own) / draw.n.max(2) as f64).exp2();
    }
    &a / a.amax() * exponent.exp2()
}

/// With a zero row or column, as padding has, or with an entry that is not finite.
pub fn dead_or_not_finite(draw: &mut Draw) -> Matrix {
    let mut a = normal(draw);
    let (i, j) = (draw.rng.random_range(0..draw.n), draw.rng.random_range(0..draw.n));
    match draw.rng.random_range(0..6) {
        0 => a.fill(0.0),
        1 => a.fill_row(i, 0.0),
        2 => a.fill_column(j, 0.0),
        3 => a[(i, j)] = f64::NAN,
        4 => a[(i, j)] = f64::NEG_INFINITY,
        _ => a[(i, i)] = f64::INFINITY,
    }
    a
}
