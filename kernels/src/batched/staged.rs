//! The frame of the kernels up to n = 32: records in, a matrix per group of lanes, and records out.

use super::Batch;
use crate::geometry::staged::{Shape, Staging};
use crate::intrinsics::thread::{self, fresh_rank, strided};
use crate::intrinsics::{hint, shared};
use crate::stage::{Expected, Stage, prefetch};
use batchmat_math::Real;
use batchmat_math::operand::{INPUTS, List, OUTPUT, TERM};
use batchmat_math::rules::Outcome;
use batchmat_math::tile::Line;
use core::simd::u32x4 as Chunk;

/// What a group works on.
#[derive(Clone, Copy)]
pub struct Turn<T> {
    /// Its records in shared memory. Past the end of the batch they are zeros.
    pub records: List<Line<T>>,
    /// The block's shared memory, and the group's place in the block.
    pub shared: *mut T,
    pub group: usize,
    /// The index of its matrix, which may be past the end.
    pub index: usize,
}

/// # Safety
/// The launch has the tiling of `staging`, which is for the `shape`, and a block for each
/// span of the batch. A loop over spans would have `ptxas` keep its addresses in registers.
#[inline(always)]
pub unsafe fn run<T: Real>(
    (batch, is_shared): (Batch<T>, [bool; INPUTS]),
    (staging, shape): (Staging, Shape),
    expected: List<Expected>,
    body: impl Fn(Turn<T>) -> Outcome<T>,
) {
    let (shared, threads, records) =
        (shared::dynamic_shared_mem::<T>(), shape.threads, shape.matrices());
    let stage = |o: usize| Stage { shared, slots: staging.slots[o], expected: expected[o], shape };
    // Found anew for the stores, as a matrix leaves no room for it.
    let span = || {
        let first = hint::opaque(thread::block_idx_x() as usize) * records;
        (first, (batch.count - first).min(records) as u32 as usize)
    };
    let array = |o: usize, first: usize| {
        batch.arrays[o].wrapping_add(first * staging.slots[o].len as usize)
    };
    let reads = |o: usize| expected[o].in_flight > 0 && (o != TERM || staging.slots[o].len > 0);
    let shares = reads(1) && is_shared[0] | is_shared[1] | (reads(TERM) & is_shared[TERM]);
    let (first, matrices) = span();
    // SAFETY: the span is within the batch, and the whole block is here.
    unsafe {
        if matrices < records {
            core::hint::cold_path();
            for e in strided(fresh_rank()..hint::opaque(staging.len as usize), threads) {
                *shared.add(e) = T::ZERO;
            }
            thread::sync_threads();
        }
        if shares {
            core::hint::cold_path();
            for_each_input(
                #[inline(always)]
                |o| {
                    let (first, matrices) = if is_shared[o] { (0, 1) } else { (first, matrices) };
                    let expected = Expected::any(expected[o].in_flight.min(4));
                    if reads(o) {
                        Stage { expected, ..stage(o) }.load(array(o, first), matrices);
                    }
                },
            );
            thread::sync_threads();
            for_each_input(
                #[inline(always)]
                |o| {
                    if reads(o) && is_shared[o] {
                        copy_first_record(stage(o));
                    }
                },
            );
        } else {
            for_each_input(
                #[inline(always)]
                |o| {
                    if reads(o) {
                        stage(o).load(array(o, first), matrices);
                    }
                },
            );
            // Blocks start in about the order of their numbers, so a later one will find its records near.
            let later = first + staging.ahead as usize;
            if staging.ahead > 0 && later + records <= batch.count {
                for_each_input(
                    #[inline(always)]
                    |o| {
                        if reads(o) {
                            prefetch(
                                array(o, later),
                                records as u32 * staging.slots[o].len,
                                threads as u32,
                            );
                        }
                    },
                );
            }
        }
        thread::sync_threads();
    }
    let group = fresh_rank() / shape.lanes;
    // SAFETY: each slot holds its record, and is this group's until the next barrier.
    let records = core::array::from_fn(|o| unsafe { Line::new(stage(o).record(group)) });
    let outcome = body(Turn { records, shared, group, index: first + group });
    let (rank, (first, matrices)) = (fresh_rank(), span());
    // SAFETY: one lane reports on each matrix of the span, and the rest is as for the loads.
    unsafe {
        if rank.is_multiple_of(shape.lanes) && rank / shape.lanes < matrices {
            batch.report(first + rank / shape.lanes, outcome);
        }
        thread::sync_threads();
        stage(OUTPUT).store(array(OUTPUT, first), matrices);
    }
}

/// Written out, since a loop that stayed would put the lists in local memory.
#[inline(always)]
fn for_each_input(visit: impl Fn(usize)) {
    let [(), (), ()]: [(); INPUTS] = [visit(0), visit(1), visit(2)];
}

/// Has each later group fill its slot from the first. An algorithm may write in its own.
///
/// # Safety
/// No thread uses the slots meanwhile.
#[inline(always)]
unsafe fn copy_first_record<T: Real>(stage: Stage<T>) {
    let (Stage { shape, slots, .. }, group) = (stage, fresh_rank() / stage.shape.lanes);
    // Without an offset, the compiler would not know the address for a shared one.
    let (from, to) = (stage.record(hint::opaque(0)), stage.record(group));
    let len = if group == 0 { 0 } else { slots.len as usize };
    let own = |len| strided(fresh_rank() % shape.lanes..len, hint::opaque(shape.lanes));
    if len.is_multiple_of(shape.chunk()) {
        for chunk in own(len / shape.chunk()) {
            let place = chunk + ((chunk as u64 * u64::from(slots.padding.per_row)) >> 32) as usize;
            // SAFETY: records of whole chunks have aligned slots, and the chunk is this lane's.
            unsafe { *to.cast::<Chunk>().add(place) = *from.cast::<Chunk>().add(place) };
        }
    } else {
        for e in own(len) {
            // SAFETY: other records have no padding, and the element is this lane's.
            unsafe { *to.add(e) = *from.add(e) };
        }
    }
}
