//! The Cholesky factor and its solves, in arithmetic so long that its errors do not show.

use super::{Dyadic, Magnitude, Target};
use crate::Problem;

const BITS: u64 = 320;

/// What is true of a finite matrix whose symmetric part is positive definite.
pub struct Cholesky {
    /// L, row by row.
    pub lower: Target,
    /// L⁻¹ b, for each column of B that is finite.
    pub whitened: Vec<Option<Target>>,
}

impl Cholesky {
    pub fn new(problem: &Problem) -> Option<Self> {
        let (n, half) = (problem.n(), Dyadic::from(0.5));
        let (mut lower, mut reciprocals) = (Vec::new(), Vec::new());
        // What the roundings leave of a singular matrix's zero pivot is far smaller.
        let noise = Magnitude::new(1.0, -(BITS as i64) / 2);
        for i in 0..n {
            let mean = |j| &half * &(Dyadic::from(problem.a[(i, j)]) + problem.a[(j, i)].into());
            let mut row = forward(&lower, &reciprocals, (0..i).map(mean));
            let pivot = mean(i) - row.iter().map(|entry| entry * entry).sum();
            if pivot.is_negative() || pivot.magnitude() <= mean(i).magnitude() * noise {
                return None;
            }
            row.push(pivot.sqrt(BITS));
            reciprocals.push(row[i].reciprocal(BITS));
            row.resize(n, Dyadic::default());
            lower.push(row);
        }
        // The matrix's nearness to a singular one says all of how rounding can move these.
        let target = |values| Target::new(values, 1.0.into(), |_| Magnitude::of(0.0));
        let whitened = problem.b.column_iter().map(|b| {
            let entries = b.iter().copied().map(Dyadic::from);
            let is_finite = b.iter().all(|entry| entry.is_finite());
            is_finite.then(|| target(forward(&lower, &reciprocals, entries)))
        });
        Some(Self { whitened: whitened.collect(), lower: target(lower.concat()) })
    }
}

fn forward(
    lower: &[Vec<Dyadic>],
    reciprocals: &[Dyadic],
    given: impl Iterator<Item = Dyadic>,
) -> Vec<Dyadic> {
    let mut found = Vec::new();
    for ((row, reciprocal), entry) in lower.iter().zip(reciprocals).zip(given) {
        let rest = entry - row.iter().zip(&found).map(|(left, right)| left * right).sum();
        found.push((&rest * reciprocal).truncate(BITS));
    }
    found
}
