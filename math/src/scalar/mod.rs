//! Functions of `f32` and `f64` that give the same bits on the host and on the GPU.
//!
//! They need no bound but [`Real`], and those from numbers to numbers take SIMD [`Lanes`] too. The methods of `std` do not exist on the device, and their
//! results depend on the platform; these come from `libm`, from series, or from correctly rounded instructions.
//! A NaN result is always [`Real::NAN`], except from [`from_bits`].
//!
//! ```
//! use batchmat_math::Real;
//! use batchmat_math::scalar::{Constants, atan2, hypot};
//!
//! fn polar<T: Real>(x: T, y: T) -> (T, T) {
//!     (hypot(x, y), atan2(y, x) / T::TAU)
//! }
//! assert_eq!(polar(0.0_f32, 2.0), (2.0, 0.25));
//! ```
//!
//! For integers, `core` already works on both sides: `min`, `max`, `clamp`, `leading_zeros`,
//! `trailing_zeros`, `count_ones` and `next_multiple_of`.

/// Evaluates `$body` in each lane of `T`, with `$float` naming its type and the arguments cast to that.
macro_rules! concrete {
    (|$($argument:ident),*| -> $float:ident $body:block) => {
        $crate::scalar::each_lane([$($argument),*], #[inline(always)] |[$($argument),*]| {
            if const { $crate::scalar::is_single::<T::Scalar>() } {
                concrete!(f32, $($argument),* => $float $body)
            } else {
                concrete!(f64, $($argument),* => $float $body)
            }
        })
    };
    ($type:ident, $($argument:ident),* => $float:ident $body:block) => {{
        type $float = $type;
        $(let $argument: $float = bytemuck::cast($argument);)*
        bytemuck::cast($body)
    }};
}

mod arithmetic;
mod bits;
mod constants;
mod elementary;
mod exponential;
mod order;
mod rounding;

pub use arithmetic::*;
pub use bits::*;
pub use constants::Constants;
pub use elementary::*;
pub(crate) use exponential::logarithm;
pub use exponential::{exp, ln};
pub use order::*;
pub use rounding::*;

use crate::{Lanes, Real};
use bytemuck::{cast_slice, cast_slice_mut};
use core::slice::{from_mut, from_ref};

/// Whether `T` is `f32`. Otherwise it is `f64`.
pub(crate) const fn is_single<T: Real>() -> bool {
    size_of::<T>() == size_of::<f32>()
}

/// Replaces any NaN, whose sign and payload depend on the processor, by the one pattern.
#[inline(always)]
pub(crate) fn one_nan<T: Lanes>(x: T) -> T {
    T::select(is_nan(x), T::splat(Real::NAN), x)
}

/// Applies a function of scalars to each lane.
#[inline(always)]
fn each_lane<T: Lanes, const N: usize>(
    arguments: [T; N],
    function: impl Fn([T::Scalar; N]) -> T::Scalar,
) -> T {
    let mut result = arguments[0];
    for (lane, value) in cast_slice_mut(from_mut(&mut result)).iter_mut().enumerate() {
        *value = function(core::array::from_fn(|k| cast_slice(from_ref(&arguments[k]))[lane]));
    }
    result
}
