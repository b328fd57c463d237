//! Matrices whose inverses are sparse or cancel too, so that nothing mixes their units.

use rand::RngExt;

use super::Draw;
use crate::Matrix;

/// Each row and column in one of the two widest units that a good problem may have.
fn in_extreme_units(draw: &mut Draw, a: Matrix) -> Matrix {
    let widest = (draw.precision.widest_unit().log2() * draw.shape.sqrt()).floor();
    let mut units =
        || Vec::from_iter((0..draw.n).map(|_| if draw.coin() { widest } else { -widest }.exp2()));
    let (rows, columns) = (units(), units());
    a.map_with_location(|i, j, entry| entry * rows[i] * columns[j])
}

/// A periodic central difference with a small diagonal. Power steps on it go round in circles.
pub fn advection(draw: &mut Draw) -> Matrix {
    let n = draw.n;
    let shift = Matrix::from_fn(n, n, |i, j| f64::from((i + 1) % n == j));
    let a = &shift - shift.transpose() + draw.identity() * draw.gap().sqrt();
    in_extreme_units(draw, a)
}

/// Two layers of sums and differences of neighbours, which is orthogonal but for its scale.
pub fn haar_layers(draw: &mut Draw) -> Matrix {
    let layer = |first: usize| {
        let mut layer = draw.identity();
        for i in (first..draw.n - 1).step_by(2) {
            (layer[(i, i + 1)], layer[(i + 1, i)], layer[(i + 1, i + 1)]) = (1.0, 1.0, -1.0);
        }
        layer
    };
    let a = layer(1) * layer(0);
    in_extreme_units(draw, a)
}

/// Entries from anywhere in the range, of which any scaling loses some.
pub fn scattered(draw: &mut Draw) -> Matrix {
    // Only exact arithmetic can follow such numbers, and it is slow, so large matrices span less.
    let most = if draw.n <= 5 { draw.precision.largest() / 16.0 } else { 1e6 };
    let widest = f64::powf(most, draw.hardness);
    Matrix::from_fn(draw.n, draw.n, |i, j| match i != j && draw.rng.random_bool(draw.shape) {
        true => 0.0,
        false => draw.normal() * widest.powf(draw.rng.random_range(-1.0..1.0)),
    })
}
