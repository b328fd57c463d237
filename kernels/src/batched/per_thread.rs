//! Strategy `thread`: one matrix per thread, in registers.

use super::Batch;
use super::stage::{Stage, fresh_rank, read_record, write_record};
use crate::geometry::thread_tiling;
use crate::intrinsics::{hint, shared, thread};
use batchmat_math::layout::{Lanewise, SOA_TILE};
use batchmat_math::{Real, dense};

/// # Safety
/// The launch has the [`thread_tiling`] of an N x N matrix.
#[inline(always)]
pub unsafe fn invert<T: Real, const N: usize>(batch: Batch<T>) {
    let threads = const { thread_tiling(N * N, size_of::<T>()).threads };
    let stage = Stage {
        shared: shared::dynamic_shared_mem::<T>(),
        len: N * N,
        threads,
        most_elements: Some(threads * N * N),
    };
    let layout = Lanewise::<T, N>::new(N);
    for tile in batch.tiles(threads) {
        // SAFETY: the tile is within the batch, and the whole block takes every turn.
        unsafe {
            stage.load(batch.first.add(tile.first * N * N), tile.matrices);
            thread::sync_threads();
        }
        if fresh_rank() < tile.matrices {
            let mut work = layout.workspace();
            let verdict = dense::invert(layout, &mut work, |a| {
                hint::forget_loads();
                // SAFETY: the slot is this thread's until the next barrier.
                unsafe { read_record(stage.record(fresh_rank()), a.0.as_flattened_mut()) }
            });
            // SAFETY: so are the slot and the matrix's status.
            unsafe {
                write_record(stage.record(fresh_rank()), work.matrix.0.as_flattened());
                batch.report(tile.first + fresh_rank(), verdict);
            }
        }
        // SAFETY: as for the load.
        unsafe {
            thread::sync_threads();
            stage.store(batch.output.add(tile.first * N * N), tile.matrices);
            thread::sync_threads();
        }
    }
}

/// The same on a structure of arrays, whose accesses are coalesced as they are.
///
/// # Safety
/// The arrays are whole tiles of [`SOA_TILE`] matrices.
#[inline(always)]
pub unsafe fn invert_soa<T: Real, const N: usize>(batch: Batch<T>) {
    let layout = Lanewise::<T, N>::new(N);
    for index in thread::grid_stride(batch.count) {
        let first = index / SOA_TILE * SOA_TILE * N * N + index % SOA_TILE;
        let mut work = layout.workspace();
        let verdict = dense::invert(layout, &mut work, |a| {
            hint::forget_loads();
            for (e, entry) in a.0.as_flattened_mut().iter_mut().enumerate() {
                // SAFETY: the entry is within the tile, and only this thread uses it.
                *entry = unsafe { batch.first.add(first + e * SOA_TILE).read() };
            }
        });
        for (e, &entry) in work.matrix.0.as_flattened().iter().enumerate() {
            // SAFETY: as for the loads.
            unsafe { batch.output.add(first + e * SOA_TILE).write(entry) };
        }
        // SAFETY: the matrix is this thread's.
        unsafe { batch.report(index, verdict) };
    }
}
