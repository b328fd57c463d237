//! Gauss-Jordan elimination in two sweeps over the columns.
//!
//! The first scales a column, applies the steps before its own, and leaves its multipliers. The
//! second applies the steps after its own, and unscales it. So each entry is stored only twice.

use super::MOST_ROWS;
use super::row::Row;
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::unroll;
use crate::simd::vector::Vector;
use batchmat_math::group::Solo;
use batchmat_math::impl_index;
use batchmat_math::linalg::{Eliminate, Goal};
use batchmat_math::rules::{PivotKey, Sizes, line_scale};
use batchmat_math::tile::{Indexed, Lanewise, WorkspaceOf};
use std::ops::Range;

/// Writes out a loop over the `N` rows, so that a column stays in registers.
macro_rules! each_row {
    (|$i:ident| $body:expr) => {{
        const { assert!(N <= MOST_ROWS) };
        unroll!(ROW in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26] if ROW < N, {
            let $i = ROW;
            $body;
        })
    }};
}

/// A matrix, column by column.
pub struct Columns<V, const N: usize>(pub [[V; N]; N]);

impl_index!([V, const N: usize] Columns<V, N>, (usize, usize) => V,
    |a, (row, column)| &a.0[column][row], &mut a.0[column][row]);

/// The tile. Entry (pivot row of step k, j) ends as the inverse's (k, pivot row of step j).
///
/// Two vectors of [`PivotKey`] words tell that order: the workspace's `swaps` name each step's
/// pivot row, and its last scratch vector each row's step.
#[derive(Clone, Copy)]
pub struct Sweeps<V, const N: usize> {
    /// In one part per entry.
    pub ahead: [Ahead; 2],
    pub lanewise: Lanewise<V, N>,
}

impl<V: Vector, const N: usize> Sweeps<V, N> {
    /// Applies the steps in `range`, whose multipliers are still in `a`, to column `j`. Returns the size
    /// of the column's entries in their pivot `rows`. A link is the previous step's multiplier there.
    #[inline(always)]
    fn apply(
        self,
        column: &mut [V; N],
        j: usize,
        a: &[[V; N]; N],
        (rows, links): (&[Row<V>; N], &[V; N]),
        range: Range<usize>,
    ) -> V {
        if range.is_empty() {
            return V::of(0.0);
        }
        let mut top = rows[range.start].entry(column);
        let mut size = top.size();
        for k in range.start + 1..range.end {
            fetch(&self.ahead, j * N + k);
            // Picked before the previous step, it need not wait for that.
            let next = rows[k].entry(column);
            each_row!(|i| column[i] = a[k - 1][i].mul_add(top, column[i]));
            top = links[k].mul_add(top, next);
            size = size.or_size_of(top);
        }
        fetch(&self.ahead, j * N + range.start);
        each_row!(|i| column[i] = a[range.end - 1][i].mul_add(top, column[i]));
        size
    }
}

impl<V: Vector, const N: usize> Indexed for Sweeps<V, N> {
    type Value = V;
    type Group = Solo;
    type Matrix = Columns<V, N>;
    type Vector = [V; N];
    type Pick = <Lanewise<V, N> as Indexed>::Pick;

    #[inline(always)]
    fn group(self) -> Solo {
        Solo
    }

    #[inline(always)]
    fn n(self) -> usize {
        N
    }

    #[inline(always)]
    fn pick(self, first: usize, index: V) -> Self::Pick {
        self.lanewise.pick(first, index)
    }

    /// Leaves the work to the first sweep, with a zero for each factor that it is to choose.
    #[inline(always)]
    fn apply_factors(self, work: &mut WorkspaceOf<Self>, choose_columns: V::Mask) {
        for factor in &mut work.columns {
            *factor = V::blend(choose_columns, V::of(0.0), *factor);
        }
    }

    /// The second sweep.
    #[inline(always)]
    fn remove_factors(self, work: &mut WorkspaceOf<Self>) -> Sizes<V> {
        let (a, [links, reciprocals, steps]) = (&mut work.matrix.0, &work.scratch);
        let reciprocals = Row::reorder(reciprocals, steps);
        let factors = Row::reorder(&work.columns, steps);
        let zero = V::of(0.0);
        let (mut column, mut rows) = ([zero; N], [Row::of(zero); N]);
        for k in 0..N {
            rows[k] = Row::of(work.swaps[k]);
        }
        let mut sizes = Sizes::none();
        for j in 0..N {
            let index = rows[j].index();
            each_row!(|i| column[i] = V::select(index.equals(V::of(i as f64)), V::of(1.0), a[j][i]));
            self.apply(&mut column, j, a, (&rows, links), j + 1..N);

            let factor = rows[j].entry(&work.rows);
            let (mut scaled, mut unscaled) = (zero, zero);
            each_row!(|i| {
                let entry = column[i] * reciprocals[i];
                // Adding zero gives exact zeros one sign, whatever the tile.
                a[j][i] = (entry * factors[i]).mul_add(factor, zero);
                (scaled, unscaled) = (scaled.or_size_of(entry), unscaled.or_size_of(a[j][i]));
            });
            sizes.add_line(scaled, unscaled, factor);
        }
        sizes
    }
}

impl<V: Vector, const N: usize> Eliminate for Sweeps<V, N> {
    /// The first sweep of an inverse, which is the only goal that it is given.
    #[inline(always)]
    fn eliminate(self, work: &mut WorkspaceOf<Self>, _: Goal) -> V {
        let (a, [links, reciprocals, keys]) = (&mut work.matrix.0, &mut work.scratch);
        let (zero, mut growth) = (V::of(0.0), V::of(0.0));
        let (mut column, mut rows) = ([zero; N], [Row::of(zero); N]);
        each_row!(|i| keys[i] = V::splat(PivotKey::<V>::of_row(i)));
        for j in 0..N {
            let mut size = zero;
            each_row!(|i| column[i] = a[j][i] * work.rows[i]);
            each_row!(|i| size = size.larger_words(column[i].binade()));
            let factor = V::select(work.columns[j].equals(zero), line_scale(size), work.columns[j]);
            each_row!(|i| column[i] *= factor);
            work.columns[j] = factor;

            let above = self.apply(&mut column, j, a, (&rows, links), 0..j);
            fetch(&self.ahead, j * N + j);

            let mut word = zero;
            each_row!(|i| word = word.larger_words(PivotKey::new(keys[i]).candidate(column[i])));
            let row = Row::of(word);
            let (pivot, index) = (row.entry(&column), row.index());
            let (reciprocal, used) = (V::of(1.0) / pivot, V::splat(PivotKey::<V>::used_at(j)));
            links[j] = row.entry(&a[j.saturating_sub(1)]);
            each_row!(|i| {
                let here = index.equals(V::of(i as f64));
                a[j][i] = V::select(here, zero, column[i] * -reciprocal);
                keys[i] = V::blend(here, used, keys[i]);
            });
            growth = growth.larger_words(above).or_size_of(pivot);
            (rows[j], work.swaps[j], reciprocals[j]) = (row, word, reciprocal);
        }
        growth
    }
}
