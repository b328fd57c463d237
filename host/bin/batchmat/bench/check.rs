//! Checks every result that was timed: in about n² operations each, and n³ for a determinant.

use super::operation::Operation;
use anyhow::{Result, bail, ensure};
use batchmat::Real;
use rayon::prelude::*;

/// The residual allowed, in units of n eps and the norms of the matrices in it.
const LIMIT: f64 = 20.0;
/// Random input can be singular by chance, but not this often: one matrix in so many.
const RAREST_FAILURE: usize = 1000;

/// Checks the X of each A and B, but for a few that were flagged.
pub fn results<T: Real>(
    operation: Operation,
    n: usize,
    arrays: [&[T]; 3],
    is_flagged: &(dyn Fn(usize) -> bool + Sync),
) -> Result<()> {
    let (lens, count) = (operation.lens(n), arrays[0].len() / (n * n));
    let indices = (0..count).into_par_iter().with_min_len(1 + 4096 / (n * n));
    let is_right = indices.map_init(<[Image; 2]>::default, |images, index| {
        let records = std::array::from_fn(|o| &arrays[o][index * lens[o]..][..lens[o]]);
        is_right(operation, n, records, images)
    });
    let wrong: Vec<_> = is_right.positions(|is_right| !is_right).collect();
    if let Some(index) = wrong.iter().find(|&&index| !is_flagged(index)) {
        bail!("the result for matrix {index} is wrong");
    }
    ensure!(wrong.len() <= count / RAREST_FAILURE, "{} of {count} have no result", wrong.len());
    Ok(())
}

fn is_right<T: Real>(
    operation: Operation,
    n: usize,
    [a, b, x]: [&[T]; 3],
    [left, right]: &mut [Image; 2],
) -> bool {
    use Operation::*;
    let rounding = LIMIT * T::EPSILON.to_f64();
    let (columns, unit) = (x.len() / n, rounding * n as f64);
    let (left, right) = (left.restart(columns), right.restart(columns));
    match operation {
        // Inversion keeps one of the two residuals small, and which one depends on the method.
        Invert | InvertSymmetric => {
            left.times(a).times(x).is(right, unit)
                || left.restart(n).times(x).times(a).is(right, unit)
        }
        Solve | SolveMany | Factor | SolveFactored => {
            left.times(x).times(a).is(right.times(b), unit)
        }
        Multiply => left.times(b).times(a).is(right.times(x), unit),
        Similarity => left.times_transpose(a).times(b).times(a).is(right.times(x), unit),
        Det => {
            let (exact, condition) = determinant(a, n, &mut left.values);
            (x[0].to_f64() - exact).abs() <= rounding * condition * exact.abs()
                || x[0].to_f64() == exact
        }
    }
}

/// A test vector after some matrices, and the product of their norms.
#[derive(Default)]
struct Image {
    values: Vec<f64>,
    spare: Vec<f64>,
    norm: f64,
}

impl Image {
    fn restart(&mut self, len: usize) -> &mut Self {
        self.values.clear();
        // Unequal entries, so that a result with its rows or columns swapped fails.
        self.values.extend((0..len).map(|i| 1.0 - 0.5 * i as f64 / len as f64));
        self.norm = 1.0;
        self
    }

    fn times<T: Real>(&mut self, matrix: &[T]) -> &mut Self {
        self.times_rows(matrix.chunks_exact(self.values.len()).map(<[T]>::iter))
    }

    fn times_transpose<T: Real>(&mut self, square: &[T]) -> &mut Self {
        let n = self.values.len();
        self.times_rows((0..n).map(|column| square[column..].iter().step_by(n)))
    }

    fn times_rows<'a, T: Real>(
        &mut self,
        rows: impl Iterator<Item = impl Iterator<Item = &'a T>>,
    ) -> &mut Self {
        let mut norm = 0.0f64;
        self.spare.clear();
        for row in rows {
            let terms = row.map(|entry| entry.to_f64()).zip(&self.values);
            let (product, magnitude) = terms.fold((0.0, 0.0), |sums, (entry, factor)| {
                (sums.0 + entry * factor, sums.1 + entry.abs())
            });
            self.spare.push(product);
            norm = norm.max(magnitude);
        }
        std::mem::swap(&mut self.values, &mut self.spare);
        self.norm *= norm;
        self
    }

    /// Whether the two agree, to within `unit` times the larger norm.
    fn is(&self, other: &Self, unit: f64) -> bool {
        let limit = unit * self.norm.max(other.norm);
        let mut pairs = self.values.iter().zip(&other.values);
        limit.is_finite() && pairs.all(|(own, other)| (own - other).abs() <= limit)
    }
}

/// The determinant, and the condition number in Frobenius norms, by Gauss-Jordan in `work`.
fn determinant<T: Real>(a: &[T], n: usize, work: &mut Vec<f64>) -> (f64, f64) {
    let norm = |entries: &[f64]| entries.iter().map(|entry| entry * entry).sum::<f64>().sqrt();
    work.clear();
    work.extend(a.iter().map(|entry| entry.to_f64()));
    // The sign and the logarithm, since a partial product can leave the range.
    let (input_norm, mut sign, mut logarithm) = (norm(work), 1.0, 0.0);
    for k in 0..n {
        let size = |row: &usize| work[row * n + k].abs();
        let row = (k..n).max_by(|i, j| size(i).total_cmp(&size(j))).unwrap_or(k);
        (0..n).for_each(|j| work.swap(k * n + j, row * n + j));
        let pivot = std::mem::replace(&mut work[k * n + k], 1.0);
        if pivot == 0.0 {
            return (0.0, f64::INFINITY);
        }
        sign *= if row == k { pivot.signum() } else { -pivot.signum() };
        logarithm += pivot.abs().ln();
        let (above, rest) = work.split_at_mut(k * n);
        let (pivot_row, below) = rest.split_at_mut(n);
        pivot_row.iter_mut().for_each(|entry| *entry /= pivot);
        for other in above.chunks_exact_mut(n).chain(below.chunks_exact_mut(n)) {
            let factor = std::mem::take(&mut other[k]);
            other.iter_mut().zip(&*pivot_row).for_each(|(entry, used)| *entry -= factor * used);
        }
    }
    (sign * logarithm.exp(), input_norm * norm(work))
}
