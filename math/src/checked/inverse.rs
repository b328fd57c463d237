//! The inverse in any tile.

use super::{MOST_LOSS, Scaled, blank, probed, probes, scale};
use crate::group::Group;
use crate::linalg::{Eliminate, Goal};
use crate::operand::List;
use crate::rules::{Outcome, backward_error, last_binade, quotient_bound, smallest_safe};
use crate::tile::{Indexed, Line, Tile, WorkspaceOf};
use crate::{Lanes, Mask};

/// Replaces an n x n matrix by its inverse, in the lanes that are ok.
///
/// `eliminate` inverts the scaled matrix, and returns the size of U. `probe` gives the
/// [`Probe::error`](crate::linalg::Probe::error), and is called only above 32.
#[inline(always)]
pub fn invert<V: Lanes, M: Tile<Real = V>>(
    (tile, n): (M, usize),
    work: &mut M::Work,
    limit: V,
    eliminate: impl FnOnce(&mut M::Work) -> V,
    probe: impl FnOnce(&mut M::Work, V) -> V,
) -> Outcome<V> {
    let scaled = scale(tile, work);
    if !tile.anywhere(scaled.outcome().is_ok()) {
        core::hint::cold_path();
        return scaled.outcome();
    }
    let backward = backward_error(n, eliminate(work), V::of(0.0));
    judge_inverse((tile, n), work, scaled, [backward, limit], probe)
}

/// [`invert`] with a tile's own elimination. `input` gives the entries that the workspace starts with.
#[inline(always)]
pub fn invert_indexed<V: Lanes, I: Eliminate<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    limit: V,
    input: impl Fn(usize, usize) -> V,
) -> Outcome<V> {
    invert(
        (tile, tile.n()),
        work,
        limit,
        #[inline(always)]
        |work| tile.eliminate(work, Goal::Inverse),
        #[inline(always)]
        |work, largest| tile.probe(work, Goal::Inverse, input, largest),
    )
}

/// [`invert_indexed`] between two row-major records. That of a doubtful matrix is not written.
#[inline(always)]
pub fn invert_record<V: Lanes, I: Eliminate<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    limit: V,
    [a, .., output]: List<Line<V>>,
) -> Outcome<V> {
    let pitch = tile.pitch();
    tile.load(&mut work.matrix, a);
    let outcome = invert_indexed(tile, work, limit, |i, j| a[i * pitch + j]);
    write_inverse(tile, work, outcome, output);
    outcome
}

/// Writes a matrix of scalars to its record, or NaN, or nothing if it is doubtful.
#[inline(always)]
pub fn write_inverse<I: Indexed>(
    tile: I,
    work: &WorkspaceOf<I>,
    outcome: Outcome<I::Value>,
    output: Line<I::Value>,
) {
    tile.group().sync();
    if outcome.is_ok().any() {
        tile.store(&work.matrix, output);
    }
    blank(tile, outcome, output, tile.n() * tile.pitch());
}

/// Unscales the inverse, and tests its bound in the scaled units and in the user's.
#[inline(always)]
pub fn judge_inverse<V: Lanes, M: Tile<Real = V>>(
    (tile, n): (M, usize),
    work: &mut M::Work,
    scaled: Scaled<V>,
    [backward, limit]: [V; 2],
    probe: impl FnOnce(&mut M::Work, V) -> V,
) -> Outcome<V> {
    let own = tile.unscale(work);
    let (largest, unscaled) = (tile.largest(own.scaled), tile.largest(own.unscaled));
    let [one, other] = [tile.largest(own.half_scaled[0]), tile.largest(own.half_scaled[1])];
    // The error is C Y (ΔB) Y R. The order of the two halves must not show.
    let half = quotient_bound(one.smaller(other), unscaled);
    let loss = (one.larger(other) * half).larger(largest);
    let in_range = smallest_safe::<V>().less(unscaled) & unscaled.less(last_binade());

    let mut error = backward * loss;
    let mut open = scaled.outcome().is_ok() & in_range;
    let costly = open & !scaled.by_diagonal & !loss.less(V::of(MOST_LOSS));
    if tile.anywhere(costly) {
        core::hint::cold_path();
        open = open & !(costly & scaled.has_mixed_units(tile, work));
    }
    if probes::<V>(n) && tile.anywhere(open & !error.less(limit)) {
        error = probed(n, error, probe(work, largest) * (loss / largest));
    }
    Outcome::new(open & error.less(limit), error)
        .unless(scaled.outcome().failed(), scaled.outcome())
}
