//! Small dense matrices for CPUs and GPU kernels: the `no_std`, allocation-free core of batchmat.
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(asm_experimental_arch, core_float_math))]

#[cfg(all(feature = "std", not(any(target_os = "none", target_os = "cuda"))))]
extern crate std;

#[cfg(target_arch = "nvptx64")]
#[macro_use]
mod ptx;

#[cfg(target_has_atomic = "64")]
mod atomic;
mod element;
mod factor;
pub mod fast;
pub mod hint;
mod index;
mod item;
mod matrix;
pub mod scalar;
mod status;

// The parts of batchmat's back ends, which may change in any release. Each uses only those above it.
#[doc(hidden)]
pub mod rules;

#[doc(hidden)]
pub mod group;

#[doc(hidden)]
pub mod operand;

#[doc(hidden)]
pub mod tile;

#[doc(hidden)]
pub mod linalg;

#[doc(hidden)]
pub mod checked;

#[doc(hidden)]
pub mod careful;

#[doc(hidden)]
pub mod op;

#[doc(hidden)]
pub mod field;

#[doc(hidden)]
pub mod blas;

#[doc(hidden)]
pub mod map;

#[cfg(target_has_atomic = "64")]
pub use atomic::{Atomic, AtomicValue};
pub use element::{Entry, Field, Lanes, Mask, Real};
pub use factor::{
    Checked, Checks, Cholesky, ComplexSquare, Eigen, LogDeterminant, Lu, Qr, RightSides, Svd,
};
pub use item::{Item, Number, select};
pub use map::Map;
pub use matrix::{Packable, SMatrix, SVector, SymMatrix};
pub use num_complex::Complex;
pub use status::Status;

#[doc(hidden)]
pub use bytemuck;

/// The folder of this crate's source, for the build script that compiles it to PTX.
#[doc(hidden)]
pub const SOURCE_DIR: &str = env!("CARGO_MANIFEST_DIR");
