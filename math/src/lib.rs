//! Small dense matrices for CPUs and GPU kernels: the `no_std`, allocation-free core of batchmat.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, core_float_math))]

#[cfg(feature = "std")]
extern crate std;

#[cfg(target_arch = "nvptx64")]
#[macro_use]
mod ptx;

#[cfg(target_has_atomic = "64")]
mod atomic;
pub mod blas;
pub mod dense;
mod factor;
pub mod fast;
pub mod hint;
mod lanes;
pub mod layout;
mod matrix;
mod real;
pub mod recipe;
pub mod routine;
pub mod scalar;
mod status;

#[cfg(target_has_atomic = "64")]
pub use atomic::{Atomic, AtomicValue};
pub use factor::{Checked, Cholesky, LogDeterminant, Lu, RightSides};
pub use lanes::{Lanes, Mask};
pub use matrix::{Packable, SMatrix, SVector, SymMatrix};
pub use real::Real;
pub use status::Status;

/// The folder of this crate's source, for the build script that compiles it to PTX.
#[doc(hidden)]
pub const SOURCE_DIR: &str = env!("CARGO_MANIFEST_DIR");
