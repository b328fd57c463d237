//! A view without its type and its borrow rules, so that the routines are compiled once.

use super::Layout;
#[cfg(feature = "cuda")]
use crate::cuda::driver::Argument;
use crate::{Error, Result, Shape};
use batchmat_math::blas::{Array, Geometry};
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr;

/// The start of some memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Place<'a> {
    /// An operand that is left out.
    Nowhere,
    Host(*mut u8, PhantomData<&'a ()>),
    #[cfg(feature = "cuda")]
    Device(Argument<'a>),
}

impl<'a> Place<'a> {
    pub fn reading<T>(values: &'a [T]) -> Self {
        Self::Host(values.as_ptr().cast_mut().cast(), PhantomData)
    }

    pub fn writing<T>(values: &'a mut [T]) -> Self {
        Self::Host(values.as_mut_ptr().cast(), PhantomData)
    }

    pub fn offset(self, bytes: usize) -> Self {
        match self {
            Self::Nowhere => self,
            Self::Host(start, borrow) => Self::Host(start.wrapping_add(bytes), borrow),
            #[cfg(feature = "cuda")]
            Self::Device(start) => Self::Device(start.offset(bytes)),
        }
    }
}

/// A strided batch. Its parts lie within it: a range that does not is a panic.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region<'a> {
    pub place: Place<'a>,
    pub entry_bytes: usize,
    pub geometry: Geometry,
}

impl<'a> Region<'a> {
    /// An operand that is left out.
    pub fn none() -> Self {
        Self { place: Place::Nowhere, entry_bytes: 0, geometry: Geometry::default() }
    }

    pub fn new(place: Place<'a>, entry_bytes: usize, layout: Layout) -> Self {
        Self { place, entry_bytes, geometry: layout.geometry() }.advanced(layout.offset, 1)
    }

    pub fn is_none(self) -> bool {
        matches!(self.place, Place::Nowhere)
    }

    pub fn shape(self) -> Shape {
        let Geometry { count, rows, columns, .. } = self.geometry;
        Shape { count, rows, columns }
    }

    /// The region for the CPU, to which memory elsewhere is null.
    pub fn on_host(self) -> Array {
        let start = if let Place::Host(start, _) = self.place { start } else { ptr::null_mut() };
        Array { start, geometry: self.geometry }
    }

    /// It wraps only on the way to a region without entries.
    fn advanced(mut self, steps: usize, stride: usize) -> Self {
        self.place = self.place.offset(steps.wrapping_mul(stride).wrapping_mul(self.entry_bytes));
        self
    }

    pub fn transposed(self) -> Self {
        Self { geometry: self.geometry.transposed(), ..self }
    }

    pub fn matrices(mut self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.geometry.count);
        self.geometry.count = range.len();
        self.advanced(range.start, self.geometry.batch_stride)
    }

    pub fn rows(mut self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.geometry.rows);
        self.geometry.rows = range.len();
        self.advanced(range.start, self.geometry.row_stride)
    }

    pub fn columns(self, range: Range<usize>) -> Self {
        self.transposed().rows(range).transposed()
    }

    pub fn column(self, index: usize) -> Self {
        self.columns(index..index + 1)
    }

    pub fn entry(self, row: usize, column: usize) -> Self {
        self.rows(row..row + 1).column(column)
    }

    /// The diagonal, as a column.
    pub fn diagonal(mut self) -> Self {
        let Geometry { rows, columns, row_stride, column_stride, .. } = self.geometry;
        let row_stride = row_stride.wrapping_add(column_stride);
        self.geometry =
            Geometry { rows: rows.min(columns), columns: 1, row_stride, ..self.geometry };
        self
    }

    /// The one entry of each matrix, repeated to the size of `other`'s.
    pub fn filling(mut self, other: Self) -> Self {
        assert_eq!((self.geometry.rows, self.geometry.columns), (1, 1));
        let Geometry { rows, columns, .. } = other.geometry;
        self.geometry =
            Geometry { rows, columns, row_stride: 0, column_stride: 0, ..self.geometry };
        self
    }

    /// Piece number `index` of each entry, which divides into pieces of `bytes`.
    pub fn piece(mut self, index: usize, bytes: usize) -> Self {
        let (pieces, g) = (self.entry_bytes / bytes, &mut self.geometry);
        assert!(index < pieces);
        for stride in [&mut g.batch_stride, &mut g.row_stride, &mut g.column_stride] {
            *stride = stride.wrapping_mul(pieces);
        }
        Self { entry_bytes: bytes, ..self }.advanced(index, 1)
    }

    /// The argument called `name`, which must have this shape.
    pub fn expect(self, name: &'static str, shape: Shape) -> Result<Self> {
        self.shape().expect(name, shape).map(|()| self)
    }

    /// The argument called `name`, which must be a row or a column, as a column.
    pub fn vectors(self, name: &'static str) -> Result<Self> {
        match self.shape() {
            Shape { columns: 1, .. } => Ok(self),
            Shape { rows: 1, .. } => Ok(self.transposed()),
            found => Err(Error::NotVector { name, found }),
        }
    }

    /// The same, for `count` vectors of `len` entries.
    pub fn expect_vectors(self, name: &'static str, count: usize, len: usize) -> Result<Self> {
        self.vectors(name)?.expect(name, Shape { count, rows: len, columns: 1 })
    }
}
