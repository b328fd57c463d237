//! Gauss-Jordan elimination in which rows stay in place and are divided at the end.

use super::{Lane, Note};
use crate::intrinsics::hint::opaque;
use crate::line::write_line;
use crate::share::Rows;
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::linalg::prefers_upper;
use batchmat_math::operand::Storage;
use batchmat_math::rules::{PivotKey, Sizes};
use batchmat_math::tile::{Indexed, Line, WorkspaceOf};

impl<T: Real, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, WIDTH, LANES, ROWS>
{
    /// The word of the best pivot among the entries in column `j` of the rows from `first` on.
    #[inline(always)]
    pub(super) fn search(
        self,
        a: &[[T; WIDTH]; ROWS],
        keys: &[T; ROWS],
        (first, j): (usize, usize),
    ) -> u32 {
        let mut best = 0;
        for r in 0..ROWS {
            if r >= first {
                best = best.max(PivotKey::new(keys[r]).candidate(a[r][j]).high_word());
            }
        }
        self.group.reduce(best, u32::max)
    }

    /// Each step shifts the columns left and appends its column of the inverse. The pivot column
    /// is then always register 0, so the loop needs no unrolling and serves every n of the class.
    ///
    /// Returns the size of U, of which each lane watches the columns of its rows' indices.
    #[inline(always)]
    pub(super) fn invert(self, matrix: &mut Rows<T, WIDTH, LANES, ROWS>) -> T {
        let Rows { a, reciprocals, steps, .. } = matrix;
        let line = self.note::<T>(Note::Line);
        self.group.sync();
        for r in 0..ROWS {
            // SAFETY: see `Lane`. The scratch note comes just before the line.
            unsafe { *line.sub(LANES * ROWS).add(self.row(r) as usize) = T::ZERO };
        }
        let watched = move |r: usize| line.wrapping_add(self.row(r).min(WIDTH as u32 - 1) as usize);
        let mut growth = T::ZERO;
        let mut keys: [T; ROWS] = core::array::from_fn(|r| {
            let key = PivotKey::<T>::of_row(self.row(r) as usize);
            T::select(self.row(r) < self.n, key, PivotKey::<T>::used_at(0))
        });
        for k in 0..opaque(self.n as usize) as u32 {
            let pivot_row = PivotKey::<T>::row(self.search(a, &keys, (0, 0))) as u32;
            self.group.sync();
            for r in 0..ROWS {
                if self.row(r) == pivot_row {
                    // SAFETY: see `Lane`. One lane of the group holds the pivot row.
                    unsafe { write_line(line, &a[r], 0..WIDTH) };
                }
            }
            self.group.sync();

            let line: [T; WIDTH] = self.read(Note::Line);
            let (reciprocal, used) = (T::ONE / line[0], PivotKey::<T>::used_at(k as usize));
            for r in 0..ROWS {
                // SAFETY: see `Lane`. A column that has had its step is among the zeros.
                growth = growth.or_size_of_number(unsafe { *watched(r).sub(k as usize) });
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
        self.group.largest(growth)
    }

    /// Puts each row's value in a note, at the register column that the row's step made.
    ///
    /// The inverse fills the last n registers. Padding rows take the ones before them.
    #[inline(always)]
    fn publish_by_step<E: Copy>(self, note: Note, steps: &[u32; ROWS], own: [E; ROWS]) {
        for r in 0..ROWS {
            let row = self.row(r);
            let q = if row < self.n { steps[r] + WIDTH as u32 - self.n } else { row - self.n };
            if row < WIDTH as u32 {
                // SAFETY: see `Lane`. Each `q` belongs to one row.
                unsafe { *self.note::<E>(note).add(q as usize) = own[r] };
            }
        }
    }

    /// Whether register column `q`, a constant, holds a column of the inverse.
    #[inline(always)]
    fn is_filled(self, q: usize) -> bool {
        self.has(WIDTH - 1 - q)
    }

    /// Divides by the pivots, and removes the factors.
    #[inline(always)]
    pub(super) fn unscale(self, work: &mut WorkspaceOf<Self>) -> Sizes<T> {
        let Rows { a, reciprocals, steps, .. } = &mut work.matrix;
        self.group.sync();
        self.publish_by_step(Note::Indices, steps, core::array::from_fn(|r| self.row(r)));
        self.publish_by_step(Note::Line, steps, work.rows.0);
        self.group.sync();
        let source_factors: [T; WIDTH] = self.read(Note::Line);
        let own: [T; ROWS] = steps.map(|step| self.entry(Note::Columns, step));
        let ([mut scaled, mut unscaled], mut sizes) = ([[T::ZERO; ROWS]; 2], Sizes::none());
        for q in 0..WIDTH {
            // Passing over the padding takes registers, which `f64` does not have.
            if size_of::<T>() == size_of::<f32>() && ROWS > 1 && !self.is_filled(q) {
                continue;
            }
            for r in 0..ROWS {
                let entry = a[r][q] * reciprocals[r];
                // Adding zero gives exact zeros one sign, whatever the tile.
                a[r][q] = (entry * own[r]).mul_add(source_factors[q], T::ZERO);
                (scaled[r], unscaled[r]) =
                    (scaled[r].or_size_of_number(entry), unscaled[r].or_size_of(a[r][q]));
            }
        }
        for r in 0..ROWS {
            sizes.add_line(scaled[r], unscaled[r], own[r]);
        }
        sizes
    }

    /// Puts each row where its step says, and each column where its source says.
    #[inline(always)]
    pub(super) fn store_inverse(self, x: &Rows<T, WIDTH, LANES, ROWS>, record: Line<T>) {
        let sources: [u32; WIDTH] = self.read(Note::Indices);
        for r in 0..ROWS {
            let mut row = record.from((x.steps[r] * self.pitch() as u32) as usize);
            for q in 0..WIDTH {
                if self.row(r) < self.n && self.is_filled(q) {
                    row[sources[q] as usize] = x.a[r][q];
                }
            }
        }
    }

    /// The holder of the better of two twins writes both.
    #[inline(always)]
    pub(super) fn store_symmetric_inverse(
        self,
        work: &WorkspaceOf<Self>,
        mask: bool,
        (mut record, storage): (Line<T>, Storage),
    ) {
        let Rows { a: x, steps, .. } = &work.matrix;
        self.publish(Note::Scratch, work.rows.0);
        let own = steps
            .map(|step| [Note::Scratch, Note::Columns].map(|note| self.entry::<T>(note, step)));
        let start = |row: u32| storage.position(self.pitch(), (row as usize, 0)) as u32;
        let (sources, starts) = (self.read::<u32>(Note::Indices), steps.map(start));
        for q in 0..WIDTH {
            if !(mask && self.is_filled(q)) {
                continue;
            }
            let j = sources[q];
            let other = [Note::Scratch, Note::Columns].map(|note| self.entry::<T>(note, j));
            for r in 0..ROWS {
                let (i, is_lower) = (steps[r], j <= steps[r]);
                let is_better =
                    is_lower & !prefers_upper(own[r], other) | prefers_upper(other, own[r]);
                let (here, twin) = ((starts[r] + j) as usize, (start(j) + i) as usize);
                if is_better && self.row(r) < self.n {
                    if storage == Storage::Full || is_lower {
                        record[here] = x[r][q];
                    }
                    if storage == Storage::Full || !is_lower {
                        record[twin] = x[r][q];
                    }
                }
            }
        }
    }
}
