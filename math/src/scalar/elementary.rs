//! The functions that come from `libm`.
//!
//! It uses a processor's own instructions only for operations that have one right answer, and rustc
//! never fuses its arithmetic, so the same source gives the same bits everywhere. (Processors that
//! compute in x87 registers are the exception.)

use super::one_nan;
use crate::Lanes;
use libm::Libm;

macro_rules! from_libm {
    ($($(#[$doc:meta])* $name:ident($($argument:ident),*) = $libm:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: Lanes>($($argument: T),*) -> T {
            one_nan(concrete!(|$($argument),*| -> Float { Libm::<Float>::$libm($($argument),*) }))
        }
    )*};
}

from_libm! {
    /// The sine of `x` radians.
    sin(x) = sin;
    /// The cosine of `x` radians.
    cos(x) = cos;
    /// The tangent of `x` radians.
    tan(x) = tan;
    /// The angle in [-π/2, π/2] whose sine is `x`.
    asin(x) = asin;
    /// The angle in [0, π] whose cosine is `x`.
    acos(x) = acos;
    /// The angle in [-π/2, π/2] whose tangent is `x`.
    atan(x) = atan;
    /// The angle in [-π, π] of the point `(x, y)`.
    atan2(y, x) = atan2;
    /// 2 to the power `x`.
    exp2(x) = exp2;
    /// The logarithm to base 2.
    log2(x) = log2;
    /// The logarithm to base 10.
    log10(x) = log10;
    /// `x` to the power `y`.
    pow(x, y) = pow;
    /// `x - n y`, exactly, where `n` is `x / y` without its fraction.
    fmod(x, y) = fmod;
    /// `x - n y`, exactly, where `n` is the whole number nearest to `x / y`, and even in a tie.
    remainder(x, y) = remainder;
    /// `sqrt(x² + y²)`, without overflow or underflow on the way.
    hypot(x, y) = hypot;
}

/// The sine and the cosine of `x` radians.
#[inline(always)]
pub fn sin_cos<T: Lanes>(x: T) -> (T, T) {
    (sin(x), cos(x))
}
