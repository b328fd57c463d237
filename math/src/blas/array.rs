//! Strided batches of matrices, as raw pointers.

use core::mem::swap;

/// Where the entries of a batch lie. Strides count entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Geometry {
    /// The number of matrices.
    pub count: usize,
    /// The rows of each.
    pub rows: usize,
    /// The columns of each.
    pub columns: usize,
    /// The distance from a matrix to the next.
    pub batch_stride: usize,
    /// The distance from a row to the next.
    pub row_stride: usize,
    /// The distance from a column to the next.
    pub column_stride: usize,
}

impl Geometry {
    /// The same entries, with rows and columns exchanged.
    #[inline(always)]
    #[must_use]
    pub fn transposed(mut self) -> Self {
        swap(&mut self.rows, &mut self.columns);
        swap(&mut self.row_stride, &mut self.column_stride);
        self
    }

    /// Whether walking down the columns suits the memory better than walking along the rows.
    #[inline(always)]
    pub fn by_columns(self) -> bool {
        self.rows > 1 && (self.columns == 1 || self.row_stride < self.column_stride)
    }

    /// Whether there are no entries.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.count == 0 || self.rows == 0 || self.columns == 0
    }
}

/// A batch whose type of entry the routine knows.
#[derive(Clone, Copy, Debug)]
pub struct Array {
    /// The first entry, or null for an operand that is left out.
    pub start: *mut u8,
    /// Where the others lie.
    pub geometry: Geometry,
}

impl Array {
    /// The matrix at `index`.
    #[inline(always)]
    pub fn matrix<T>(self, index: usize) -> Entries<T> {
        let Geometry { batch_stride, row_stride, column_stride, .. } = self.geometry;
        let start = self.start.cast::<T>().wrapping_add(index.wrapping_mul(batch_stride));
        Entries { start, row_stride, column_stride }
    }

    /// Whether the array is given, and its `u32` for `matrix` is not zero.
    ///
    /// # Safety
    /// The array is left out, or has that word.
    #[inline(always)]
    pub unsafe fn skips(self, matrix: usize) -> bool {
        // SAFETY: the caller vouches for it.
        !self.start.is_null() && unsafe { self.matrix::<u32>(matrix).get(0, 0) } != 0
    }
}

/// One matrix of an [`Array`]. Its strides wrap, so they may stand for negative ones.
#[derive(Clone, Copy, Debug)]
pub struct Entries<T> {
    /// The first entry.
    pub start: *mut T,
    /// The distance from a row to the next.
    pub row_stride: usize,
    /// The distance from a column to the next.
    pub column_stride: usize,
}

// SAFETY: whoever reads or writes an entry vouches that nothing else is using it.
unsafe impl<T: Sync> Sync for Entries<T> {}

impl<T: Copy> Entries<T> {
    /// The address of an entry.
    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> *mut T {
        let in_column = self.start.wrapping_add(row.wrapping_mul(self.row_stride));
        in_column.wrapping_add(column.wrapping_mul(self.column_stride))
    }

    /// The part whose first entry is this one.
    #[inline(always)]
    #[must_use]
    pub fn from(self, row: usize, column: usize) -> Self {
        Self { start: self.at(row, column), ..self }
    }

    /// Reads an entry.
    ///
    /// # Safety
    /// The entry exists, and nothing else is writing it.
    #[inline(always)]
    pub unsafe fn get(self, row: usize, column: usize) -> T {
        // SAFETY: the caller vouches for the entry.
        unsafe { self.at(row, column).read() }
    }

    /// Writes an entry.
    ///
    /// # Safety
    /// The entry exists and may be written, and nothing else is using it.
    #[inline(always)]
    pub unsafe fn set(self, row: usize, column: usize, value: T) {
        // SAFETY: the caller vouches for the entry.
        unsafe { self.at(row, column).write(value) }
    }

    /// The same entries, with rows and columns exchanged.
    #[inline(always)]
    #[must_use]
    pub fn transposed(self) -> Self {
        Self { row_stride: self.column_stride, column_stride: self.row_stride, ..self }
    }

    /// The first `rows` rows, from the last to the first.
    #[inline(always)]
    #[must_use]
    pub fn upside_down(self, rows: usize) -> Self {
        let start = self.at(rows.wrapping_sub(1), 0);
        Self { start, row_stride: self.row_stride.wrapping_neg(), ..self }
    }
}
