//! Sizes with the digits of an `f64` and no limit on their range.

use std::f64::consts::LN_2;
use std::iter::Sum;
use std::ops::{Add, Div, Mul};

/// A number that is not negative. The fraction is in [1, 2), so the fields' order is the numbers'.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Magnitude {
    exponent: i64,
    fraction: f64,
}

/// For an exponent in the normal range.
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Magnitude {
    pub const ZERO: Self = Self { exponent: i64::MIN / 4, fraction: 0.0 };
    pub const ONE: Self = Self { exponent: 0, fraction: 1.0 };

    /// |value| 2^exponent, for a finite value.
    pub fn new(value: f64, exponent: i64) -> Self {
        let bits = value.abs().to_bits();
        match (bits >> 52) as i64 {
            _ if value == 0.0 => Self::ZERO,
            0 => Self::new(value * power_of_two(64), exponent - 64),
            biased => Self {
                exponent: exponent + biased - 1023,
                fraction: f64::from_bits(bits & ((1 << 52) - 1) | 1f64.to_bits()),
            },
        }
    }

    pub fn of(value: f64) -> Self {
        Self::new(value, 0)
    }

    pub fn largest(sizes: impl IntoIterator<Item = Self>) -> Self {
        sizes.into_iter().fold(Self::ZERO, |a, b| if b > a { b } else { a })
    }

    /// The binary logarithm, rounded down.
    pub fn exponent(self) -> i64 {
        self.exponent
    }

    pub fn sqrt(self) -> Self {
        let odd = self.exponent.rem_euclid(2);
        Self::new((self.fraction * power_of_two(odd)).sqrt(), (self.exponent - odd) / 2)
    }

    /// The quotient as a float. Nothing over nothing is 0, as the error of an exact zero is.
    pub fn over(self, other: Self) -> f64 {
        match self.exponent - other.exponent {
            _ if self == Self::ZERO => 0.0,
            ..-1022 => 0.0,
            1024.. => f64::INFINITY,
            exponent => self.fraction / other.fraction * power_of_two(exponent),
        }
    }

    /// `logarithm` minus the natural logarithm of this, without a rounding at the size of either.
    pub fn excess_of_logarithm(self, logarithm: f64) -> f64 {
        const REST_OF_LN_2: f64 = 2.319_046_813_846_299_6e-17;
        let exponent = self.exponent as f64;
        batchmat::math::Lanes::mul_add(exponent, -LN_2, logarithm)
            - self.fraction.ln()
            - exponent * REST_OF_LN_2
    }
}

impl Add for Magnitude {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (low, high) =
            if self.exponent < other.exponent { (self, other) } else { (other, self) };
        let shift = power_of_two((low.exponent - high.exponent).max(-100));
        Self::new(high.fraction + low.fraction * shift, high.exponent)
    }
}

impl Mul for Magnitude {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.fraction * other.fraction, self.exponent + other.exponent)
    }
}

impl Div for Magnitude {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        assert!(other != Self::ZERO);
        Self::new(self.fraction / other.fraction, self.exponent - other.exponent)
    }
}

impl Sum for Magnitude {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}
