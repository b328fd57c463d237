//! Copies a matrix from one order to another.

use super::Rows;
use crate::simd::strided::starts;
use crate::simd::vector::{Vector, transpose, with_features};
use batchmat_math::blas::Entries;

/// Copies a matrix of this size, whatever the strides.
///
/// # Safety
/// Both matrices exist and lie apart, and `to` may be written.
#[inline(never)]
pub unsafe fn copy<V: Vector>(
    mut from: Entries<V::Scalar>,
    mut to: Entries<V::Scalar>,
    [mut rows, mut columns]: [usize; 2],
) {
    if to.row_stride == 1 && (to.column_stride != 1 || columns == 1) {
        (from, to, rows, columns) = (from.transposed(), to.transposed(), columns, rows);
    }
    // SAFETY: the caller's promise. Only lines whose entries are adjacent are taken as rows.
    unsafe {
        with_features!(V, {
            let target = Rows::new(to.start, to.row_stride);
            if to.column_stride == 1 && from.column_stride == 1 {
                copy_rows::<V>(Rows::new(from.start, from.row_stride), target, [rows, columns]);
            } else if to.column_stride == 1 && from.row_stride == 1 && rows * columns > 2 * V::LEN {
                let source = Rows::new(from.start, from.column_stride);
                copy_columns::<V>(source, target, [rows, columns]);
            } else {
                for i in 0..rows {
                    (0..columns).for_each(|j| to.set(i, j, from.get(i, j)));
                }
            }
        })
    }
}

#[inline(always)]
fn copy_rows<V: Vector>(from: Rows<V::Scalar>, to: Rows<V::Scalar>, [rows, columns]: [usize; 2]) {
    for i in 0..rows {
        for j in starts::<V>(columns) {
            to.set_part(i, j, columns, from.part::<V>(i, j, columns));
        }
    }
}

/// The rows of `from` are the columns of `to`, which has this size.
#[inline(always)]
fn copy_columns<V: Vector>(
    from: Rows<V::Scalar>,
    to: Rows<V::Scalar>,
    [rows, columns]: [usize; 2],
) {
    for j in starts::<V>(columns) {
        for i in starts::<V>(rows) {
            let square = transpose(from.from(j, i).corner::<V>([columns, rows]));
            to.from(i, j).set_corner([rows, columns], square);
        }
    }
}
