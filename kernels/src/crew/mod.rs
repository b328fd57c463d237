//! The layout of a whole block that shares one matrix of any size, in shared or global memory.

mod eliminate;

use crate::batched::fresh_rank;
use crate::geometry::crew::{EXCHANGE_LEN, THREADS, panel_width};
use crate::geometry::{gemm, workspace_len};
use crate::intrinsics::hint::opaque;
use crate::intrinsics::{thread, warp};
use crate::team::{self, Grid, Line};
use batchmat_math::Real;
use batchmat_math::dense::{Determinant, Goal, WorkspaceOf};
use batchmat_math::layout::{Layout, Position, Round};
use batchmat_math::recipe::Pivots;
use core::ops::Range;

const WARPS: usize = THREADS / warp::WARP_SIZE as usize;

/// The threads of a block, and their memory: a workspace, and then two panels.
#[derive(Clone, Copy)]
pub struct Crew<T> {
    n: usize,
    memory: *mut T,
    /// The block's shared memory, which starts with gemm's slabs.
    shared: *mut T,
}

impl<T: Real> Crew<T> {
    /// The calling block, for n x n matrices.
    ///
    /// # Safety
    /// The launch has the [`tiling`](crate::geometry::crew::tiling) of n, and the whole block runs
    /// the same algorithm. `scratch` has what that asks for each block, or is null if that is none.
    #[inline(always)]
    pub unsafe fn new(n: usize, scratch: *mut T) -> Self {
        let shared = crate::blas::shared_memory::<T>();
        let memory = if scratch.is_null() {
            shared.wrapping_add(gemm::SHARED_LEN + EXCHANGE_LEN)
        } else {
            let each = crate::geometry::crew::memory_len(n);
            scratch.wrapping_add(thread::block_idx_x() as usize * each)
        };
        Self { n, memory, shared }
    }

    #[inline(always)]
    pub fn workspace(self) -> WorkspaceOf<Self> {
        // SAFETY: the memory is this block's, and starts with room for it.
        unsafe { team::workspace(self.n, self.memory) }
    }

    /// The same crew, with no address carried over: they would crowd the registers.
    #[inline(always)]
    fn afresh(self) -> Self {
        Self { n: opaque(self.n), ..self }
    }

    /// The start of panel 0 or 1, each of which has a line of n entries per step.
    #[inline(always)]
    fn panel(self, index: usize) -> *mut T {
        self.memory.wrapping_add(workspace_len(self.n) + index * panel_width(self.n) * self.n)
    }

    /// The shared memory through which the warps compare notes.
    #[inline(always)]
    fn exchange(self) -> *mut T {
        self.shared.wrapping_add(gemm::SHARED_LEN)
    }

    #[inline(always)]
    fn meet(self) {
        // SAFETY: the whole block runs the same algorithm.
        unsafe { thread::sync_threads() }
    }

    /// This thread's share of `indices`, with no barrier.
    #[inline(always)]
    fn share(self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        thread::strided(indices.start + fresh_rank()..indices.end, THREADS)
    }

    /// The best of each thread's `own` entry and row, by [`better`]. The threads meet in it.
    #[inline(always)]
    fn best(self, mut own: [T; 2]) -> [T; 2] {
        const { assert!(2 * WARPS <= EXCHANGE_LEN) };
        for level in 0..warp::WARP_SIZE.ilog2() {
            // SAFETY: the whole warp is here.
            let other =
                own.map(|part| unsafe { warp::warp_shuffle_xor(u32::MAX, part, 1 << level) });
            own = better(own, other);
        }
        let (rank, places) = (thread::thread_idx_x(), self.exchange().cast::<[T; 2]>());
        if rank.is_multiple_of(warp::WARP_SIZE) {
            // SAFETY: each warp has its own place, which was last read before a barrier.
            unsafe { *places.add((rank / warp::WARP_SIZE) as usize) = own };
        }
        self.meet();
        for warp in 0..WARPS {
            // SAFETY: every warp has written its place.
            own = better(own, unsafe { *places.add(warp) });
        }
        self.meet();
        own
    }
}

/// The entry of larger magnitude, or else the earlier row. Neither entry is NaN.
#[inline(always)]
fn better<T: Real>(one: [T; 2], other: [T; 2]) -> [T; 2] {
    let (size, other_size) = (one[0].abs(), other[0].abs());
    if size < other_size || (size == other_size && other[1] < one[1]) { other } else { one }
}

impl<T: Real> Layout for Crew<T> {
    type Value = T;
    type Matrix = Grid<T>;
    type Vector = Line<T>;
    type Pick = Position;

    #[inline(always)]
    fn n(self) -> usize {
        self.n
    }

    #[inline(always)]
    fn each(self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        Round::new(team::turns(indices, fresh_rank(), THREADS), move || self.meet())
    }

    #[inline(always)]
    fn pick(self, first: usize, index: T) -> Position {
        Position::new(first..self.n, index)
    }

    #[inline(always)]
    fn everywhere(self, mask: bool) -> bool {
        self.best([T::select(mask, T::ZERO, T::ONE), T::ZERO])[0] == T::ZERO
    }

    #[inline(always)]
    fn invert_scaled(self, work: &mut WorkspaceOf<Self>) -> Pivots<T> {
        self.eliminate(Goal::Inverse, work).0
    }

    #[inline(always)]
    fn factor_scaled(self, work: &mut WorkspaceOf<Self>) -> (Pivots<T>, Determinant<T>) {
        self.eliminate(Goal::Factors, work)
    }
}
