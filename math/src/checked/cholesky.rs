//! The Cholesky factors of a positive definite matrix, and what comes from them.
//!
//! The inverse of such a matrix is largest on its diagonal in any units, so one bound serves the
//! scaled ones and the user's. It serves L and L⁻¹ B too, whose errors have the same first order.

use super::factored::PROBING_MARGIN;
use super::{Factored, blank, judge_determinant, probes, scale_lower};
use crate::group::Group;
use crate::linalg::{Determinant, Eliminate};
use crate::rules::{
    Outcome, Range, backward_error, exponent, is_finite, last_binade, reciprocal_factor,
    smallest_safe,
};
use crate::tile::{Indexed, Line, Rescale, Tile, WorkspaceOf};
use crate::{Lanes, Mask, Real, Status, for_own};

/// What the roots add to the bound.
const WITH_ROOTS: f64 = 2.0;
/// The pivots of an accepted matrix are so near 1 that a product of this many stays in range.
const PIVOTS_IN_RANGE: usize = 4;

/// Turns an entry of -U into one of L. Adding zero, here and below, gives every zero one sign.
struct ToRoots;

impl Rescale for ToRoots {
    #[inline(always)]
    fn apply<V: Lanes>(entry: V, row: V, root: V) -> V {
        (-entry * root).mul_add(reciprocal_factor(row), V::of(0.0))
    }
}

struct Unscale;

impl Rescale for Unscale {
    #[inline(always)]
    fn apply<V: Lanes>(entry: V, row: V, column: V) -> V {
        (entry * row).mul_add(column, V::of(0.0))
    }
}

/// Scales and factors the workspace's lower triangle, of the matrix whose entries `input` gives.
///
/// `symmetry` and `dropped` are what [`check_symmetry`](super::check_symmetry) has found.
#[inline(always)]
pub fn factor<V: Lanes, I: Eliminate<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    (symmetry, dropped): (Outcome<V>, V),
    limit: V,
    input: impl Fn(usize, usize) -> V,
) -> Factored<V> {
    let (n, zero) = (tile.n(), V::of(0.0));
    let (mut positive, mut largest) = (scale_lower(tile, work), zero);
    tile.factor_definite(work);
    for_own!(tile, |i| {
        positive = positive & zero.less(work.scratch[2][i]);
        largest = largest.or_size_of(work.scratch[1][i]);
    });
    let (positive, largest) = (tile.everywhere(positive), tile.largest(largest));

    // An entry that is not finite always leaves a pivot that is not positive.
    let mut outcome = Outcome::exact();
    if tile.anywhere(!positive) {
        core::hint::cold_path();
        let (mut finite, mut possible) = (!V::never(), !V::never());
        tile.lower(
            #[inline(always)]
            |i, j| finite = finite & is_finite(input(i, j)),
        );
        for_own!(tile, |i| possible = possible & zero.less(input(i, i)));
        outcome = Outcome::new(positive, zero)
            .failed_if(!tile.everywhere(possible), Status::WrongKind)
            .failed_if(!tile.everywhere(finite), Status::NonFinite);
    }
    let outcome = outcome.unless(symmetry.failed(), symmetry);
    let mut bound = backward_error(n, zero, dropped) * largest;
    if probes::<V>(n) && (outcome.is_ok() & !(bound * V::of(PROBING_MARGIN)).less(limit)).any() {
        bound = V::select(is_finite(bound), tile.probe_definite(work, input, largest), bound);
    }
    Factored { code: outcome.code, bound, loss: zero }
}

/// Applies the factors to the first scratch vector, for `solve`.
#[inline(always)]
pub fn substitute<I: Eliminate>(tile: I, work: &mut WorkspaceOf<I>) {
    tile.forward(&work.matrix, &mut work.scratch[0]);
    tile.backward(&work.matrix, &mut work.scratch[0]);
}

/// Replaces the lower triangle of the factors by L.
#[inline(always)]
pub fn lower<V: Lanes, I: Eliminate<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    (factored, limit): (Factored<V>, V),
) -> Outcome<V> {
    let (a, [roots, _, pivots]) = (&mut work.matrix, &mut work.scratch);
    for_own!(tile, |i| {
        roots[i] = if I::MULTIPLIER_SIGN < 0.0 { pivots[i].sqrt() } else { -pivots[i].sqrt() };
        tile.set_diagonal(a, i, V::of(I::MULTIPLIER_SIGN));
    });
    tile.rescale_lower::<ToRoots>(a, [&work.rows, roots]);
    factored.outcome(V::of(WITH_ROOTS), limit)
}

/// Writes L⁻¹ B to Y, for row-major records with this many `columns`. Y may be where B is.
#[inline(always)]
pub fn whiten<V: Lanes, I: Eliminate<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    (factored, limit): (Factored<V>, V),
    ([b, mut y], columns): ([Line<V>; 2], usize),
) -> Outcome<V> {
    let (zero, [z, weights, _]) = (V::of(0.0), &mut work.scratch);
    for_own!(tile, |i| weights[i] = tile.diagonal(&work.matrix, i).sqrt());
    let (mut sound, mut finite) = (!V::never(), !V::never());
    for j in 0..columns {
        let (mut given, mut size) = (zero, zero);
        for_own!(tile, |i| {
            given = given.or_magnitude_of(b[i * columns + j]);
            z[i] = b[i * columns + j] * work.rows[i];
        });
        tile.forward(&work.matrix, z);
        for_own!(tile, |i| {
            let entry = z[i] * weights[i];
            size = size.or_size_of(entry);
            if tile.writes() {
                y[i * columns + j] = entry;
            }
        });
        let size = tile.largest(size);
        let in_range = smallest_safe::<V>().less(size) & size.less(last_binade());
        sound = sound & (in_range | tile.everywhere(given.equals(zero)));
        finite = finite & is_finite(given);
    }
    let outcome = (factored.outcome(V::of(WITH_ROOTS), limit))
        .and(Outcome::new(sound, zero))
        .failed_if(!tile.everywhere(finite), Status::NonFinite);
    blank(tile, outcome, y, tile.n() * columns);
    outcome
}

/// Replaces the lower triangle of the factors by that of the inverse.
#[inline(always)]
pub fn invert<V: Lanes, I: Eliminate<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    (factored, limit): (Factored<V>, V),
) -> Outcome<V> {
    let (a, d, zero) = (&mut work.matrix, &work.rows, V::of(0.0));
    tile.multiply_out(a);
    tile.rescale_lower::<Unscale>(a, [d, d]);
    let mut size = zero;
    for_own!(tile, |i| size = size.or_size_of(tile.diagonal(a, i)));
    let size = tile.largest(size);
    let in_range = smallest_safe::<V>().less(size) & size.less(last_binade());
    factored.outcome(V::of(1.0), limit).and(Outcome::new(in_range, zero))
}

/// The determinant, or its `logarithm`.
#[inline(always)]
pub fn determinant<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    work: &WorkspaceOf<I>,
    (factored, limit): (Factored<V>, V),
    logarithm: bool,
    input: impl Fn(usize, usize) -> V,
) -> (V, Outcome<V>) {
    let mut power = V::of(0.0);
    for_own!(tile, |i| power = power + exponent(work.rows[i]));
    let power = tile.group().reduce(
        power,
        #[inline(always)]
        |one, other| one + other,
    );
    let mut determinant = Determinant { fraction: V::of(1.0), exponent: power * V::of(-2.0) };
    let (pivot, mut product) = (tile.spread(&work.scratch[2]), V::of(1.0));
    tile.steps(
        #[inline(always)]
        |k| {
            if k > 0 && k.is_multiple_of(PIVOTS_IN_RANGE) {
                determinant.multiply(core::mem::replace(&mut product, V::of(1.0)));
            }
            product = product * pivot(k);
        },
    );
    if I::Group::IS_SOLO && tile.n() == 2 {
        [product, _] = super::determinant::of_two_by_two(
            #[inline(always)]
            |i, j| input(i.max(j), i.min(j)) * work.rows[i] * work.rows[j],
        );
    }
    determinant.multiply(product);
    let outcome = factored.outcome(V::of(1.0), limit);
    let (values, judged) =
        judge_determinant(determinant, logarithm, outcome, Range::of::<V::Scalar>(), limit);
    let value = if logarithm { values[1] } else { values[0] };
    let value = V::select(outcome.failed(), V::splat(Real::NAN), value);
    (value, judged.unless(outcome.is_doubtful(), outcome))
}
