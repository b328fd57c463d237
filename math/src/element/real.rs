//! The scalar types.

use crate::Lanes;
use core::fmt::{Debug, Display};
use core::ops::{AddAssign, DivAssign, MulAssign, SubAssign};

mod sealed {
    pub trait Sealed {}
}

/// `f32` or `f64`.
pub trait Real:
    sealed::Sealed
    + Lanes<Scalar = Self, Mask = bool>
    + crate::Packable
    + PartialOrd
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + Default
    + Debug
    + Display
    + Send
    + Sync
{
    /// `"f32"` or `"f64"`.
    const NAME: &'static str;
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The distance from 1 to the next larger number.
    const EPSILON: Self;
    /// The smallest positive normal number.
    const MIN_POSITIVE: Self;
    /// The largest finite number.
    const MAX: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// The one NaN pattern that fills a failed result on every back end.
    const NAN: Self;
    /// The number of stored bits below the exponent.
    const FRACTION_BITS: u32;

    /// The nearest number of this type.
    fn from_f64(value: f64) -> Self;
    /// The index of a row or a column.
    fn from_index(index: usize) -> Self;
    /// The same number as an `f64`.
    fn to_f64(self) -> f64;
    /// The 32 bits that start with the sign.
    fn high_word(self) -> u32;
    /// The number that starts with these 32 bits and has zeros after them.
    fn from_high_word(word: u32) -> Self;

    /// As [`Real::from_f64`], with every zero +0 and every NaN [`Real::NAN`].
    #[doc(hidden)]
    #[inline(always)]
    fn narrowed(value: f64) -> Self {
        if value.is_nan() { Self::NAN } else { Self::from_f64(value) + Self::ZERO }
    }
}

/// Calls the correctly rounded `$method` that inlines best on the target.
macro_rules! exact {
    ($float:ident::$method:ident / $libm:ident ($($argument:expr),*)) => {
        core::cfg_select! {
            target_arch = "nvptx64" => { core::$float::math::$method($($argument),*) }
            all(feature = "std", not(target_os = "none")) => { $float::$method($($argument),*) }
            _ => { libm::Libm::<$float>::$libm($($argument),*) }
        }
    };
}

macro_rules! real {
    ($float:ident, $bits:ident, nan = $nan:literal) => {
        impl sealed::Sealed for $float {}

        impl Real for $float {
            const NAME: &'static str = stringify!($float);
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const EPSILON: Self = $float::EPSILON;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;
            const MAX: Self = $float::MAX;
            const INFINITY: Self = $float::INFINITY;
            const NAN: Self = $float::from_bits($nan);
            const FRACTION_BITS: u32 = $float::MANTISSA_DIGITS - 1;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as $float
            }
            #[inline(always)]
            fn from_index(index: usize) -> Self {
                index as i32 as $float
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn high_word(self) -> u32 {
                (self.to_bits() >> ($bits::BITS - 32)) as u32
            }
            #[inline(always)]
            fn from_high_word(word: u32) -> Self {
                Self::from_bits($bits::from(word) << ($bits::BITS - 32))
            }
        }

        impl Lanes for $float {
            type Scalar = Self;
            type Mask = bool;

            #[inline(always)]
            fn dispatch<R>(work: impl FnOnce() -> R) -> R {
                super::dispatch::with_fused_instructions(work)
            }
            #[inline(always)]
            fn splat(value: Self) -> Self {
                value
            }
            #[inline(always)]
            #[allow(clippy::disallowed_methods, reason = "this is the one that checks the target")]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                // Without the instruction, `std` calls MinGW's function, which rounds wrongly.
                if cfg!(all(windows, target_env = "gnu", not(target_feature = "fma"))) {
                    return libm::Libm::<$float>::fma(self, factor, addend);
                }
                exact!($float::mul_add / fma(self, factor, addend))
            }
            #[inline(always)]
            fn abs(self) -> Self {
                $float::abs(self)
            }
            #[inline(always)]
            fn sqrt(self) -> Self {
                exact!($float::sqrt / sqrt(self))
            }
            #[inline(always)]
            fn larger(self, other: Self) -> Self {
                // Each form is the cheapest on its target. A GPU has no maximum of f64.
                if cfg!(target_arch = "nvptx64") && $bits::BITS == 32 {
                    self.max(other)
                } else {
                    Self::select(self > other, self, other)
                }
            }
            #[inline(always)]
            fn smaller(self, other: Self) -> Self {
                if cfg!(target_arch = "nvptx64") && $bits::BITS == 32 {
                    self.min(other)
                } else {
                    Self::select(self < other, self, other)
                }
            }
            #[inline(always)]
            fn less(self, other: Self) -> bool {
                self < other
            }
            #[inline(always)]
            fn equals(self, other: Self) -> bool {
                self == other
            }
            #[inline(always)]
            fn less_words(self, other: Self) -> bool {
                self.high_word() < other.high_word()
            }
            #[inline(always)]
            fn select(mask: bool, yes: Self, no: Self) -> Self {
                core::hint::select_unpredictable(mask, yes, no)
            }
            #[inline(always)]
            fn and_bits(self, other: Self) -> Self {
                Self::from_bits(self.to_bits() & other.to_bits())
            }
            #[inline(always)]
            fn larger_words(self, other: Self) -> Self {
                let (one, other) = (self.high_word(), other.high_word());
                Self::from_high_word(core::cfg_select! {
                    // The compiler would turn the maximum into a comparison and a select of floats.
                    target_arch = "nvptx64" => { ptx!("max.u32", reg32, u32, one, other) }
                    _ => { one.max(other) }
                })
            }
            #[inline(always)]
            fn sub_bits(self, other: Self) -> Self {
                Self::from_bits(self.to_bits().wrapping_sub(other.to_bits()))
            }
            #[inline(always)]
            fn or_bits(self, other: Self) -> Self {
                Self::from_bits(self.to_bits() | other.to_bits())
            }
            #[inline(always)]
            fn shift_bits_left(self, places: u32) -> Self {
                Self::from_bits(self.to_bits() << places)
            }
            #[inline(always)]
            fn shift_bits_right(self, places: u32) -> Self {
                Self::from_bits(self.to_bits() >> places)
            }
        }
    };
}

real!(f32, u32, nan = 0x7fc0_0000);
real!(f64, u64, nan = 0x7ff8_0000_0000_0000);
