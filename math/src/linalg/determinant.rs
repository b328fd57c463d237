//! A determinant that neither overflows nor underflows on the way.

use crate::rules::{exponent, times_power_of_two, unit_scale};
use crate::{Lanes, Real};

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
        let logarithm =
            self.exponent.mul_add(V::of(core::f64::consts::LN_2), self.fraction.abs().ln());
        [sign, V::select(is_zero, -V::splat(Real::INFINITY), logarithm)]
    }
}
