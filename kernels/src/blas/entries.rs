//! The entry points, named `blas_routine_type`.
#![expect(improper_ctypes_definitions, reason = "both sides are Rust, and some options are empty")]

use super::{fourier, gemm, spread::spread};
use crate::prelude::*;
use batchmat_math::blas::fourier::{Direct, Pass, Reversal, Roots};
use batchmat_math::blas::pipeline::{Begin, Finish, Growth};
use batchmat_math::blas::{
    Array, Call, Entrywise, Geometry, Interchange, Product, RankOne, Search, TriangularProduct,
    TriangularSolve,
};

/// Defines a kernel per type `T`. Pointers are parameters of their own, so their loads are global.
macro_rules! entries {
    ($($name:ident: $routine:ty, $operands:tt => $body:path;)*) => {$(
        entries!(@one ${concat(blas_, $name, _f32)}, f32, $routine, $operands, $body);
        entries!(@one ${concat(blas_, $name, _f64)}, f64, $routine, $operands, $body);
    )*};
    (@one $entry:ident, $type:ty, $routine:ty, [$($operand:ident),*], $body:path) => {
        /// # Safety
        /// The operands are as the routine describes them, and the launch is as its body does.
        #[kernel]
        pub unsafe fn $entry(
            call: Call<$routine, { [$(stringify!($operand)),*].len() }>,
            skip: *mut u8,
            $($operand: *mut u8),*
        ) {
            type T = $type;
            let geometry = Geometry { batch_stride: call.skip_stride, ..Geometry::default() };
            let starts = [$($operand),*];
            let operands =
                core::array::from_fn(|i| Array { start: starts[i], geometry: call.geometries[i] });
            // SAFETY: the host keeps the contract above.
            unsafe { $body(call.routine, operands, Array { start: skip, geometry }) }
        }
    };
}

entries! {
    entrywise: Entrywise, [a, b, c] => spread::<T, _>;
    search: Search, [x, position] => spread::<T, _>;
    interchange: Interchange, [a, pivots] => spread::<T, _>;
    product: Product, [a, b, c] => spread::<T, _>;
    tiled_product: Product, [a, b, c] => gemm::multiply::<T>;
    rank_one: RankOne, [x, y, a] => spread::<T, _>;
    triangular_product: TriangularProduct, [a, b] => spread::<T, _>;
    triangular_solve: TriangularSolve, [a, b] => spread::<T, _>;
    begin: Begin, [copies, vectors, input] => spread::<T, _>;
    growth: Growth, [copies, vectors] => spread::<T, _>;
    finish: Finish, [copies, vectors, input, output, statuses, errors] => spread::<T, _>;
    fourier_direct: Direct, [x, y] => spread::<T, _>;
    fourier_reversal: Reversal, [x, y] => spread::<T, _>;
    fourier_pass: Pass, [x] => spread::<T, _>;
    fourier_tiles: Roots, [x, y] => fourier::transform::<T>;
}
