//! Kinds of input, from those that the fast path accepts to those that it cannot.

use rand::prelude::*;
use rand_distr::StandardNormal;

pub type Generator = fn(&mut StdRng, usize, f64) -> Vec<f64>;

/// Each makes an n x n matrix for a type of this epsilon.
pub const KINDS: [(&str, Generator); 6] = [
    ("normal", |rng, n, _| normal(rng, n * n)),
    ("covariance", covariance),
    ("sparse in mixed units", sparse_in_mixed_units),
    ("zero", |_, n, _| vec![0.0; n * n]),
    ("non-finite", non_finite),
    ("nearly singular", nearly_singular),
];

fn normal(rng: &mut StdRng, len: usize) -> Vec<f64> {
    rng.sample_iter(StandardNormal).take(len).collect()
}

fn units(rng: &mut StdRng, n: usize, decades: f64) -> Vec<f64> {
    (0..n).map(|_| 10f64.powf(rng.random_range(-decades..decades))).collect()
}

/// Of 2 n + 2 samples, in units up to 1,000 either way.
fn covariance(rng: &mut StdRng, n: usize, _: f64) -> Vec<f64> {
    let (samples, units) =
        (Vec::from_iter((0..n).map(|_| normal(rng, 2 * n + 2))), units(rng, n, 3.0));
    let dot =
        |i: usize, j: usize| samples[i].iter().zip(&samples[j]).map(|(a, b)| a * b).sum::<f64>();
    (0..n * n).map(|e| dot(e / n, e % n) * (units[e / n] * units[e % n])).collect()
}

/// Diagonally dominant, with about three entries in a row, in the widest units that must be ok.
fn sparse_in_mixed_units(rng: &mut StdRng, n: usize, epsilon: f64) -> Vec<f64> {
    let decades = if epsilon > 1e-10 { 6.0 } else { 12.0 };
    let (rows, columns, mut a) = (units(rng, n, decades), units(rng, n, decades), vec![0.0; n * n]);
    for i in 0..n {
        for _ in 0..2 {
            a[i * n + rng.random_range(0..n)] = rng.random_range(-1.0..1.0);
        }
        a[i * n + i] = 3.0;
    }
    (0..n * n).map(|e| a[e] * rows[e / n] * columns[e % n]).collect()
}

fn non_finite(rng: &mut StdRng, n: usize, _: f64) -> Vec<f64> {
    let mut a = normal(rng, n * n);
    a[rng.random_range(0..n * n)] = f64::NAN;
    a
}

/// The last row is the sum of the others, to within a few roundings.
fn nearly_singular(rng: &mut StdRng, n: usize, epsilon: f64) -> Vec<f64> {
    let mut a = normal(rng, n * n);
    for j in 0..n {
        a[(n - 1) * n + j] =
            a[(n - 1) * n + j] * 4.0 * epsilon + (0..n - 1).map(|i| a[i * n + j]).sum::<f64>();
    }
    a
}
