//! Partial pivoting with row swaps, and the update that follows a pivot.

use crate::Lanes;
use crate::rules::PivotKey;
use crate::tile::{Indexed, Pick, index};
use core::ops::Range;

/// The pivot of column `k` by the rule of [`PivotKey`], and its row. `key` gives that of a row.
#[inline(always)]
pub(super) fn search<I: Indexed>(
    tile: I,
    a: &I::Matrix,
    k: usize,
    key: impl Fn(usize) -> I::Value,
) -> (I::Value, I::Value) {
    let (mut pivot, mut row) = (a[(k, k)], index(k));
    let mut best = PivotKey::new(key(k)).candidate(pivot);
    for i in k + 1..tile.n() {
        let candidate = PivotKey::new(key(i)).candidate(a[(i, k)]);
        let better = best.less_words(candidate);
        best = I::Value::select(better, candidate, best);
        pivot = I::Value::select(better, a[(i, k)], pivot);
        row = I::Value::select(better, index(i), row);
    }
    (pivot, row)
}

/// One step's row swap and row operations.
pub(super) struct Step<'a, I: Indexed> {
    pub tile: I,
    pub k: usize,
    pub pick: &'a I::Pick,
    /// The multiple of the pivot row that each row gains, by its place after the swap.
    pub multipliers: &'a I::Vector,
    /// Whether the rows above the pivot gain it too.
    pub above: bool,
}

impl<I: Indexed> Step<'_, I> {
    /// Applies the step to `columns`. Column `k` may get garbage. `growth` takes in the row of U.
    #[inline(always)]
    pub fn apply(&self, a: &mut I::Matrix, mut columns: Range<usize>, growth: &mut I::Value) {
        if I::IN_BLOCKS {
            while columns.len() >= 4 {
                self.apply_to_block::<4>(a, columns.start, growth);
                columns.start += 4;
            }
            if columns.len() >= 2 {
                self.apply_to_block::<2>(a, columns.start, growth);
                columns.start += 2;
            }
        }
        for j in self.tile.each(columns) {
            if j != self.k {
                self.apply_to_block::<1>(a, j, growth);
            }
        }
    }

    /// The swap is folded into the update, so that each entry is stored once.
    #[inline(always)]
    fn apply_to_block<const WIDTH: usize>(
        &self,
        a: &mut I::Matrix,
        first: usize,
        growth: &mut I::Value,
    ) {
        let Self { tile, k, pick, multipliers, above } = *self;
        let top: [_; WIDTH] = pick.read_many(a, |i, j| (i, first + j));
        let mut displaced = top;
        for j in 0..WIDTH {
            displaced[j] = core::mem::replace(&mut a[(k, first + j)], top[j]);
            if first + j > k {
                *growth = growth.or_size_of_number(top[j]);
            }
        }
        for i in 0..if above { k } else { 0 } {
            let multiplier = multipliers[i];
            for j in 0..WIDTH {
                a[(i, first + j)] = multiplier.mul_add(top[j], a[(i, first + j)]);
            }
        }
        for i in k + 1..tile.n() {
            let (multiplier, picked) = (multipliers[i], pick.is(i));
            for j in 0..WIDTH {
                let entry = I::Value::select(picked, displaced[j], a[(i, first + j)]);
                a[(i, first + j)] = multiplier.mul_add(top[j], entry);
            }
        }
    }
}
