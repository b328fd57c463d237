//! The second launch, which finds the doubtful matrices and takes them through the careful path.

use super::Batch;
use crate::geometry::careful::{SCANNED, THREADS, workers};
use crate::group::{Block, Subwarp};
use crate::intrinsics::thread::{fresh_rank, strided};
use crate::intrinsics::warp::WARP_SIZE;
use crate::intrinsics::{hint, shared, thread};
use batchmat_math::careful::{InPlace, decide, room_len};
use batchmat_math::group::Group;
use batchmat_math::op::Problem;
use batchmat_math::operand::{List, Operand};
use batchmat_math::{Real, Status};
use core::simd::u32x4;

const LANES: usize = WARP_SIZE as usize;

/// The parameters beside the batch. Each block looks after `share` neighbouring matrices.
#[derive(Clone, Copy)]
pub struct Call {
    pub problem: Problem,
    pub operands: List<Operand>,
    pub share: usize,
}

/// # Safety
/// A block is one warp, with the [`shared_bytes`](crate::geometry::careful::shared_bytes) of n.
#[inline(always)]
pub unsafe fn by_subwarps<T: Real>(batch: Batch<T>, call: Call) {
    // SAFETY: the whole warp takes every turn.
    let warp = unsafe { Subwarp::in_step(LANES) };
    let body = #[inline(always)]
    |first: usize, mut doubtful: u32| {
        let n = hint::opaque(call.problem.n as usize);
        let (workers, own) = (workers(n), fresh_rank() >> workers(n).trailing_zeros());
        let room = shared::opaque_shared_mem::<f64>().wrapping_add(own * room_len(n, 1));
        while doubtful != 0 {
            // The groups deal out the next few, and then work side by side.
            let mut next = 0;
            for lane in strided(0..LANES, workers) {
                next = if lane == own * workers { doubtful } else { next };
                doubtful &= doubtful.wrapping_sub(1);
            }
            if next != 0 {
                let index = first + next.trailing_zeros() as usize;
                // SAFETY: the group's lanes have the same matrix, and their own room.
                unsafe { settle(Subwarp::new(workers), batch, call, index, room) };
            }
        }
    };
    scan(warp, batch, call.share, body);
}

/// # Safety
/// A block has [`THREADS`], a word of shared memory per warp, and the room of a matrix in `scratch`.
#[inline(always)]
pub unsafe fn by_blocks<T: Real>(batch: Batch<T>, call: Call, scratch: *mut f64) {
    // SAFETY: the whole block takes every turn.
    let block = unsafe { Block::new(THREADS, shared::dynamic_shared_mem::<u32>()) };
    let body = #[inline(always)]
    |first: usize, mut doubtful: u32| {
        let room = scratch
            .wrapping_add(thread::block_idx_x() as usize * room_len(call.problem.n as usize, 1));
        while doubtful != 0 {
            // SAFETY: the room is this block's.
            unsafe { settle(block, batch, call, first + doubtful.trailing_zeros() as usize, room) };
            doubtful &= doubtful - 1;
        }
    };
    scan(block, batch, call.share, body);
}

/// Gives `body` the first index of 32 neighbours in the block's share, and a bit for each doubtful one.
#[inline(always)]
fn scan<T: Real>(block: impl Group, batch: Batch<T>, share: usize, body: impl Fn(usize, u32)) {
    // SAFETY: every warp reads the same statuses, and so takes the same branches.
    let warp = unsafe { Subwarp::in_step(LANES) };
    let start = thread::block_idx_x() as usize * share;
    let end = batch.count.min(start + share);
    for run in strided(start..end, SCANNED) {
        let chunks = batch.statuses.wrapping_add(run).cast::<u32x4>();
        if run + SCANNED <= end && chunks.is_aligned() {
            // SAFETY: the chunk is within the statuses.
            let words = unsafe { *chunks.add(warp.rank()) }.to_array();
            // Of the codes, only that of a doubtful matrix has its first bit without its second.
            let marks = words.iter().fold(0, |marks, word| marks | word & !(word >> 1));
            if warp.ballot(marks & 0x0101_0101 != 0) == 0 {
                continue;
            }
        }
        for first in strided(run..end.min(run + SCANNED), LANES) {
            let index = first + warp.rank();
            // SAFETY: the status is within the batch.
            let doubtful = warp.ballot(
                index < end && unsafe { *batch.statuses.add(index) } == Status::IllConditioned,
            );
            if doubtful != 0 {
                block.sync();
                body(first, doubtful);
            }
        }
    }
}

/// # Safety
/// The matrix at `index` and the `room` are the group's own.
#[inline(always)]
unsafe fn settle<T: Real>(
    group: impl Group,
    batch: Batch<T>,
    call: Call,
    index: usize,
    room: *mut f64,
) {
    let Some(question) = call.problem.op.question() else { return };
    let (n, is_single) =
        (hint::opaque(call.problem.n as usize), size_of::<T>() == size_of::<f32>());
    // SAFETY: the caller's promise.
    unsafe {
        let mut records = InPlace::new(batch.arrays, call.operands, index);
        let outcome = decide::<f64, f64>(
            (group, n),
            (question, call.problem.limit()),
            is_single,
            &mut records,
            room,
        );
        if group.leads() {
            batch.report(index, outcome);
        }
    }
}
