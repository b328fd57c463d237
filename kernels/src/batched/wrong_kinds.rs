//! Finishes the statuses of a symmetric solve, which has had zeros for a matrix of the wrong kind.

use crate::prelude::*;
use batchmat_math::Status;

/// # Safety
/// There are `count` statuses, and a kind for each at this `stride`.
#[kernel]
pub unsafe fn wrong_kinds(
    statuses: *mut Status,
    kinds: *const Status,
    stride: usize,
    count: usize,
) {
    for index in thread::grid_stride(count) {
        // SAFETY: both exist, and the status is this thread's.
        let (status, kind) = unsafe { (&mut *statuses.add(index), *kinds.add(index * stride)) };
        if (kind, *status) == (Status::WrongKind, Status::Singular) {
            *status = kind;
        }
    }
}
