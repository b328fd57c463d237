//! Elimination in which rows stay in place, to an inverse that is divided at the end or to LU factors.

use super::{Registers, Thread, note};
use crate::geometry::block::{COLUMNS, MOST_ROWS};
use crate::intrinsics::hint::opaque;
use crate::line::{read_line, write_line};
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::linalg::Goal;
use batchmat_math::tile::Line;

/// The step of a row that has not had one, as padding never does.
pub(super) const NO_STEP: u32 = u32::MAX;
/// The low bits of a candidate for the pivot. They fall with its row, and are never all zero.
const TAG_BITS: u32 = 0xff;

impl<T: Real, const ROWS: usize> Thread<T, ROWS> {
    /// Returns the size of U, and for an inverse that of L⁻¹ too.
    ///
    /// The warp that has a step's column shifts its columns left, and appends what the step leaves
    /// of it. The pivot column is then always register 0, so the loop needs no unrolling.
    #[inline(always)]
    pub(super) fn eliminate_rows(self, matrix: &mut Registers<T, ROWS>, goal: Goal) -> T {
        let (a, mut steps, mut growth) = (&mut matrix.a, [NO_STEP; ROWS], T::ZERO);
        let mut line = note!(self, lines).from(self.column(0));
        for step in 0..opaque(self.n) as u32 {
            let (k, turn) = (step as usize, step / COLUMNS as u32);
            let owner = turn == self.warp as u32;
            // Alternating between two arrays makes one barrier per step enough.
            let shared = note!(self, multipliers).from(k % 2 * MOST_ROWS);
            if owner {
                self.choose_pivot(a, &steps, (k, goal), shared);
            }
            self.meet();

            let pivot_row = note!(self, row_of_step)[k];
            for r in 0..ROWS {
                if self.row(r) as u32 == pivot_row {
                    steps[r] = step;
                }
            }
            if goal == Goal::Factors && turn > self.warp as u32 {
                continue;
            }
            let (mut top, mut multipliers) = ([T::ZERO; COLUMNS], [T::ZERO; ROWS]);
            for r in 0..ROWS {
                multipliers[r] = shared[self.row(r)];
                if self.row(r) as u32 == pivot_row {
                    // SAFETY: see `Thread`. Each warp has its own line, and one lane holds the pivot row.
                    unsafe { write_line(line.as_ptr(), &a[r], 0..COLUMNS) };
                }
            }
            self.group.sync();
            if goal == Goal::Factors && owner {
                // Its finished columns are those of the factors, which no later step changes.
                if (self.group.rank() as u32) < step % COLUMNS as u32 {
                    line[COLUMNS - 1 - self.group.rank()] = T::ZERO;
                }
                self.group.sync();
            }
            // SAFETY: as above.
            unsafe { read_line(line.as_ptr(), &mut top, 0..COLUMNS) };
            growth = growth.or_size_of_number(line[self.group.rank() % COLUMNS]);

            if owner {
                for r in 0..ROWS {
                    let last = match goal {
                        Goal::Inverse => {
                            T::select(self.row(r) as u32 == pivot_row, T::ONE, multipliers[r])
                        }
                        Goal::Factors => T::select(steps[r] == NO_STEP, multipliers[r], a[r][0]),
                    };
                    for q in 1..COLUMNS {
                        a[r][q - 1] = multipliers[r].mul_add(top[q], a[r][q]);
                    }
                    a[r][COLUMNS - 1] = last;
                }
            } else {
                for r in 0..ROWS {
                    for q in 0..COLUMNS {
                        a[r][q] = multipliers[r].mul_add(top[q], a[r][q]);
                    }
                }
            }
        }
        matrix.steps = steps;
        self.group.largest(self.across_warps([growth])[0])
    }

    /// Notes step `k`'s pivot, its reciprocal, its row, and the `multipliers` of all rows.
    ///
    /// The pivot is within 2⁻¹² of the largest, and in an unused row even among NaNs.
    #[inline(always)]
    fn choose_pivot(
        self,
        a: &[[T; COLUMNS]; ROWS],
        steps: &[u32; ROWS],
        (k, goal): (usize, Goal),
        mut multipliers: Line<T>,
    ) {
        let (mut best, mut entry) = (0, T::ZERO);
        for r in 0..ROWS {
            let word = (a[r][0].abs().high_word() | TAG_BITS) - self.row(r) as u32;
            if self.row(r) < self.n && steps[r] == NO_STEP && word > best {
                (best, entry) = (word, a[r][0]);
            }
        }
        let row = !self.group.reduce(best, u32::max) & TAG_BITS;
        let pivot = self.group.of_lane(entry, row);
        let reciprocal = T::ONE / pivot;
        for r in 0..ROWS {
            let is_idle = self.row(r) as u32 == row || goal == Goal::Factors && steps[r] != NO_STEP;
            multipliers[self.row(r)] = T::select(is_idle, T::ZERO, a[r][0] * -reciprocal);
        }
        if self.group.leads() {
            (note!(self, reciprocals)[k], note!(self, row_of_step)[k]) = (reciprocal, row);
            if goal == Goal::Factors {
                note!(self, pivots)[k] = pivot;
            }
        }
    }
}
