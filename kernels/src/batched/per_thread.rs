//! Strategy `thread`: one matrix per thread, in registers.

use super::Batch;
use crate::geometry::thread_tiling;
use crate::intrinsics::thread::{self, fresh_rank};
use crate::intrinsics::{hint, shared};
use crate::stage::{Stage, read_record, write_record};
use batchmat_math::operand::{OUTPUT, SOA_TILE};
use batchmat_math::rules::Outcome;
use batchmat_math::tile::Lanewise;
use batchmat_math::{Real, checked};

/// Inverts the matrix that `load` gives. Unless it is doubtful, `store` gets its result.
#[inline(always)]
fn invert_one<T: Real, const N: usize>(
    limit: T,
    load: impl FnOnce(&mut [T]),
    store: impl FnOnce(&[T]),
) -> Outcome<T> {
    let tile = Lanewise::<T, N>::new(N);
    let mut work = tile.workspace();
    load(work.matrix.0.as_flattened_mut());
    let outcome = checked::invert_indexed(tile, &mut work, limit, |_, _| unreachable!());
    if !outcome.is_doubtful() {
        if outcome.failed() {
            // Keeps it a branch, where selects would cost every matrix.
            hint::forget_loads();
            work.matrix.0 = [[T::NAN; N]; N];
        }
        store(work.matrix.0.as_flattened());
    }
    outcome
}

/// # Safety
/// The launch has the [`thread_tiling`] of an N x N matrix.
#[inline(always)]
pub unsafe fn invert<T: Real, const N: usize>(batch: Batch<T>, limit: T) {
    let threads = const { thread_tiling(N * N, size_of::<T>()).threads };
    let stage = Stage {
        shared: shared::dynamic_shared_mem::<T>(),
        len: N * N,
        threads,
        most_elements: Some(threads * N * N),
    };
    for span in batch.spans(threads) {
        // SAFETY: the span is within the batch, and the whole block takes every turn.
        unsafe {
            stage.load(batch.arrays[0].add(span.first * N * N), span.matrices);
            thread::sync_threads();
        }
        if fresh_rank() < span.matrices {
            let outcome = invert_one::<T, N>(
                limit,
                // SAFETY: the slot is this thread's until the next barrier.
                #[inline(always)]
                |a| unsafe { read_record(stage.record(fresh_rank()), a) },
                // SAFETY: as above. A doubtful matrix stays in it.
                #[inline(always)]
                |x| unsafe { write_record(stage.record(fresh_rank()), x) },
            );
            // SAFETY: the matrix is this thread's.
            unsafe { batch.report(span.first + fresh_rank(), outcome) };
        }
        // SAFETY: as for the load.
        unsafe {
            thread::sync_threads();
            stage.store(batch.arrays[OUTPUT].add(span.first * N * N), span.matrices);
            thread::sync_threads();
        }
    }
}

/// The same on a structure of arrays, whose accesses are coalesced as they are.
///
/// # Safety
/// The arrays are whole tiles of [`SOA_TILE`] matrices.
#[inline(always)]
pub unsafe fn invert_soa<T: Real, const N: usize>(batch: Batch<T>, limit: T) {
    for index in thread::grid_stride(batch.count) {
        // Found anew for the stores, as a matrix leaves no room for it.
        let start = || {
            let index = index + hint::opaque(0);
            index / SOA_TILE * SOA_TILE * N * N + index % SOA_TILE
        };
        let outcome = invert_one::<T, N>(
            limit,
            #[inline(always)]
            |a| {
                let first = start();
                for (e, entry) in a.iter_mut().enumerate() {
                    // SAFETY: the entry is within the batch, and only this thread uses it.
                    *entry = unsafe { batch.arrays[0].add(first + e * SOA_TILE).read() };
                }
            },
            #[inline(always)]
            |x| {
                let first = start();
                for (e, &entry) in x.iter().enumerate() {
                    // SAFETY: as for the loads.
                    unsafe { batch.arrays[OUTPUT].add(first + e * SOA_TILE).write(entry) };
                }
            },
        );
        // SAFETY: the matrix is this thread's.
        unsafe { batch.report(index, outcome) };
    }
}
