//! Gauss-Jordan elimination in which rows stay in place and are divided at the end.

use super::Lane;
use crate::batched::stage::write_record;
use crate::intrinsics::hint::opaque;
use batchmat_math::Real;
use batchmat_math::recipe::{PivotKey, Pivots};

/// What the elimination leaves beside the matrix.
pub struct Steps<T: Real, const ROWS: usize> {
    pub pivots: Pivots<T>,
    /// The step at which each of the lane's rows was the pivot row: its row in the inverse.
    pub of_row: [u32; ROWS],
    /// The reciprocal of that step's pivot.
    pub reciprocals: [T; ROWS],
}

impl<T: Real, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, WIDTH, LANES, ROWS>
{
    /// Each step shifts the columns left and appends its column of the inverse. The pivot column
    /// is then always register 0, so the loop needs no unrolling and serves every n of the class.
    #[inline(always)]
    pub(super) fn eliminate(self, a: &mut [[T; WIDTH]; ROWS]) -> Steps<T, ROWS> {
        let mut steps =
            Steps { pivots: Pivots::none(), of_row: [0; ROWS], reciprocals: [T::ZERO; ROWS] };
        let mut keys: [T; ROWS] = core::array::from_fn(|r| {
            let key = PivotKey::<T>::of_row(self.row(r) as usize);
            T::select(self.row(r) < self.n, key, PivotKey::<T>::used_at(0))
        });
        for k in 0..opaque(self.n as usize) as u32 {
            let words = (0..ROWS).map(|r| PivotKey::new(keys[r]).candidate(a[r][0]).high_word());
            let pivot_row =
                PivotKey::<T>::row(self.group.largest_word(words.fold(0, u32::max))) as u32;
            self.group.sync();
            for r in 0..ROWS {
                if self.row(r) == pivot_row {
                    // SAFETY: see `Lane`. One lane of the group holds the pivot row.
                    unsafe { write_record((&raw mut (*self.notes).line).cast(), &a[r]) };
                }
            }
            self.group.sync();

            // SAFETY: see `Lane`.
            let line = Self::read(unsafe { &raw const (*self.notes).line });
            let (reciprocal, used) = (T::ONE / line[0], PivotKey::<T>::used_at(k as usize));
            steps.pivots.note(line[0]);
            for r in 0..ROWS {
                let here = self.row(r) == pivot_row;
                let factor = T::select(here, T::ZERO, a[r][0] * -reciprocal);
                for j in 1..WIDTH {
                    a[r][j - 1] = factor.mul_add(line[j], a[r][j]);
                }
                a[r][WIDTH - 1] = T::select(here, T::ONE, factor);
                keys[r] = T::select(here, used, keys[r]);
                steps.reciprocals[r] = T::select(here, reciprocal, steps.reciprocals[r]);
            }
        }
        for r in 0..ROWS {
            steps.of_row[r] = PivotKey::<T>::row(keys[r].high_word()) as u32;
        }
        steps
    }
}
