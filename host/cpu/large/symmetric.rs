//! Passes over both triangles of a row-major record, a square of vectors at a time.

use super::storage::{HeapVector, position, positions, size_of_lanes};
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{Vector, scalars};
use batchmat_math::operand::Source;
use batchmat_math::rules::Asymmetry;

/// Does [`Indexed::asymmetry`](batchmat_math::tile::Indexed::asymmetry).
#[inline(always)]
pub fn asymmetry<V: Vector>(
    n: usize,
    record: &[V::Scalar],
    [rows, columns]: [&HeapVector<V>; 2],
) -> V::Scalar {
    let (a, rows) = (Strided::new(record, n, n, n), Strided::new(scalars(&rows.0), 1, n, n));
    let mut found = Asymmetry::<V>::none();
    for row in starts::<V>(n) {
        for column in starts::<V>(row + V::LEN) {
            let (twins, factors) = (a.load_transposed::<V>(column, row), rows.load(0, column));
            for i in 0..V::LEN {
                let is_below = (positions::<V>(0) + position(column)).less(position(row + i));
                let difference =
                    V::select(is_below, twins[i] - a.load(row + i, column), V::of(0.0));
                found.add(difference, factors, V::splat(columns[row + i]));
            }
        }
    }
    size_of_lanes(found.size())
}

/// Writes the `whole` matrix whose one triangle a `record` has.
#[inline(always)]
pub fn expand<V: Vector>(
    n: usize,
    (record, source): (&[V::Scalar], Source),
    whole: &mut [V::Scalar],
) {
    let is_upper = source == Source::Upper;
    for (i, row) in whole.chunks_exact_mut(n).enumerate() {
        let part = if is_upper { i..n } else { 0..i + 1 };
        let given = &record[source.position(n, i, part.start)..][..part.len()];
        row[part].copy_from_slice(given);
    }
    let mut a = Strided::new(whole, n, n, n);
    for far in starts::<V>(n) {
        for near in starts::<V>(far + V::LEN) {
            let (row, column) = if is_upper { (far, near) } else { (near, far) };
            let (twins, indices) =
                (a.load_transposed::<V>(column, row), positions::<V>(0) + position(column));
            for i in 0..V::LEN {
                let here = position::<V>(row + i);
                let is_twin = if is_upper { indices.less(here) } else { here.less(indices) };
                a.store(row + i, column, V::blend(is_twin, twins[i], a.load(row + i, column)));
            }
        }
    }
}
