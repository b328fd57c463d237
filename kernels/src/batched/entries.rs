//! The entry points, named `operation_strategy_type_size`. Size 0 stands for any.

use super::{Batch, blocked, careful, ops, per_block, per_thread, per_warp, regroup};
use crate::geometry::{WarpShape, block, regroup::Place};
use crate::prelude::*;
use batchmat_math::Status;
use batchmat_math::op::{Algorithm, Problem};
use batchmat_math::operand::{List, Operand};

/// Defines a kernel per type and size, whose last parameters are `$last`.
macro_rules! entries {
    ($name:ident, $($type:ident [$($size:literal)*])+ => $work:tt) => {$($(
        entries!(@one ${concat($name, _, $type, _, $size)}, $type, $size, $work);
    )*)+};
    (@one $entry:ident, $type:ty, $size:literal, {
        <$float:ident, $constant:ident>($batch:ident, $($last:ident: $last_type:ty),+) { $($body:tt)* }
    }) => {
        /// # Safety
        /// The launch has the tiling from `geometry`, and the arrays are as `Batch` describes.
        #[kernel]
        pub unsafe fn $entry(
            first: *mut $type,
            second: *mut $type,
            output: *mut $type,
            statuses: *mut Status,
            errors: *mut f32,
            count: usize,
            $($last: $last_type,)+
        ) {
            type $float = $type;
            #[allow(dead_code, reason = "kernels of any size have no use for it")]
            const $constant: usize = $size;
            let $batch = Batch { arrays: [first, second, output], statuses, errors, count };
            // SAFETY: the host keeps the contract above.
            unsafe { $($body)* }
        }
    };
}

entries!(invert_thread, f32 [1 2 3 4 5 6 7 8] f64 [1 2 3 4 5 6 7 8] => {
    <T, N>(batch, problem: Problem) { per_thread::invert::<T, N>(batch, problem.limit()) }
});
entries!(invert_soa, f32 [1 2 3 4 5 6 7 8] f64 [1 2 3 4 5 6 7 8] => {
    <T, N>(batch, problem: Problem) { per_thread::invert_soa::<T, N>(batch, problem.limit()) }
});
entries!(invert_warp, f32 [4 8 12 16 20 24 28 32] f64 [4 8 12 16 20 24 28 32] => {
    <T, N>(batch, problem: Problem) {
        const SHAPE: WarpShape = WarpShape::new(N, size_of::<T>());
        per_warp::invert::<T, N, { SHAPE.lanes }, { SHAPE.rows() }>(batch, problem)
    }
});

entries!(invert_block, f32 [64 96 128] f64 [64 96 128] => {
    <T, N>(batch, problem: Problem) { per_block::invert::<T, { N / block::LANES }>(batch, problem) }
});
entries!(invert_blocked, f32 [0] f64 [0] => {
    <T, N>(batch, problem: Problem, scratch: *mut u8) {
        blocked::run::<T>(batch, problem, Algorithm::GaussJordan, scratch.cast())
    }
});

/// Defines the kernels of each algorithm: by threads, by subwarps and by blocks.
macro_rules! algorithm_entries {
    ($($name:ident $algorithm:ident),*) => {$(
        // The sizes are those of `geometry::largest_in_registers`.
        entries!(${concat($name, _thread)}, f32 [1 2 3 4 5 6 7 8] f64 [1 2 3 4 5 6] => {
            <T, N>(batch, problem: Problem) { ops::in_registers::<T, N>(batch, problem, Algorithm::$algorithm) }
        });
        entries!(${concat($name, _subwarp)}, f32 [0] f64 [0] => {
            <T, N>(batch, problem: Problem) { ops::by_subwarps::<T>(batch, problem, Algorithm::$algorithm) }
        });
        entries!(${concat($name, _blocked)}, f32 [0] f64 [0] => {
            <T, N>(batch, problem: Problem, scratch: *mut u8) {
                blocked::run::<T>(batch, problem, Algorithm::$algorithm, scratch.cast())
            }
        });
    )*};
}
batchmat_math::for_each_algorithm!(algorithm_entries);

entries!(product_thread, f32 [0] f64 [0] => {
    <T, N>(batch, problem: Problem) { ops::small_products::<T>(batch, problem) }
});
entries!(product_subwarp, f32 [0] f64 [0] => {
    <T, N>(batch, problem: Problem) { ops::by_subwarps::<T>(batch, problem, Algorithm::Product) }
});

entries!(careful_subwarp, f32 [0] f64 [0] => {
    <T, N>(batch, problem: Problem, operands: Operands, share: usize) {
        careful::by_subwarps::<T>(batch, careful::Call { problem, operands: operands.0, share })
    }
});
entries!(careful_block, f32 [0] f64 [0] => {
    <T, N>(batch, problem: Problem, operands: Operands, share: usize, scratch: *mut u8) {
        careful::by_blocks::<T>(batch, careful::Call { problem, operands: operands.0, share }, scratch.cast())
    }
});

/// A parameter cannot be a bare array.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Operands(List<Operand>);

entries!(regroup, f32 [0] f64 [0] => {
    <T, N>(batch, places: *const Place, grouped_statuses: *const Status, grouped_errors: *const f32) {
        regroup::copy::<T>(batch, places, (grouped_statuses, grouped_errors))
    }
});
