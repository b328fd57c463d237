//! Gives a whole batch the result of its first matrix.

use crate::prelude::*;
use batchmat_math::Status;

/// # Safety
/// The output has `count` records of `len` words, and the other arrays `count` entries. `errors`
/// may be null.
#[kernel]
pub unsafe fn repeat(
    output: *mut u32,
    statuses: *mut Status,
    errors: *mut f32,
    count: usize,
    len: usize,
) {
    // SAFETY: the first of each array is only read, and each later entry is one thread's.
    unsafe {
        for word in thread::grid_stride((count - 1) * len) {
            *output.add(len + word) = *output.add(word % len);
        }
        for index in thread::grid_stride(count - 1) {
            *statuses.add(1 + index) = *statuses;
            if !errors.is_null() {
                *errors.add(1 + index) = *errors;
            }
        }
    }
}
