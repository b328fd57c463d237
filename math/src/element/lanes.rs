//! The arithmetic that the algorithms need, from a scalar or from a SIMD vector.

use crate::Real;
use bytemuck::Pod;
use core::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

/// One truth value per lane.
pub trait Mask: Copy + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> {
    /// Whether any lane is true.
    fn any(self) -> bool;
}

impl Mask for bool {
    #[inline(always)]
    fn any(self) -> bool {
        self
    }
}

/// One number per lane: `f32`, `f64`, or a SIMD vector whose lanes belong to different matrices.
///
/// Every operation has one right answer, so a lane holds the same bits whatever carries it.
pub trait Lanes:
    Pod
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The type of one lane.
    type Scalar: Real;
    /// The result of a comparison.
    type Mask: Mask;

    /// `value` in every lane.
    fn splat(value: Self::Scalar) -> Self;
    /// `self * factor + addend`, rounded once.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// The magnitude.
    fn abs(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The larger of the two. With a NaN or two zeros it may be either, by the processor;
    /// [`scalar::max`](crate::scalar::max) is the same everywhere.
    fn larger(self, other: Self) -> Self;
    /// The smaller of the two, with the same freedom.
    fn smaller(self, other: Self) -> Self;
    /// `self < other`.
    fn less(self, other: Self) -> Self::Mask;
    /// `self == other`.
    fn equals(self, other: Self) -> Self::Mask;
    /// Whether the bit pattern is less. Both have no sign bit, and no bit past their high words.
    fn less_words(self, other: Self) -> Self::Mask;
    /// `yes` where `mask` is true, and `no` elsewhere.
    fn select(mask: Self::Mask, yes: Self, no: Self) -> Self;
    /// The bits that both have set.
    fn and_bits(self, other: Self) -> Self;
    /// The bits that either has set.
    fn or_bits(self, other: Self) -> Self;
    /// The one with the larger high word, as an integer. Among [sizes](Lanes::size), it keeps a NaN.
    fn larger_words(self, other: Self) -> Self;
    /// The wrapping difference of the two bit patterns, as integers.
    fn sub_bits(self, other: Self) -> Self;
    /// The bit pattern, shifted toward the sign.
    fn shift_bits_left(self, places: u32) -> Self;
    /// The bit pattern, shifted away from the sign, with zeros coming in.
    fn shift_bits_right(self, places: u32) -> Self;

    /// The natural logarithm, as [`scalar::ln`](crate::scalar::ln).
    #[inline(always)]
    fn ln(self) -> Self {
        crate::scalar::logarithm(self)
    }

    /// Calls `work`, which must be inlined, in a function that may use this type's instructions,
    /// whatever the program was compiled for.
    #[doc(hidden)]
    #[inline(always)]
    fn dispatch<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    /// [`Lanes::select`] for a result that is stored where `no` came from.
    ///
    /// The compiler turns such a select into a masked store, which some CPUs run slowly.
    #[inline(always)]
    fn blend(mask: Self::Mask, yes: Self, no: Self) -> Self {
        Self::select(mask, yes, no)
    }

    /// `value`, rounded to the scalar type, in every lane.
    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::splat(Self::Scalar::from_f64(value))
    }

    /// The mask that is false in every lane.
    #[inline(always)]
    fn never() -> Self::Mask {
        Self::of(0.0).less(Self::of(0.0))
    }

    /// The mask that is `value` in every lane.
    #[inline(always)]
    fn always(value: bool) -> Self::Mask {
        if value { !Self::never() } else { Self::never() }
    }

    /// The value, cut to its high word.
    #[inline(always)]
    fn high(self) -> Self {
        self.and_bits(Self::splat(Self::Scalar::from_high_word(u32::MAX)))
    }

    /// The magnitude, cut to its high word.
    #[inline(always)]
    fn size(self) -> Self {
        self.and_bits(Self::splat(Self::Scalar::from_high_word(u32::MAX >> 1)))
    }

    /// The larger of this, which must be a size, and the [`Lanes::size`] of `entry`, which wins if NaN.
    #[inline(always)]
    fn or_size_of(self, entry: Self) -> Self {
        self.larger_words(entry.size())
    }

    /// [`Lanes::or_size_of`], with a low word that is zero only if both were.
    #[inline(always)]
    fn or_magnitude_of(self, entry: Self) -> Self {
        if size_of::<Self>() > size_of::<Self::Scalar>() {
            // A vector takes the larger of each word.
            return self.larger_words(entry.abs());
        }
        let both = self.or_bits(entry);
        self.or_size_of(entry).or_bits(both.sub_bits(both.high()))
    }

    /// [`Lanes::or_size_of`] where a NaN may be lost, which saves a GPU an instruction.
    #[inline(always)]
    fn or_size_of_number(self, entry: Self) -> Self {
        if cfg!(target_arch = "nvptx64") && size_of::<Self>() == 4 {
            self.larger(entry.abs())
        } else {
            self.or_size_of(entry)
        }
    }

    /// The power of two at or below the magnitude: 0 for a subnormal, infinity for a NaN.
    #[inline(always)]
    fn binade(self) -> Self {
        self.and_bits(Self::splat(Self::Scalar::INFINITY))
    }
}
