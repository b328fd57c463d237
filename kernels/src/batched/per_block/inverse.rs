//! What follows the elimination to an inverse. A register holds the column of its step's pivot row.

use super::{Registers, Thread, note};
use crate::geometry::block::COLUMNS;
use crate::intrinsics::hint::opaque;
use crate::share::twin_key;
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::operand::Storage;
use batchmat_math::rules::{Sizes, reciprocal_factor};
use batchmat_math::tile::{Line, WorkspaceOf};

impl<T: Real, const ROWS: usize> Thread<T, ROWS> {
    /// The inverse's column that register `q` holds. Padding repeats the last step's.
    #[inline(always)]
    fn source(self, q: usize) -> usize {
        note!(self, row_of_step)[self.step_of_register(q).min(self.n - 1)] as usize
    }

    /// The entry of a note for each of this thread's rows of the inverse. Padding repeats the last.
    #[inline(always)]
    fn by_step(self, x: &Registers<T, ROWS>, note: Line<T>) -> [T; ROWS] {
        x.steps.map(|step| note[step.min(self.n as u32 - 1) as usize])
    }

    /// Divides by the pivots, and removes the factors.
    #[inline(always)]
    pub(super) fn unscale(self, x: &mut Registers<T, ROWS>) -> Sizes<T> {
        let [reciprocals, factors] =
            [note!(self, reciprocals), note!(self, columns)].map(|note| self.by_step(x, note));
        let [mut scaled, mut unscaled] = [[T::ZERO; ROWS]; 2];
        for q in 0..COLUMNS {
            let factor = note!(self, rows)[self.source(q)];
            for r in 0..ROWS {
                let entry = x.a[r][q] * reciprocals[r];
                x.a[r][q] = entry * factors[r] * factor;
                scaled[r] = scaled[r].or_size_of_number(entry);
                unscaled[r] = unscaled[r].or_size_of(x.a[r][q]);
            }
        }
        let (scaled, unscaled, mut sizes) =
            (self.across_warps(scaled), self.across_warps(unscaled), Sizes::none());
        for r in 0..ROWS {
            sizes.add_line(scaled[r], unscaled[r], factors[r]);
        }
        sizes
    }

    /// Multiplies the row `from` by the scaled inverse, given the unscaled one.
    #[inline(always)]
    pub(super) fn times_scaled_inverse(
        self,
        x: &Registers<T, ROWS>,
        from: Line<T>,
        mut to: Line<T>,
    ) {
        let (from, factors) = (self.by_step(x, from), self.by_step(x, note!(self, columns)));
        let weights: [T; ROWS] = core::array::from_fn(|r| from[r] * reciprocal_factor(factors[r]));
        let sum = self.column_sums(x, weights);
        let q = self.group.rank();
        if q < COLUMNS && self.step_of_register(q) < self.n {
            to[self.source(q)] = sum * reciprocal_factor(note!(self, rows)[self.source(q)]);
        }
    }

    /// Puts each row where its step says, and each step's column where its pivot row says.
    #[inline(always)]
    pub(super) fn store_inverse(self, x: &Registers<T, ROWS>, output: Line<T>) {
        self.store_strips(
            (output, Storage::Full),
            #[inline(always)]
            |strip| {
                let (this, steps) =
                    (self.afresh(), x.steps.map(|step| opaque(step as usize) as u32));
                for q in 0..COLUMNS {
                    if this.step_of_register(q) < this.n {
                        let column = this.source(q) as u32;
                        for r in 0..ROWS {
                            strip.put((steps[r], column), x.a[r][q]);
                        }
                    }
                }
            },
        );
    }

    /// The holder of the better of two twins writes both.
    #[inline(always)]
    pub(super) fn store_symmetric_inverse(
        self,
        work: &WorkspaceOf<Self>,
        output: (Line<T>, Storage),
    ) {
        let (x, keys) = (&work.matrix, note!(self, spread));
        let key = |r: usize| twin_key(self.row(r) as u32, work.rows.0[r], work.columns.0[r]);
        self.publish(keys, core::array::from_fn(key));
        self.store_strips(
            output,
            #[inline(always)]
            |strip| {
                let (this, steps) =
                    (self.afresh(), x.steps.map(|step| opaque(step as usize) as u32));
                let own = this.by_step(x, keys);
                for q in 0..COLUMNS {
                    if this.step_of_register(q) < this.n {
                        let j = this.source(q);
                        for r in 0..ROWS {
                            let is_better = (this.row(r) < this.n) & (own[r] <= keys[j]);
                            strip.put_twins((steps[r], j as u32), x.a[r][q], is_better);
                        }
                    }
                }
            },
        );
    }
}
