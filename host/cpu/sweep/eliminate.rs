//! Gauss-Jordan elimination in two sweeps over the columns.
//!
//! The first scales a column, applies the steps before its own, and leaves its multipliers. The
//! second applies the steps after its own, and unscales it. So each entry is stored only twice.

use super::LARGEST;
use super::row::Row;
use crate::simd::prefetch::Ahead;
use crate::simd::vector::Vector;
use batchmat_math::dense::{Unscaled, WorkspaceOf};
use batchmat_math::layout::{Lanewise, Layout};
use batchmat_math::recipe::{PivotKey, Pivots, unit_scale};
use std::ops::{Index, IndexMut, Range};

/// Writes out a loop over the `N` rows, so that a column stays in registers.
macro_rules! each_row {
    (|$i:ident| $body:expr) => {
        each_row!($i, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26)
    };
    ($i:ident, $body:expr, $($row:literal)*) => {{
        const { assert!(N <= LARGEST) };
        $(if const { $row < N } {
            let $i: usize = $row;
            $body;
        })*
    }};
}

/// A matrix, column by column.
pub struct Columns<V, const N: usize>(pub [[V; N]; N]);

impl<V, const N: usize> Index<(usize, usize)> for Columns<V, N> {
    type Output = V;

    #[inline(always)]
    fn index(&self, (row, column): (usize, usize)) -> &V {
        &self.0[column][row]
    }
}

impl<V, const N: usize> IndexMut<(usize, usize)> for Columns<V, N> {
    #[inline(always)]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut V {
        &mut self.0[column][row]
    }
}

/// The layout. Entry (pivot row of step k, j) ends as the inverse's (k, pivot row of step j).
///
/// Two vectors of [`PivotKey`] words tell that order: the workspace's `swaps` name each step's
/// pivot row, and its last scratch vector each row's step.
#[derive(Clone, Copy)]
pub struct Sweeps<V, const N: usize> {
    /// In one part per entry.
    pub ahead: [Ahead; 2],
    pub lanewise: Lanewise<V, N>,
}

/// What is needed to apply each step, beside its multipliers.
struct Steps<'a, V: Vector, const N: usize> {
    rows: &'a [Row<V>; N],
    /// The previous step's multiplier for the pivot row.
    links: &'a [V; N],
}

impl<V: Vector, const N: usize> Sweeps<V, N> {
    /// Applies the steps in `range`, whose multipliers are still in `a`, to column `j`.
    #[inline(always)]
    fn apply(
        self,
        column: &mut [V; N],
        j: usize,
        a: &[[V; N]; N],
        steps: Steps<V, N>,
        range: Range<usize>,
    ) {
        if range.is_empty() {
            return;
        }
        let mut top = steps.rows[range.start].entry(column);
        for k in range.start + 1..range.end {
            self.fetch(j, k);
            // Picked before the previous step, it need not wait for that.
            let next = steps.rows[k].entry(column);
            each_row!(|i| column[i] = a[k - 1][i].mul_add(top, column[i]));
            top = steps.links[k].mul_add(top, next);
        }
        self.fetch(j, range.start);
        each_row!(|i| column[i] = a[range.end - 1][i].mul_add(top, column[i]));
    }

    #[inline(always)]
    fn fetch(self, j: usize, k: usize) {
        for ahead in &self.ahead {
            ahead.fetch(j * N + k);
        }
    }
}

impl<V: Vector, const N: usize> Layout for Sweeps<V, N> {
    type Value = V;
    type Matrix = Columns<V, N>;
    type Vector = [V; N];
    type Pick = <Lanewise<V, N> as Layout>::Pick;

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

    /// The first sweep.
    #[inline(always)]
    fn invert_scaled(self, work: &mut WorkspaceOf<Self>) -> Pivots<V> {
        let (a, [links, reciprocals, keys]) = (&mut work.matrix.0, &mut work.scratch);
        let (zero, mut pivots) = (V::of(0.0), Pivots::none());
        let (mut column, mut rows) = ([zero; N], [Row::of(zero); N]);
        each_row!(|i| keys[i] = V::splat(PivotKey::<V>::of_row(i)));
        for j in 0..N {
            let mut size = zero;
            each_row!(|i| column[i] = a[j][i] * work.rows[i]);
            each_row!(|i| size = size.larger_words(column[i].binade()));
            let factor = V::select(work.columns[j].equals(zero), unit_scale(size), work.columns[j]);
            each_row!(|i| column[i] = column[i] * factor);
            work.columns[j] = factor;

            self.apply(&mut column, j, a, Steps { rows: &rows, links }, 0..j);
            self.fetch(j, j);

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
            pivots.note(pivot);
            (rows[j], work.swaps[j], reciprocals[j]) = (row, word, reciprocal);
        }
        pivots
    }

    /// The second sweep.
    #[inline(always)]
    fn unscale_inverse(self, work: &mut WorkspaceOf<Self>) -> Unscaled<V> {
        let (a, [links, reciprocals, steps]) = (&mut work.matrix.0, &work.scratch);
        let reciprocals = Row::reorder(reciprocals, steps);
        let factors = Row::reorder(&work.columns, steps);
        let zero = V::of(0.0);
        let (mut column, mut rows) = ([zero; N], [Row::of(zero); N]);
        for k in 0..N {
            rows[k] = Row::of(work.swaps[k]);
        }
        let (mut largest, mut probes) = ([zero; 2], [zero; 2]);
        for j in 0..N {
            let index = rows[j].index();
            each_row!(|i| column[i] = V::select(index.equals(V::of(i as f64)), V::of(1.0), a[j][i]));
            self.apply(&mut column, j, a, Steps { rows: &rows, links }, j + 1..N);

            let factor = rows[j].entry(&work.rows);
            each_row!(|i| {
                let scaled = column[i] * reciprocals[i];
                largest[i % 2] = largest[i % 2].larger(scaled.abs());
                // Adding zero gives exact zeros one sign, whatever the layout.
                a[j][i] = (scaled * factors[i]).mul_add(factor, zero);
                // Zero times an infinity or a NaN is NaN, which a maximum could drop.
                probes[i % 2] = a[j][i].mul_add(zero, probes[i % 2]);
            });
        }
        Unscaled {
            largest: largest[0].larger(largest[1]),
            finite: (probes[0] + probes[1]).equals(zero),
        }
    }

    #[inline(always)]
    fn inverse_row_sizes(self, work: &mut WorkspaceOf<Self>) {
        self.row_sizes(&work.matrix, None, &mut work.scratch[0]);
        work.scratch[0] = Row::reorder(&work.scratch[0], &work.swaps);
    }
}
