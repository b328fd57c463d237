//! The instruction sets that the CPU back end is compiled for.

use std::fmt;

/// The instance of the generic `$function` for the vectors of a level, and of a type or a precision.
///
/// Given a type, those of the other precision are not compiled. Unoptimised vector code takes minutes to compile,
/// so such a build has none.
macro_rules! for_vector {
    ($function:ident $(<$more:ty>)?, $level:expr, of $type:ty) => {
        if const { cfg!(unoptimized) } {
            $function::<$type $(, $more)?>
        } else if const { size_of::<$type>() == size_of::<f32>() } {
            for_vector!(@level $function, $level, [f32 NeonF32 Avx2F32 Avx512F32] $($more)?)
        } else {
            for_vector!(@level $function, $level, [f64 NeonF64 Avx2F64 Avx512F64] $($more)?)
        }
    };
    ($function:ident, $level:expr, $precision:expr) => {
        match $precision {
            $crate::precision::Precision::Single => for_vector!($function, $level, of f32),
            $crate::precision::Precision::Double => for_vector!($function, $level, of f64),
        }
    };
    (@level $function:ident, $level:expr, [$scalar:ident $neon:ident $avx2:ident $avx512:ident] $($more:ty)?) => {{
        use $crate::simd::{SimdLevel, vector};
        match $level {
            #[cfg(target_arch = "aarch64")]
            SimdLevel::Neon => $function::<vector::arm::$neon $(, $more)?>,
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx2 => $function::<vector::x86::$avx2 $(, $more)?>,
            #[cfg(target_arch = "x86_64")]
            SimdLevel::Avx512 => $function::<vector::x86::$avx512 $(, $more)?>,
            _ => $function::<$scalar $(, $more)?>,
        }
    }};
}
pub(crate) use for_vector;

/// An instruction set of the CPU back end. All give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SimdLevel {
    /// No vectors: any CPU. Fused multiply-adds are emulated where the CPU has none.
    Scalar,
    /// 128-bit vectors on 64-bit Arm.
    Neon,
    /// 256-bit vectors with fused multiply-add on x86-64.
    Avx2,
    /// 512-bit vectors on x86-64, from Ice Lake and Zen 4 on.
    Avx512,
}

impl SimdLevel {
    /// The levels that this CPU supports, the best last.
    pub fn supported() -> impl Iterator<Item = Self> {
        [Self::Scalar, Self::Neon, Self::Avx2, Self::Avx512]
            .into_iter()
            .filter(|level| level.is_supported())
    }

    pub(crate) fn is_supported(self) -> bool {
        match self {
            #[cfg(target_arch = "aarch64")]
            Self::Neon => fearless_simd::Level::new().as_neon().is_some(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => fearless_simd::Level::new().as_avx2().is_some(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => fearless_simd::Level::new().as_avx512().is_some(),
            level => level == Self::Scalar,
        }
    }
}

impl Default for SimdLevel {
    /// The best level that this CPU supports.
    fn default() -> Self {
        Self::supported().last().unwrap_or(Self::Scalar)
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Scalar => "scalar",
            Self::Neon => "NEON",
            Self::Avx2 => "AVX2",
            Self::Avx512 => "AVX-512",
        })
    }
}
