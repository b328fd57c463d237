//! LU factorisation with partial pivoting.
//!
//! The matrix ends with U above the diagonal and the reciprocals of the pivots on it. Below it,
//! each column has its step's negated multipliers, in the row order of that step.

use super::pivoting::{Step, search};
use crate::Lanes;
use crate::rules::PivotKey;
use crate::tile::{Indexed, Pick, Tile, WorkspaceOf};

/// Factors the scaled matrix in place, and returns the size of U.
#[inline(always)]
pub(super) fn factor<I: Indexed>(tile: I, work: &mut WorkspaceOf<I>) -> I::Value {
    let mut growth = I::Value::of(0.0);
    tile.steps(
        #[inline(always)]
        |k| eliminate_column(tile, work, k, &mut growth),
    );
    tile.largest(growth)
}

#[inline(always)]
fn eliminate_column<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    k: usize,
    growth: &mut V,
) {
    let n = tile.n();
    let (a, [multipliers, _, pivots]) = (&mut work.matrix, &mut work.scratch);
    tile.progress(k);
    // With one key for all, ties go to the first row as they now lie.
    let (pivot, row) = search(
        tile,
        a,
        k,
        #[inline(always)]
        |_| V::splat(PivotKey::<V>::of_row(0)),
    );
    let (pick, reciprocal) = (tile.pick(k, row), V::of(1.0) / pivot);
    for i in tile.each(k + 1..n) {
        multipliers[i] = V::select(pick.is(i), a[(k, k)], a[(i, k)]) * -reciprocal;
    }
    *growth = growth.or_size_of_number(pivot);
    Step { tile, k, pick: &pick, multipliers, above: false }.apply(a, k + 1..n, growth);
    for i in tile.each(k..n) {
        if i == k {
            (a[(k, k)], work.swaps[k], pivots[k]) = (reciprocal, row, pivot);
        } else {
            a[(i, k)] = multipliers[i];
        }
    }
}
