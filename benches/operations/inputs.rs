//! Random inputs.

use crate::operation::Kind;
use batchmat::Real;
use rand::prelude::*;
use rand_distr::StandardNormal;

pub fn random<T: Real>(rng: &mut SmallRng, kind: Kind, n: usize, count: usize) -> Vec<T> {
    let len = if kind == Kind::Vector { count * n } else { count * n * n };
    let mut entry = || match kind {
        Kind::Definite => rng.random_range(-1.0..1.0),
        _ => rng.sample(StandardNormal),
    };
    let mut all: Vec<T> = (0..len).map(|_| T::from_f64(entry())).collect();
    if matches!(kind, Kind::Symmetric | Kind::Definite) {
        // Without it the eigenvalues reach about 1.15 √n either way, and never n.
        let shift = if kind == Kind::Definite { 1.0 + 2.0 * (n as f64).sqrt() } else { 0.0 };
        for matrix in all.chunks_exact_mut(n * n) {
            for i in 0..n {
                (0..i).for_each(|j| matrix[j * n + i] = matrix[i * n + j]);
                matrix[i * n + i] += T::from_f64(shift);
            }
        }
    }
    all
}
