//! Cholesky factors, a block of columns at a time. Each entry is stored once.
//!
//! A row keeps its entries of U D until its own block comes, and only then gets its multipliers.

use super::BLOCK;
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::unroll;
use crate::simd::vector::Vector;
use batchmat_math::tile::{Grid, Line};

struct Block<V> {
    a: Grid<V>,
    first: usize,
    /// The negated reciprocal of each pivot.
    factors: Line<V>,
}

/// Does [`Eliminate::factor_definite`](batchmat_math::linalg::Eliminate::factor_definite). The matrix
/// has whole blocks, and its padding affects nothing else.
#[inline(always)]
pub fn factor<V: Vector>(
    (mut a, n): (Grid<V>, usize),
    [mut factors, mut diagonal, mut pivots]: [Line<V>; 3],
    ahead: &[Ahead; 2],
) {
    for first in (0..n).step_by(BLOCK) {
        let (block, end) = (Block { a, first, factors }, n.min(first + BLOCK));
        unroll!(Q in [0 1 2 3] if true, {
            let i = first + Q;
            if i < n {
                fetch(ahead, i);
                let sums = block.finish_row(i, block.sums(i, block.row(i), 0), 0..Q);
                let reciprocal = V::of(1.0) / sums[Q];
                (a[(i, i)], diagonal[i], pivots[i], factors[i]) = (reciprocal, reciprocal, sums[Q], -reciprocal);
            }
        });
        for i in end..n {
            block.finish_row(i, block.sums(i, block.row(i), 0), 0..BLOCK);
        }
        // From the first row on, so that each column is last used by its own row.
        for i in 0..end {
            let mut sums = [V::of(0.0); BLOCK];
            for q in 0..BLOCK {
                if first + q > i {
                    sums[q] = a[(first + q, i)] * factors[i];
                    a[(first + q, i)] = sums[q];
                }
            }
            let steps = (i + 1).saturating_sub(first)..end - first;
            let sums = block.finish_row(i, block.sums(i, sums, i + 1), steps.clone());
            let mut sum = diagonal[i];
            for q in 0..BLOCK {
                if steps.contains(&q) {
                    sum = (-(sums[q] * factors[first + q])).mul_add(sums[q], sum);
                }
            }
            diagonal[i] = sum;
        }
    }
}

impl<V: Vector> Block<V> {
    #[inline(always)]
    fn row(&self, i: usize) -> [V; BLOCK] {
        let mut row = [V::zeroed(); BLOCK];
        for q in 0..BLOCK {
            row[q] = self.a[(i, self.first + q)];
        }
        row
    }

    /// Gives the `sums` of row `i` the steps from `start` up to the block.
    #[inline(always)]
    fn sums(&self, i: usize, mut sums: [V; BLOCK], start: usize) -> [V; BLOCK] {
        for k in start..self.first {
            let multiplier = self.a[(i, k)] * self.factors[k];
            for q in 0..BLOCK {
                sums[q] = multiplier.mul_add(self.a[(self.first + q, k)], sums[q]);
            }
        }
        sums
    }

    /// Gives them these `steps` of the block, and stores their entries.
    #[inline(always)]
    fn finish_row(
        &self,
        i: usize,
        mut sums: [V; BLOCK],
        steps: std::ops::Range<usize>,
    ) -> [V; BLOCK] {
        let (mut a, first) = (self.a, self.first);
        for q in 0..BLOCK {
            if steps.contains(&q) {
                a[(i, first + q)] = sums[q];
                let multiplier = sums[q] * self.factors[first + q];
                for later in q + 1..BLOCK {
                    sums[later] = multiplier.mul_add(a[(first + later, first + q)], sums[later]);
                }
            }
        }
        sums
    }
}
