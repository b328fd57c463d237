//! Minima and maxima. All skip NaN and put -0 below +0, where `f32::min` may return either zero.

use super::{is_nan, is_sign_negative, one_nan};
use crate::{Lanes, Real};

#[inline(always)]
fn is_below<T: Real>(a: T, b: T) -> bool {
    (a < b) | ((a == b) & is_sign_negative(a) & !is_sign_negative(b))
}

/// The first pair whose key no other key `beats`.
#[inline(always)]
fn best<T: Real, V: Copy, const N: usize>(
    pairs: [(T, V); N],
    beats: impl Fn(T, T) -> bool,
) -> (T, V) {
    const { assert!(N > 0, "there must be a pair to choose") };
    let (mut key, mut value) = pairs[0];
    for k in 1..N {
        if beats(pairs[k].0, key) | (is_nan(key) & !is_nan(pairs[k].0)) {
            (key, value) = pairs[k];
        }
    }
    (one_nan(key), value)
}

/// The `(key, value)` pair with the smallest key, ordered as by [`min`]. The first wins a tie.
#[inline(always)]
pub fn min_with<T: Real, V: Copy, const N: usize>(pairs: [(T, V); N]) -> (T, V) {
    best(pairs, is_below)
}

/// The `(key, value)` pair with the largest key, ordered as by [`max`]. The first wins a tie.
#[inline(always)]
pub fn max_with<T: Real, V: Copy, const N: usize>(pairs: [(T, V); N]) -> (T, V) {
    best(pairs, |a, b| is_below(b, a))
}

/// The smaller number, with -0 below +0. It is NaN only if both are.
#[inline(always)]
pub fn min<T: Lanes>(a: T, b: T) -> T {
    // Of two equal numbers, the bits differ at most in the sign of a zero.
    let chosen = T::select(b.less(a) | is_nan(a), b, a);
    one_nan(T::select(a.equals(b), a.or_bits(b), chosen))
}

/// The larger number, with +0 above -0. It is NaN only if both are.
#[inline(always)]
pub fn max<T: Lanes>(a: T, b: T) -> T {
    let chosen = T::select(a.less(b) | is_nan(a), b, a);
    one_nan(T::select(a.equals(b), a.and_bits(b), chosen))
}

/// `x` raised to `low`, then lowered to `high`. A NaN `x` stays NaN; a NaN limit does not limit.
#[inline(always)]
pub fn clamp<T: Lanes>(x: T, low: T, high: T) -> T {
    T::select(is_nan(x), T::splat(Real::NAN), min(max(x, low), high))
}
