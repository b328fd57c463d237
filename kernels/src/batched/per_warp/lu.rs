//! LU factorisation in registers, which leaves the factors in shared memory as every tile has them.
//!
//! A row's key follows the position that the swaps would have given it. After each panel of `LANES`
//! steps the rows that are left do move there, so that each lane has one fewer to update.

use super::{Class, Lane, Note};
use crate::line::{read_line, write_line};
use batchmat_math::group::Group;
use batchmat_math::rules::PivotKey;
use batchmat_math::tile::{Indexed, Line, WorkspaceOf};
use batchmat_math::{Real, for_own};
use core::ops::Range;

impl<T: Real, C: Class, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, C, WIDTH, LANES, ROWS>
{
    /// A row of the factors.
    #[inline(always)]
    pub(super) fn factors_row(self, row: u32) -> Line<T> {
        let start = row * C::SHAPE.padded_pitch() as u32;
        // SAFETY: see `Lane`.
        unsafe { Line::new(self.factors.wrapping_add(start as usize)) }
    }

    /// The row of the factors at the position of a `key` that is in the running.
    #[inline(always)]
    fn row_of_key(self, key: T) -> Line<T> {
        self.factors_row(PivotKey::<T>::of_row(0).high_word() - key.high_word())
    }

    /// Returns the size of U.
    #[inline(always)]
    pub(super) fn factor(self, work: &mut WorkspaceOf<Self>) -> T {
        let (a, mut words) = (&mut work.matrix.a, [0; ROWS]);
        for panel in 0..ROWS {
            let mut keys = core::array::from_fn(|r| {
                T::select(
                    self.row(r) < self.n,
                    PivotKey::<T>::of_row(self.row(r) as usize),
                    T::ZERO,
                )
            });
            // The factors may be where the input was.
            self.group.sync();
            for lane in 0..LANES {
                let k = LANES * panel + lane;
                if self.has(k) {
                    let (word, reciprocal) = self.step(a, &mut keys, k);
                    if self.group.rank() == lane {
                        (words[panel], work.matrix.reciprocals[panel]) = (word, reciprocal);
                    }
                }
            }
            self.move_rows(a, &keys, panel);
        }
        let swaps = words.map(|word| PivotKey::<T>::row(word) as u32);
        self.publish(Note::Indices, swaps);

        let mut growth = T::ZERO;
        for_own!(self, |i| {
            let (r, mut row) = (i / LANES, self.factors_row(i as u32));
            // SAFETY: see `Lane`. The rows of the factors are aligned.
            unsafe { read_line(row.as_ptr(), &mut a[r], LANES * r..WIDTH) };
            for j in 0..WIDTH {
                if j / LANES > r || j / LANES == r && j % LANES >= i % LANES {
                    growth = growth.or_size_of_number(a[r][j]);
                }
            }
            (work.swaps[i], work.scratch[2][i]) = (T::from_index(swaps[r] as usize), row[i]);
            row[i] = work.matrix.reciprocals[r];
        });
        self.group.sync();
        self.group.largest(growth)
    }

    /// Makes step `k`, and returns the word of its pivot and the reciprocal.
    #[inline(always)]
    fn step(self, a: &mut [[T; WIDTH]; ROWS], keys: &mut [T; ROWS], k: usize) -> (u32, T) {
        let (first, top) = (k / LANES, self.factors_row(k as u32).as_ptr());
        let candidate = |r: usize| {
            if r >= first { PivotKey::new(keys[r]).candidate(a[r][k]).high_word() } else { 0 }
        };
        let word = self.group.reduce((0..ROWS).map(candidate).fold(0, u32::max), u32::max);
        let (picked, displaced) =
            (PivotKey::<T>::key_of(word), PivotKey::<T>::of_row(k).high_word());
        for r in 0..ROWS {
            if r >= first {
                let key = keys[r].high_word();
                if key == picked {
                    // SAFETY: see `Lane`. One lane of the group holds the pivot row.
                    unsafe { write_line(top, &a[r], k..WIDTH) };
                }
                let moved = core::hint::select_unpredictable(key == displaced, picked, key);
                keys[r] =
                    T::from_high_word(core::hint::select_unpredictable(key == picked, 0, moved));
            }
        }
        self.group.sync();

        let middle = if Self::IS_CROWDED && first == 0 { 2 * LANES } else { WIDTH };
        let (mut line, mut multipliers) = ([T::ZERO; WIDTH], [T::ZERO; ROWS]);
        // SAFETY: see `Lane`.
        unsafe { read_line(top, &mut line, k..middle) };
        let reciprocal = T::ONE / line[k];
        for r in 0..ROWS {
            if r >= first {
                multipliers[r] = a[r][k] * -reciprocal;
                if keys[r].high_word() != 0 {
                    self.row_of_key(keys[r])[k] = multipliers[r];
                }
                add_multiple(&mut a[r], multipliers[r], &line, k + 1..middle);
            }
        }
        if middle < WIDTH {
            // Or the whole line would be read at once.
            self.group.sync();
            // SAFETY: see `Lane`.
            unsafe { read_line(top, &mut line, middle..WIDTH) };
            for r in 0..ROWS {
                add_multiple(&mut a[r], multipliers[r], &line, middle..WIDTH);
            }
        }
        (word, reciprocal)
    }

    /// Hands each row that is left after `panel` to the lane of its position.
    #[inline(always)]
    fn move_rows(self, a: &mut [[T; WIDTH]; ROWS], keys: &[T; ROWS], panel: usize) {
        let rest = LANES * (panel + 1)..WIDTH;
        for r in 0..ROWS {
            if r >= panel && keys[r].high_word() != 0 {
                // SAFETY: see `Lane`. Each position has one row.
                unsafe { write_line(self.row_of_key(keys[r]).as_ptr(), &a[r], rest.clone()) };
            }
        }
        self.group.sync();
        for r in 0..ROWS {
            if r > panel {
                // SAFETY: see `Lane`.
                unsafe {
                    read_line(self.factors_row(self.real_row(r)).as_ptr(), &mut a[r], rest.clone())
                };
            }
        }
    }

    /// Takes in stored factors.
    #[inline(always)]
    pub(super) fn read_factors(self, work: &mut WorkspaceOf<Self>, record: Line<T>) {
        let (is_elsewhere, mut swaps) = (record.as_ptr() != self.factors, [0; ROWS]);
        for_own!(self, |i| {
            let row = self.factors_row(i as u32);
            if is_elsewhere {
                // SAFETY: see `Lane`. The rows of the factors are aligned.
                unsafe {
                    write_line(row.as_ptr(), &self.read_rows(record, [i as u32])[0], 0..WIDTH)
                };
            }
            work.matrix.reciprocals[i / LANES] = row[i];
            swaps[i / LANES] = self.pick(i, work.swaps[i]).index() as u32;
        });
        self.publish(Note::Indices, swaps);
    }

    /// The reverse of [`Lane::read_factors`].
    #[inline(always)]
    pub(super) fn write_factors(self, record: Line<T>) {
        if record.as_ptr() != self.factors {
            self.copy_rows(record, |i| self.factors_row(i as u32));
        }
    }
}

#[inline(always)]
fn add_multiple<T: Real, const N: usize>(
    row: &mut [T; N],
    multiplier: T,
    line: &[T; N],
    columns: Range<usize>,
) {
    for j in 0..N {
        if columns.contains(&j) {
            row[j] = multiplier.mul_add(line[j], row[j]);
        }
    }
}
