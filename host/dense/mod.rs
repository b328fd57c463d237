//! SIMD kernels on one matrix of any size, whose rows are vectors. They neither scale nor judge.
//!
//! All the work of cubic cost is in [`tile`]. No result depends on the width of the vectors or on the
//! threads. The functions that are generic over a vector need the CPU to support it.

pub mod cholesky;
mod copy;
pub mod gemm;
pub mod inverse;
pub mod lu;
mod rows;
pub mod single;
mod sums;
mod threads;
mod tiles;
mod triangle;

pub use copy::copy;
pub use rows::{Padded, Rows, position, positions, size_of_lanes, trimmed};
pub use sums::{merge_rows, row_sums};
pub use threads::pieces;
pub use tiles::{WIDEST_STRIP, subtract_product, tile};
pub use triangle::{Diagonal, Triangle};
