//! Vector access to rows of any width, without reaching outside them.

use super::vector::{MAX_LEN, Vector, transpose};
use std::ops::{Deref, DerefMut};

/// Rows of `width` elements, `stride` apart in the slice `D`.
///
/// A row index past the end means the last row, so a partial group of rows needs no padding.
pub struct Strided<D> {
    data: D,
    last_row: usize,
    stride: usize,
    width: usize,
}

/// Where the vectors that cover `width` elements start. The last overlaps the one before it.
#[inline(always)]
pub fn starts<V: Vector>(width: usize) -> impl Iterator<Item = usize> {
    (0..width.div_ceil(V::LEN)).map(move |t| (t * V::LEN).min(width.saturating_sub(V::LEN)))
}

impl<T, D: Deref<Target = [T]>> Strided<D> {
    #[inline(always)]
    pub fn new(data: D, rows: usize, stride: usize, width: usize) -> Self {
        assert!(rows > 0 && (rows - 1).strict_mul(stride).strict_add(width) <= data.len());
        Self { data, last_row: rows - 1, stride, width }
    }

    /// The elements that a vector at `start` of `row` covers. They lie within the data.
    #[inline(always)]
    fn span<V: Vector>(&self, row: usize, start: usize) -> (usize, usize) {
        let len = self.width.min(V::LEN);
        (row.min(self.last_row) * self.stride + start.min(self.width - len), len)
    }

    /// The vector at one of the [`starts`] of `row`, with zeros past the row's end.
    #[inline(always)]
    pub fn load<V: Vector<Scalar = T>>(&self, row: usize, start: usize) -> V {
        let (offset, len) = self.span::<V>(row, start);
        // SAFETY: the span lies within the data.
        let values = unsafe { self.data.get_unchecked(offset..offset + len) };
        if len < V::LEN {
            return V::load_first(values);
        }
        // SAFETY: the values are a whole vector.
        unsafe { values.as_ptr().cast::<V>().read_unaligned() }
    }

    /// The columns from `start` on, of the rows from `first_row` on: one row per lane.
    #[inline(always)]
    pub fn load_transposed<V: Vector<Scalar = T>>(
        &self,
        first_row: usize,
        start: usize,
    ) -> [V; MAX_LEN] {
        let mut tile = [V::zeroed(); MAX_LEN];
        for lane in 0..V::LEN {
            tile[lane] = self.load(first_row + lane, start);
        }
        transpose(tile)
    }
}

impl<T, D: DerefMut<Target = [T]>> Strided<D> {
    /// The reverse of [`Strided::load`].
    #[inline(always)]
    pub fn store<V: Vector<Scalar = T>>(&mut self, row: usize, start: usize, vector: V) {
        let (offset, len) = self.span::<V>(row, start);
        // SAFETY: the span lies within the data.
        let values = unsafe { self.data.get_unchecked_mut(offset..offset + len) };
        if len < V::LEN {
            return vector.store_first(values);
        }
        // SAFETY: the values are a whole vector.
        unsafe { values.as_mut_ptr().cast::<V>().write_unaligned(vector) }
    }
}
