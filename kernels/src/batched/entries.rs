//! The entry points, named `operation_strategy_type_size`. Size 0 stands for any.

use super::per_warp::{Class, Lane};
use super::{Batch, blocked, careful, mixed_product, per_block, per_thread, wide_product};
use crate::geometry::staged::{Shape, Staging};
use crate::geometry::{block, mixed::Span};
use crate::prelude::*;
use batchmat_math::Status;
use batchmat_math::op::{Algorithm, Op, Problem};
use batchmat_math::operand::{List, Operand, Storage};

/// Defines a kernel per type and size, whose last parameters are `$last`.
macro_rules! entries {
    ($name:ident, $($type:ident [$($size:literal)*])+ => $work:tt) => {$($(
        entries!(@one ${concat($name, _, $type, _, $size)}, $type, $size, $work);
    )*)+};
    (@one $entry:ident, $type:ident, $size:literal, {
        <$float:ident, $constant:ident>($batch:ident, $($last:ident: $last_type:ty),+) { $($body:tt)* }
    }) => {
        if_built! { $type:
            /// # Safety
            /// The launch has the tiling from `geometry`, and the arrays are as `Batch` describes.
            #[kernel]
            pub unsafe fn $entry(
                first: *mut $type,
                second: *mut $type,
                third: *mut $type,
                output: *mut $type,
                statuses: *mut Status,
                errors: *mut f32,
                count: usize,
                $($last: $last_type,)+
            ) {
                type $float = $type;
                #[allow(dead_code, reason = "kernels of any size have no use for it")]
                const $constant: usize = $size;
                let $batch = Batch { arrays: [first, second, third, output], statuses, errors, count };
                // SAFETY: the host keeps the contract above.
                unsafe { $($body)* }
            }
        }
    };
}

/// Defines the thread kernels of an operation that is common enough to be compiled by itself.
macro_rules! fixed_entries {
    ($name:ident, $($type:ident $sizes:tt)+ => |$problem:ident| $op:expr) => {
        entries!(${concat($name, _thread)}, $($type $sizes)+ => {
            <T, N>(batch, $problem: Problem, staging: Staging) { per_thread::fixed::<T, N>(batch, Problem { op: $op, ..$problem }, staging.ahead) }
        });
    };
}

/// Defines the kernels of an algorithm whose groups of lanes hold rows in registers.
macro_rules! lane_entries {
    ($name:ident, $algorithm:ident, $($type:ident $sizes:tt)+ => |$n:ident, $bytes:ident| $shape:expr) => {
        entries!($name, $($type $sizes)+ => {
            <T, N>(batch, problem: Problem, staging: Staging) {
                #[derive(Clone, Copy)]
                struct Own;
                impl Class for Own {
                    const ALGORITHM: Algorithm = Algorithm::$algorithm;
                    const SHAPE: Shape = { let ($n, $bytes) = (N, size_of::<T>()); $shape };
                }
                Lane::<T, Own, N, { Own::SHAPE.lanes }, { Own::SHAPE.rows() }>::run(batch, problem, staging)
            }
        });
    };
    ($name:ident, $algorithm:ident, $($type:ident $sizes:tt)+) => {
        lane_entries!($name, $algorithm, $($type $sizes)+ => |n, bytes| Shape::warp(n, bytes, Algorithm::$algorithm));
    };
}

fixed_entries!(invert, f32 [1 2 3 4 5 6 7 8] f64 [1 2 3 4 5 6 7 8] => |problem| Op::Invert);
fixed_entries!(solve, f32 [1 2 3 4 5 6 7 8] f64 [1 2 3 4 5 6 7 8] => |problem| Op::Solve { columns: 1 });
fixed_entries!(determinant, f32 [1 2 3 4 5 6 7 8] f64 [1 2 3 4 5 6 7 8] => |problem| {
    if problem.op == Op::Determinant { Op::Determinant } else { Op::LogDeterminant }
});
fixed_entries!(symmetric, f32 [1 2 3 4 5 6 7 8] f64 [1 2 3 4 5 6 7] => |problem| Op::InvertSymmetric { storage: Storage::Full });

lane_entries!(invert_warp, GaussJordan,
    f32 [4 6 8 10 12 14 16 20 24 26 28 30 32] f64 [4 6 8 10 12 14 16 20 24 26 28 30 32]);
lane_entries!(lu_warp, Lu, f32 [4 6 8 10 12 14 16 20 24 26 28 32] f64 [4 6 8 10 12 14 16 20 24 26 28 32]);
lane_entries!(ldlt_warp, Ldlt, f32 [10 12 14 16 20 24 28 32] f64 [8 10 12 14 16 20 24 28 32]);
lane_entries!(cholesky_warp, Cholesky, f32 [4 8 12 16 24 32] f64 [4 8 12 16 24 32]);
lane_entries!(product_warp, Product, f32 [4 6 8 10 12 14 16 20 24 28 32] f64 [4 6 8 10 12 14 16 20 24 28 32]);
lane_entries!(product_thread, Product, f32 [1 2 3 4] f64 [1 2 3 4] => |n, bytes| Shape::roomy_thread(n, bytes));
entries!(product_wide, f32 [0] f64 [0] => {
    <T, N>(batch, problem: Problem, scratch: *mut u8) { wide_product::run::<T>(batch, problem, scratch.cast()) }
});

entries!(invert_soa, f32 [1 2 3 4 5 6 7 8] f64 [1 2 3 4 5 6 7 8] => {
    <T, N>(batch, problem: Problem) { per_thread::invert_soa::<T, N>(batch, problem.limit()) }
});

/// Defines the kernels of an algorithm whose blocks hold a matrix in registers.
macro_rules! block_entries {
    ($($name:ident $algorithm:ident),*) => {$(
        entries!(${concat($name, _block)}, f32 [64 96 128] f64 [64 96 128] => {
            <T, N>(batch, problem: Problem) { per_block::run::<T, { N / block::LANES }>(batch, problem, Algorithm::$algorithm) }
        });
    )*};
}
block_entries!(invert GaussJordan, lu Lu, ldlt Ldlt);

entries!(invert_blocked, f32 [0] f64 [0] => {
    <T, N>(batch, problem: Problem, scratch: *mut u8) {
        blocked::run::<T>(batch, problem, Algorithm::GaussJordan, scratch.cast())
    }
});

/// Defines the kernels of each algorithm: by threads and by blocks.
macro_rules! algorithm_entries {
    ($($name:ident $algorithm:ident),*) => {$(
        // The sizes are those of `Choice::thread`.
        entries!(${concat($name, _thread)}, f32 [1 2 3 4 5 6 7 8] f64 [1 2 3 4 5 6] => {
            <T, N>(batch, problem: Problem, staging: Staging) {
                per_thread::any::<T, N>(batch, problem, staging, Algorithm::$algorithm)
            }
        });
        entries!(${concat($name, _blocked)}, f32 [0] f64 [0] => {
            <T, N>(batch, problem: Problem, scratch: *mut u8) {
                blocked::run::<T>(batch, problem, Algorithm::$algorithm, scratch.cast())
            }
        });
    )*};
}
batchmat_math::for_each_algorithm!(algorithm_entries);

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

entries!(product_mixed, f32 [0] f64 [0] => {
    <T, N>(batch, spans: *const Span, slots: *const u32) { mixed_product::run::<T>(batch, spans, slots) }
});
