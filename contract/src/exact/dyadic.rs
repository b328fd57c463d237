//! Integers times powers of two: every float is one, and so are their sums and products.

use std::iter::Sum;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::{BigInt, Sign};

use super::Magnitude;

/// The integer is odd or zero, so units that are powers of two cost no digits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dyadic {
    integer: BigInt,
    exponent: i64,
}

impl Dyadic {
    fn new(integer: BigInt, exponent: i64) -> Self {
        let Some(zeros) = integer.trailing_zeros() else { return Self::default() };
        Self { integer: integer >> zeros, exponent: exponent + zeros as i64 }
    }

    pub fn is_zero(&self) -> bool {
        self.integer.sign() == Sign::NoSign
    }

    pub fn is_negative(&self) -> bool {
        self.integer.sign() == Sign::Minus
    }

    /// The quotient, which must be dyadic itself.
    pub fn divide_exactly(self, divisor: &Self) -> Self {
        Self::new(self.integer / &divisor.integer, self.exponent - divisor.exponent)
    }

    /// The reciprocal, to about `bits` bits.
    pub fn reciprocal(&self, bits: u64) -> Self {
        let shift = bits + self.integer.bits();
        Self::new((BigInt::from(1) << shift) / &self.integer, -self.exponent - shift as i64)
    }

    /// The root of a positive number, to at least `bits` bits.
    pub fn sqrt(&self, bits: u64) -> Self {
        let shift = 2 * bits as i64 + self.exponent.rem_euclid(2);
        Self::new((&self.integer << shift).sqrt(), (self.exponent - shift) / 2)
    }

    /// The leading `bits` bits.
    pub fn truncate(self, bits: u64) -> Self {
        let excess = self.integer.bits().saturating_sub(bits);
        Self::new(self.integer >> excess, self.exponent + excess as i64)
    }

    pub fn magnitude(&self) -> Magnitude {
        let mut digits = self.integer.iter_u64_digits().rev();
        let exponent = self.exponent + 64 * (digits.len() as i64 - 2);
        let [high, low] = [(); 2].map(|()| u128::from(digits.next().unwrap_or(0)));
        Magnitude::new((high << 64 | low) as f64, exponent)
    }
}

impl From<f64> for Dyadic {
    fn from(value: f64) -> Self {
        assert!(value.is_finite());
        let (biased, fraction) = (value.abs().to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
        let integer = (fraction | u64::from(biased > 0) << 52) as i64;
        let signed = if value < 0.0 { -integer } else { integer };
        Self::new(signed.into(), biased.max(1) as i64 - 1075)
    }
}

impl Add for Dyadic {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { other } else { self };
        }
        let (low, high) =
            if self.exponent < other.exponent { (self, other) } else { (other, self) };
        Self::new((high.integer << (high.exponent - low.exponent)) + low.integer, low.exponent)
    }
}

impl Neg for Dyadic {
    type Output = Self;

    fn neg(self) -> Self {
        Self { integer: -self.integer, ..self }
    }
}

impl Sub for Dyadic {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for &Dyadic {
    type Output = Dyadic;

    fn mul(self, other: Self) -> Dyadic {
        Dyadic::new(&self.integer * &other.integer, self.exponent + other.exponent)
    }
}

impl Sum for Dyadic {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::default(), Add::add)
    }
}
