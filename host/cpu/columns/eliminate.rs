//! Gauss-Jordan elimination on columns, several steps to a pass over the matrix.

use super::{Matrix, Rows};
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{Vector, scalars, scalars_mut};
use batchmat_math::Real;
use batchmat_math::rules::PivotKey;
use bytemuck::Zeroable;

pub(super) const MOST_STEPS: usize = 4;
const WIDEST_BAND: usize = 6;

/// The steps of a pass. More of them save loads and stores, but cost each column a longer start.
const fn steps<V: Vector, const W: usize>() -> usize {
    match (V::REGISTERS, W) {
        (..32, _) | (_, 1) => 2,
        (_, 5 | 6) => 3,
        _ => MOST_STEPS,
    }
}

/// The vectors of a column whose multipliers, for all those steps, fit the registers.
const fn band<const W: usize>() -> usize {
    if W <= WIDEST_BAND { W } else { 4 }
}

/// Writes out a loop over the steps of a pass, so that their values stay in registers.
macro_rules! each_step {
    (|$s:ident| $body:expr) => {
        crate::simd::unroll!(STEP in [0 1 2 3] if STEP < steps::<V, W>(), {
            let $s = STEP;
            $body;
        })
    };
}

#[inline(always)]
pub(super) fn run<V: Vector, const W: usize, const N: usize>(
    rows: &Rows<V, W>,
    matrices: &mut [Matrix<V, W, N>],
    ahead: [Ahead; 2],
) {
    let n = rows.n.min(N);
    for first in (0..n).step_by(steps::<V, W>()) {
        each_step!(|s| {
            fetch(&ahead, first + s);
            for matrix in matrices.iter_mut() {
                if first + s < n {
                    matrix.pivot(rows, first + s, s);
                } else {
                    matrix.multipliers[s] = [V::of(0.0); W];
                }
            }
        });
        for matrix in matrices.iter_mut() {
            matrix.watch_growth(first, n);
            matrix.update(n);
        }
    }
    for matrix in matrices {
        for w in 0..W {
            matrix.growth = matrix.growth.or_size_of(matrix.pivots[w]);
        }
    }
}

/// The pivot rows of a pass.
#[derive(Clone, Copy)]
pub(super) struct PivotRows<V> {
    indices: [usize; MOST_STEPS],
    /// For each, what the earlier steps of the pass add to it.
    links: [[V; MOST_STEPS - 1]; MOST_STEPS],
}

impl<V: Vector> PivotRows<V> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { indices: [0; MOST_STEPS], links: Zeroable::zeroed() }
    }

    /// What `column` holds in each of the first `count` rows when its step comes, in every lane.
    #[inline(always)]
    fn tops<const W: usize>(&self, column: &[V; W], count: usize) -> [V; MOST_STEPS] {
        let mut tops = [V::of(0.0); MOST_STEPS];
        each_step!(|s| if s < count {
            tops[s] = broadcast(column, self.indices[s]);
            for earlier in 0..s {
                tops[s] = self.links[s][earlier].mul_add(tops[earlier], tops[s]);
            }
        });
        tops
    }
}

/// The entry of `column` in `row`, in every lane.
#[inline(always)]
fn broadcast<V: Vector, const W: usize>(column: &[V; W], row: usize) -> V {
    V::splat(scalars(column)[row.min(W * V::LEN - 1)])
}

/// Adds the `multipliers` of each step, times its top, to a column or a band of one.
#[inline(always)]
fn add_steps<V: Vector, const W: usize>(band: &mut [V], multipliers: &[[V; W]], tops: &[V]) {
    for (w, entry) in band.iter_mut().enumerate() {
        for (multipliers, &top) in multipliers.iter().zip(tops) {
            *entry = multipliers[w].mul_add(top, *entry);
        }
    }
}

impl<V: Vector, const W: usize, const N: usize> Matrix<V, W, N> {
    /// Chooses the pivot of step `k`, which is step `s` of its pass. The identity's column takes
    /// the place of column `k`, for the update to turn into a column of the inverse.
    #[inline(always)]
    fn pivot(&mut self, rows: &Rows<V, W>, k: usize, s: usize) {
        let mut column = self.columns[k];
        let tops = self.pivot_rows.tops(&self.columns[k], s);
        add_steps(&mut column, &self.multipliers[..s], &tops);
        let mut best = self.keys[0].candidate(column[0]);
        for w in 1..W {
            best = best.larger_words(self.keys[w].candidate(column[w]));
        }
        let row = PivotKey::<V>::row(best.largest_word()).min(W * V::LEN - 1);
        let pivot = scalars(&column)[row];
        for &entry in &tops[..s] {
            self.growth = self.growth.or_size_of(entry);
        }
        let negated_reciprocal = V::splat(-V::Scalar::ONE / pivot);
        let index = broadcast(&rows.indices, row);
        for w in 0..W {
            let here = rows.indices[w].equals(index);
            self.multipliers[s][w] = V::select(here, V::of(0.0), column[w] * negated_reciprocal);
            self.columns[k][w] = V::select(here, V::of(1.0), V::of(0.0));
            self.keys[w] = self.keys[w].without(here);
        }
        for earlier in 0..s {
            self.pivot_rows.links[s][earlier] = broadcast(&self.multipliers[earlier], row);
        }
        scalars_mut(&mut self.pivots)[row] = pivot;
        (self.pivot_rows.indices[s], self.step_of_row[row]) = (row, k as u8);
    }

    /// Takes in the entries of U that the last pass has left in the tops, from column `first` on.
    /// By now their stores have finished, so whole vectors of them load at once.
    #[inline(always)]
    fn watch_growth(&mut self, first: usize, n: usize) {
        if first > 0 {
            let tops = self.tops[first..n].as_flattened();
            let vectors = Strided::new(tops, 1, 0, tops.len());
            for start in starts::<V>(tops.len()) {
                self.growth = self.growth.or_size_of(vectors.load(0, start));
            }
        }
    }

    /// Applies the steps of the pass to every column, with one load and one store.
    #[inline(always)]
    fn update(&mut self, n: usize) {
        let (pivot_rows, count, len) = (self.pivot_rows, steps::<V, W>(), band::<W>());
        let multipliers = self.copy_band(0, len);
        for (column, saved) in self.columns[..n].iter_mut().zip(&mut self.tops) {
            let tops = pivot_rows.tops(column, count);
            add_steps(&mut column[..len], &multipliers[..count], &tops);
            each_step!(|s| saved[s] = tops[s].lanes()[0]);
        }
        for band in 1..W / len {
            self.update_band(n, band * len, len);
        }
        if !W.is_multiple_of(len) {
            self.update_band(n, W - W % len, W % len);
        }
    }

    /// Updates `len` further vectors of each column, with the tops that the first band has saved.
    #[inline(always)]
    fn update_band(&mut self, n: usize, first: usize, len: usize) {
        let multipliers = self.copy_band(first, len);
        for (column, saved) in self.columns[..n].iter_mut().zip(&self.tops) {
            let mut tops = [V::of(0.0); MOST_STEPS];
            each_step!(|s| tops[s] = V::splat(saved[s]));
            add_steps(&mut column[first..][..len], &multipliers[..steps::<V, W>()], &tops);
        }
    }

    /// A copy of the multipliers of `len` vectors, which stores to the columns cannot change.
    #[inline(always)]
    fn copy_band(&self, first: usize, len: usize) -> [[V; WIDEST_BAND]; MOST_STEPS] {
        let mut band = [[V::of(0.0); WIDEST_BAND]; MOST_STEPS];
        each_step!(|s| for w in 0..len {
            band[s][w] = self.multipliers[s][first + w];
        });
        band
    }
}
