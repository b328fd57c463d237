//! The symmetric sweep of a lower triangle in registers.
//!
//! Each step of a panel rotates the panel's columns left by one, so that its own is always the first
//! and one short loop makes them all. Entries above the diagonal collect garbage.

use super::{Class, Lane, Note};
use crate::intrinsics::hint::{forget_loads, opaque};
use crate::line::write_line;
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::tile::Indexed;

impl<T: Real, C: Class, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, C, WIDTH, LANES, ROWS>
{
    /// Returns whether the pivots were all positive.
    #[inline(always)]
    pub(super) fn sweep_lower(self, a: &mut [[T; WIDTH]; ROWS]) -> bool {
        let mut positive = true;
        for panel in 0..ROWS {
            for step in 0..opaque(LANES.min(self.n() - LANES * panel)) as u32 {
                positive &= T::ZERO < self.sweep_column(a, panel, step);
            }
        }
        // The padding's steps would only rotate.
        let (last, first) = (&mut a[ROWS - 1], LANES * (ROWS - 1));
        for _ in 0..opaque(WIDTH - self.n()) {
            let entry = last[first];
            for j in first..WIDTH {
                last[j] = if j + 1 < WIDTH { last[j + 1] } else { entry };
            }
        }
        positive
    }

    /// Makes the step of the panel's row in the lane `step`, and returns its pivot.
    #[inline(always)]
    fn sweep_column(self, a: &mut [[T; WIDTH]; ROWS], panel: usize, step: u32) -> T {
        let (first, end) = (LANES * panel, WIDTH.min(LANES * (panel + 1)));
        let rank = self.group.rank() as u32;
        // Where the column's entry for each row lies, in the order of the registers.
        let place = |r: usize| match r == panel {
            true => self.row(r) - step + if rank < step { (end - first) as u32 } else { 0 },
            false => self.row(r),
        };
        self.group.sync();
        if rank == step {
            // SAFETY: see `Lane`. The pivot's row has the column's entries above the diagonal.
            unsafe { write_line(self.note(Note::Line), &a[panel], 0..end) };
        }
        self.group.sync();
        for r in 0..ROWS {
            if r > panel || r == panel && rank > step && self.row(r) < end as u32 {
                // SAFETY: see `Lane`. Each place belongs to one lane.
                unsafe { *self.note::<T>(Note::Line).add(place(r) as usize) = a[r][first] };
            }
        }
        self.group.sync();

        let column: [T; WIDTH] = self.read(Note::Line);
        let reciprocal = T::ONE / column[first];
        let target = |j: usize| if first < j && j < end { j - 1 } else { j };
        for r in 0..ROWS {
            let own = if r > panel {
                a[r][first]
            } else {
                self.entry(Note::Line, place(r).min(WIDTH as u32 - 1))
            };
            let multiplier = own * reciprocal;
            for j in 0..WIDTH {
                if j / LANES <= r && j != first {
                    a[r][target(j)] = (-multiplier).mul_add(column[j], a[r][j]);
                }
            }
            if r >= panel {
                a[r][end - 1] = multiplier;
            }
        }
        if rank == step {
            // Keeps it a branch, where selects would double its cost.
            forget_loads();
            for j in 0..WIDTH {
                if j < end && j != first {
                    a[panel][target(j)] = column[j] * reciprocal;
                }
            }
            a[panel][end - 1] = -reciprocal;
        }
        column[first]
    }
}
