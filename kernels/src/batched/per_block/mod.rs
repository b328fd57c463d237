//! Up to n = 128: a block per matrix, with entries in registers that never move.
//!
//! Each warp holds [`COLUMNS`] columns. Its lane `l` holds rows `l`, `l + 32` and so on, padded with
//! zeros. Every warp has each vector and works it out for itself, so all take the same branches.

mod eliminate;
mod inverse;
mod stored;
mod strip;
mod substitute;
mod tile;

use super::Batch;
use crate::geometry::block::{COLUMNS, LANES, MOST_ROWS, Notes};
use crate::group::Subwarp;
use crate::intrinsics::hint::opaque;
use crate::intrinsics::shared::opaque_shared_mem;
use crate::intrinsics::thread::{self, fresh_rank};
use crate::share::Rows;
use crate::stage::prefetch;
use batchmat_math::group::{Group, Pod};
use batchmat_math::op::{Algorithm, Problem};
use batchmat_math::tile::Line;
use batchmat_math::{Real, checked};

/// What one thread holds of its block's matrix.
type Registers<T, const ROWS: usize> = Rows<T, COLUMNS, LANES, ROWS>;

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
/// The problem is of the `algorithm`. The launch has a block for each matrix, and the
/// [`tiling`](crate::geometry::block::tiling) of n, whose rows are `ROWS`.
#[inline(always)]
pub unsafe fn run<T: Real, const ROWS: usize>(
    batch: Batch<T>,
    problem: Problem,
    algorithm: Algorithm,
) {
    // SAFETY: the caller's promise.
    unsafe { core::hint::assert_unchecked(problem.op.algorithm() == algorithm) };
    let (index, work) = (thread::block_idx_x() as usize, &mut Registers::workspace());
    let tile = Thread::<T, ROWS>::new(problem.n as usize, opaque_shared_mem());
    // SAFETY: the matrix is within the batch, and is this block's.
    let records = unsafe { batch.records(problem, index) };
    // The strips come in one after another, and should not each wait for memory.
    prefetch(records[0].as_ptr(), problem.operands()[0].stride as u32, thread::block_dim_x());
    let outcome = match algorithm {
        Algorithm::GaussJordan => checked::invert_record(tile, work, problem.limit(), records),
        _ => problem.run(algorithm, tile, work, records),
    };
    if fresh_rank() == 0 {
        // SAFETY: as above.
        unsafe { batch.report(opaque(index), outcome) };
    }
}

impl<T: Real, const ROWS: usize> Thread<T, ROWS> {
    #[inline(always)]
    fn new(n: usize, notes: *mut Notes<T>) -> Self {
        // SAFETY: every branch around a call on the group is the same in the whole warp.
        let group = unsafe { Subwarp::in_step(LANES) };
        // After a shuffle, `ptxas` knows that the whole warp takes the branches on it.
        let warp =
            group.of_lane(fresh_rank() as u32 / LANES as u32, 0) as usize % (MOST_ROWS / COLUMNS);
        Self { group, warp, n: opaque(n).min(ROWS * LANES), notes }
    }

    /// The same view, with no address or predicate carried over: they would crowd the registers.
    #[inline(always)]
    fn afresh(self) -> Self {
        Self::new(self.n, self.notes)
    }

    #[inline(always)]
    fn warps(self) -> usize {
        thread::block_dim_x() as usize / LANES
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

    /// The step whose column an elimination leaves in register `q`, which is padding from n on.
    #[inline(always)]
    fn step_of_register(self, q: usize) -> usize {
        let shifts = self.n.saturating_sub(self.column(0)).min(COLUMNS);
        self.column((q + shifts) % COLUMNS)
    }

    #[inline(always)]
    fn meet(self) {
        // SAFETY: see `Thread`.
        unsafe { thread::sync_threads() }
    }

    /// Has the first warp write its `own` entries to a note, for all to read.
    #[inline(always)]
    fn publish<E: Copy>(self, mut note: Line<E>, own: [E; ROWS]) {
        self.meet();
        if self.warp == 0 {
            for r in 0..ROWS {
                note[self.row(r)] = own[r];
            }
        }
        self.meet();
    }

    /// This thread's entries of a note, with zeros as padding.
    #[inline(always)]
    fn own(self, note: Line<T>) -> [T; ROWS] {
        core::array::from_fn(|r| if self.row(r) < self.n { note[self.row(r)] } else { T::ZERO })
    }

    /// The entry of a vector at `index`, given each lane's `own`.
    #[inline(always)]
    fn entry<E: Pod>(self, own: &[E; ROWS], index: u32) -> E {
        let mut offered = own[0];
        for r in 1..ROWS {
            offered =
                core::hint::select_unpredictable(index == self.row(r) as u32, own[r], offered);
        }
        self.group.of_lane(offered, index)
    }
}

/// One of the arrays of the notes.
macro_rules! note {
    ($thread:expr, $array:ident $([$index:expr])?) => {{
        let notes = $thread.notes;
        // SAFETY: see `Thread`.
        #[allow(unused_unsafe, reason = "some callers have blocks of their own")]
        unsafe { Line::new($crate::batched::per_block::first_of(&raw mut (*notes).$array $([$index])?)) }
    }};
}
use note;

#[inline(always)]
fn first_of<E, const N: usize>(array: *mut [E; N]) -> *mut E {
    array.cast()
}
