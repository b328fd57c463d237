//! Products whose records do not fit in shared memory. A warp reads and writes them where they are.

use super::Batch;
use crate::geometry::wide_product::WARPS;
use crate::group::Subwarp;
use crate::intrinsics::warp::WARP_SIZE;
use crate::intrinsics::{shared, thread};
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::op::{Problem, run_product};
use batchmat_math::tile::{InMemory, Line};

/// # Safety
/// The launch has the [`tiling`](crate::geometry::wide_product::tiling) of the product.
#[inline(always)]
pub unsafe fn run<T: Real>(batch: Batch<T>, problem: Problem) {
    let (n, own) = (problem.n as usize, (thread::thread_idx_x() / WARP_SIZE) as usize);
    let row = shared::dynamic_shared_mem::<T>().wrapping_add(own * n);
    // SAFETY: a warp's lanes have the same matrices, and so take the same branches, and its own row.
    let (group, mut row) = unsafe { (Subwarp::in_step(WARP_SIZE as usize), Line::new(row)) };
    for span in batch.spans(WARPS).take_while(|span| own < span.matrices) {
        // SAFETY: the matrix is within the batch, and is this warp's.
        unsafe {
            let records = batch.records(problem.operands(), span.first + own);
            let outcome = run_product(problem, InMemory::new(group, n), &mut row, records);
            if group.leads() {
                batch.report(span.first + own, outcome);
            }
        }
    }
}
