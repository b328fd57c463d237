//! Any operation but the inverse, by a thread or by a subwarp per matrix.

use super::Batch;
use crate::geometry::{
    record_stride, subwarp_memory_len, subwarp_workers, thread_scratch_len, workspace_stride,
};
use crate::group::Subwarp;
use crate::intrinsics::thread::{self, fresh_rank};
use crate::intrinsics::{hint, shared};
use crate::stage::Stage;
use batchmat_math::Real;
use batchmat_math::group::{Group, Solo};
use batchmat_math::op::{Algorithm, Problem, run_product};
use batchmat_math::operand::{INPUTS, List, OUTPUT};
use batchmat_math::rules::Outcome;
use batchmat_math::tile::{InMemory, Lanewise, Line};

/// With the matrix in registers.
///
/// # Safety
/// The launch has the [`staged_tiling`](crate::geometry::staged_tiling) of the problem, which is of
/// the algorithm and has n = N.
#[inline(always)]
pub unsafe fn in_registers<T: Real, const N: usize>(
    batch: Batch<T>,
    problem: Problem,
    algorithm: Algorithm,
) {
    let tile = Lanewise::<T, N>::new(N);
    let body = #[inline(always)]
    |records, _| problem.run(algorithm, tile, &mut tile.workspace(), records);
    // SAFETY: the caller's promise.
    unsafe { staged(batch, problem, body) }
}

/// Products, with each thread reading its operands from shared memory.
///
/// # Safety
/// The launch has the [`staged_tiling`](crate::geometry::staged_tiling) of a product.
#[inline(always)]
pub unsafe fn small_products<T: Real>(batch: Batch<T>, problem: Problem) {
    let body = #[inline(always)]
    |records, mut row| {
        run_product(problem, InMemory::new(Solo, problem.n as usize), &mut row, records)
    };
    // SAFETY: the caller's promise.
    unsafe { staged(batch, problem, body) }
}

/// Gives each thread one matrix, whose records the block moves through shared memory. `body` gets
/// them, and scratch memory of its own.
#[inline(always)]
unsafe fn staged<T: Real>(
    batch: Batch<T>,
    problem: Problem,
    body: impl Fn(List<Line<T>>, Line<T>) -> Outcome<T>,
) {
    let threads = thread::block_dim_x() as usize;
    let lens = problem.operands().map(|operand| operand.stride);
    let stages = || {
        let mut next = shared::dynamic_shared_mem::<T>();
        let stages = lens.map(|len| {
            let stage =
                Stage { shared: next, len: hint::opaque(len), threads, most_elements: None };
            next = next.wrapping_add(threads * record_stride(stage.len, size_of::<T>()));
            stage
        });
        (stages, next)
    };
    for span in batch.spans(threads) {
        let (all, scratch) = stages();
        let array =
            |o: usize, stage: Stage<T>| batch.arrays[o].wrapping_add(span.first * stage.len);
        // SAFETY: the span is within the batch, and the whole block takes every turn.
        unsafe {
            for o in 0..INPUTS {
                all[o].load(array(o, all[o]), span.matrices);
            }
            thread::sync_threads();
        }
        let rank = fresh_rank();
        if rank < span.matrices {
            // SAFETY: each slot holds its record, and is this thread's until the next barrier.
            unsafe {
                let records = all.map(|stage| Line::new(stage.record(rank)));
                let outcome =
                    body(records, Line::new(scratch).from(rank * thread_scratch_len(problem)));
                batch.report(span.first + fresh_rank(), outcome);
            }
        }
        let output = stages().0[OUTPUT];
        // SAFETY: as for the loads. The next ones fill other slots, so one barrier is enough.
        unsafe {
            thread::sync_threads();
            output.store(array(OUTPUT, output), span.matrices);
        }
    }
}

/// Gives each matrix a subwarp, which reads and writes its records where they are.
///
/// # Safety
/// The launch has the [`subwarp_tiling`](crate::geometry::subwarp_tiling) of the problem, which is of
/// the algorithm.
#[inline(always)]
pub unsafe fn by_subwarps<T: Real>(batch: Batch<T>, problem: Problem, algorithm: Algorithm) {
    let (n, workers) = (problem.n as usize, hint::opaque(subwarp_workers(problem)));
    let own = thread::thread_idx_x() as usize >> workers.trailing_zeros();
    let memory = shared::dynamic_shared_mem::<T>().wrapping_add(own * subwarp_memory_len(problem));
    // SAFETY: a group's lanes have the same matrices, and so take the same branches, and its own memory.
    let (group, mut memory) = unsafe { (Subwarp::new(workers), Line::new(memory)) };
    let (tile, operands, stride) =
        (InMemory::new(group, n), problem.operands(), workspace_stride(n));
    for span in batch.spans(thread::block_dim_x() as usize >> workers.trailing_zeros()) {
        if own >= span.matrices {
            return;
        }
        // SAFETY: the matrix is within the batch, and is this group's.
        let records = unsafe { batch.records(operands, span.first + own) };
        let outcome = if algorithm == Algorithm::Product {
            run_product(problem, tile, &mut memory, records)
        } else {
            let mut work = tile.workspace(memory.grid(stride, 1), memory.from(n * stride));
            problem.run(algorithm, tile, &mut work, records)
        };
        if group.leads() {
            // SAFETY: as above.
            unsafe { batch.report(span.first + own, outcome) };
        }
    }
}
