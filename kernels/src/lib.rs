//! batchmat's GPU kernels, and the intrinsics for writing your own.
//!
//! On the host this crate holds only the launch geometry. Compiled by `batchmat-builder`, it also has
//! `intrinsics`, a `prelude` with `#[kernel]`, and a panic handler that stops the kernel.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(asm_experimental_arch, link_llvm_intrinsics, stdarch_nvptx)
)]
// With `entries` this is the crate that the builder compiles, and gives the feature to.
#![cfg_attr(all(target_arch = "nvptx64", not(feature = "entries")), feature(macro_attr))]
#![cfg_attr(
    all(target_arch = "nvptx64", feature = "entries"),
    feature(macro_metavar_expr_concat, portable_simd, stmt_expr_attributes)
)]

#[cfg(all(target_arch = "nvptx64", feature = "entries"))]
mod batched;
#[cfg(all(target_arch = "nvptx64", feature = "entries"))]
mod blas;
#[doc(hidden)]
pub mod geometry;
#[cfg(all(target_arch = "nvptx64", feature = "entries"))]
mod group;
#[cfg(target_arch = "nvptx64")]
pub mod intrinsics;
#[cfg(all(target_arch = "nvptx64", feature = "entries"))]
mod line;
#[cfg(all(target_arch = "nvptx64", feature = "entries"))]
mod share;
#[cfg(all(target_arch = "nvptx64", feature = "entries"))]
mod stage;

/// What a kernel needs in scope.
#[cfg(target_arch = "nvptx64")]
pub mod prelude {
    pub use crate::intrinsics::{shared, thread, warp};
    pub use crate::nvvm_internal;
    pub use cuda_std_macros::kernel;
}

/// The folder of this crate's source, for the build script that compiles it to PTX.
pub const SOURCE_DIR: &str = env!("CARGO_MANIFEST_DIR");
#[doc(hidden)]
pub use batchmat_math::SOURCE_DIR as MATH_SOURCE_DIR;
