//! Matrices whose rounding errors add up in step, or grow where an estimate does not look.

use std::cmp::Ordering::{Equal, Greater, Less};

use rand::RngExt;

use super::{Draw, alternating, mirrored};
use crate::Matrix;

/// Constant blocks and a small multiple of the identity, so that many entries round alike.
pub fn block_constant(draw: &mut Draw) -> Matrix {
    let (n, blocks) = (draw.n, draw.count(1, 4));
    let levels = draw.normals(blocks, blocks);
    let levels = if draw.coin() { mirrored(levels) } else { levels };
    let a = Matrix::from_fn(n, n, |i, j| levels[(i * blocks / n, j * blocks / n)]);
    if draw.coin() {
        return a + draw.identity() * (n as f64 * draw.gap());
    }
    // Here the rows nearly sum to zero, so only one direction is weak.
    let sums = a.column_sum() * (1.0 + 4.0 * draw.gap());
    Matrix::from_diagonal(&sums) - a
}

/// Each of the first steps changes a nearly singular block by just too little to survive rounding.
pub fn lost_updates(draw: &mut Draw) -> Matrix {
    let (n, steps) = (draw.n, draw.count(draw.n / 4, 2 * draw.n / 3));
    let (border, rest) = (draw.precision.roundoff().sqrt(), (n - steps) as f64);
    let weakest = (n * n) as f64 * draw.gap().min(1e-3);
    let a = Matrix::from_fn(n, n, |i, j| {
        let diagonal = f64::from(i == j);
        match (i < steps, j < steps) {
            (true, true) => diagonal,
            (true, false) => border * alternating(j),
            (false, true) => 0.999 * border * alternating(i),
            _ => 1.25 + 0.5 * diagonal - (0.5 - weakest) * alternating(i + j) / rest,
        }
    });
    if draw.coin() { mirrored(a) } else { a }
}

/// Wilkinson's block doubles the last columns at each step. Mostly, no pivot comes from those rows.
pub fn hidden_growth(draw: &mut Draw) -> Matrix {
    let n = draw.n;
    let block = n - draw.count(1, 6).min(n);
    let growth = if draw.coin() { 1.0 } else { draw.gap().powf(-1.0 / n as f64) - 1.0 }.min(1.0);
    let (is_hidden, is_random) = (draw.rng.random_bool(0.7), draw.rng.random_bool(0.8));
    Matrix::from_fn(n, n, |i, j| match i.cmp(&j) {
        Equal => 1.0,
        Less if j < block => 0.0,
        Less if is_random => draw.rng.random_range(-1.0..1.0),
        Less => 1.0,
        Greater if i >= block && is_hidden => 0.0,
        Greater => -growth,
    })
}

/// An unstable recurrence that constant vectors, and so many estimators, do not excite.
pub fn alternating_growth(draw: &mut Draw) -> Matrix {
    let (n, width, is_chain) = (draw.n, 2 * draw.count(1, 2), draw.coin());
    let per_step = draw.gap().powf(-1.2 * width as f64 / n as f64).min(8.0);
    // Few bits keep the cancellation exact.
    let weight = (16.0 * (per_step - f64::from(!is_chain)) / width as f64).ceil() / 16.0;
    let a = Matrix::from_fn(n, n, |i, j| match (i / width).saturating_sub(j / width) {
        0 => f64::from(i == j),
        2.. if is_chain => 0.0,
        _ => -weight * alternating(i + j),
    });
    draw.either_way(a)
}
