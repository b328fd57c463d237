//! Moves the records of matrices of mixed sizes between their own order and groups of one size.

use crate::geometry::mixed::{LANES, Place};
use crate::prelude::*;
use batchmat_math::Status;

/// Copies `count` records: into the groups without `statuses`, and else out of them, with their
/// statuses and, unless that is null, their `errors`. A place counts in 32-bit words.
///
/// # Safety
/// The launch is whole warps. The arrays have what `places`, one per matrix, says.
#[kernel]
pub unsafe fn regroup(
    from: *const u32,
    to: *mut u32,
    places: *const Place,
    count: usize,
    grouped_statuses: *const Status,
    statuses: *mut Status,
    grouped_errors: *const f32,
    errors: *mut f32,
) {
    let back = !statuses.is_null();
    for item in thread::grid_stride(count * LANES) {
        let (index, lane) = (item / LANES, item % LANES);
        // SAFETY: the place is within the table, and its entries are this item's group's.
        unsafe {
            let [start, len, grouped_start, grouped_index] = *places.add(index);
            let starts = if back { (grouped_start, start) } else { (start, grouped_start) };
            for e in thread::strided(lane..len, LANES) {
                *to.add(starts.1 + e) = *from.add(starts.0 + e);
            }
            if back && lane == 0 {
                *statuses.add(index) = *grouped_statuses.add(grouped_index);
                if !errors.is_null() {
                    *errors.add(index) = *grouped_errors.add(grouped_index);
                }
            }
        }
    }
}
