//! The vectors of 64-bit Arm.

use super::wrap::wrap;
use fearless_simd::{Neon, f32x4, f64x2, u32x4};

wrap! {
    NeonF32, NeonMask32: f32, f32x4<Neon>, u32x4<Neon>, Neon;
    vector { type Narrow = Self; type Double = NeonF64; }
}

wrap! {
    NeonF64, NeonMask64: f64, f64x2<Neon>, u32x4<Neon>, Neon;
    vector { type Narrow = Self; type Double = NeonF64; }
}
