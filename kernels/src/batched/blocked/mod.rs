//! Matrices of any size: a block shares each in shared or global memory, and eliminates it in panels.

mod eliminate;

use super::Batch;
use crate::geometry::blocked::{EXCHANGE_LEN, THREADS, memory_len, panel_width};
use crate::geometry::{gemm, workspace_len, workspace_stride};
use crate::group::Block;
use crate::intrinsics::hint::opaque;
use crate::intrinsics::{shared, thread};
use batchmat_math::group::Group;
use batchmat_math::linalg::{self, Eliminate, Goal};
use batchmat_math::op::{Algorithm, Problem};
use batchmat_math::tile::{Grid, InMemory, Indexed, Line, Position, WorkspaceOf};
use batchmat_math::{Real, checked};

/// The tile. Its memory is a workspace, and then two panels.
#[derive(Clone, Copy)]
struct Blocked<T> {
    n: usize,
    memory: Line<T>,
    /// The block's shared memory: gemm's slabs, and then the group's exchange.
    shared: *mut T,
}

/// # Safety
/// The launch has the [`tiling`](crate::geometry::blocked::tiling) of the problem, which is of the
/// algorithm. `scratch` has what that asks for each block, or is null if that is none.
#[inline(always)]
pub unsafe fn run<T: Real>(
    batch: Batch<T>,
    problem: Problem,
    algorithm: Algorithm,
    scratch: *mut T,
) {
    // SAFETY: the caller's promise.
    unsafe { core::hint::assert_unchecked(problem.op.algorithm() == algorithm) };
    let (n, shared) = (problem.n as usize, shared::opaque_shared_mem::<T>());
    let memory = if scratch.is_null() {
        shared.wrapping_add(gemm::SHARED_LEN + EXCHANGE_LEN)
    } else {
        scratch.wrapping_add(thread::block_idx_x() as usize * memory_len(n))
    };
    // SAFETY: the memory is this block's.
    let tile = Blocked { n, memory: unsafe { Line::new(memory) }, shared };
    for index in batch.spans(1).map(|span| span.first) {
        let (tile, problem) = (tile.afresh(), Problem { n: opaque(n) as u32, ..problem });
        let mut work = tile.workspace();
        // SAFETY: the matrix is within the batch, and is this block's.
        let records = unsafe { batch.records(problem, index) };
        let outcome = if algorithm == Algorithm::GaussJordan {
            checked::invert_record(tile, &mut work, problem.limit(), records)
        } else {
            problem.run(algorithm, tile, &mut work, records)
        };
        if tile.group().leads() {
            // SAFETY: as above.
            unsafe { batch.report(index, outcome) };
        }
    }
}

impl<T: Real> Blocked<T> {
    /// The same tile, with no address carried over: they would crowd the registers.
    #[inline(always)]
    fn afresh(self) -> Self {
        Self { n: opaque(self.n), memory: self.memory.from(opaque(0)), ..self }
    }

    #[inline(always)]
    fn workspace(self) -> WorkspaceOf<Self> {
        let (Self { n, memory, .. }, stride) = (self.afresh(), workspace_stride(opaque(self.n)));
        InMemory::new(self.group(), n).workspace(memory.grid(stride, 1), memory.from(n * stride))
    }

    /// Panel 0 or 1, each of which has a line of n entries per step.
    #[inline(always)]
    fn panel(self, index: usize) -> Line<T> {
        self.memory.from(workspace_len(self.n) + index * panel_width(self.n) * self.n)
    }
}

impl<T: Real> Indexed for Blocked<T> {
    type Value = T;
    type Group = Block;
    type Matrix = Grid<T>;
    type Vector = Line<T>;
    type Pick = Position;

    #[inline(always)]
    fn group(self) -> Block {
        // Each warp offers a pivot and its row.
        const { assert!(2 * THREADS / 32 <= EXCHANGE_LEN) };
        // SAFETY: the whole block runs the same algorithm.
        unsafe { Block::new(THREADS, self.shared.wrapping_add(gemm::SHARED_LEN)) }
    }

    #[inline(always)]
    fn n(self) -> usize {
        self.n
    }

    #[inline(always)]
    fn pick(self, first: usize, index: T) -> Position {
        Position::new(first..self.n, index)
    }
}

impl<T: Real> Eliminate for Blocked<T> {
    const IS_BLOCKED: bool = true;

    #[inline(always)]
    fn eliminate(self, work: &mut WorkspaceOf<Self>, goal: Goal) -> T {
        self.eliminate_in_panels(work, goal)
    }

    #[inline(always)]
    fn probe(
        self,
        work: &mut WorkspaceOf<Self>,
        goal: Goal,
        input: impl Fn(usize, usize) -> T,
        largest: T,
    ) -> T {
        linalg::probe(self, work, goal, input, largest)
    }

    #[inline(always)]
    fn probe_definite(
        self,
        work: &mut WorkspaceOf<Self>,
        input: impl Fn(usize, usize) -> T,
        largest: T,
    ) -> T {
        linalg::probe_definite(self, work, input, largest)
    }
}
