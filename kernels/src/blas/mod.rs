//! The kernels of the dense routines. Most only spread a `Routine`'s items over the grid.

mod entries;
mod fourier;
pub mod gemm;
mod spread;
