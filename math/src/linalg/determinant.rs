//! A determinant that neither overflows nor underflows on the way.

use crate::rules::{exponent, times_power_of_two, unit_scale};
use crate::{Lanes, Real};
use core::f64::consts::{LN_2, SQRT_2};

/// The number `fraction` times 2 to the `exponent`.
#[derive(Clone, Copy, Debug)]
pub struct Determinant<V> {
    /// Zero, or of a magnitude in [1, 2).
    pub fraction: V,
    /// A whole number.
    pub exponent: V,
}

impl<V: Lanes> Determinant<V> {
    /// The determinant of no rows.
    #[inline(always)]
    pub fn one() -> Self {
        Self { fraction: V::of(1.0), exponent: V::of(0.0) }
    }

    /// Multiplies by a normal number or zero.
    #[inline(always)]
    pub fn multiply(&mut self, factor: V) {
        let product = self.fraction * factor;
        self.fraction = product * unit_scale(product);
        self.exponent = self.exponent + exponent(product);
    }

    /// The value, which may leave the type's range.
    #[inline(always)]
    pub fn value(self) -> V {
        // Adding zero gives every zero the same sign.
        times_power_of_two(self.fraction, self.exponent) + V::of(0.0)
    }

    /// The sign and the logarithm of the magnitude: 0 and -inf for a zero.
    #[inline(always)]
    pub fn logarithm(self) -> [V; 2] {
        let (zero, one) = (V::of(0.0), V::of(1.0));
        let is_zero = self.fraction.equals(zero);
        let sign = V::select(is_zero, zero, V::select(self.fraction.less(zero), -one, one));
        let (size, half) = (self.fraction.abs(), V::of(0.5));
        let is_low = size.less(V::of(SQRT_2));
        let near_one = V::select(is_low, size, size * half);
        let exponent = V::select(is_low, self.exponent, self.exponent + one);
        let logarithm = exponent.mul_add(V::of(LN_2), logarithm_near_one(near_one));
        [sign, V::select(is_zero, -V::splat(Real::INFINITY), logarithm)]
    }
}

/// The logarithm of an x from √½ to √2, in all lanes at once.
///
/// It is the series of 2 atanh s, for s = (x - 1) / (x + 1), with the exact x - 1 taken out of it.
#[inline(always)]
fn logarithm_near_one<V: Lanes>(x: V) -> V {
    let excess = x - V::of(1.0);
    let s = excess / (excess + V::of(2.0));
    let terms = if size_of::<V::Scalar>() == size_of::<f32>() { 4 } else { 10 };
    let mut series = V::of(2.0 / f64::from(2 * terms + 1));
    for term in 1..terms {
        series = series.mul_add(s * s, V::of(2.0 / f64::from(2 * (terms - term) + 1)));
    }
    s.mul_add(series.mul_add(s * s, -excess), excess)
}
