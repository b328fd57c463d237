//! The batched operations, on the CPU and, with the feature `cuda`, on the GPU or the simulator.

#[macro_use]
mod support;

mod blas;
#[cfg(feature = "cuda")]
mod device;
mod field;
#[cfg(any(feature = "glam", feature = "nalgebra", feature = "ndarray"))]
mod interop;
mod invert;
mod large;
mod routines;
