//! The kernels that give each matrix of a batch a result and a status.

mod blocked;
mod careful;
mod entries;
mod mixed_product;
mod per_block;
mod per_thread;
mod per_warp;
mod regroup;
mod repeat;
mod staged;
mod wide_product;
mod wrong_kinds;

use crate::intrinsics::thread;
use batchmat_math::op::Problem;
use batchmat_math::operand::{INPUTS, List};
use batchmat_math::rules::Outcome;
use batchmat_math::tile::Line;
use batchmat_math::{Real, Status};

/// The parameters of every kernel here.
///
/// Each array has one record per matrix, or just one if the problem shares it. Only the output is
/// written, and it may be the first input of an inverse. `errors` may be null, as may an input that
/// the operation does not have. A sole input is never shared.
#[derive(Clone, Copy)]
struct Batch<T> {
    arrays: List<*mut T>,
    statuses: *mut Status,
    errors: *mut f32,
    count: usize,
}

/// The matrices that a block works on at one time.
#[derive(Clone, Copy)]
struct Span {
    first: usize,
    matrices: usize,
}

impl<T: Real> Batch<T> {
    /// This block's spans of up to `size` matrices.
    #[inline(always)]
    fn spans(self, size: usize) -> impl Iterator<Item = Span> {
        let (block, blocks) = (thread::block_idx_x() as usize, thread::grid_dim_x() as usize);
        thread::strided(block * size..self.count, blocks * size)
            .map(move |first| Span { first, matrices: size.min(self.count - first) })
    }

    /// # Safety
    /// `index` is below `count`, and the records are used as [`Line::new`] asks.
    #[inline(always)]
    unsafe fn records(self, problem: Problem, index: usize) -> List<Line<T>> {
        let operands = problem.operands();
        // A sole input is never shared. Knowing that spares its kernels some registers.
        let shared = if operands[1].columns == 0 { [false; INPUTS] } else { problem.shared };
        let index = |o: usize| if o < INPUTS && shared[o] { 0 } else { index };
        // SAFETY: the caller's promise.
        core::array::from_fn(|o| unsafe {
            Line::new(self.arrays[o].wrapping_add(index(o) * operands[o].stride))
        })
    }

    /// # Safety
    /// `index` is below `count`, and no other thread reports on it.
    #[inline(always)]
    unsafe fn report(self, index: usize, outcome: Outcome<impl Real>) {
        // SAFETY: both arrays have `count` entries.
        unsafe { crate::outcome::report(outcome, index, self.statuses, self.errors) }
    }
}
