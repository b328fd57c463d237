//! The symmetric inverse, in full or packed storage.

use super::{Op, Problem};
use crate::checked::{self, asymmetry, check_symmetry, judge_inverse, scale_lower};
use crate::group::Group;
use crate::linalg::{Eliminate, Goal, ldlt};
use crate::operand::{List, Storage, lower};
use crate::rules::{Outcome, backward_error, is_finite, smallest_safe};
use crate::tile::{Indexed, Line, Tile, WorkspaceOf};
use crate::{Lanes, Mask};

/// A positive definite matrix takes LDLᵀ, and any other the general inverse of its lower triangle.
#[inline(always)]
pub(super) fn run<V: Lanes, I: Eliminate<Value = V>>(
    problem: Problem,
    tile: I,
    work: &mut WorkspaceOf<I>,
    [a, _, mut output]: List<Line<V>>,
) -> Outcome<V> {
    let Op::InvertSymmetric { storage } = problem.op else { unreachable!() };
    let (n, limit, is_full) = (tile.n(), problem.limit(), storage == Storage::Full);
    let (symmetry, dropped) = if is_full {
        check_symmetry(tile, a, &mut work.rows)
    } else {
        (Outcome::exact(), V::of(0.0))
    };

    let (mut outcome, mut open) = (symmetry, symmetry.is_ok());
    if !I::IS_BLOCKED && open.any() {
        for i in tile.each(0..n) {
            let row = a.from(storage.position(n, (i, 0)));
            for j in 0..i + 1 {
                work.matrix[(i, j)] = row[j];
            }
        }
        let mut definite = open & scale_lower(tile, work);
        if definite.any() {
            definite = definite & ldlt::sweep(tile, work);
            let judged = unscale_definite(tile, work, [dropped, limit]);
            (outcome, open) = (outcome.unless(definite, judged), open & !definite);
            store(tile, work, definite & judged.is_ok(), storage, output);
        }
    }
    if open.any() {
        crate::hint::forget_loads();
        let judged = invert_indefinite(tile, work, (a, storage), limit);
        outcome = outcome.unless(open, judged);
        store(tile, work, open & judged.is_ok(), storage, output);
    }

    if (!outcome.is_ok()).any() {
        core::hint::cold_path();
        tile.group().sync();
        for e in tile.group().share(0..storage.len(n)) {
            output.write_where(!outcome.is_ok(), e, outcome.blank(a[e]));
        }
    }
    outcome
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
    let (mut scaled, mut unscaled) = (zero, zero);
    for i in tile.each(0..tile.n()) {
        scaled = scaled.or_size_of(a[(i, i)]);
        for j in 0..i + 1 {
            // Subtracting from zero gives every zero one sign.
            a[(i, j)] = zero - a[(i, j)] * d[i] * d[j];
        }
        unscaled = unscaled.or_size_of(a[(i, i)]);
    }
    let error = backward_error(tile.n(), zero, dropped) * tile.largest(scaled);
    let unscaled = tile.largest(unscaled);
    let in_range = smallest_safe::<V>().less(unscaled) & is_finite(unscaled + unscaled);
    Outcome::new(in_range & error.less(limit), error)
}

#[inline(always)]
fn invert_indefinite<V: Lanes, I: Eliminate<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    (a, storage): (Line<V>, Storage),
    limit: V,
) -> Outcome<V> {
    let n = tile.n();
    for j in tile.each(0..n) {
        for i in 0..n {
            work.matrix[(i, j)] = a[storage.position(n, lower(i, j))];
        }
    }
    let scaled = checked::scale(tile, work);
    if !scaled.outcome().is_ok().any() {
        return scaled.outcome();
    }
    let growth = tile.eliminate(work, Goal::Inverse);
    crate::hint::forget_loads();
    let is_full = storage == Storage::Full;
    let dropped =
        if is_full { asymmetry(tile, a, [&work.rows, &work.columns]) } else { V::of(0.0) };
    let outcome = judge_inverse(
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
    );
    // Of two twins, the one with the smaller factors has the smaller bound.
    let (x, rows, columns) = (&mut work.matrix, &work.rows, &work.columns);
    for i in tile.each(0..n) {
        for j in 0..i {
            x[(i, j)] =
                V::select((columns[j] * rows[i]).less(columns[i] * rows[j]), x[(j, i)], x[(i, j)]);
        }
    }
    outcome
}

/// Writes the workspace's lower triangle, and any twins, in the lanes of `mask`.
#[inline(always)]
fn store<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    work: &WorkspaceOf<I>,
    mask: V::Mask,
    storage: Storage,
    mut output: Line<V>,
) {
    if !mask.any() {
        return;
    }
    let n = tile.n();
    for i in tile.each(0..n) {
        let row = storage.position(n, (i, 0));
        for j in 0..i + 1 {
            output.write_where(mask, row + j, work.matrix[(i, j)]);
        }
    }
    if storage == Storage::Full {
        for i in tile.each(0..n) {
            for j in 0..i {
                output.write_where(mask, j * n + i, work.matrix[(i, j)]);
            }
        }
    }
}
