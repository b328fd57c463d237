//! LU factors, and the bound on what comes from them.

use super::{MOST_LOSS, infinity, probed, probes, scale};
use crate::linalg::{Eliminate, Goal};
use crate::rules::{Outcome, backward_error, irregular, unit_scale};
use crate::tile::{Indexed, Tile, WorkspaceOf};
use crate::{Lanes, Mask, for_own};

/// Covers the cases in which several directions are about equally close to singular.
const CAUTION: f64 = 2.0;
/// Factors are probed once their bound is this near the limit, which leaves room for a solve's units.
pub(super) const PROBING_MARGIN: f64 = 8.0;

/// What a factorisation knows beside its workspace.
#[derive(Clone, Copy, Debug)]
pub struct Factored<V> {
    /// As [`Scaled::code`](super::Scaled::code).
    pub code: V,
    /// A bound on the relative error of a determinant, or of a solve in the scaled units.
    pub bound: V,
    /// The size of the inverse if the units are mixed, and else zero.
    pub loss: V,
}

impl<V: Lanes> Factored<V> {
    /// The outcome of a result whose units multiply the bound by `amplification`.
    #[inline(always)]
    pub fn outcome(self, amplification: V, limit: V) -> Outcome<V> {
        let (error, loss) = (self.bound * amplification, self.loss * amplification);
        let scaled = Outcome { code: self.code, error: infinity() };
        Outcome::new(error.less(limit) & loss.less(V::of(MOST_LOSS)), error)
            .unless(!scaled.is_ok(), scaled)
    }
}

/// Scales and factors the workspace's matrix, whose entries `input` gives too.
#[inline(always)]
pub fn factor<V: Lanes, I: Eliminate<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    limit: V,
    input: impl Fn(usize, usize) -> V,
) -> Factored<V> {
    let (n, zero, scaled) = (tile.n(), V::of(0.0), scale(tile, work));
    if !tile.anywhere(scaled.outcome().is_ok()) {
        core::hint::cold_path();
        // Stored factors must not show what the memory held.
        for_own!(tile, |i| {
            (work.swaps[i], work.scratch[2][i]) = (zero, zero);
        });
        return Factored { code: scaled.code, bound: infinity(), loss: zero };
    }
    let backward = backward_error(n, tile.eliminate(work, Goal::Factors), zero);
    let largest = largest_inverse(tile, work);
    let mut bound = backward * largest;
    if probes::<V>(n) && (!(bound * V::of(PROBING_MARGIN)).less(limit)).any() {
        bound = probed(n, bound, tile.probe(work, Goal::Factors, input, largest));
    }
    let loss = V::select(scaled.has_mixed_units(tile, work), largest, zero);
    Factored { code: scaled.code, bound, loss }
}

/// An estimate of the size of the scaled inverse Y, in O(n²). It is not finite if a factor is not.
///
/// One round of inverse iteration finds z along the worst direction. Near a singular matrix Y is
/// v wᵀ with z along w, and then max|Y z| max|z| / zᵀz is exactly max|Y|.
#[inline(always)]
pub fn largest_inverse<V: Lanes, I: Eliminate<Value = V>>(tile: I, work: &mut WorkspaceOf<I>) -> V {
    let (zero, [z, ..]) = (V::of(0.0), &mut work.scratch);
    tile.substitute_transposed(
        &work.matrix,
        &work.swaps,
        z,
        #[inline(always)]
        |k, sum| V::select(sum.less(zero), -V::splat(irregular(k)), V::splat(irregular(k))),
    );
    let size = size_of_vector(tile, z);
    let scale = unit_scale(size);
    let mut largest_reciprocal = zero;
    for_own!(tile, |i| {
        z[i] = z[i] * scale;
        largest_reciprocal = largest_reciprocal.or_size_of_number(tile.reciprocal(&work.matrix, i));
    });
    let squares = tile.accumulate(
        z,
        zero,
        #[inline(always)]
        |sum, entry| entry.mul_add(entry, sum),
        #[inline(always)]
        |one, other| one + other,
    );
    tile.substitute(&work.matrix, &work.swaps, z);
    let estimate = V::of(CAUTION) * size_of_vector(tile, z) * (size * scale / squares);
    // Far from singular, the iteration finds no direction, and the pivots tell more.
    tile.largest(largest_reciprocal).or_size_of(estimate)
}

#[inline(always)]
pub(super) fn size_of_vector<I: Indexed>(tile: I, vector: &I::Vector) -> I::Value {
    let mut size = I::Value::of(0.0);
    for_own!(tile, |i| {
        size = size.or_size_of(vector[i]);
    });
    tile.largest(size)
}
