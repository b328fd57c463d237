//! An operand's record as a matrix.

use super::numbers::{MaskOf, Measured};
use crate::hint::opaque;
use crate::operand::{Operand, Order};
use crate::rules::Outcome;
use crate::tile::Line;
use crate::{Entry, Lanes, Mask};

/// A matrix in any order. One that has only a triangle is Hermitian.
#[derive(Clone, Copy, Debug)]
pub struct View<E> {
    entries: Line<E>,
    /// Its shape and its order.
    pub operand: Operand,
    /// The distances between its rows and between its columns, or those of its lower triangle.
    strides: [usize; 2],
    is_conjugated: bool,
}

impl<V: Lanes, E: Entry<Part = V>> View<E> {
    /// That of a `record`, or of its conjugates.
    #[inline(always)]
    pub fn new(record: Line<V>, operand: Operand, is_conjugated: bool) -> Self {
        let strides = if matches!(operand.order, Order::Columns | Order::Upper) {
            [1, operand.rows]
        } else {
            [operand.columns, 1]
        };
        // SAFETY: an entry is its parts.
        let entries = unsafe { Line::new(record.as_ptr().cast()) };
        Self { entries, operand, strides, is_conjugated }
    }

    /// The same, with no address carried over. On a GPU they would crowd the registers.
    #[inline(always)]
    pub fn afresh(self) -> Self {
        if !cfg!(target_arch = "nvptx64") {
            return self;
        }
        let operand = Operand { rows: opaque(self.operand.rows), ..self.operand };
        Self { operand, strides: [opaque(self.strides[0]), opaque(self.strides[1])], ..self }
    }

    /// Whether it has both triangles.
    #[inline(always)]
    pub fn is_whole(self) -> bool {
        matches!(self.operand.order, Order::Rows | Order::Columns)
    }

    /// The conjugate transpose of one that is whole.
    #[inline(always)]
    pub fn adjoint(self) -> Self {
        let operand =
            Operand { rows: self.operand.columns, columns: self.operand.rows, ..self.operand };
        Self {
            operand,
            strides: [self.strides[1], self.strides[0]],
            is_conjugated: !self.is_conjugated,
            ..self
        }
    }

    /// An entry of one that is whole.
    #[inline(always)]
    pub fn get(self, i: usize, j: usize) -> E {
        conjugate_if(self.is_conjugated, self.entries[i * self.strides[0] + j * self.strides[1]])
    }

    /// An entry of one that need not be.
    #[inline(always)]
    pub fn get_any(self, i: usize, j: usize) -> E {
        if self.is_whole() {
            return self.get(i, j);
        }
        if j <= i { self.get_lower(i, j) } else { self.get_lower(j, i).conjugate() }
    }

    /// The same on or below the diagonal.
    #[inline(always)]
    pub fn get_lower(self, i: usize, j: usize) -> E {
        let row =
            if self.operand.order == Order::Packed { i * (i + 1) / 2 } else { i * self.strides[0] };
        let is_twin = self.operand.order == Order::Upper && j < i;
        conjugate_if(self.is_conjugated != is_twin, self.entries[row + j * self.strides[1]])
    }

    /// Shows `visit` the entries of row `i` of a square one, in order.
    #[inline(always)]
    pub fn visit_row(self, (i, n): (usize, usize), mut visit: impl FnMut(usize, E)) {
        for j in 0..i + 1 {
            visit(j, self.get_lower(i, j));
        }
        for j in i + 1..n {
            visit(
                j,
                if self.is_whole() { self.get(i, j) } else { self.get_lower(j, i).conjugate() },
            );
        }
    }

    /// Writes an entry of one that is whole, with one sign for every zero.
    #[inline(always)]
    pub fn set(mut self, i: usize, j: usize, entry: E) {
        self.entries[i * self.strides[0] + j * self.strides[1]] =
            conjugate_if(self.is_conjugated, entry).tidied();
    }

    /// The same in the lanes of `mask`, for a record that may also be the input.
    #[inline(always)]
    pub fn set_where(self, mask: MaskOf<E>, i: usize, j: usize, entry: E) {
        self.write_where(mask, i * self.strides[0] + j * self.strides[1], entry.tidied());
    }

    /// The same for an entry on or below the diagonal of a Hermitian matrix, and for its twin.
    #[inline(always)]
    pub fn set_twins_where(self, mask: MaskOf<E>, i: usize, j: usize, entry: E) {
        let entry = if i == j { E::from_real(entry.real_part()) } else { entry };
        if self.is_whole() {
            self.set_where(mask, j, i, entry.conjugate());
        }
        self.write_where(mask, self.operand.position(i, j), entry.tidied());
    }

    /// Writes one `part` of an entry that the record has.
    #[inline(always)]
    pub fn set_part(self, i: usize, j: usize, part: usize, value: V) {
        // SAFETY: an entry is its parts.
        let mut parts = unsafe { Line::<V>::new(self.entries.as_ptr().cast()) };
        parts[self.operand.position(i, j) * E::PARTS + part] = value;
    }

    #[inline(always)]
    fn write_where(mut self, mask: MaskOf<E>, index: usize, entry: E) {
        if size_of::<V>() > size_of::<V::Scalar>() {
            self.entries[index] = E::pick(mask, entry, self.entries[index]);
        } else if mask.any() {
            self.entries[index] = entry;
        }
    }

    /// Fills the record with NaN, in the lanes that have no result.
    #[inline(always)]
    pub fn blank(self, outcome: Outcome<V>) {
        if outcome.failed().any() {
            core::hint::cold_path();
            for e in 0..self.operand.stride {
                self.write_where(outcome.failed(), e, E::blank());
            }
        }
    }

    /// The size of these `columns`, each entry times any `factor`.
    #[inline(always)]
    pub fn size(self, columns: core::ops::Range<usize>, factor: Option<V>) -> V {
        let mut size = V::of(0.0);
        for j in columns {
            for i in 0..self.operand.rows {
                let entry = self.get_any(i, j);
                size = match factor {
                    Some(factor) => entry.times_real(factor).widens(size),
                    None => entry.widens(size),
                };
            }
        }
        size
    }
}

#[inline(always)]
fn conjugate_if<E: Entry>(is_conjugated: bool, entry: E) -> E {
    if E::PARTS > 1 && is_conjugated { entry.conjugate() } else { entry }
}
