//! LDLᵀ without pivoting, with L inverted and multiplied out in the same sweep.

use crate::Lanes;
use crate::operand::lower;
use crate::tile::{Indexed, MaskOf, WorkspaceOf};

#[inline(always)]
pub(super) fn sweep<I: Indexed>(tile: I, work: &mut WorkspaceOf<I>) -> MaskOf<I> {
    let mut positive = !I::Value::never();
    tile.steps(
        #[inline(always)]
        |k| positive = positive & I::Value::of(0.0).less(sweep_column(tile, work, k)),
    );
    positive
}

/// Makes step `k`, and returns its pivot.
#[inline(always)]
fn sweep_column<I: Indexed>(tile: I, work: &mut WorkspaceOf<I>, k: usize) -> I::Value {
    let (n, a, [column, ..]) = (tile.n(), &mut work.matrix, &mut work.scratch);
    tile.progress(k);
    for i in tile.each(0..n) {
        column[i] = a[lower(i, k)];
    }
    let reciprocal = I::Value::of(1.0) / column[k];
    for i in tile.each(0..n) {
        let multiplier = column[i] * reciprocal;
        for j in 0..i + 1 {
            a[(i, j)] = (-multiplier).mul_add(column[j], a[(i, j)]);
        }
    }
    for i in tile.each(0..n) {
        a[lower(i, k)] = if i == k { -reciprocal } else { column[i] * reciprocal };
    }
    column[k]
}
