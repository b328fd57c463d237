//! Strategy `block` up to n = 128: a block per matrix, with entries in registers that never move.
//!
//! Each warp holds [`COLUMNS`] columns. Its lane `l` holds rows `l`, `l + 32` and so on, padded with
//! zeros. Every warp works out what concerns whole rows for itself, so all take the same branches.

mod eliminate;
mod tile;
mod transfer;

use super::Batch;
use crate::geometry::block::{COLUMNS, LANES, Notes};
use crate::group::Subwarp;
use crate::intrinsics::hint::opaque;
use crate::intrinsics::shared::opaque_shared_mem;
use crate::intrinsics::thread::{self, fresh_rank};
use batchmat_math::group::Group;
use batchmat_math::op::Problem;
use batchmat_math::operand::OUTPUT;
use batchmat_math::{Real, checked};

/// What one thread holds of its block's matrix.
struct Registers<T, const ROWS: usize> {
    a: [[T; COLUMNS]; ROWS],
    /// The diagonal entry of each row, and then its factor.
    factors: [T; ROWS],
    /// The step at which each row was the pivot row: its row in the inverse.
    steps: [u32; ROWS],
}

/// One thread's view of its block's matrix.
///
/// Its methods are sound because the whole block makes the same calls, and a barrier parts each
/// write to shared memory from other threads' accesses.
#[derive(Clone, Copy)]
struct Thread<T, const ROWS: usize> {
    group: Subwarp,
    warp: usize,
    n: usize,
    notes: *mut Notes<T>,
}

/// # Safety
/// The launch has the [`tiling`](crate::geometry::block::tiling) of n, whose rows are `ROWS`.
#[inline(always)]
pub unsafe fn invert<T: Real, const ROWS: usize>(batch: Batch<T>, problem: Problem) {
    let (n, notes) = (problem.n as usize, opaque_shared_mem::<Notes<T>>());
    let afresh = || Thread::<T, ROWS>::new(n, notes);
    for index in batch.spans(1).map(|span| span.first) {
        let array = |o: usize| batch.arrays[o].wrapping_add(index * n * n);
        // SAFETY: the matrix is within the batch, and the whole block takes every turn.
        let mut work = unsafe { afresh().load(array(0)) };
        let outcome = checked::invert(
            (afresh(), n),
            &mut work,
            problem.limit(),
            #[inline(always)]
            |work| afresh().eliminate(work),
            // SAFETY: as above.
            #[inline(always)]
            |work, largest| unsafe { afresh().probe(work, array(0), largest) },
        );
        // SAFETY: the matrix is this block's.
        unsafe {
            if outcome.is_ok() {
                afresh().store(&work, array(OUTPUT));
            } else if outcome.failed() {
                for e in thread::strided(fresh_rank()..n * n, thread::block_dim_x() as usize) {
                    *array(OUTPUT).add(e) = T::NAN;
                }
            }
            if fresh_rank() == 0 {
                batch.report(index, outcome);
            }
        }
    }
}

impl<T: Real, const ROWS: usize> Thread<T, ROWS> {
    /// A view with no address or predicate from an earlier phase: they would crowd the registers.
    #[inline(always)]
    fn new(n: usize, notes: *mut Notes<T>) -> Self {
        // SAFETY: every branch around a call on the group is the same in the whole warp.
        let group = unsafe { Subwarp::in_step(LANES) };
        Self { group, warp: fresh_rank() / LANES, n: opaque(n).min(ROWS * LANES), notes }
    }

    /// The index of this thread's row `r`, which is padding from n on.
    #[inline(always)]
    fn row(self, r: usize) -> usize {
        self.group.rank() + LANES * r
    }

    /// The index of this warp's column `q` of the input, which is padding from n on.
    #[inline(always)]
    fn column(self, q: usize) -> usize {
        COLUMNS * self.warp + q
    }

    /// The step whose column of the inverse the elimination leaves in register `q`.
    #[inline(always)]
    fn step_of_register(self, q: usize) -> usize {
        let shifts = self.n.saturating_sub(self.column(0)).min(COLUMNS);
        self.column((q + shifts) % COLUMNS)
    }

    /// The shared memory after the notes.
    #[inline(always)]
    fn strip(self) -> *mut T {
        self.notes.wrapping_add(1).cast()
    }

    #[inline(always)]
    fn meet(self) {
        // SAFETY: see `Thread`.
        unsafe { thread::sync_threads() }
    }
}

/// A pointer to entry `$index` of an array of the notes, without a bounds check.
macro_rules! note {
    ($thread:expr, $array:ident[$index:expr]) => {{
        let notes = $thread.notes;
        $crate::batched::per_block::first_of(&raw mut (*notes).$array).add($index)
    }};
}
use note;

#[inline(always)]
fn first_of<E, const N: usize>(array: *mut [E; N]) -> *mut E {
    array.cast()
}
