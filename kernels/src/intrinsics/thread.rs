//! Where a thread is in its launch.

use core::arch::nvptx;

macro_rules! registers {
    ($(#[doc = $doc:literal] $($name:ident = $register:ident),*;)*) => {$($(
        #[doc = $doc]
        #[inline(always)]
        pub fn $name() -> u32 {
            // SAFETY: it only reads a special register.
            unsafe { nvptx::$register() }
        }
    )*)*};
}

registers! {
    /// The thread's position in its block, along this axis.
    thread_idx_x = _thread_idx_x, thread_idx_y = _thread_idx_y, thread_idx_z = _thread_idx_z;
    /// The block's position in the grid, along this axis.
    block_idx_x = _block_idx_x, block_idx_y = _block_idx_y, block_idx_z = _block_idx_z;
    /// The threads of a block along this axis.
    block_dim_x = _block_dim_x, block_dim_y = _block_dim_y, block_dim_z = _block_dim_z;
    /// The blocks of the grid along this axis.
    grid_dim_x = _grid_dim_x, grid_dim_y = _grid_dim_y, grid_dim_z = _grid_dim_z;
}

/// The thread's position in its block, for addresses that should not outlive their loop.
#[doc(hidden)]
#[inline(always)]
pub fn fresh_rank() -> usize {
    batchmat_math::hint::opaque(thread_idx_x() as usize) % 1024
}

/// The thread's position in a one-dimensional launch.
#[inline(always)]
pub fn index_1d() -> usize {
    block_idx_x() as usize * block_dim_x() as usize + thread_idx_x() as usize
}

/// This thread's share of `0..count`, in a one-dimensional launch of any size.
#[inline(always)]
pub fn grid_stride(count: usize) -> impl Iterator<Item = usize> {
    strided(index_1d()..count, grid_dim_x() as usize * block_dim_x() as usize)
}

/// `Range::step_by` without its division, which a GPU has no instruction for.
#[inline(always)]
pub fn strided(range: core::ops::Range<usize>, step: usize) -> impl Iterator<Item = usize> {
    let mut next = range.start;
    core::iter::from_fn(move || {
        let index = next;
        next += step;
        (index < range.end).then_some(index)
    })
}

unsafe extern "C" {
    /// `barrier.sync`, which threads may reach at different instructions. `bar.sync` is undefined
    /// then, and the compiler may copy a call that holds a barrier into the arms of a branch.
    #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
    fn barrier(number: u32);
}

/// Waits for the block's other threads, and makes their writes visible.
///
/// # Safety
/// Every thread of the block that is still running must reach the same call.
#[inline(always)]
pub unsafe fn sync_threads() {
    // SAFETY: the caller keeps the block together.
    unsafe { barrier(0) }
}
