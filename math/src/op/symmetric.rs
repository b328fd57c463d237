//! The symmetric inverse, in full or packed storage.

use super::{Op, Problem};
use crate::checked::{self, blank, check_symmetry, judge_inverse, keep_doubtful, scale_lower};
use crate::group::Group;
use crate::linalg::{Eliminate, Goal, store_lower};
use crate::operand::{List, Storage, lower};
use crate::rules::{Outcome, backward_error, is_finite, smallest_safe};
use crate::tile::{Indexed, Line, Tile, WorkspaceOf};
use crate::{Lanes, for_own};

/// A positive definite matrix takes LDLᵀ, and any other the general inverse of its lower triangle.
#[inline(always)]
pub(super) fn run<V: Lanes, I: Eliminate<Value = V>>(
    problem: Problem,
    tile: I,
    work: &mut WorkspaceOf<I>,
    [a, .., output]: List<Line<V>>,
) -> Outcome<V> {
    let Op::InvertSymmetric { storage } = problem.op else { unreachable!() };
    let (n, pitch) = (tile.n(), tile.pitch());
    let (limit, is_full) = (problem.limit(), storage == Storage::Full);
    let (symmetry, dropped) = if is_full {
        check_symmetry(tile, a, &mut work.rows)
    } else {
        (Outcome::exact(), V::of(0.0))
    };

    let (mut outcome, mut open) = (symmetry, symmetry.is_ok());
    if !I::IS_BLOCKED && tile.anywhere(open & has_positive_diagonal(tile, a, storage)) {
        tile.lower(
            #[inline(always)]
            |i, j| work.matrix[(i, j)] = a[storage.position(pitch, (i, 0)) + j],
        );
        let definite = open & scale_lower(tile, work) & tile.sweep(work);
        let judged = unscale_definite(tile, work, [dropped, limit]);
        (outcome, open) = (outcome.unless(definite, judged), open & !definite);
        store_lower(tile, &work.matrix, definite & judged.is_ok(), (output, storage));
    }
    if tile.anywhere(open) {
        crate::hint::forget_loads();
        tile.group().sync();
        let is_exact = !tile.anywhere(!dropped.equals(V::of(0.0)));
        let judged = invert_indefinite(tile, work, (a, storage, is_exact), limit);
        outcome = outcome.unless(open, judged);
        if tile.anywhere(open & judged.is_ok()) {
            tile.store_twins(work, open & judged.is_ok(), (output, storage));
        }
    }

    let len = if is_full { n * pitch } else { storage.len(n) };
    keep_doubtful(tile, outcome, [a, output], len);
    blank(tile, outcome, output, len);
    outcome
}

#[inline(always)]
fn has_positive_diagonal<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    a: Line<V>,
    storage: Storage,
) -> V::Mask {
    let mut positive = !V::never();
    for_own!(tile, |i| positive =
        positive & V::of(0.0).less(a[storage.position(tile.pitch(), (i, i))]));
    tile.everywhere(positive)
}

/// Turns what the sweep leaves, the negated inverse of the scaled matrix, into the inverse.
///
/// That is largest on its diagonal in any units, so one bound serves the scaled ones and the user's.
#[inline(always)]
fn unscale_definite<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    [dropped, limit]: [V; 2],
) -> Outcome<V> {
    let (a, d, zero) = (&mut work.matrix, &work.rows, V::of(0.0));
    let (factor, mut scaled, mut unscaled) = (tile.spread(d), zero, zero);
    for_own!(tile, |i| {
        let entry = tile.diagonal(a, i);
        (scaled, unscaled) = (scaled.or_size_of(entry), unscaled.or_size_of(entry * d[i] * d[i]));
    });
    tile.lower(
        // Subtracting from zero gives every zero one sign.
        #[inline(always)]
        |i, j| a[(i, j)] = zero - a[(i, j)] * d[i] * factor(j),
    );
    let error = backward_error(tile.n(), zero, dropped) * tile.largest(scaled);
    let unscaled = tile.largest(unscaled);
    let in_range = smallest_safe::<V>().less(unscaled) & is_finite(unscaled + unscaled);
    Outcome::new(in_range & error.less(limit), error)
}

/// `is_exact` says that the matrix is symmetric bit for bit.
#[inline(always)]
fn invert_indefinite<V: Lanes, I: Eliminate<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    (a, storage, is_exact): (Line<V>, Storage, bool),
    limit: V,
) -> Outcome<V> {
    let n = tile.n();
    tile.load_symmetric(&mut work.matrix, a, storage);
    let scaled = checked::scale(tile, work);
    if !tile.anywhere(scaled.outcome().is_ok()) {
        return scaled.outcome();
    }
    let growth = tile.eliminate(work, Goal::Inverse);
    crate::hint::forget_loads();
    let is_full = storage == Storage::Full;
    let dropped =
        if is_exact { V::of(0.0) } else { tile.asymmetry(a, [&work.rows, &work.columns]) };
    judge_inverse(
        (tile, n),
        work,
        scaled,
        [backward_error(n, growth, dropped), limit],
        #[inline(always)]
        |work, largest| {
            let input =
                |i, j| a[if is_full { i * n + j } else { storage.position(n, lower(i, j)) }];
            tile.probe(work, Goal::Inverse, input, largest)
        },
    )
}
