//! The exponential and the logarithm, without branches, so that SIMD lanes take them together.

use super::{is_single, one_nan};
use crate::element::dispatch;
use crate::rules::{exponent, power_of_two};
use crate::{Lanes, Real};
use core::f64::consts::{LOG2_E, SQRT_2};

/// ln 2 as a sum. The first part times any exponent is exact.
#[inline(always)]
fn ln_2<T: Lanes>() -> [T; 2] {
    if is_single::<T::Scalar>() {
        [T::of(45_426.0 / 65_536.0), T::of(1.428_606_820_309_417_3e-6)]
    } else {
        [T::of(2_977_044_472.0 / 4_294_967_296.0), T::of(-4.200_915_072_681_084_6e-11)]
    }
}

/// The polynomial with the first few of these `coefficients`, which start with the constant one.
#[inline(always)]
fn polynomial<T: Lanes, const N: usize>(x: T, coefficients: [f64; N], few: usize) -> T {
    let terms = if is_single::<T::Scalar>() { few } else { N };
    let mut sum = T::of(coefficients[terms - 1]);
    for k in 1..terms {
        sum = sum.mul_add(x, T::of(coefficients[terms - 1 - k]));
    }
    sum
}

/// The nearest whole number to a small value.
#[inline(always)]
fn nearest<T: Lanes>(value: T) -> T {
    let shift = T::of(1.5 / T::Scalar::EPSILON.to_f64());
    (value + shift) - shift
}

/// e to the power `x`, within 1 ulp.
#[inline(always)]
pub fn exp<T: Lanes>(x: T) -> T {
    /// 1 / k! from k = 2 on.
    const SERIES: [f64; 12] = {
        let (mut series, mut k) = ([0.5; 12], 1);
        while k < 12 {
            series[k] = series[k - 1] / (k + 2) as f64;
            k += 1;
        }
        series
    };
    dispatch!(T, {
        let (far, [high, low]) =
            (T::of(if is_single::<T::Scalar>() { 104.0 } else { 746.0 }), ln_2::<T>());
        // Underflow is slow on many CPUs, and common in sums of probabilities.
        let vanishes = x.less(-far);
        let held = T::select(vanishes, T::of(0.0), T::select(far.less(x), far, x));
        let power = nearest(held * T::of(LOG2_E));
        let exact = (-power).mul_add(high, held);
        let rest = (-power).mul_add(low, exact);
        let tail = (rest * rest).mul_add(polynomial(rest, SERIES, 7), -power * low);
        // Two factors span the range, and only the second can round.
        let half = nearest(power * T::of(0.5));
        let value = (T::of(1.0) + (exact + tail)) * power_of_two(half) * power_of_two(power - half);
        T::select(vanishes, T::of(0.0), one_nan(value))
    })
}

/// The natural logarithm, within 1 ulp.
#[inline(always)]
pub fn ln<T: Lanes>(x: T) -> T {
    dispatch!(T, logarithm(x))
}

/// [`ln`] for code that is already dispatched.
#[inline(always)]
pub(crate) fn logarithm<T: Lanes>(x: T) -> T {
    /// 2 / 3, 2 / 5 and so on.
    const SERIES: [f64; 10] = {
        let (mut series, mut k) = ([0.0; 10], 0);
        while k < 10 {
            series[k] = 2.0 / (2 * k + 3) as f64;
            k += 1;
        }
        series
    };
    let (zero, one, infinity, [high, low]) =
        (T::of(0.0), T::of(1.0), T::splat(Real::INFINITY), ln_2::<T>());
    let boost = T::select(x.less(T::splat(Real::MIN_POSITIVE)), T::of((1u64 << 60) as f64), one);
    let normal = x * boost;
    // Clearing the exponent's bits leaves the fraction's.
    let fraction = normal.sub_bits(normal.binade()).or_bits(one);
    let is_high = T::of(SQRT_2).less(fraction);
    let power = exponent(normal) - exponent(boost) + T::select(is_high, one, zero);
    let f = T::select(is_high, fraction * T::of(0.5), fraction) - one;
    // ln(1 + f) is 2 atanh(s), and 2 s is f - s f, so all but f is a small correction.
    let (s, half_square) = (f / (f + T::of(2.0)), f * f * T::of(0.5));
    let series = (s * s).mul_add(polynomial(s * s, SERIES, 5), half_square);
    let value = power.mul_add(high, f - (half_square - s.mul_add(series, power * low)));
    let edge =
        T::select(x.equals(zero), -infinity, T::select(zero.less(x), x, T::splat(Real::NAN)));
    T::select(zero.less(x) & x.less(infinity), value, edge)
}
