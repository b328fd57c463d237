//! Gauss-Jordan elimination in which rows stay in place and are divided at the end.

use super::{Registers, Thread, note};
use crate::geometry::block::{COLUMNS, LANES};
use crate::intrinsics::hint::opaque;
use crate::intrinsics::warp;
use crate::stage::{read_record, write_record};
use batchmat_math::Real;
use batchmat_math::group::Group;

/// The step of a row that has not had one, as padding never does.
const NO_STEP: u32 = u32::MAX;
/// The low bits of a candidate for the pivot. They fall with its row, and are never all zero.
const TAG_BITS: u32 = 0xff;

impl<T: Real, const ROWS: usize> Thread<T, ROWS> {
    /// Returns the size of the pivot rows, which hold U and L⁻¹.
    ///
    /// The warp that has a step's column shifts its columns left, and appends a column of the
    /// inverse. The pivot column is then always register 0, so the loop needs no unrolling.
    #[inline(always)]
    pub(super) fn eliminate(self, work: &mut Registers<T, ROWS>) -> T {
        let (a, mut step_of_row, mut growth) = (&mut work.a, [NO_STEP; ROWS], T::ZERO);
        for k in 0..opaque(self.n) {
            let owner = k / COLUMNS == self.warp;
            // Alternating between two arrays makes one barrier per step enough.
            // SAFETY: see `Thread`.
            let shared = unsafe { note!(self, multipliers[k % 2]).cast::<T>() };
            if owner {
                self.choose_pivot(a, &step_of_row, k, shared);
            }
            self.meet();

            // SAFETY: see `Thread`. Each warp has its own line.
            let (pivot_row, line) = unsafe {
                (*note!(self, row_of_step[k]) as usize, note!(self, lines[self.warp]).cast::<T>())
            };
            let (mut top, mut multipliers) = ([T::ZERO; COLUMNS], [T::ZERO; ROWS]);
            for r in 0..ROWS {
                // SAFETY: see `Thread`.
                multipliers[r] = unsafe { *shared.add(self.row(r)) };
                if self.row(r) == pivot_row {
                    step_of_row[r] = k as u32;
                    // SAFETY: one lane of the warp holds the pivot row.
                    unsafe { write_record(line, &a[r]) };
                }
            }
            self.group.sync();
            // SAFETY: see `Thread`.
            unsafe {
                read_record(line, &mut top);
                growth = growth.or_size_of_number(*line.add(self.group.rank() % COLUMNS));
            }

            if owner {
                for r in 0..ROWS {
                    for q in 1..COLUMNS {
                        a[r][q - 1] = multipliers[r].mul_add(top[q], a[r][q]);
                    }
                    a[r][COLUMNS - 1] = T::select(self.row(r) == pivot_row, T::ONE, multipliers[r]);
                }
            } else {
                for r in 0..ROWS {
                    for q in 0..COLUMNS {
                        a[r][q] = multipliers[r].mul_add(top[q], a[r][q]);
                    }
                }
            }
        }
        work.steps = step_of_row;
        self.group.largest(self.across_warps([growth; ROWS])[0])
    }

    /// Notes step `k`'s pivot, its row, and the `multipliers` of all rows.
    ///
    /// The pivot is within 2⁻¹² of the largest, and in an unused row even among NaNs.
    #[inline(always)]
    fn choose_pivot(
        self,
        a: &[[T; COLUMNS]; ROWS],
        step_of_row: &[u32; ROWS],
        k: usize,
        multipliers: *mut T,
    ) {
        let (mut best, mut entry) = (0, T::ZERO);
        for r in 0..ROWS {
            let word = (a[r][0].abs().high_word() | TAG_BITS) - self.row(r) as u32;
            if self.row(r) < self.n && step_of_row[r] == NO_STEP && word > best {
                (best, entry) = (word, a[r][0]);
            }
        }
        let row = !self.group.reduce(best, u32::max) & TAG_BITS;
        // SAFETY: the whole warp is here.
        let pivot = unsafe { warp::warp_shuffle_idx(u32::MAX, entry, row % LANES as u32) };
        let reciprocal = T::ONE / pivot;
        for r in 0..ROWS {
            let here = self.row(r) == row as usize;
            // SAFETY: see `Thread`. One lane of the warp holds the pivot row.
            unsafe {
                *multipliers.add(self.row(r)) = T::select(here, T::ZERO, a[r][0] * -reciprocal);
                if here {
                    (*note!(self, pivots[k]), *note!(self, row_of_step[k])) = (pivot, row);
                }
            }
        }
    }
}
