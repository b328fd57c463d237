//! Factors, and solves with them.

use super::{MOST_LOSS, blank, infinity, probes, scale};
use crate::linalg::{Eliminate, Goal};
use crate::operand::Source;
use crate::rules::{
    Outcome, backward_error, irregular, is_finite, last_binade, quotient_bound, reciprocal_factor,
    smallest_safe, unit_scale,
};
use crate::tile::{Indexed, Line, Tile, WorkspaceOf};
use crate::{Lanes, Mask, Real, Status, for_own};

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
        bound = V::select(is_finite(bound), tile.probe(work, Goal::Factors, input, largest), bound);
    }
    let loss = V::select(scaled.has_mixed_units(tile, work), largest, zero);
    Factored { code: scaled.code, bound, loss }
}

/// An estimate of the size of the scaled inverse Y, in O(n²). It is not finite if a factor is not.
///
/// One round of inverse iteration finds z along the worst direction. Near a singular matrix Y is
/// v wᵀ with z along w, and then max|Y z| max|z| / zᵀz is exactly max|Y|.
#[inline(always)]
fn largest_inverse<V: Lanes, I: Eliminate<Value = V>>(tile: I, work: &mut WorkspaceOf<I>) -> V {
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
fn size_of_vector<I: Indexed>(tile: I, vector: &I::Vector) -> I::Value {
    let mut size = I::Value::of(0.0);
    for_own!(tile, |i| {
        size = size.or_size_of(vector[i]);
    });
    tile.largest(size)
}

/// The share of |A| |x| that a solve's residual may reach: 48 roundings, and 3 n / 8 above n = 128.
#[inline(always)]
fn most_residual<V: Lanes, I: Indexed<Value = V>>(tile: I, rows: &I::Vector, heaviest_row: V) -> V {
    let roundings = V::Scalar::from_index(tile.n().max(128)) * V::Scalar::of(48.0 / 128.0);
    let most = V::splat(roundings * V::Scalar::EPSILON * V::Scalar::of(0.5));
    if tile.n() <= 100 {
        return most;
    }
    // Rows of one size pivot as in LAPACK, whose own residual then nears n roundings.
    let is_even = (heaviest_row * size_of_vector(tile, rows)).less(V::of(8.0));
    most * V::select(is_even, V::of(4.0), V::of(1.0))
}

/// [`Indexed::row_products`] for a record that may have only one triangle.
#[inline(always)]
fn row_products<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    (a, source): (Line<V>, Option<Source>),
    x: &I::Vector,
    visit: impl FnMut(usize, [V; 2]),
) {
    match source {
        Some(source) => tile.symmetric_products((a, source), x, visit),
        None => tile.row_products(a, x, visit),
    }
}

/// Solves A X = B in the lanes that are not doubtful, for row-major records with this many `columns` in B.
/// X may be where B is.
///
/// A symmetric A has a `source`. `substitute` applies the workspace's factors to its first scratch vector.
#[inline(always)]
pub fn solve<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    (factored, limit): (Factored<V>, V),
    ([a, b, mut x], columns): ([Line<V>; 3], usize),
    source: Option<Source>,
    substitute: impl Fn(&mut WorkspaceOf<I>),
) -> Outcome<V> {
    let (n, zero, one) = (tile.n(), V::of(0.0), V::of(1.0));
    let is_open = tile.anywhere(factored.outcome(one, limit).is_ok());
    let largest_factor = size_of_vector(tile, &work.columns);
    let mut heaviest_row = zero;
    for_own!(tile, |i| {
        heaviest_row = heaviest_row.or_size_of(reciprocal_factor(work.rows[i]));
    });
    let heaviest_row = tile.largest(heaviest_row);
    let noise = factored.bound * heaviest_row * V::of(0.5);
    let most_residual = most_residual(tile, &work.rows, heaviest_row);
    let (mut amplification, mut sound, mut largest_given) = (one, !V::never(), zero);
    for j in 0..columns {
        let mut given = zero;
        for_own!(tile, |i| {
            given = given.or_size_of(b[i * columns + j]);
            work.scratch[0][i] = b[i * columns + j] * work.rows[i];
            if !is_open && tile.writes() {
                // A back end may copy out the whole record.
                x[i * columns + j] = zero;
            }
        });
        let given = tile.largest(given);
        largest_given = largest_given.larger_words(given);
        if !is_open {
            continue;
        }
        substitute(work);
        let ([z, ..], mut scaled, mut unscaled) = (&mut work.scratch, zero, zero);
        for_own!(tile, |i| {
            scaled = scaled.or_size_of_number(z[i]);
            z[i] = z[i] * work.columns[i];
            unscaled = unscaled.or_size_of(z[i]);
        });
        let (scaled, unscaled) = (tile.largest(scaled), tile.largest(unscaled));
        // Scaled pivoting can leave a residual that is small only in the scaled units.
        let (mut residual, mut size, mut is_exact) = (zero, zero, !V::never());
        row_products(
            tile,
            (a, source),
            z,
            #[inline(always)]
            |i, [sum, magnitudes]| {
                is_exact = is_exact & b[i * columns + j].equals(zero) & z[i].equals(zero);
                (residual, size) =
                    (residual.or_size_of(b[i * columns + j] - sum), size.or_size_of(magnitudes));
                if tile.writes() {
                    x[i * columns + j] = z[i];
                }
            },
        );
        let (residual, size) = (tile.largest(residual), tile.largest(size));
        // Terms that may be made of nothing but the errors of z excuse no residual.
        let is_over_noise = (noise * scaled).less(size);
        let terms = V::select(is_over_noise, size, given);
        let is_real = is_over_noise | size.less(given * V::of(16.0));
        let in_range = smallest_safe::<V>().less(scaled.smaller(unscaled).smaller(size))
            & unscaled.larger_words(size).less(last_binade());
        sound = sound
            & (tile.everywhere(is_exact)
                | in_range & is_real & residual.less(terms * most_residual));
        amplification = amplification.or_size_of(quotient_bound(scaled * largest_factor, unscaled));
    }
    let outcome = (factored.outcome(amplification, limit))
        .and(Outcome::new(sound, zero))
        .failed_if(!is_finite(largest_given), Status::NonFinite);
    blank(tile, outcome, x, n * columns);
    outcome
}
