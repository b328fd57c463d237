//! Copies and row swaps, in whole runs of adjacent entries.

use crate::blas::Region;
use crate::dense;
use crate::precision::Precision;
use crate::simd::level::{SimdLevel, for_vector};
use crate::simd::vector::Vector;
use batchmat_math::blas::{Array, Geometry};

/// Whether the rows of each matrix lie end to end.
pub(super) fn is_dense(
    Geometry { rows, columns, row_stride, column_stride, .. }: Geometry,
) -> bool {
    (columns == 1 || column_stride == 1) && (rows == 1 || row_stride == columns)
}

/// Copies entries that are as large as the numbers of `precision`, bit for bit.
///
/// # Safety
/// See [`Queue`](crate::blas::Queue). This CPU supports `level`.
#[cfg_attr(not(precompiled), inline)]
pub unsafe fn copy(level: SimdLevel, precision: Precision, operands: [Region; 2]) {
    let is_turned = operands[1].geometry.by_columns();
    let operands = operands.map(|it| if is_turned { it.transposed() } else { it }.on_host());
    // SAFETY: the caller's promise.
    unsafe { for_vector!(copy_each, level, precision)(operands) }
}

unsafe fn copy_each<V: Vector>(mut operands: [Array; 2]) {
    let Geometry { mut count, mut rows, mut columns, .. } = operands[0].geometry;
    if operands.iter().all(|operand| is_dense(operand.geometry)) {
        // Each matrix is one row of a single one, or all are one row.
        (count, rows, columns) = (1, count, rows * columns);
        for Array { geometry, .. } in &mut operands {
            (geometry.row_stride, geometry.column_stride) = (geometry.batch_stride, 1);
        }
        if operands.iter().all(|operand| operand.geometry.row_stride == columns) {
            (rows, columns) = (1, rows * columns);
        }
    }
    for m in 0..count {
        // SAFETY: the caller vouches for the vectors and the operands.
        unsafe { dense::copy::<V>(operands[0].matrix(m), operands[1].matrix(m), [rows, columns]) }
    }
}

/// Does [`Interchange`](batchmat_math::blas::Interchange) from the first row, for rows of adjacent entries.
///
/// # Safety
/// See [`Queue`](crate::blas::Queue).
pub unsafe fn interchange(backward: bool, [a, pivots]: [Region; 2]) {
    let (Geometry { count, rows, columns, .. }, steps) = (a.geometry, pivots.geometry.rows);
    let (words, pivots) = (a.entry_bytes / size_of::<u32>(), pivots.on_host());
    let a = a.piece(0, size_of::<u32>()).on_host();
    for m in 0..count {
        for k in (0..steps).map(|step| if backward { steps - 1 - step } else { step }) {
            // SAFETY: the pivot exists, and so do both rows, which lie apart.
            unsafe {
                let other = (pivots.matrix::<u32>(m).get(k, 0) as usize).wrapping_sub(1);
                if other < rows && other != k {
                    let [own, other] = [k, other].map(|i| a.matrix::<u32>(m).at(i, 0));
                    std::ptr::swap_nonoverlapping(own, other, columns * words);
                }
            }
        }
    }
}
