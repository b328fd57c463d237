//! Gauss-Jordan elimination in which rows stay in place and are divided at the end.

use super::{Lane, Registers};
use crate::intrinsics::hint::opaque;
use crate::stage::write_record;
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::rules::PivotKey;

impl<T: Real, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, WIDTH, LANES, ROWS>
{
    /// Each step shifts the columns left and appends its column of the inverse. The pivot column
    /// is then always register 0, so the loop needs no unrolling and serves every n of the class.
    ///
    /// Returns the size of U, of which each lane watches the columns of its rows' indices.
    #[inline(always)]
    pub(super) fn eliminate(self, work: &mut Registers<T, WIDTH, ROWS>) -> T {
        let Registers { a, factors: reciprocals, steps } = work;
        // SAFETY: it only takes an address within the notes.
        let zeros = unsafe { &raw mut (*self.notes).source_factors }.cast::<T>();
        let watched =
            move |r: usize| zeros.wrapping_add(self.row(r).min(WIDTH as u32 - 1) as usize);
        for r in 0..ROWS {
            if self.row(r) < WIDTH as u32 {
                // SAFETY: see `Lane`. Each index belongs to one lane.
                unsafe { *watched(r) = T::ZERO };
            }
        }
        let mut growth = T::ZERO;
        let mut keys: [T; ROWS] = core::array::from_fn(|r| {
            let key = PivotKey::<T>::of_row(self.row(r) as usize);
            T::select(self.row(r) < self.n, key, PivotKey::<T>::used_at(0))
        });
        for k in 0..opaque(self.n as usize) as u32 {
            let words = (0..ROWS).map(|r| PivotKey::new(keys[r]).candidate(a[r][0]).high_word());
            let pivot_row =
                PivotKey::<T>::row(self.group.reduce(words.fold(0, u32::max), u32::max)) as u32;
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
            for r in 0..ROWS {
                // SAFETY: see `Lane`. A column that has had its step is among the zeros.
                growth = growth.or_size_of_number(unsafe { *watched(r).add(WIDTH - k as usize) });
                let here = self.row(r) == pivot_row;
                let factor = T::select(here, T::ZERO, a[r][0] * -reciprocal);
                for j in 1..WIDTH {
                    a[r][j - 1] = factor.mul_add(line[j], a[r][j]);
                }
                a[r][WIDTH - 1] = T::select(here, T::ONE, factor);
                keys[r] = T::select(here, used, keys[r]);
                reciprocals[r] = T::select(here, reciprocal, reciprocals[r]);
            }
        }
        for r in 0..ROWS {
            steps[r] = PivotKey::<T>::row(keys[r].high_word()) as u32;
        }
        // What follows overwrites the zeros.
        self.group.sync();
        self.group.largest(growth)
    }
}
