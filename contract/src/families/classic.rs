//! Matrices from the textbooks, whose condition number says little about their errors.

use std::f64::consts::PI;

use rand::RngExt;

use super::{Draw, mirrored};
use crate::Matrix;

/// Random, with one small diagonal entry, or with an inverse that grows from row to row.
pub fn triangular(draw: &mut Draw) -> Matrix {
    let n = draw.n;
    let mut a = if draw.coin() {
        draw.normals(n, n) * draw.shape
    } else {
        Matrix::repeat(n, n, 1.0 - draw.gap().powf(-draw.shape / n as f64))
    };
    a.fill_diagonal(1.0);
    if draw.coin() {
        let weak = draw.rng.random_range(0..n);
        a[(weak, weak)] = draw.gap();
    }
    draw.either_way(a.lower_triangle())
}

/// Its inverse has no cancellation, however large it is.
pub fn bidiagonal(draw: &mut Draw) -> Matrix {
    let (n, ratio) = (draw.n, draw.gap().powf((1.0 - 2.5 * draw.shape) / draw.n as f64));
    let a = Matrix::from_fn(n, n, |i, j| match i.checked_sub(j) {
        Some(0) => draw.rng.random_range(0.7..1.4),
        Some(1) => ratio * draw.normal(),
        _ => 0.0,
    });
    draw.either_way(a)
}

/// The nodes go from Chebyshev's to equal steps, and from both sides of 0 to one.
pub fn vandermonde(draw: &mut Draw) -> Matrix {
    let a = Matrix::from_fn(draw.n, draw.n, |i, j| {
        let place = (i as f64 + 0.5) / draw.n as f64;
        let node = draw.shape * (1.0 - 2.0 * place) + (1.0 - draw.shape) * (PI * place).cos();
        (node + 2.0 * draw.hardness.powi(3)).powi(j as i32)
    });
    draw.either_way(a)
}

/// Shifted along its diagonals, and mostly with a ridge that keeps it near the limit.
pub fn hilbert(draw: &mut Draw) -> Matrix {
    let ridge = if draw.rng.random_bool(0.8) { draw.gap() } else { 0.0 };
    let shift = 1.0 + 4.0 * draw.shape.powi(2);
    Matrix::from_fn(draw.n, draw.n, |i, j| shift / ((i + j) as f64 + shift))
        + draw.identity() * ridge
}

/// Nearly singular without a small pivot. Its Gram matrix is, too.
pub fn kahan(draw: &mut Draw) -> Matrix {
    let is_gram = draw.shape > 0.6;
    let steps = draw.n as f64 * if is_gram { 2.0 } else { 1.0 };
    let cosine = (draw.gap().powf(-1.0 / steps) - 1.0).min(0.99);
    let sine = (1.0 - cosine * cosine).sqrt();
    let entry = |i: usize, j| sine.powi(i as i32) * if i == j { 1.0 } else { -cosine };
    let a = Matrix::from_fn(draw.n, draw.n, entry).upper_triangle();
    if is_gram { mirrored(a.tr_mul(&a)) } else { draw.either_way(a) }
}

/// A small covariance, bordered by constraints. The first is that the unknowns sum to something.
pub fn saddle_point(draw: &mut Draw) -> Matrix {
    let n = draw.n;
    let constraints = if draw.coin() { 1 } else { draw.count(1, n / 2) };
    let free = n - constraints;
    let samples = draw.normals(2 * n, n);
    let covariance = samples.tr_mul(&samples) * (draw.gap().sqrt() / n as f64);
    mirrored(Matrix::from_fn(n, n, |i, j| match (i.checked_sub(free), j < free) {
        (None, _) => covariance[(i, j)],
        (Some(0), true) => 1.0,
        (Some(_), true) => draw.normal(),
        (Some(_), false) => 0.0,
    }))
}
