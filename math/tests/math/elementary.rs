//! The elementary functions against those of `std`, in `f64`.

use crate::support::{Float, assert_bits, edge_values, rng};
use batchmat_math::{fast, scalar};
use rand::RngExt;

for_both_types!(against_std: one_argument, two_arguments);
for_both_types!(exp_and_ln_are_within_an_ulp_everywhere, lengths_neither_overflow_nor_underflow);

fn samples<T: Float>() -> Vec<T> {
    let mut rng = rng();
    let mut values = edge_values();
    for limit in [1.0, 20.0, 1e6] {
        values.extend((0..20).map(|_| T::of(rng.random_range(-limit..limit))));
    }
    values
}

/// Allows one ulp each to the function and to the reference, and none to a zero, infinity or NaN.
#[track_caller]
fn assert_accurate<T: Float>(actual: T, expected: f64, input: impl std::fmt::Debug) {
    let rounded = T::of(expected);
    if expected == 0.0 || !rounded.to_f64().is_finite() {
        assert_bits(actual, expected, input);
    } else {
        let close = approx::ulps_eq!(actual, rounded, epsilon = T::ZERO, max_ulps = 2);
        assert!(close, "{input:?} gives {actual:?}, not {rounded:?}");
    }
}

fn one_argument<T: Float>() {
    let samples = samples::<T>();
    let check = |name: &str, functions: &[fn(T) -> T], reference: fn(f64) -> f64| {
        for function in functions {
            for &x in &samples {
                assert_accurate(function(x), reference(x.to_f64()), (name, x));
            }
        }
    };
    check("sin", &[scalar::sin, fast::sin], f64::sin);
    check("cos", &[scalar::cos, fast::cos], f64::cos);
    check("sin_cos.0", &[|x| scalar::sin_cos(x).0, |x| fast::sin_cos(x).0], f64::sin);
    check("sin_cos.1", &[|x| scalar::sin_cos(x).1, |x| fast::sin_cos(x).1], f64::cos);
    check("tan", &[scalar::tan], f64::tan);
    check("asin", &[scalar::asin], f64::asin);
    check("acos", &[scalar::acos], f64::acos);
    check("atan", &[scalar::atan], f64::atan);
    check("exp", &[scalar::exp, fast::exp], f64::exp);
    check("exp2", &[scalar::exp2, fast::exp2], f64::exp2);
    check("ln", &[scalar::ln, fast::ln], f64::ln);
    check("log2", &[scalar::log2, fast::log2], f64::log2);
    check("log10", &[scalar::log10], f64::log10);
    check("sqrt", &[scalar::sqrt, fast::sqrt], f64::sqrt);
    check("rsqrt", &[scalar::rsqrt, fast::rsqrt], |x| x.sqrt().recip());
    check("recip", &[fast::recip], f64::recip);
}

fn two_arguments<T: Float>() {
    let samples = samples::<T>();
    let check = |name: &str, function: fn(T, T) -> T, reference: fn(f64, f64) -> f64| {
        for &x in &samples {
            for &y in &samples {
                assert_accurate(function(x, y), reference(x.to_f64(), y.to_f64()), (name, x, y));
            }
        }
    };
    check("atan2", scalar::atan2, f64::atan2);
    check("pow", scalar::pow, f64::powf);
    check("fast pow", fast::pow, f64::powf);
    check("fast div", fast::div, |x, y| x / y);
    check("hypot", scalar::hypot, f64::hypot);
    check("hypot3", |x, y| scalar::hypot3(x, T::ZERO, y), f64::hypot);
    check("hypot4", |x, y| scalar::hypot4(T::ZERO, x, T::ZERO, y), f64::hypot);
}

fn lengths_neither_overflow_nor_underflow<T: Float>() {
    for scale in [T::MIN_POSITIVE * T::EPSILON, T::ONE, T::MAX.binade() / T::of(16.0)] {
        let scaled = |x: f64| T::of(x) * scale;
        assert_eq!(scalar::hypot3(scaled(2.0), scaled(-3.0), scaled(6.0)), scaled(7.0));
        assert_eq!(scalar::hypot4(scaled(2.0), scaled(4.0), scaled(5.0), scaled(6.0)), scaled(9.0));
    }
}

fn exp_and_ln_are_within_an_ulp_everywhere<T: Float>() {
    let (mut rng, lowest) = (rng(), (T::MIN_POSITIVE * T::EPSILON).to_f64().ln());
    let is_near = |found: T, expected: f64| {
        scalar::to_bits(found).abs_diff(scalar::to_bits(T::of(expected))) <= 1
    };
    for size in [1e-9, 1e-3, 0.4, 3.0, 1.02 * -lowest] {
        for _ in 0..20_000 {
            let x = T::of(rng.random_range(-size..size));
            let y = scalar::exp(x);
            assert!(is_near(y, x.to_f64().exp()), "exp({x:?})");
            assert!(is_near(scalar::ln(y), y.to_f64().ln()), "ln({y:?})");
        }
    }
}
