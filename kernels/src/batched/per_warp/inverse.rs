//! What follows the elimination to an inverse, whose rows and columns are in the order of its steps.

use super::{Class, Lane, Note};
use crate::share::{Rows, twin_key};
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::operand::Storage;
use batchmat_math::rules::Sizes;
use batchmat_math::tile::{Indexed, Line, WorkspaceOf};

impl<T: Real, C: Class, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, C, WIDTH, LANES, ROWS>
{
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
        let start = |row: u32| storage.position(self.pitch(), (row as usize, 0)) as u32;
        let key = |r: usize| twin_key(self.row(r), work.rows.0[r], work.columns.0[r]);
        let keys: [T; ROWS] = core::array::from_fn(key);
        self.publish(Note::Scratch, keys);
        self.publish_by_step(Note::Line, steps, keys);
        self.group.sync();
        let (sources, source_keys) = (self.read::<u32>(Note::Indices), self.read::<T>(Note::Line));
        // NaN keeps a row from being written.
        let own: [T; ROWS] = core::array::from_fn(|r| {
            T::select(mask && self.row(r) < self.n, self.entry(Note::Scratch, steps[r]), T::NAN)
        });
        for q in 0..WIDTH {
            for r in 0..ROWS {
                let (i, j) = (steps[r], sources[q]);
                if self.is_filled(q) && own[r] <= source_keys[q] {
                    if storage == Storage::Full {
                        record.from(start(i) as usize)[j as usize] = x[r][q];
                        record.from(start(j) as usize)[i as usize] = x[r][q];
                    } else {
                        record[(start(i.max(j)) + i.min(j)) as usize] = x[r][q];
                    }
                }
            }
        }
    }
}
