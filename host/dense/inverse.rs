//! Inverses from factors: substitutions on the identity, which pass over its zeros.

use super::threads::share;
use super::{Rows, Triangle, WIDEST_STRIP, position, positions};
use crate::simd::vector::{MAX_LEN, Vector, transpose, with_features};

/// Has `work` do each strip of an n x n matrix, given its first column and its vectors.
#[inline(always)]
fn by_strips<V: Vector>(n: usize, has_threads: bool, work: impl Fn(usize, usize) + Sync) {
    // Narrow strips pass over more zeros, and wide ones make better use of the loads.
    let width = if n < 8 * V::LEN { 2 } else { WIDEST_STRIP };
    share(has_threads, [n.div_ceil(V::LEN), width, n * n * V::LEN / 4], |strip| {
        work(strip.start * V::LEN, strip.len())
    })
}

/// Writes the inverse of a `lower` triangle. Unless it `clears` them all, only the entries above it that
/// are in the squares of the diagonal are sure to be zero.
///
/// # Safety
/// The triangle exists, and `x` is a [`Padded`](super::Padded) matrix of its size, apart from it.
#[inline(never)]
pub unsafe fn of_lower<V: Vector>(
    lower: Triangle<V::Scalar>,
    (x, clears): (Rows<V::Scalar>, bool),
    has_threads: bool,
) {
    by_strips::<V>(lower.n, has_threads, |first, vectors| {
        // SAFETY: see `Vector`. The strip is within the matrix.
        unsafe {
            with_features!(V, {
                for w in first / V::LEN..first / V::LEN + vectors {
                    for i in if clears { 0 } else { first }..lower.n {
                        x.set_vector(i, w, V::of(0.0));
                    }
                    for lane in 0..V::LEN {
                        let is_here = positions::<V>(0).equals(position(lane));
                        x.set_vector(
                            w * V::LEN + lane,
                            w,
                            V::select(is_here, V::of(1.0), V::of(0.0)),
                        );
                    }
                }
            });
            lower.from(first).solve::<V>(x.from(first, first), vectors, false);
        }
    })
}

/// Turns the inverse of L into the lower triangle of the inverse of L U, if that is symmetric.
///
/// # Safety
/// As for [`of_lower`].
#[inline(never)]
pub unsafe fn of_symmetric<V: Vector>(
    upper: Triangle<V::Scalar>,
    x: Rows<V::Scalar>,
    has_threads: bool,
) {
    by_strips::<V>(upper.n, has_threads, |first, vectors| {
        // SAFETY: the strip is within the matrix.
        unsafe { upper.from(first).solve::<V>(x.from(first, first), vectors, false) }
    })
}

/// Writes the inverse of A to `x`, given L and U of the rows of A in the order of `sources`.
///
/// It solves for the transpose, whose rows are then put in order on the way to `x`.
///
/// # Safety
/// As for [`of_lower`], for the `spare` matrix too. `x` may be where the factors are.
#[inline(never)]
pub unsafe fn of_factors<V: Vector>(
    ([lower, upper], sources): ([Triangle<V::Scalar>; 2], &[usize]),
    [spare, x]: [Rows<V::Scalar>; 2],
    has_threads: bool,
) {
    let (n, vectors) = (lower.n, lower.n.div_ceil(V::LEN));
    let mut places: smallvec::SmallVec<[usize; 128]> = smallvec::smallvec![0; vectors * V::LEN];
    sources[..n].iter().enumerate().for_each(|(place, &row)| places[row] = place);
    // SAFETY: see `Vector`, and the caller's promise.
    unsafe {
        of_lower::<V>(upper.transposed(), (spare, true), has_threads);
        lower.transposed().solve::<V>(spare, vectors, has_threads);
        with_features!(V, {
            for (v, places) in places.chunks_exact(V::LEN).enumerate() {
                for w in 0..vectors {
                    let mut square = [V::zeroed(); MAX_LEN];
                    for lane in 0..V::LEN {
                        square[lane] = spare.vector(places[lane], w);
                    }
                    x.set_square(w, v, transpose(square));
                }
            }
        })
    }
}
