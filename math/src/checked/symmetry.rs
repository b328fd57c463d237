//! The one rule for when a matrix in full storage counts as symmetric.

use crate::rules::{Outcome, diagonal_scale, is_finite, normal};
use crate::tile::{Indexed, Line, Tile};
use crate::{Lanes, Real, Status, for_own};

/// Flags the lanes of `a` whose scaled asymmetry passes √eps, and returns that asymmetry under the
/// diagonal's scaling. `factors` is scratch.
///
/// An index is scaled by its diagonal entry, or by what its row shows that it could be: the
/// largest min(|a_ij| / 2, a_ij² / |a_jj|), which a positive definite matrix never has above it.
#[inline(always)]
pub fn check_symmetry<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    a: Line<V>,
    factors: &mut I::Vector,
) -> (Outcome<V>, V) {
    let pitch = tile.pitch();
    judge_symmetry(
        tile,
        factors,
        #[inline(always)]
        |i, j| a[i * pitch + j].abs(),
        #[inline(always)]
        |factors| tile.asymmetry(a, [factors, factors]),
    )
}

/// The same for any matrix, given the `magnitude` of each entry and its `asymmetry` under some factors.
#[inline(always)]
pub fn judge_symmetry<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    factors: &mut I::Vector,
    magnitude: impl Fn(usize, usize) -> V,
    asymmetry: impl Fn(&I::Vector) -> V,
) -> (Outcome<V>, V) {
    let (n, most) = (tile.n(), V::splat(V::Scalar::EPSILON.sqrt()));
    for_own!(tile, |i| {
        factors[i] = diagonal_scale(normal(magnitude(i, i)));
    });
    let strict = asymmetry(factors);
    if !tile.anywhere(!strict.less(most)) {
        return (Outcome::exact(), strict);
    }

    core::hint::cold_path();
    let mut top = V::of(0.0);
    for_own!(tile, |i| {
        let mut size = V::of(0.0);
        for j in 0..n {
            let entry = magnitude(i, j);
            let scaled = entry * diagonal_scale(normal(magnitude(j, j)));
            let implied = if i == j {
                entry
            } else {
                (entry * V::of(0.5)).smaller(scaled * scaled * V::of(0.25))
            };
            (size, top) = (size.larger(implied), top.or_size_of(entry));
        }
        factors[i] = diagonal_scale(normal(size));
    });
    let outcome = Outcome::exact()
        .failed_if(!asymmetry(factors).less(most), Status::WrongKind)
        .failed_if(!is_finite(tile.largest(top)), Status::NonFinite);
    (outcome, strict)
}
