//! Small matrices of any strides, one to a SIMD lane.

use super::moves::is_dense;
use crate::dense;
use crate::simd::vector::Vector;
use crate::{Result, memory};
use batchmat_math::blas::{Array, Entries, Geometry};
use batchmat_math::rules::MEDIUM;
use std::ops::Range;

/// Whether these matrices are small enough for lanes, and enough to fill a fair share of them.
pub fn suit<V: Vector>(Geometry { count, rows, columns, .. }: Geometry) -> bool {
    rows.max(columns) <= MEDIUM && 4 * count > V::LEN
}

/// The matrices of each pack.
#[inline(always)]
pub fn packs<V: Vector>(count: usize) -> impl Iterator<Item = Range<usize>> {
    (0..count).step_by(V::LEN).map(move |first| first..count.min(first + V::LEN))
}

/// A copy of a pack of an operand's matrices, in their own order.
pub struct InLanes<V> {
    /// The operand, or its transpose if that is the one that lies by rows.
    array: Array,
    is_turned: bool,
    entries: Vec<V>,
}

impl<V: Vector> InLanes<V> {
    pub fn new(mut array: Array) -> Result<Self> {
        let is_turned = array.geometry.by_columns();
        if is_turned {
            array.geometry = array.geometry.transposed();
        }
        let entries = memory::zeroed(array.geometry.rows * array.geometry.columns)?;
        Ok(Self { array, is_turned, entries })
    }

    #[inline(always)]
    pub fn entries(&mut self) -> Entries<V> {
        let (start, row_stride) = (self.entries.as_mut_ptr(), self.array.geometry.columns);
        let entries = Entries { start, row_stride, column_stride: 1 };
        if self.is_turned { entries.transposed() } else { entries }
    }

    /// Reads the matrices of a `pack`.
    ///
    /// # Safety
    /// The CPU supports `V`, and the matrices exist.
    pub unsafe fn load(&mut self, pack: Range<usize>) {
        // SAFETY: the caller's promise.
        self.for_each_run(pack, |own, lanes, size| unsafe { dense::copy::<V>(own, lanes, size) })
    }

    /// Writes these `matrices`, which are all of one pack.
    ///
    /// # Safety
    /// As for [`InLanes::load`], and they may be written.
    pub unsafe fn store(&mut self, matrices: Range<usize>) {
        // SAFETY: the caller's promise.
        self.for_each_run(matrices, |own, lanes, size| unsafe {
            dense::copy::<V>(lanes, own, size)
        })
    }

    /// Shows `visit` evenly spaced entries of the `matrices`, and their copies, with a row for each matrix.
    #[inline(always)]
    fn for_each_run(
        &mut self,
        matrices: Range<usize>,
        visit: impl Fn(Entries<V::Scalar>, Entries<V::Scalar>, [usize; 2]),
    ) {
        let Geometry { rows, columns, batch_stride, column_stride, .. } = self.array.geometry;
        let (runs, len, column_stride) = match is_dense(self.array.geometry) {
            true => (1, rows * columns, 1),
            false => (rows, columns, column_stride),
        };
        let start = self.entries.as_mut_ptr().cast();
        let lanes = Entries { start, row_stride: 1, column_stride: V::LEN };
        for run in 0..runs {
            let start = self.array.matrix(matrices.start).at(run, 0);
            let own = Entries { start, row_stride: batch_stride, column_stride };
            visit(own, lanes.from(matrices.start % V::LEN, run * len), [matrices.len(), len]);
        }
    }
}
