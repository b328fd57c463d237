//! Makes a result symmetric bit for bit.

use crate::Lanes;
use crate::Mask;
use crate::group::Group;
use crate::operand::Storage;
use crate::rules::exponent;
use crate::tile::{Indexed, Line, MaskOf, Workspace, WorkspaceOf};

/// A whole number for an index with these factors. Of two twins in an inverse, the one whose row has the
/// lower rank has the smaller bound.
#[inline(always)]
pub fn twin_rank<V: Lanes>(row_factor: V, column_factor: V) -> V {
    exponent(column_factor) - exponent(row_factor)
}

/// Puts the better of each two twins in the lower triangle.
#[inline(always)]
pub(super) fn choose<I: Indexed>(tile: I, work: &mut WorkspaceOf<I>) {
    let Workspace { matrix: x, rows, columns, scratch: [ranks, ..], .. } = work;
    for i in tile.each(0..tile.n()) {
        ranks[i] = twin_rank(rows[i], columns[i]);
    }
    for i in tile.each(0..tile.n()) {
        for j in 0..i {
            x[(i, j)] = I::Value::select(ranks[j].less(ranks[i]), x[(j, i)], x[(i, j)]);
        }
    }
}

/// Writes the lower triangle of `x`, and any twins, in the lanes of `mask`.
#[inline(always)]
pub fn store_lower<I: Indexed>(
    tile: I,
    x: &I::Matrix,
    mask: MaskOf<I>,
    (mut output, storage): (Line<I::Value>, Storage),
) {
    // The output may be the input, which others may still be reading.
    tile.group().sync();
    if !mask.any() {
        return;
    }
    let pitch = tile.pitch();
    tile.lower(
        #[inline(always)]
        |i, j| output.write_where(mask, storage.position(pitch, (i, 0)) + j, x[(i, j)]),
    );
    if storage == Storage::Full {
        tile.lower(
            #[inline(always)]
            |i, j| {
                if j < i {
                    output.write_where(mask, j * pitch + i, x[(i, j)]);
                }
            },
        );
    }
}
