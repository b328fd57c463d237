//! Cholesky factors, a block of columns at a time. Each entry is stored once.
//!
//! A row keeps its entries of U D until its own block comes, and only then gets its multipliers.

use super::BLOCK;
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::unroll;
use crate::simd::vector::Vector;
use batchmat_math::tile::{Grid, Line};
use std::ops::Range;

/// The rows that go together, so that their sums hide each other's latency.
const ROWS: usize = 2;

struct Block<V> {
    a: Grid<V>,
    columns: Range<usize>,
    /// The negated reciprocal of each pivot.
    factors: Line<V>,
    /// That of the inverse.
    diagonal: Line<V>,
}

/// Does [`Eliminate::factor_definite`](batchmat_math::linalg::Eliminate::factor_definite). The matrix
/// has whole blocks, and its padding affects nothing else.
#[inline(always)]
pub fn factor<V: Vector>(
    (a, n): (Grid<V>, usize),
    [factors, diagonal, pivots]: [Line<V>; 3],
    ahead: &[Ahead; 2],
) {
    for first in (0..n).step_by(BLOCK) {
        let mut block = Block { a, columns: first..n.min(first + BLOCK), factors, diagonal };
        block.columns.clone().for_each(|k| fetch(ahead, k));
        block.factor_corner(pivots);
        for i in (first + BLOCK..n).step_by(ROWS) {
            let sums = block.add_steps(i, block.rows::<ROWS>(i), 0..first);
            block.finish(i, sums, 0..BLOCK);
        }
        // From the first row on, so that each column is last used by its own row.
        for i in (0..first).step_by(ROWS) {
            let upper = block.start_above(i, 0);
            let [upper] = block.add_steps(i, [upper], i + 1..i + 2);
            let sums = [upper, block.start_above(i + 1, 0)];
            let sums = block.add_steps(i, sums, i + 2..first);
            block.finish_above(i, sums, 0);
        }
        unroll!(Q in [0 1 2] if true, {
            let sums = [block.start_above(first + Q, Q + 1)];
            block.finish_above(first + Q, sums, Q + 1);
        });
    }
}

impl<V: Vector> Block<V> {
    #[inline(always)]
    fn rows<const R: usize>(&self, i: usize) -> [[V; BLOCK]; R] {
        let mut rows = [[V::zeroed(); BLOCK]; R];
        for r in 0..R {
            for q in 0..BLOCK {
                rows[r][q] = self.a[(i + r, self.columns.start + q)];
            }
        }
        rows
    }

    /// Gives the `sums` of the rows from `i` on these `steps`, which come before the block.
    #[inline(always)]
    fn add_steps<const R: usize>(
        &self,
        i: usize,
        mut sums: [[V; BLOCK]; R],
        steps: Range<usize>,
    ) -> [[V; BLOCK]; R] {
        for k in steps {
            for r in 0..R {
                let multiplier = self.a[(i + r, k)] * self.factors[k];
                for q in 0..BLOCK {
                    sums[r][q] =
                        multiplier.mul_add(self.a[(self.columns.start + q, k)], sums[r][q]);
                }
            }
        }
        sums
    }

    #[inline(always)]
    fn factor_corner(&mut self, mut pivots: Line<V>) {
        let first = self.columns.start;
        let mut corner = self.add_steps(first, self.rows::<BLOCK>(first), 0..first);
        unroll!(Q in [0 1 2 3] if true, {
            let k = first + Q;
            if k < self.columns.end {
                let reciprocal = V::of(1.0) / corner[Q][Q];
                (self.a[(k, k)], self.diagonal[k]) = (reciprocal, reciprocal);
                (pivots[k], self.factors[k]) = (corner[Q][Q], -reciprocal);
                for r in (Q..BLOCK).skip(1) {
                    self.a[(first + r, k)] = corner[r][Q];
                    for q in Q + 1..r + 1 {
                        corner[r][q] = (corner[r][Q] * -reciprocal).mul_add(corner[q][Q], corner[r][q]);
                    }
                }
            }
        });
    }

    /// Gives the block's rows from `q` on their multipliers in column `i`. Row `i` starts from those.
    #[inline(always)]
    fn start_above(&mut self, i: usize, q: usize) -> [V; BLOCK] {
        let (mut sums, factor) = ([V::of(0.0); BLOCK], self.factors[i]);
        for q in q..BLOCK {
            sums[q] = self.a[(self.columns.start + q, i)] * factor;
            self.a[(self.columns.start + q, i)] = sums[q];
        }
        sums
    }

    /// Gives the `sums` of the rows from `i` on these `steps` of the block, and stores them.
    #[inline(always)]
    fn finish<const R: usize>(
        &mut self,
        i: usize,
        mut sums: [[V; BLOCK]; R],
        steps: Range<usize>,
    ) -> [[V; BLOCK]; R] {
        let first = self.columns.start;
        for q in steps.clone() {
            for row in &mut sums {
                let multiplier = row[q] * self.factors[first + q];
                for later in q + 1..BLOCK {
                    row[later] = multiplier.mul_add(self.a[(first + later, first + q)], row[later]);
                }
            }
        }
        for r in 0..R {
            steps.clone().for_each(|q| self.a[(i + r, first + q)] = sums[r][q]);
        }
        sums
    }

    /// The same from step `q` on, for rows of W, which add to the diagonal.
    #[inline(always)]
    fn finish_above<const R: usize>(&mut self, i: usize, sums: [[V; BLOCK]; R], q: usize) {
        for (i, row) in (i..).zip(self.finish(i, sums, q..BLOCK)) {
            let mut sum = self.diagonal[i];
            for q in q..BLOCK {
                if q < self.columns.len() {
                    sum = (-(row[q] * self.factors[self.columns.start + q])).mul_add(row[q], sum);
                }
            }
            self.diagonal[i] = sum;
        }
    }
}
