//! batchmat's GPU kernels, and the intrinsics for writing your own.
//!
//! On the host this crate holds only the launch geometry. Compiled by `batchmat-builder`, it also has
//! `intrinsics`, a `prelude` with `#[kernel]`, and a panic handler that stops the kernel.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(
        asm_experimental_arch,
        link_llvm_intrinsics,
        portable_simd,
        stdarch_nvptx,
        stmt_expr_attributes
    )
)]
// With `entries` this is the crate that the builder compiles, and gives the feature to.
#![cfg_attr(all(target_arch = "nvptx64", not(feature = "entries")), feature(macro_attr))]
#![cfg_attr(all(target_arch = "nvptx64", feature = "entries"), feature(macro_metavar_expr_concat))]

/// Keeps a kernel if its type's precision is being built.
#[cfg(all(target_arch = "nvptx64", feature = "entries"))]
macro_rules! if_built {
    ($(f32)? $(c32)?: $($kernel:tt)*) => { #[cfg(feature = "f32")] $($kernel)* };
    ($type:ident: $($kernel:tt)*) => { #[cfg(feature = "f64")] $($kernel)* };
}

#[cfg(all(target_arch = "nvptx64", feature = "entries"))]
mod batched;
#[cfg(all(target_arch = "nvptx64", feature = "entries"))]
mod blas;
#[cfg(all(target_arch = "nvptx64", feature = "field"))]
mod field;
#[doc(hidden)]
pub mod geometry;
#[cfg(all(target_arch = "nvptx64", feature = "entries"))]
mod group;
#[cfg(target_arch = "nvptx64")]
pub mod intrinsics;
#[cfg(all(target_arch = "nvptx64", feature = "entries"))]
mod line;
#[cfg(target_arch = "nvptx64")]
#[doc(hidden)]
pub mod map;
#[cfg(target_arch = "nvptx64")]
mod outcome;
#[cfg(all(target_arch = "nvptx64", feature = "entries"))]
mod share;
#[cfg(target_arch = "nvptx64")]
#[cfg_attr(not(feature = "entries"), expect(dead_code, reason = "`map` needs only a part"))]
mod stage;

/// What a kernel needs in scope.
#[cfg(target_arch = "nvptx64")]
pub mod prelude {
    pub use crate::intrinsics::{shared, thread, warp};
    pub use crate::nvvm_internal;
    pub use cuda_std_macros::kernel;
}

/// Makes the GPU kernels of a function from `map!`, for each of these types. On the host it is empty.
///
/// ```
/// # use batchmat_math::{Checks, Number, map};
/// # map!(struct Step; fn step<T: Number>(x: &mut T) -> Checks<T> { Checks::new() });
/// batchmat_kernels::map_kernel!(Step, f32, f64);
/// ```
#[macro_export]
macro_rules! map_kernel {
    ($map:ident, $($type:ident),+) => {$(
        #[cfg(target_arch = "nvptx64")]
        const _: () = {
            type Array = *mut ::core::primitive::$type;

            #[unsafe(export_name = concat!("map_", stringify!($map), "_", stringify!($type)))]
            unsafe extern "ptx-kernel" fn kernel(
                a: Array, b: Array, c: Array, d: Array, e: Array, f: Array,
                g: Array, h: Array, i: Array, j: Array, k: Array, l: Array,
                statuses: *mut u8,
                errors: *mut f32,
                call: $crate::geometry::map::Call,
            ) {
                let arrays = [a, b, c, d, e, f, g, h, i, j, k, l];
                // SAFETY: only batchmat launches it without an `unsafe` of the user's.
                unsafe { $crate::map::run::<$map, _>(arrays, statuses.cast(), errors, call) }
            }
        };
    )+};
}

/// The folder of this crate's source, for the build script that compiles it to PTX.
pub const SOURCE_DIR: &str = env!("CARGO_MANIFEST_DIR");
#[doc(hidden)]
pub use batchmat_math::SOURCE_DIR as MATH_SOURCE_DIR;
