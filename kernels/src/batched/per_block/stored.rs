//! Converts between LU factors whose rows have not moved and those that every tile stores, in which
//! each column has the row order of its step.

use super::eliminate::NO_STEP;
use super::{Registers, Thread, note};
use crate::geometry::block::{COLUMNS, LANES};
use crate::intrinsics::hint::opaque;
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::operand::Storage;
use batchmat_math::tile::Line;
use core::hint::select_unpredictable as select;
use core::ops::Range;

/// Follows rows through the swap of the positions `k` and `picked`.
#[inline(always)]
fn swap<const ROWS: usize>(positions: &mut [u32; ROWS], k: u32, picked: u32) {
    for position in positions {
        *position = select(*position == picked, k, select(*position == k, picked, *position));
    }
}

impl<T: Real, const ROWS: usize> Thread<T, ROWS> {
    /// The positions of this thread's rows before any swap.
    #[inline(always)]
    fn unmoved(self) -> [u32; ROWS] {
        core::array::from_fn(|r| self.row(r) as u32)
    }

    /// The `positions` after the swaps of `steps`.
    #[inline(always)]
    fn moved(self, mut positions: [u32; ROWS], steps: Range<usize>) -> [u32; ROWS] {
        for k in steps.start..opaque(steps.end) {
            swap(&mut positions, k as u32, note!(self, swaps)[k]);
        }
        positions
    }

    /// Notes the swaps that would have brought each pivot row to its place, and gives this thread's.
    #[inline(always)]
    pub(super) fn find_swaps(self) -> [T; ROWS] {
        let (mut positions, mut swaps) = (self.unmoved(), note!(self, swaps));
        for k in 0..opaque(if self.warp == 0 { self.n } else { 0 }) {
            let picked = self.entry(&positions, note!(self, row_of_step)[k]);
            swap(&mut positions, k as u32, picked);
            if self.group.leads() {
                swaps[k] = picked;
            }
        }
        self.meet();
        core::array::from_fn(|r| T::from_index(swaps[self.row(r).min(self.n - 1)] as usize))
    }

    /// Calls `visit` with each register's row, its column and its place in stored factors, given
    /// the `positions` before this warp's steps.
    #[inline(always)]
    fn visit_places(
        self,
        mut positions: [u32; ROWS],
        mut visit: impl FnMut(usize, usize, (u32, u32)),
    ) {
        for q in 0..COLUMNS {
            let k = self.step_of_register(q);
            if k < self.n {
                swap(&mut positions, k as u32, note!(self, swaps)[k]);
                for r in 0..ROWS {
                    visit(r, q, (positions[r], k as u32));
                }
            }
        }
    }

    /// Takes in stored factors, with this thread's `swaps`.
    #[inline(always)]
    pub(super) fn read_factors(
        self,
        lu: &mut Registers<T, ROWS>,
        swaps: [u32; ROWS],
        record: Line<T>,
    ) {
        self.publish(note!(self, swaps), swaps);
        let first = self.moved(self.unmoved(), 0..self.column(0));
        let steps = self.moved(first, self.column(0)..self.n);
        for r in 0..ROWS {
            let is_real = self.row(r) < self.n;
            lu.steps[r] = select(is_real, steps[r], NO_STEP);
            if is_real && self.warp == 0 {
                note!(self, row_of_step)[steps[r] as usize] = self.row(r) as u32;
                note!(self, reciprocals)[self.row(r)] = record[self.row(r) * (self.n + 1)];
            }
        }
        for index in 0..opaque(self.n.div_ceil(LANES)) {
            let strip = self.load_strip((record, Storage::Full), index);
            self.visit_places(
                first,
                #[inline(always)]
                |r, q, place| {
                    if self.row(r) < self.n && strip.has(place.0) {
                        lu.a[r][q] = strip.get(place);
                    }
                },
            );
        }
    }

    /// The reverse of [`Thread::read_factors`].
    #[inline(always)]
    pub(super) fn write_factors(self, lu: &Registers<T, ROWS>, record: Line<T>) {
        let first = self.moved(self.unmoved(), 0..self.column(0));
        self.store_strips(
            (record, Storage::Full),
            #[inline(always)]
            |strip| {
                self.visit_places(
                    first,
                    #[inline(always)]
                    |r, q, (row, k)| {
                        strip.put(
                            (row, k),
                            T::select(row == k, note!(self, reciprocals)[k as usize], lu.a[r][q]),
                        );
                    },
                );
            },
        );
    }
}
