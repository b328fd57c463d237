//! Squares, roots and special products.

use super::{is_infinite, max, one_nan};
use crate::{Lanes, Real, SVector};

/// `x * x`.
#[inline(always)]
pub fn square<T: Lanes>(x: T) -> T {
    one_nan(x * x)
}

/// The square root, correctly rounded.
#[inline(always)]
pub fn sqrt<T: Lanes>(x: T) -> T {
    // LLVM drops a plain test for NaN around a square root, and leaves the NaN of the processor.
    let root = T::select(x.equals(T::of(0.0)), x, x.abs().sqrt());
    T::select(T::of(0.0).less(x) | x.equals(T::of(0.0)), root, T::splat(Real::NAN))
}

/// `1 / sqrt(x)`, with each of the two steps correctly rounded.
#[inline(always)]
pub fn rsqrt<T: Lanes>(x: T) -> T {
    one_nan(T::of(1.0) / x.sqrt())
}

/// The sum of the squares, fused and in order, as in [`SVector::norm_squared`].
#[inline(always)]
pub fn sum_of_squares<T: Lanes, const N: usize>(values: [T; N]) -> T {
    one_nan(SVector::new(values).norm_squared())
}

/// `sqrt(x² + y² + z²)`, without overflow or underflow on the way.
#[inline(always)]
pub fn hypot3<T: Lanes>(x: T, y: T, z: T) -> T {
    scaled_norm(SVector::new([x, y, z]))
}

/// `sqrt(x² + y² + z² + w²)`, without overflow or underflow on the way.
#[inline(always)]
pub fn hypot4<T: Lanes>(x: T, y: T, z: T, w: T) -> T {
    scaled_norm(SVector::new([x, y, z, w]))
}

#[inline(always)]
fn scaled_norm<T: Lanes, const N: usize>(values: SVector<T, N>) -> T {
    let mut largest = T::splat(Real::MIN_POSITIVE);
    for k in 0..N {
        largest = max(largest, values[k].abs());
    }
    let scale = largest.binade();
    let norm = (values * (T::of(1.0) / scale)).norm() * scale;
    // As in `hypot`, an infinity outranks a NaN.
    T::select(is_infinite(largest), largest, one_nan(norm))
}

/// `a * b`, rounded toward zero. A finite product never becomes infinite.
#[inline(always)]
pub fn mul_toward_zero<T: Real>(a: T, b: T) -> T {
    one_nan(core::cfg_select! {
        target_arch = "nvptx64" => {
            if super::is_single::<T>() {
                ptx!("mul.rz.f32", reg32, f32, a, b)
            } else {
                ptx!("mul.rz.f64", reg64, f64, a, b)
            }
        }
        _ => {{
            let nearest = a * b;
            // The rounding error keeps its sign even where it underflows to zero.
            let error = a.abs().mul_add(b.abs(), -nearest.abs());
            let rounded_outward = super::is_sign_negative(error) && !super::is_nan(error);
            super::from_bits(super::to_bits(nearest) - u64::from(rounded_outward))
        }}
    })
}

/// The low 32 bits of the product of the low 24 bits of `a` and `b`, like CUDA's `__umul24`.
#[inline(always)]
pub const fn mul24(a: u32, b: u32) -> u32 {
    (a & 0xff_ffff).wrapping_mul(b & 0xff_ffff)
}

/// [`mul24`] with the 24 bits read as signed numbers, like CUDA's `__mul24`.
#[inline(always)]
pub const fn mul24_signed(a: i32, b: i32) -> i32 {
    (a << 8 >> 8).wrapping_mul(b << 8 >> 8)
}
