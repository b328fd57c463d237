//! Exponents as whole numbers in floats, for products whose factors leave the type's range.

use crate::{Lanes, Mask, Real};

/// The number whose last place is 1, so that its low bits hold a small integer.
#[inline(always)]
fn carrier<V: Lanes>() -> V {
    V::splat(V::Scalar::ONE / V::Scalar::EPSILON)
}

#[inline(always)]
fn carried_exponent<V: Lanes>(value: V) -> V {
    value.binade().shift_bits_right(V::Scalar::FRACTION_BITS).or_bits(carrier())
}

/// The exponent of the value's [binade](Lanes::binade). A subnormal's is one below the normal ones.
#[inline(always)]
pub fn exponent<V: Lanes>(value: V) -> V {
    carried_exponent(value) - V::splat(carried_exponent(V::Scalar::ONE))
}

/// 2 to a `power` that gives a normal number.
#[inline(always)]
pub fn power_of_two<V: Lanes>(power: V) -> V {
    (power + V::splat(carried_exponent(V::Scalar::ONE))).shift_bits_left(V::Scalar::FRACTION_BITS)
}

/// `value` times 2 to a whole `power` of any size, rounded once.
#[inline(always)]
pub fn times_power_of_two<V: Lanes>(value: V, power: V) -> V {
    let lowest = V::splat(exponent(V::Scalar::MIN_POSITIVE));
    if !(-power.abs()).less(lowest).any() {
        return value * power_of_two(power);
    }
    core::hint::cold_path();
    // Three steps span the type's range. The largest comes last, so that only it can round.
    let last = power.larger(lowest).smaller(-lowest);
    let middle = (power - last).larger(lowest).smaller(-lowest);
    let first = (power - last - middle).larger(lowest).smaller(-lowest);
    value * power_of_two(first) * power_of_two(middle) * power_of_two(last)
}
