//! The parts of the fast path's bound on an error. B = R A C is the scaled matrix, and Y its inverse.

use super::{reciprocal_factor, unit_scale};
use crate::{Lanes, Real};

/// The error from which a result is not ok, unless the user lowers it.
pub const LIMIT: f64 = 0.125;

/// Up to this n, the worst growth is small enough to assume.
const ASSUMED_GROWTH: usize = 4;

/// What times max|Y| bounds the relative error, given the largest entry of U and the largest scaled
/// asymmetry that was dropped.
///
/// It is far above the usual error, because the roundings in a structured matrix add up in step.
#[inline(always)]
pub fn backward_error<V: Lanes>(n: usize, growth: V, dropped: V) -> V {
    let size = V::Scalar::from_index(n);
    let roundoff = V::Scalar::EPSILON * V::Scalar::of(0.5);
    let each = roundoff * (size * V::Scalar::of(0.125)).larger(V::Scalar::ONE);
    let worst = V::splat(V::Scalar::from_index(1 << n.clamp(2, ASSUMED_GROWTH)));
    let growth = if n <= ASSUMED_GROWTH { worst } else { growth.or_size_of(V::of(2.0)) };
    V::splat(size * size) * growth.mul_add(V::splat(each), dropped)
}

/// The size from which what underflows beside a number is far below its own rounding.
#[inline(always)]
pub fn smallest_safe<V: Lanes>() -> V {
    V::splat(V::Scalar::MIN_POSITIVE / V::Scalar::EPSILON)
}

/// The start of the type's last binade.
#[inline(always)]
pub fn last_binade<V: Lanes>() -> V {
    V::splat(V::Scalar::of(2.0) / V::Scalar::MIN_POSITIVE)
}

/// From 1 to 9/8 times the quotient of two magnitudes, without a division. The divisor must be below
/// the [`last_binade`].
#[inline(always)]
pub fn quotient_bound<V: Lanes>(dividend: V, divisor: V) -> V {
    let scale = unit_scale(divisor);
    // The chord of 1/x over [1, 2].
    dividend * scale * (divisor * scale).mul_add(V::of(-0.5), V::of(1.5))
}

/// A number in [1, 2) that follows no pattern in `index`, so that no structure is orthogonal to it.
#[inline(always)]
pub fn irregular<T: Real>(index: usize) -> T {
    let mixed = (index as u32 + 1).wrapping_mul(0x9e37_79b1);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca77);
    T::from_high_word(T::ONE.high_word() | mixed >> (32 - T::FRACTION_BITS % 32))
}

/// The largest [sizes](Lanes::size) in an inverse, as it is unscaled.
#[derive(Clone, Copy, Debug)]
pub struct Sizes<V> {
    /// That of Y.
    pub scaled: V,
    /// Those of C Y and of Y R, in either order.
    pub half_scaled: [V; 2],
    /// That of C Y R, which is not finite unless every entry is.
    pub unscaled: V,
}

impl<V: Lanes> Sizes<V> {
    /// Those of no entries.
    #[inline(always)]
    pub fn none() -> Self {
        Self { scaled: V::of(0.0), half_scaled: [V::of(0.0); 2], unscaled: V::of(0.0) }
    }

    /// Takes in a row of the inverse, given its sizes in Y and in C Y R, and its factor in C. A tile
    /// may instead give all its columns, with their factors in R.
    #[inline(always)]
    pub fn add_line(&mut self, scaled: V, unscaled: V, factor: V) {
        let [one, other] = self.half_scaled;
        self.scaled = self.scaled.larger_words(scaled);
        self.half_scaled = [
            one.larger_words((scaled * factor).high()),
            other.larger_words((unscaled * reciprocal_factor(factor)).high()),
        ];
        self.unscaled = self.unscaled.larger_words(unscaled);
    }
}

/// How far the entries above a diagonal are from their twins.
#[derive(Clone, Copy, Debug)]
pub struct Asymmetry<V> {
    scaled: V,
    /// The bits of all the differences.
    any: V,
}

impl<V: Lanes> Asymmetry<V> {
    /// That of no entries.
    #[inline(always)]
    pub fn none() -> Self {
        Self { scaled: V::of(0.0), any: V::of(0.0) }
    }

    /// Takes in an entry's `difference` from its twin, with the factors of its row and its column.
    #[inline(always)]
    pub fn add(&mut self, difference: V, row: V, column: V) {
        self.scaled = self.scaled.or_size_of(difference * row * column);
        self.any = self.any.or_bits(difference);
    }

    /// The largest scaled difference. It is zero only if it would be so with any factors.
    #[inline(always)]
    pub fn size(self) -> V {
        let zero = V::of(0.0);
        self.scaled.or_size_of(V::select(self.any.equals(zero), zero, V::splat(Real::MIN_POSITIVE)))
    }
}
