//! Stored factors, arranged so that both substitutions are sums along rows.

use crate::simd::vector::{Vector, with_features};
use crate::{Real, Result, memory};
use batchmat_math::op::{Algorithm, Problem, Stored};
use batchmat_math::tile::Position;
use std::slice;

/// Each entry still gets the updates of the plain substitutions, in their order.
pub struct Triangles<T> {
    /// The row of B that the swaps bring to each place.
    pub sources: Vec<usize>,
    /// Row by row: the multipliers of the forward pass in those places, the reciprocals of the pivots,
    /// and the multipliers of the backward pass.
    pub entries: Vec<T>,
    /// The magnitudes of the matrix.
    pub magnitudes: Vec<T>,
    /// Whether an unknown is divided before the backward pass, as for Cholesky, or at its end.
    pub divides_first: bool,
}

impl<T: Real> Triangles<T> {
    pub fn new(n: usize) -> Result<Self> {
        let (entries, magnitudes) = (memory::zeroed(n * n)?, memory::zeroed(n * n)?);
        Ok(Self { sources: vec![0; n], entries, magnitudes, divides_first: false })
    }

    pub fn n(&self) -> usize {
        self.sources.len()
    }

    /// # Safety
    /// The CPU supports `V`, and the factors are those of an n x n matrix for `problem`.
    pub unsafe fn fill<V: Vector>(&mut self, stored: Stored<T>, problem: Problem) {
        let n = self.n();
        self.divides_first = problem.op.algorithm() == Algorithm::Cholesky;
        // SAFETY: the caller's promise.
        unsafe {
            let [matrix, factors] = [stored.matrix, stored.factors]
                .map(|part| slice::from_raw_parts(part.as_ptr(), n * n));
            with_features!(V, {
                self.magnitudes
                    .iter_mut()
                    .zip(matrix)
                    .for_each(|(size, entry)| *size = entry.abs());
                self.sources.iter_mut().enumerate().for_each(|(i, source)| *source = i);
                if self.divides_first {
                    self.mirror(factors)
                } else {
                    self.follow_swaps(factors, stored)
                }
            })
        }
    }

    #[inline(always)]
    fn mirror(&mut self, factors: &[T]) {
        let n = self.n();
        self.entries.copy_from_slice(factors);
        for i in 0..n {
            for k in i + 1..n {
                self.entries[i * n + k] = factors[k * n + i];
            }
        }
    }

    #[inline(always)]
    fn follow_swaps(&mut self, factors: &[T], stored: Stored<T>) {
        let n = self.n();
        for (i, (row, given)) in
            self.entries.chunks_exact_mut(n).zip(factors.chunks_exact(n)).enumerate()
        {
            for k in 0..n {
                row[k] = if k > i { -given[k] } else { given[k] };
            }
        }
        for k in 0..n {
            let other = Position::new(k..n, stored.steps[k]).index();
            if other > k {
                let (before, after) = self.entries.split_at_mut(other * n);
                before[k * n..][..k].swap_with_slice(&mut after[..k]);
                self.sources.swap(k, other);
            }
        }
    }
}
