//! Cholesky factors in registers, with the roundings of `linalg/cholesky.rs`.
//!
//! In a row's own panel, the entries above the diagonal collect garbage until the row's step.

use super::{Class, Lane, Note};
use crate::line::{read_line, write_line};
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::tile::WorkspaceOf;
use core::ops::Range;

impl<T: Real, C: Class, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, C, WIDTH, LANES, ROWS>
{
    /// Gives every lane the entries of column `k` in these `rows`.
    #[inline(always)]
    fn column(self, a: &[[T; WIDTH]; ROWS], k: usize, rows: Range<usize>) -> [T; WIDTH] {
        self.group.sync();
        for r in 0..ROWS {
            if rows.start < LANES * (r + 1) && LANES * r < rows.end {
                // SAFETY: see `Lane`. Each index belongs to one lane.
                unsafe { *self.note::<T>(Note::Line).add(self.row(r) as usize) = a[r][k] };
            }
        }
        self.group.sync();
        let mut column = [T::ZERO; WIDTH];
        // SAFETY: see `Lane`. Each note is aligned.
        unsafe { read_line(self.note(Note::Line), &mut column, rows) };
        column
    }

    /// Makes step `k` of the factorisation. The rows start with zeros above the diagonal.
    #[inline(always)]
    pub(super) fn definite_step(self, work: &mut WorkspaceOf<Self>, k: usize) {
        let (a, [_, diagonal, pivots]) = (&mut work.matrix.a, &mut work.scratch);
        let (panel, column) = (k / LANES, self.column(a, k, k..WIDTH));
        let (reciprocal, rank) = (T::ONE / column[k], self.group.rank());
        pivots.0[panel] = T::select(rank == k % LANES, column[k], pivots.0[panel]);
        for r in 0..ROWS {
            let is_pivot = r == panel && rank == k % LANES;
            let is_below = r > panel || r == panel && rank > k % LANES;
            let entry = T::select(is_pivot, T::ONE, a[r][k]);
            let multiplier = entry * -reciprocal;
            if r <= panel {
                let sum = (-multiplier).mul_add(entry, diagonal.0[r]);
                diagonal.0[r] = T::select(is_pivot, reciprocal, sum);
            }
            a[r][k] = T::select(is_below, multiplier, T::select(is_pivot, reciprocal, entry));
            let beyond = T::select(is_below, T::ZERO, multiplier);
            for j in 0..WIDTH {
                if j > k && j / LANES <= r {
                    a[r][j] = multiplier.mul_add(column[j], T::select(is_pivot, T::ZERO, a[r][j]));
                } else if j > k && r <= panel {
                    a[r][j] = beyond.mul_add(column[j], a[r][j]);
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn forward_step(self, a: &[[T; WIDTH]; ROWS], z: &mut [T; ROWS], k: usize) {
        let known = self.group.of_lane(z[k / LANES], k as u32);
        for r in 0..ROWS {
            if LANES * (r + 1) > k + 1 {
                let is_below = r > k / LANES || self.group.rank() > k % LANES;
                z[r] = T::select(is_below, a[r][k].mul_add(known, z[r]), z[r]);
            }
        }
    }

    #[inline(always)]
    pub(super) fn backward_step(self, a: &[[T; WIDTH]; ROWS], z: &mut [T; ROWS], k: usize) {
        let (known, rank) = (self.group.of_lane(z[k / LANES], k as u32), self.group.rank());
        self.group.sync();
        if rank == k % LANES {
            // SAFETY: see `Lane`. Each note is aligned.
            unsafe { write_line(self.note(Note::Line), &a[k / LANES], 0..k) };
        }
        self.group.sync();
        for r in 0..ROWS {
            if r < k / LANES || r == k / LANES && rank < k % LANES {
                z[r] = self.entry::<T>(Note::Line, self.row(r)).mul_add(known, z[r]);
            }
        }
    }

    /// Adds the term of column `k` to the inverse.
    #[inline(always)]
    pub(super) fn multiply_out_step(self, a: &mut [[T; WIDTH]; ROWS], k: usize) {
        let column = self.column(a, k, 0..k + 1);
        for r in 0..ROWS {
            let is_pivot = r == k / LANES && self.group.rank() == k % LANES;
            let factor = T::select(is_pivot, T::ONE, a[r][k]) * column[k];
            for j in 0..WIDTH {
                if j < k && j / LANES <= r && r <= k / LANES {
                    a[r][j] = factor.mul_add(column[j], T::select(is_pivot, T::ZERO, a[r][j]));
                }
            }
        }
    }
}
