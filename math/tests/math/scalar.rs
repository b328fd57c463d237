//! The scalar functions that have one right answer.

use crate::support::{Float, assert_bits, edge_values, rng};
use batchmat_math::scalar::{self, Constants};
use rand::RngExt;
use std::cmp::Ordering;

for_both_types!(
    bits_signs_and_classes,
    minima_and_maxima,
    extremes_carry_a_value,
    remainders,
    squares,
    products_round_toward_zero,
);
for_both_types!(against_std: roundings_and_conversions);

fn bits_signs_and_classes<T: Float>() {
    let one = if T::NAME == "f32" { 0x3f80_0000 } else { 0x3ff0_0000_0000_0000 };
    assert_eq!(scalar::to_bits(T::ONE), one);
    assert_eq!(scalar::from_bits::<T>(one + 1), T::ONE + T::EPSILON);
    for x in edge_values::<T>() {
        let wide = x.to_f64();
        assert_eq!(scalar::is_nan(x), wide.is_nan());
        assert_eq!(scalar::is_finite(x), wide.is_finite());
        assert_eq!(scalar::is_infinite(x), wide.is_infinite());
        assert_eq!(scalar::is_sign_negative(x), wide.is_sign_negative());
        assert_bits(scalar::abs(x), wide.abs(), x);
        let signed = if wide.is_nan() { 3.0 } else { 3_f64.copysign(wide) };
        assert_bits(scalar::copysign(T::of(-3.0), x), signed, x);
    }
}

fn minima_and_maxima<T: Float>() {
    for x in edge_values::<T>() {
        for y in edge_values::<T>() {
            let numbers = || [x, y].into_iter().map(T::to_f64).filter(|x| !x.is_nan());
            let least = numbers().min_by(f64::total_cmp).unwrap_or(f64::NAN);
            let greatest = numbers().max_by(f64::total_cmp).unwrap_or(f64::NAN);
            assert_bits(scalar::min(x, y), least, (x, y));
            assert_bits(scalar::max(x, y), greatest, (x, y));
        }
        assert_bits(scalar::clamp(x, -T::ONE, T::of(2.0)), x.to_f64().clamp(-1.0, 2.0), x);
    }
    assert_eq!(scalar::clamp(T::of(5.0), T::NAN, T::NAN), T::of(5.0));
    assert_eq!(scalar::clamp(T::ZERO, T::of(2.0), T::ONE), T::ONE);
}

fn extremes_carry_a_value<T: Float>() {
    let (one, two) = (T::ONE, T::of(2.0));
    assert_eq!(scalar::min_with([(two, 'a'), (one, 'b')]), (one, 'b'));
    assert_eq!(scalar::max_with([(two, 'a'), (one, 'b')]), (two, 'a'));
    assert_eq!(scalar::min_with([(T::NAN, 0), (two, 1), (one, 2), (one, 3)]), (one, 2));
    assert_eq!(scalar::max_with([(one, 0), (two, 1), (two, 2), (T::NAN, 3)]), (two, 1));
    assert_eq!(scalar::max_with([(T::NAN, 0), (T::NAN, 1)]).1, 0);
}

fn roundings_and_conversions<T: Float>() {
    for x in edge_values::<T>() {
        let wide = x.to_f64();
        assert_bits(scalar::floor(x), wide.floor(), x);
        assert_bits(scalar::ceil(x), wide.ceil(), x);
        assert_bits(scalar::trunc(x), wide.trunc(), x);
        assert_bits(scalar::round(x), wide.round(), x);
        assert_bits(scalar::round_ties_even(x), wide.round_ties_even(), x);
    }
    for (x, expected) in [
        (2.75, (2, 2, 2, 2)),
        (-2.75, (-2, 0, -2, 0)),
        (2_f64.powi(31), (i32::MAX, 1 << 31, 1 << 31, 1 << 31)),
        (2_f64.powi(63), (i32::MAX, u32::MAX, i64::MAX, 1 << 63)),
        (f64::INFINITY, (i32::MAX, u32::MAX, i64::MAX, u64::MAX)),
        (-1e30, (i32::MIN, 0, i64::MIN, 0)),
        (f64::NAN, (0, 0, 0, 0)),
    ] {
        let x = T::of(x);
        let actual = (scalar::to_i32(x), scalar::to_u32(x), scalar::to_i64(x), scalar::to_u64(x));
        assert_eq!(actual, expected, "{x}");
    }
}

fn remainders<T: Float>() {
    for x in edge_values::<T>() {
        for y in edge_values::<T>() {
            assert_bits(scalar::fmod(x, y), x.to_f64() % y.to_f64(), (x, y));
        }
    }
    for (x, y, expected) in [
        (5.0, 3.0, -1.0),
        (5.0, 2.0, 1.0),
        (7.0, -2.0, -1.0),
        (-4.0, 2.0, -0.0),
        (2_f64.powi(101), 3.0, -1.0),
        (1.5, f64::INFINITY, 1.5),
        (1.0, 0.0, f64::NAN),
    ] {
        assert_bits(scalar::remainder(T::of(x), T::of(y)), expected, (x, y));
    }
}

fn squares<T: Float>() {
    assert_eq!(scalar::square(T::of(-3.0)), T::of(9.0));
    assert_eq!(scalar::sum_of_squares([1.0, -2.0].map(T::of)), T::of(5.0));
    assert_eq!(scalar::sum_of_squares([1.0, 2.0, 3.0].map(T::of)), T::of(14.0));
    assert_eq!(scalar::sum_of_squares([1.0, 2.0, 3.0, 4.0].map(T::of)), T::of(30.0));
}

/// Compares `|a b|` with `|c|` exactly, in integers. All are finite.
fn compare_product(a: f64, b: f64, c: f64) -> Ordering {
    let split = |x: f64| {
        let (exponent, fraction) = (x.abs().to_bits() >> 52, x.to_bits() & ((1 << 52) - 1));
        let leading = u64::from(exponent > 0) << 52;
        (u128::from(leading | fraction), exponent.max(1) as i32 - 1075)
    };
    let normalise = |(digits, exponent): (u128, i32)| {
        let shift = digits.leading_zeros();
        (digits > 0).then(|| (exponent - shift as i32, digits << shift))
    };
    let (a, b) = (split(a), split(b));
    normalise((a.0 * b.0, a.1 + b.1)).cmp(&normalise(split(c)))
}

fn products_round_toward_zero<T: Float>() {
    let mut rng = rng();
    let mut values = edge_values::<T>();
    values.extend((0..100).map(|_| scalar::from_bits::<T>(rng.random())));
    values.extend((0..30).map(|_| T::of(rng.random())));
    for &a in &values {
        for &b in &values {
            let product = scalar::mul_toward_zero(a, b);
            let (a, b) = (a.to_f64(), b.to_f64());
            if !(a.is_finite() && b.is_finite()) {
                assert_bits(product, a * b, (a, b));
                continue;
            }
            let next = scalar::from_bits::<T>(scalar::to_bits(product) + 1).to_f64();
            let product = product.to_f64();
            assert_eq!(product.is_sign_negative(), (a * b).is_sign_negative());
            assert!(product.is_finite() && compare_product(a, b, product).is_ge(), "{a:e} {b:e}");
            assert!(next.is_infinite() || compare_product(a, b, next).is_lt(), "{a:e} {b:e}");
        }
    }
}

#[test]
fn constants_have_the_precision_of_their_type() {
    assert_eq!([f32::PI, f32::E], [std::f32::consts::PI, std::f32::consts::E]);
    assert_eq!([f64::PI, f64::LN_2], [std::f64::consts::PI, std::f64::consts::LN_2]);
}

#[test]
fn products_of_24_bits() {
    assert_eq!(scalar::mul24(0xff00_0003, 0x0100_0005), 15);
    assert_eq!(scalar::mul24(0xff_ffff, 0xff_ffff), 0xfe00_0001);
    assert_eq!(scalar::mul24_signed(0xff_ffff, 0x0100_0005), -5);
    assert_eq!(scalar::mul24_signed(0x80_0000, -2), 1 << 24);
}
