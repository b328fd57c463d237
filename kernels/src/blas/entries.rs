//! The entry points, named `blas_routine_type`.
#![expect(improper_ctypes_definitions, reason = "both sides are Rust, and some options are empty")]

use super::{fourier, gemm, spread::spread};
use crate::prelude::*;
use batchmat_math::blas::fourier::{Direct, Pass, Reversal, Roots};
use batchmat_math::blas::pipeline::{Begin, Finish, Growth};
use batchmat_math::blas::{
    Array, Call, Entrywise, Interchange, Product, RankOne, Search, Selection, TriangularProduct,
    TriangularSolve,
};
use core::marker::PhantomData;

/// Defines a kernel per type. Pointers are parameters of their own, which makes their loads global.
macro_rules! entries {
    ($($name:ident: $routine:ty, $operands:tt => $($body:ident)::+;)*) => {$(
        entries!(@one ${concat(blas_, $name, _f32)}, f32, $routine, $operands, $($body)::+);
        entries!(@one ${concat(blas_, $name, _f64)}, f64, $routine, $operands, $($body)::+);
    )*};
    (@one $entry:ident, $type:ty, $routine:ty, [$($operand:ident),*], $($body:ident)::+) => {
        /// # Safety
        /// The operands are as the routine describes them, and the launch is as its body does.
        #[kernel]
        pub unsafe fn $entry(
            call: Call<$routine, { [$(stringify!($operand)),*].len() }>,
            skip: *const u32,
            $($operand: *mut u8),*
        ) {
            let selection = Selection { skip, skip_stride: call.skip_stride };
            let starts = [$($operand),*];
            let operands =
                core::array::from_fn(|i| Array { start: starts[i], geometry: call.geometries[i] });
            // SAFETY: the host keeps the contract above.
            unsafe { $($body)::+(PhantomData::<$type>, call.routine, operands, selection) }
        }
    };
}

entries! {
    entrywise: Entrywise, [a, b, c] => spread;
    search: Search, [x, position] => spread;
    interchange: Interchange, [a, pivots] => spread;
    product: Product, [a, b, c] => spread;
    tiled_product: Product, [a, b, c] => gemm::multiply;
    rank_one: RankOne, [x, y, a] => spread;
    triangular_product: TriangularProduct, [a, b] => spread;
    triangular_solve: TriangularSolve, [a, b] => spread;
    begin: Begin, [copies, vectors, input] => spread;
    growth: Growth, [copies, vectors] => spread;
    finish: Finish, [copies, vectors, input, output, statuses, errors] => spread;
    fourier_direct: Direct, [x, y] => spread;
    fourier_reversal: Reversal, [x, y] => spread;
    fourier_pass: Pass, [x] => spread;
    fourier_tiles: Roots, [x, y] => fourier::transform;
}
