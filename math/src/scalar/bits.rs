//! Bit patterns, signs and classes.

use super::{is_single, one_nan};
use crate::{Lanes, Real};

/// The bit pattern. That of an `f32` fills the low half.
#[inline(always)]
pub fn to_bits<T: Real>(x: T) -> u64 {
    if is_single::<T>() { bytemuck::cast::<T, u32>(x).into() } else { bytemuck::cast(x) }
}

/// The number with this bit pattern. An `f32` takes the low half.
#[inline(always)]
pub fn from_bits<T: Real>(bits: u64) -> T {
    if is_single::<T>() { bytemuck::cast(bits as u32) } else { bytemuck::cast(bits) }
}

/// The magnitude.
#[inline(always)]
pub fn abs<T: Lanes>(x: T) -> T {
    one_nan(x.abs())
}

/// `magnitude` with the sign of `sign`. A NaN magnitude gives [`Real::NAN`]. A NaN sign counts as
/// positive, as processors differ in its bit.
#[inline(always)]
pub fn copysign<T: Lanes>(magnitude: T, sign: T) -> T {
    let sign = one_nan(sign);
    // A known sign makes this the GPU's `abs` or `neg`, which return any NaN they like.
    one_nan(concrete!(|magnitude, sign| -> Float { magnitude.copysign(sign) }))
}

/// Whether the sign bit is set, as it is in -0.
#[inline(always)]
pub fn is_sign_negative<T: Real>(x: T) -> bool {
    to_bits(x) >> (8 * size_of::<T>() - 1) == 1
}

/// Whether `x` is NaN.
#[inline(always)]
pub fn is_nan<T: Lanes>(x: T) -> T::Mask {
    !x.equals(x)
}

/// Whether `x` is neither infinite nor NaN.
#[inline(always)]
pub fn is_finite<T: Lanes>(x: T) -> T::Mask {
    crate::rules::is_finite(x)
}

/// Whether `x` is an infinity.
#[inline(always)]
pub fn is_infinite<T: Lanes>(x: T) -> T::Mask {
    x.abs().equals(T::splat(Real::INFINITY))
}
