//! Inversion by Gauss-Jordan elimination with row swaps.

use super::pivoting::{Step, search};
use crate::group::Group;
use crate::hint::opaque;
use crate::rules::{MEDIUM, PivotKey};
use crate::tile::{Indexed, Pick, Tile, WorkspaceOf};
use crate::{Lanes, Real};

/// Inverts the scaled matrix in place, and returns the size of U.
///
/// Pivot rows are divided only at the end, and ties go to the row that was first in the input. So
/// the roundings are those of the tiles that leave their rows in place.
#[inline(always)]
pub(super) fn invert<I: Indexed>(tile: I, work: &mut WorkspaceOf<I>) -> I::Value {
    let n = tile.n();
    for i in tile.each(0..n) {
        let row = if n <= MEDIUM { i } else { 0 };
        work.scratch[1][i] = I::Value::splat(PivotKey::<I::Value>::of_row(row));
    }
    let mut growth = I::Value::of(0.0);
    tile.steps(
        #[inline(always)]
        |k| eliminate_column(tile, work, k, &mut growth),
    );
    if cfg!(target_arch = "nvptx64") && tile.group().workers() == 1 {
        // Comparing a position again is cheaper than keeping every step's predicates.
        for k in 0..n {
            let word = bytemuck::cast::<_, <I::Value as Lanes>::Scalar>(work.swaps[k]).high_word();
            work.swaps[k] = Lanes::splat(Real::from_high_word(opaque(word as usize) as u32));
        }
    }
    // Row by row, so that a row can stay in registers through all its swaps.
    for i in tile.each(0..n) {
        let reciprocal = work.scratch[1][i];
        for j in 0..n {
            work.matrix[(i, j)] = work.matrix[(i, j)] * reciprocal;
        }
        // Row swaps of the input are column swaps of the inverse, in reverse order.
        if !I::IN_BLOCKS {
            tile.steps(
                #[inline(always)]
                |done| {
                    let k = n - 1 - done;
                    tile.pick(k, work.swaps[k]).swap(&mut work.matrix, |j| (i, j));
                },
            );
        }
    }
    // In memory, the rows hide each other's latency.
    for k in (0..if I::IN_BLOCKS { n } else { 0 }).rev() {
        let pick = tile.pick(k, work.swaps[k]);
        for i in 0..n {
            pick.swap(&mut work.matrix, |j| (i, j));
        }
    }
    tile.largest(growth)
}

/// Replaces column `k` by a column of the inverse.
#[inline(always)]
fn eliminate_column<I: Indexed>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    k: usize,
    growth: &mut I::Value,
) {
    let (n, one) = (tile.n(), I::Value::of(1.0));
    // A row's key gives way to the reciprocal of its pivot once it has had its step.
    let (a, [multipliers, keys, _]) = (&mut work.matrix, &mut work.scratch);
    tile.progress(k);
    let (pivot, row) = search(
        tile,
        a,
        k,
        #[inline(always)]
        |i| keys[i],
    );
    let (pick, displaced_key) = (tile.pick(k, row), keys[k]);
    let reciprocal = one / pivot;
    for i in tile.each(0..k) {
        multipliers[i] = a[(i, k)] * -reciprocal;
    }
    for i in tile.each(k + 1..n) {
        multipliers[i] = I::Value::select(pick.is(i), a[(k, k)], a[(i, k)]) * -reciprocal;
        keys[i] = I::Value::blend(pick.is(i), displaced_key, keys[i]);
    }
    for _ in tile.each(0..1) {
        (multipliers[k], keys[k], work.swaps[k]) = (one, reciprocal, row);
    }
    *growth = growth.or_size_of_number(pivot);
    Step { tile, k, pick: &pick, multipliers, above: true }.apply(a, 0..n, growth);
    for i in tile.each(0..n) {
        a[(i, k)] = multipliers[i];
    }
}
