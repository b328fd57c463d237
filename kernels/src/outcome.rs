//! Writes what happened to one matrix.

use batchmat_math::rules::Outcome;
use batchmat_math::{Real, Status};

/// # Safety
/// Both arrays have an entry at `index`, which no other thread writes, or `errors` is null.
#[inline(always)]
pub unsafe fn report(
    outcome: Outcome<impl Real>,
    index: usize,
    statuses: *mut Status,
    errors: *mut f32,
) {
    // SAFETY: the caller's promise.
    unsafe {
        statuses.add(index).write(outcome.status());
        if !errors.is_null() {
            errors.add(index).write(outcome.error.to_f64() as f32);
        }
    }
}
