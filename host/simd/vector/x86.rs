//! The vectors of x86-64.

use super::wrap::wrap;
use bytemuck::must_cast as cast;
use fearless_simd::{
    Avx2, Avx512, f32x4, f32x8, f32x16, f64x2, f64x4, f64x8, u32x4, u32x8, u32x16,
};
use std::arch::x86_64::*;

wrap! {
    NarrowF32, NarrowMask32: f32, f32x4<Avx2>, u32x4<Avx2>, Avx2;
    vector { type Narrow = Self; type Double = NarrowF64; }
}

wrap! {
    NarrowF64, NarrowMask64: f64, f64x2<Avx2>, u32x4<Avx2>, Avx2;
    vector { type Narrow = Self; type Double = NarrowF64; }
}

macro_rules! avx2 {
    ($name:ident, $mask:ident: $float:ty, $vector:ty, $narrow:ty; $swap_halves:ident, $low:ident, $high:ident, $load:ident) => {
        wrap! {
            $name, $mask: $float, $vector, u32x8<Avx2>, Avx2;
            lanes {
                /// Swaps by XOR: a select would become a masked store, which is slow on AMD.
                #[inline(always)]
                fn blend(mask: $mask, yes: Self, no: Self) -> Self {
                    let (yes, no) = (yes.0.to_bits(), no.0.to_bits());
                    let mask: <$vector as SimdFloat<Avx2>>::Bits = mask.0.to_vector().bitcast();
                    Self((no ^ ((no ^ yes) & mask)).bitcast())
                }
            }
            vector {
                type Narrow = $narrow;
                type Double = Avx2F64;

                const REGISTERS: usize = 16;
                const MASKS_LOADS: bool = true;

                #[inline(always)]
                fn load_first(values: &[$float]) -> Self {
                    // SAFETY: see `Vector`. The mask keeps the access within `values`.
                    cast(unsafe {
                        let words = _mm256_set1_epi32((size_of_val(values) / 4) as i32);
                        let mask = _mm256_cmpgt_epi32(words, cast([0, 1, 2, 3, 4, 5, 6, 7]));
                        $load(values.as_ptr(), mask)
                    })
                }

                /// Crosses the 128-bit halves once, which takes half the shuffles of interleaving.
                #[inline(always)]
                fn zip(self, other: Self, round: u32) -> [Self; 2] {
                    let (a, b) = (cast(self), cast(other));
                    // SAFETY: see `Vector`.
                    cast(unsafe {
                        match round {
                            0 => [$swap_halves::<0x20>(a, b), $swap_halves::<0x31>(a, b)],
                            _ => [$low(a, b), $high(a, b)],
                        }
                    })
                }
            }
        }
    };
}

avx2!(Avx2F32, Avx2Mask32: f32, f32x8<Avx2>, NarrowF32; _mm256_permute2f128_ps, _mm256_unpacklo_ps, _mm256_unpackhi_ps, _mm256_maskload_ps);
avx2!(Avx2F64, Avx2Mask64: f64, f64x4<Avx2>, NarrowF64; _mm256_permute2f128_pd, _mm256_unpacklo_pd, _mm256_unpackhi_pd, _mm256_maskload_pd);

macro_rules! avx512 {
    ($name:ident, $mask:ident: $float:ty, $vector:ty, $narrow:ty; $load:ident, $store:ident) => {
        wrap! {
            $name, $mask: $float, $vector, u32x16<Avx512>, Avx512;
            vector {
                type Narrow = $narrow;
                type Double = Avx512F64;

                const MASKS_LOADS: bool = true;

                #[inline(always)]
                fn look_up(table: &[Self], positions: Self) -> Self {
                    let (positions, second) = (cast(positions), table[1 % table.len()]);
                    // SAFETY: see `Vector`.
                    unsafe {
                        let mut found = _mm512_permutex2var_ps(cast(table[0]), positions, cast(second));
                        for t in 2..table.len() {
                            let here = _mm512_cmpge_epu32_mask(positions, _mm512_set1_epi32(16 * t as i32));
                            found = _mm512_mask_permutexvar_ps(found, here, positions, cast(table[t]));
                        }
                        cast(found)
                    }
                }

                #[inline(always)]
                fn load_first(values: &[$float]) -> Self {
                    // SAFETY: see `Vector`. The mask keeps the access within `values`.
                    cast(unsafe { $load(first_lanes(values.len()) as _, values.as_ptr()) })
                }

                #[inline(always)]
                fn store_first(self, values: &mut [$float]) {
                    // SAFETY: see `Vector`. The mask keeps the access within `values`.
                    unsafe { $store(values.as_mut_ptr(), first_lanes(values.len()) as _, cast(self)) }
                }
            }
        }
    };
}

avx512!(Avx512F32, Avx512Mask32: f32, f32x16<Avx512>, NarrowF32; _mm512_maskz_loadu_ps, _mm512_mask_storeu_ps);
avx512!(Avx512F64, Avx512Mask64: f64, f64x8<Avx512>, NarrowF64; _mm512_maskz_loadu_pd, _mm512_mask_storeu_pd);

#[inline(always)]
fn first_lanes(count: usize) -> u32 {
    (1 << (count % 32)) - 1
}
