//! Networks, whose matrices are sparse or have many equal entries.

use rand::RngExt;

use super::{Draw, mirrored};
use crate::Matrix;
use crate::recipe::in_random_units;

/// Of a complete multipartite graph, a grid or a random graph. Integers keep it exactly singular.
pub fn laplacian(draw: &mut Draw) -> Matrix {
    let (n, kind, parts) = (draw.n, draw.rng.random_range(0..4), draw.count(2, 5));
    let (width, weight) = (draw.count(1, n.isqrt()), draw.rng.random_range(1..700));
    let mut a = mirrored(Matrix::from_fn(n, n, |i, j| {
        let weight = match kind {
            _ if i <= j => 0,
            0 | 1 if i * parts / n != j * parts / n => weight,
            2 if i == j + width || i == j + 1 && i % width != 0 => weight,
            3 if i == j + 1 || draw.rng.random_bool(draw.shape) => {
                draw.rng.random_range(1..=weight)
            }
            _ => 0,
        };
        f64::from(-weight)
    }));
    a.set_diagonal(&-a.column_sum());
    a
}

/// One node leaks to the ground, or all do.
pub fn grounded_laplacian(draw: &mut Draw) -> Matrix {
    let mut a = laplacian(draw);
    let leaking = if draw.coin() { 1 } else { draw.n };
    let leak = 4.0 * draw.gap() * a.trace().max(1.0) / leaking as f64;
    (0..leaking).for_each(|i| a[(i, i)] += leak);
    a
}

/// Nodes that nearly float, and others that depend on them by too little to make a safe pivot.
pub fn weakly_coupled(draw: &mut Draw) -> Matrix {
    let (n, floating) = (draw.n, draw.rng.random_range(2..=4).min(draw.n));
    let coupling = draw.precision.roundoff().powf(0.5 + draw.shape);
    let mut a = Matrix::zeros(n, n);
    a[(0, 0)] = draw.gap().powf(0.7);
    for i in 1..floating {
        for (row, column) in [(i, i), (i - 1, i - 1), (i, i - 1), (i - 1, i)] {
            a[(row, column)] += if row == column { 1.0 } else { -1.0 };
        }
    }
    for i in floating..n {
        let unit = f64::from(1 << draw.rng.random_range(0..10));
        a[(i, i)] = -unit;
        a[(i, draw.rng.random_range(0..i))] = -unit * coupling;
    }
    a
}

/// Well conditioned in units that no row or column maximum reveals.
pub fn sparse_in_mixed_units(draw: &mut Draw) -> Matrix {
    let (n, is_banded) = (draw.n, draw.coin());
    let density = ((0.5 + 3.0 * draw.shape) / n as f64).min(0.6);
    let mut a = Matrix::from_fn(n, n, |i, j| {
        let is_set = if is_banded { i.abs_diff(j) == 1 } else { draw.rng.random_bool(density) };
        match i == j {
            true => draw.rng.random_range(2.0..5.0_f64).copysign(draw.normal() + 1.0),
            false if is_set => draw.rng.random_range(-1.0..1.0),
            false => 0.0,
        }
    });
    if draw.rng.random_bool(0.3) {
        a = mirrored(a);
    }
    let widest = draw.precision.widest_unit().powf(draw.hardness.sqrt());
    in_random_units(&a, widest, false, &mut draw.rng)
}
