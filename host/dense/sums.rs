//! Sums along rows, a square of vectors at a time.

use super::Rows;
use crate::simd::unroll;
use crate::simd::vector::{MAX_LEN, Vector};
use std::ops::Range;

/// The vectors of a chunk: 64 bytes, whose entries each have a partial sum. So the order of a sum does
/// not depend on the vector's width.
pub(super) const fn chunk_vectors<V>() -> usize {
    64 / size_of::<V>()
}

/// Merges the lanes of each row in a tree, and gives each row a lane. The rows fill `count` vectors.
#[inline(always)]
pub fn merge_rows<V: Vector>(mut rows: [V; MAX_LEN], count: usize, merge: impl Fn(V, V) -> V) -> V {
    unroll!(LEVEL in [1 2 3 4] if true, {
        for i in 0..count >> LEVEL {
            let [even, odd] = rows[2 * i].deinterleave(rows[2 * i + 1]);
            rows[i] = merge(even, odd);
        }
    });
    rows[0]
}

/// For the rows of vector `v` of an n x n matrix, the sums of the products with `x` in these `vectors`.
/// They start on a chunk, `x` is zero from n on, and `each` applies to both factors.
#[inline(always)]
pub fn row_sums<V: Vector>(
    (a, n): (Rows<V::Scalar>, usize),
    (v, vectors): (usize, Range<usize>),
    x: &[V],
    each: impl Fn(V) -> V,
) -> V {
    let (mut sums, parts) = ([V::of(0.0); MAX_LEN], chunk_vectors::<V>());
    for chunk in vectors.start / parts..vectors.end.div_ceil(parts) {
        for part in 0..parts {
            let w = chunk * parts + part;
            if w < vectors.end {
                let (square, factors) = (a.square_of::<V>(n, v, w), each(x[w]));
                for lane in 0..V::LEN {
                    let sum = &mut sums[lane * parts + part];
                    *sum = each(square[lane]).mul_add(factors, *sum);
                }
            }
        }
    }
    // Adding zero hides whether a lane past n has had its product of zeros.
    V::of(0.0)
        + merge_rows(
            sums,
            V::LEN * parts,
            #[inline(always)]
            |one, other| one + other,
        )
}
