//! SIMD vectors, the instruction sets that have them, and ways to move data into them.

pub mod float_mode;
pub mod level;
pub mod prefetch;
pub mod strided;
pub mod vector;

pub use level::SimdLevel;
