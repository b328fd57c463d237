//! Rounding to whole numbers, and conversion to integers.

use super::{is_single, one_nan};
use crate::{Lanes, Real};

macro_rules! roundings {
    ($($(#[$doc:meta])* $name:ident / $libm:ident;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: Lanes>(x: T) -> T {
            one_nan(core::cfg_select! {
                target_arch = "nvptx64" => {
                    if is_single::<T::Scalar>() {
                        bytemuck::cast(core::f32::math::$name(bytemuck::cast(x)))
                    } else {
                        bytemuck::cast(core::f64::math::$name(bytemuck::cast(x)))
                    }
                }
                _ => { concrete!(|x| -> Float { libm::Libm::<Float>::$libm(x) }) }
            })
        }
    )*};
}

roundings! {
    /// The whole number at or below `x`.
    floor / floor;
    /// The whole number at or above `x`.
    ceil / ceil;
    /// `x` without its fraction.
    trunc / trunc;
    /// The nearest whole number. Halves go away from zero.
    round / round;
    /// The nearest whole number. Halves go to the even one.
    round_ties_even / roundeven;
}

macro_rules! conversions {
    ($($name:ident -> $integer:ident;)*) => {$(
        #[doc = concat!("`x` without its fraction, or the nearest `", stringify!($integer), "`")]
        /// if that does not fit. NaN gives 0.
        ///
        /// Apply [`round`], [`floor`] or [`ceil`] first to round another way.
        #[inline(always)]
        pub fn $name<T: Real>(x: T) -> $integer {
            if is_single::<T>() {
                bytemuck::cast::<T, f32>(x) as $integer
            } else {
                x.to_f64() as $integer
            }
        }
    )*};
}

conversions! {
    to_i32 -> i32;
    to_u32 -> u32;
    to_i64 -> i64;
    to_u64 -> u64;
}
