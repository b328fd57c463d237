//! Scale factors. All are powers of two, so they add no rounding error.

use crate::{Lanes, Real};

/// Whether the value is neither infinite nor NaN.
#[inline(always)]
pub fn is_finite<V: Lanes>(value: V) -> V::Mask {
    value.abs().less(V::splat(V::Scalar::INFINITY))
}

/// Whether a diagonal entry can have a [`diagonal_scale`].
#[inline(always)]
pub fn is_positive_normal<V: Lanes>(entry: V) -> V::Mask {
    !entry.less(V::splat(V::Scalar::MIN_POSITIVE)) & entry.less(V::splat(V::Scalar::INFINITY))
}

/// The magnitude, held where it and its reciprocal are normal numbers.
#[inline(always)]
pub fn normal<V: Lanes>(magnitude: V) -> V {
    let tiny = V::Scalar::MIN_POSITIVE;
    magnitude.larger(V::splat(tiny)).smaller(V::splat(V::Scalar::ONE / tiny))
}

/// The normal power of two that brings the magnitude of `largest` nearest to [1, 2).
#[inline(always)]
pub fn unit_scale<V: Lanes>(largest: V) -> V {
    reciprocal_factor(normal(largest.binade()))
}

/// The [`unit_scale`] of a row or a column. It is useless from the type's last binade on, which the
/// fast path never accepts.
#[inline(always)]
pub fn line_scale<V: Lanes>(size: V) -> V {
    reciprocal_factor(size.binade().larger(V::splat(V::Scalar::MIN_POSITIVE)))
}

/// The reciprocal of a scale factor.
#[inline(always)]
pub fn reciprocal_factor<V: Lanes>(factor: V) -> V {
    V::splat(V::Scalar::of(2.0) / V::Scalar::MIN_POSITIVE).sub_bits(factor)
}

/// The power of two d that brings d² `entry` into [1/2, 2), for a positive normal entry.
#[inline(always)]
pub fn diagonal_scale<V: Lanes>(entry: V) -> V {
    // The bias is odd, so halving the biased exponent pairs [1/2, 1) with [1, 2).
    let halved = entry.shift_bits_right(1).binade();
    let one = V::of(1.0);
    one.sub_bits(halved.sub_bits(one.shift_bits_right(1).binade()))
}
