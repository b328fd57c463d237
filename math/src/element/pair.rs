//! Twice the precision, as an unevaluated sum.

use super::{Element, Lanes};
use core::ops::Neg;

/// The number `high + low`, where `high` is that sum, rounded.
#[derive(Clone, Copy, Debug)]
pub struct Pair<V> {
    high: V,
    low: V,
}

impl<V: Lanes> Neg for Pair<V> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl<V: Lanes> Element for Pair<V> {
    type Real = V;
    type Over<S: Lanes> = Pair<S>;

    #[inline(always)]
    fn from_parts(high: V, low: V) -> Self {
        Self { high, low }
    }

    #[inline(always)]
    fn low(self) -> V {
        self.low
    }

    #[inline(always)]
    fn rounded(self) -> V {
        self.high
    }

    /// The error is a few u² of the larger term.
    #[inline(always)]
    fn times_plus(self, factor: Self, addend: Self) -> Self {
        let product = self.high * factor.high;
        let rest = self.high.mul_add(factor.high, -product) + addend.low;
        let rest = self.high.mul_add(factor.low, self.low.mul_add(factor.high, rest));
        // Knuth's two-sum finds what the rounded sum has lost.
        let sum = product + addend.high;
        let part = sum - product;
        let rest = ((product - (sum - part)) + (addend.high - part)) + rest;
        let high = sum + rest;
        Self { high, low: rest - (high - sum) }
    }

    #[inline(always)]
    fn scaled(self, factor: V) -> Self {
        Self { high: self.high * factor, low: self.low * factor }
    }

    #[inline(always)]
    fn reciprocal(self) -> Self {
        let (one, guess) = (Self::from_real(V::of(1.0)), Self::from_real(self.high.reciprocal()));
        guess.times_plus((-self).times_plus(guess, one), guess)
    }

    #[inline(always)]
    fn choose(mask: V::Mask, yes: Self, no: Self) -> Self {
        Self { high: V::blend(mask, yes.high, no.high), low: V::blend(mask, yes.low, no.low) }
    }
}
