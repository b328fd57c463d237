//! Makes a result symmetric bit for bit.

use crate::Lanes;
use crate::Mask;
use crate::group::Group;
use crate::operand::Storage;
use crate::tile::{Indexed, Line, MaskOf, Workspace, WorkspaceOf};

/// Whether entry (j, i) of an inverse, above the diagonal, has a smaller bound than its twin.
///
/// Each index comes with its row factor and its column factor.
#[inline(always)]
pub fn prefers_upper<V: Lanes>([row_i, column_i]: [V; 2], [row_j, column_j]: [V; 2]) -> V::Mask {
    (column_j * row_i).less(column_i * row_j)
}

/// Puts the better of each two twins in the lower triangle.
#[inline(always)]
pub(super) fn choose<I: Indexed>(tile: I, work: &mut WorkspaceOf<I>) {
    let Workspace { matrix: x, rows, columns, .. } = work;
    for i in tile.each(0..tile.n()) {
        for j in 0..i {
            let upper = prefers_upper([rows[i], columns[i]], [rows[j], columns[j]]);
            x[(i, j)] = I::Value::select(upper, x[(j, i)], x[(i, j)]);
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
