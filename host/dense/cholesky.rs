//! The LU factors of a positive definite matrix, from its upper triangle and without swaps.
//!
//! U is D Lᵀ, so each panel of rows gives its columns of L by a transposition.

use super::lu::blocks;
use super::{Diagonal, Rows, Triangle, position, positions, subtract_product};
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::unroll;
use crate::simd::vector::{MAX_LEN, Vector, transpose, with_features};

/// Factors `a` in place, and fetches a part of what is `ahead` in each step. The diagonal gets the
/// reciprocals of the `pivots`.
///
/// # Safety
/// `a` is a [`Padded`](super::Padded) n x n matrix.
#[inline(never)]
pub unsafe fn factor<V: Vector>(
    (a, n): (Rows<V::Scalar>, usize),
    pivots: &mut [V],
    ahead: &[Ahead; 2],
    has_threads: bool,
) {
    let panels = n.div_ceil(V::LEN);
    for panel in 0..panels {
        let (first, rest) = (panel * V::LEN, panels - 1 - panel);
        let corner = a.from(first, first);
        (first..n.min(first + V::LEN)).for_each(|k| fetch(ahead, k));
        // SAFETY: see `Vector`. The parts are within the matrix, and lie apart.
        unsafe {
            pivots[panel] = with_features!(V, factor_corner::<V>(corner, n - first));
            if rest == 0 {
                break;
            }
            let [lower, _] = Triangle::of_factors(corner.entries(), V::LEN, Diagonal::Unit);
            lower.solve::<V>(corner.from(0, V::LEN), rest, false);
            with_features!(V, fill_columns::<V>(corner, rest));
            let [done, later] = blocks(panel, panels).map(|it| it.start * V::LEN..it.end * V::LEN);
            let (top, size) = (later.start, [later.end.min(n) - later.start, done.len(), rest]);
            let factors = (a.from(top, done.start).entries(), a.from(done.start, top));
            subtract_product::<V>((a.from(top, top), true), factors, size, has_threads);
        }
    }
}

/// Factors the first square of a matrix with so many `rows`, and returns its pivots.
#[inline(always)]
fn factor_corner<V: Vector>(a: Rows<V::Scalar>, rows: usize) -> V {
    let (mut upper, mut columns) = (a.square::<V>(0, 0), [V::zeroed(); MAX_LEN]);
    let mut pivots = V::of(0.0);
    unroll!(P in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] if P < V::LEN, {
        if P < rows {
            let (top, is_here) = (upper[P], positions::<V>(0).equals(position(P)));
            let reciprocal = V::of(1.0) / V::splat(top.lanes()[P]);
            let multipliers = top * reciprocal;
            for i in P + 1..V::LEN {
                // The next pivot waits for its row's multiplier, which is soonest had in every lane.
                let multiplier = if i == P + 1 {
                    V::splat(top.lanes()[i]) * reciprocal
                } else {
                    V::splat(multipliers.lanes()[i])
                };
                upper[i] = (-multiplier).mul_add(top, upper[i]);
            }
            columns[P] = V::select(is_here, reciprocal, multipliers);
            pivots = V::select(is_here, top, pivots);
        }
    });
    let lower = transpose(columns);
    for i in 0..V::LEN {
        a.set_vector(i, 0, V::select(position::<V>(i).less(positions(0)), upper[i], lower[i]));
    }
    pivots
}

/// Makes the `rest` of the squares below the first from those beside it.
#[inline(always)]
fn fill_columns<V: Vector>(a: Rows<V::Scalar>, rest: usize) {
    for w in 1..rest + 1 {
        let mut square = a.square::<V>(0, w);
        for k in 0..V::LEN {
            square[k] *= V::splat(a.get(k, k));
        }
        a.set_square(w, 0, transpose(square));
    }
}
