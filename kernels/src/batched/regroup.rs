//! Moves matrices of mixed sizes between their own order and groups of one size.

use super::Batch;
use crate::geometry::regroup::{LANES, Place};
use crate::intrinsics::thread;
use batchmat_math::operand::OUTPUT;
use batchmat_math::{Real, Status};

/// Copies the matrices of `batch` from its first array to its output: into the groups if `grouped`
/// has no statuses, and else out of them, with their statuses and errors.
///
/// # Safety
/// The launch is whole warps. The arrays have what `places`, one per matrix, says.
#[inline(always)]
pub unsafe fn copy<T: Real>(
    batch: Batch<T>,
    places: *const Place,
    grouped: (*const Status, *const f32),
) {
    let back = !grouped.0.is_null();
    for item in thread::grid_stride(batch.count * LANES) {
        let (index, lane) = (item / LANES, item % LANES);
        // SAFETY: the place is within the table, and its entries are this item's group's.
        unsafe {
            let [start, len, grouped_start, grouped_index] = *places.add(index);
            let (from, to) = if back { (grouped_start, start) } else { (start, grouped_start) };
            for e in thread::strided(lane..len, LANES) {
                *batch.arrays[OUTPUT].add(to + e) = *batch.arrays[0].add(from + e);
            }
            if back && lane == 0 {
                *batch.statuses.add(index) = *grouped.0.add(grouped_index);
                if !batch.errors.is_null() {
                    *batch.errors.add(index) = *grouped.1.add(grouped_index);
                }
            }
        }
    }
}
