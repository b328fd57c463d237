//! SIMD vectors, the instruction sets that have them, and ways to move data into them.

pub mod float_mode;
pub mod level;
pub mod prefetch;
pub mod records;
pub mod strided;
pub mod vector;

pub use level::SimdLevel;

/// Writes out a loop with `$index` as a constant. A turn is compiled only if `$condition` holds.
macro_rules! unroll {
    ($index:ident in [$($value:literal)*] if $condition:expr, $body:block) => {{$({
        const $index: usize = $value;
        if const { $condition } $body
    })*}};
}
pub(crate) use unroll;
