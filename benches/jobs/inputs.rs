//! The operands of each job, both as batchmat and as nalgebra store them.

use batchmat::Real;
use rand::prelude::*;
use rand_distr::StandardNormal;

/// What one field of an item holds.
#[derive(Clone, Copy)]
pub enum Field {
    /// A matrix of these rows and columns, with normal entries of this size.
    Normal(usize, usize, f64),
    /// A vector of this length, with entries from 1/2 to 2.
    Positive(usize),
    /// A covariance of this size.
    Covariance(usize),
}

/// One operand.
#[derive(Clone, Default)]
pub struct Operand<T> {
    pub ours: Vec<T>,
    pub theirs: Vec<T>,
}

impl<T: Real> Operand<T> {
    pub fn random(rng: &mut StdRng, count: usize, fields: &[Field]) -> Self {
        let mut operand = Self::default();
        for &field in (0..count).flat_map(|_| fields) {
            let mut normal = |len: usize, size: f64| -> Vec<f64> {
                (0..len).map(|_| size * rng.sample::<f64, _>(StandardNormal)).collect()
            };
            let (rows, columns, entries) = match field {
                Field::Normal(rows, columns, size) => (rows, columns, normal(rows * columns, size)),
                Field::Positive(len) => {
                    (len, 1, (0..len).map(|_| rng.random_range(0.5..2.0)).collect())
                }
                Field::Covariance(n) => {
                    let root = nalgebra::DMatrix::from_vec(n, 3 * n, normal(3 * n * n, 0.3));
                    (n, n, (&root * root.transpose()).symmetric_part().data.into())
                }
            };
            let is_stored = |i: usize, j: usize| j <= i || !matches!(field, Field::Covariance(_));
            let by_rows = (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j)));
            let stored = by_rows.filter(|&(i, j)| is_stored(i, j));
            operand.ours.extend(stored.map(|(i, j)| T::of(entries[j * rows + i])));
            operand.theirs.extend(entries.into_iter().map(T::of));
        }
        operand
    }
}
