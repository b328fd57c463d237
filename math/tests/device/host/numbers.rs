//! `scalar`, `fast` and the integer methods, against `std` in `f64` and plain loops.

use crate::table::{Bits, Row, run};
use crate::{edge_values, rng};
use batchmat_math::scalar;
use math_on_device_kernels::{Number, numbers};
use rand::{RngExt, seq::IndexedRandom};
use std::f64::consts::{LN_2, PI};

for_both_types!(scalars);

/// Every pair of edge values, then numbers of several sizes, then any bit patterns.
fn samples<T: Number>() -> Vec<[T; 4]> {
    let (edges, rng) = (edge_values::<T>(), &mut rng());
    let mut samples = Vec::new();
    for (&x, &y) in edges.iter().flat_map(|x| edges.iter().map(move |y| (x, y))) {
        samples.push([x, y, *edges.choose(rng).unwrap(), *edges.choose(rng).unwrap()]);
    }
    for limit in [1.0, 2.0 * PI, 80.0, 100.0 * PI, 1e6] {
        samples.extend((0..100).map(|_| [(); 4].map(|()| T::of(rng.random_range(-limit..limit)))));
    }
    samples.extend((0..200).map(|_| [(); 4].map(|()| scalar::from_bits::<T>(rng.random()))));
    samples
}

/// The first number that no other one beats, and its place. NaN is skipped.
fn best(values: &[f64], sign: f64) -> (f64, usize) {
    let numbers = values.iter().copied().zip(0..).filter(|pair| !pair.0.is_nan());
    numbers.min_by(|a, b| (a.0 * sign).total_cmp(&(b.0 * sign))).unwrap_or((f64::NAN, 0))
}

fn remainder(x: f64, y: f64) -> f64 {
    let (y, rest) = (y.abs(), (x % y).abs());
    let odd = x.abs() % (2.0 * y) >= y;
    let rounds_up = 2.0 * rest > y || 2.0 * rest == y && odd;
    x.signum() * if rounds_up { rest - y } else { rest }
}

fn scalars<T: Number>() {
    let inputs = samples::<T>();
    let rows = run(&format!("scalars_{}", T::NAME), numbers::scalars, &inputs, Bits::Same);
    for (input, mut row) in inputs.into_iter().zip(rows) {
        let all @ [x, y, z, w] = input.map(T::to_f64);
        let (min, max) = (|x, y| best(&[x, y], 1.0).0, |x, y| best(&[x, y], -1.0).0);
        let negative = |x: T| x.high_word() >> 31 == 1;
        let mut bytes = [0; 8];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&input[0]));
        let bits = u64::from_le_bytes(bytes);
        let neighbour: T =
            bytemuck::pod_read_unaligned(&(bits ^ 1).to_le_bytes()[..size_of::<T>()]);
        expect!(row.exact;
            min(x, y) => min(x, y),
            max(x, y) => max(x, y),
            clamp(x, y, z) => if x.is_nan() { x } else { min(max(x, y), z) },
            min_with(pairs) => best(&all, 1.0),
            max_with(pairs) => best(&all, -1.0),
            abs(x) => x.abs(),
            copysign(x, y) => if negative(input[1]) && !y.is_nan() { -x.abs() } else { x.abs() },
            copysign(x, -T::ONE) => -x.abs(),
            to_bits(x) => bits,
            from_bits::<T>(to_bits(x) ^ 1) => neighbour,
            is_nan(x) => x.is_nan(),
            is_finite(x) => x.is_finite(),
            is_infinite(x) => x.is_infinite(),
            is_sign_negative(x) => negative(input[0]),
            square(x) => x * x,
            sqrt(x) => x.sqrt(),
            floor(x) => x.floor(),
            ceil(x) => x.ceil(),
            trunc(x) => x.trunc(),
            round(x) => x.round(),
            round_ties_even(x) => x.round_ties_even(),
            fmod(x, y) => x % y,
            remainder(x, y) => remainder(x, y),
            to_i32(x) => x as i32,
            to_u32(x) => x as u32,
            to_i64(x) => x as i64,
            to_u64(x) => x as u64,
            [T::PI, T::LN_2] => [PI, LN_2],
        );
        // The host's tests hold this one, and so its twin here, to the exact product.
        let largest = if x.is_finite() && y.is_finite() { T::MAX.to_f64() } else { f64::INFINITY };
        // One ulp each for the function and the reference, and one more per further rounding.
        expect!(row.within_ulps;
            mul_toward_zero(x, y) => ((x * y).clamp(-largest, largest), 1),
            sum_of_squares([x, y, z, w]) => (x * x + y * y + z * z + w * w, 4),
            rsqrt(x) => (x.sqrt().recip(), 2),
            hypot(x, y) => (x.hypot(y), 2),
            hypot3(x, y, z) => (hypot(&[x, y, z]), 3),
            hypot4(x, y, z, w) => (hypot(&all), 4),
            sin(x) => (x.sin(), 2),
            cos(x) => (x.cos(), 2),
            sin_cos(x) => (x.sin_cos(), 2),
            tan(x) => (x.tan(), 2),
            asin(x) => (x.asin(), 2),
            acos(x) => (x.acos(), 2),
            atan(x) => (x.atan(), 2),
            atan2(x, y) => (x.atan2(y), 2),
            exp(x) => (x.exp(), 2),
            exp2(x) => (x.exp2(), 2),
            ln(x) => (x.ln(), 2),
            log2(x) => (x.log2(), 2),
            log10(x) => (x.log10(), 2),
            pow(x, y) => (x.powf(y), 2),
        );
        row.finish();
    }
}

/// An infinite argument outranks a NaN, but an overflow does not.
fn hypot(values: &[f64]) -> f64 {
    if values.iter().any(|x| x.is_nan()) && !values.iter().any(|x| x.is_infinite()) {
        return f64::NAN;
    }
    values.iter().fold(0.0, |length, &x| x.hypot(length))
}

impl Row {
    /// Holds `call` to its error bound, if it has one for this input.
    #[track_caller]
    fn bounded<const K: usize>(&mut self, call: &str, (exact, limit): ([f64; K], Option<f64>)) {
        let actual = self.take(call);
        let exact = exact.map(|x| if (x as f32).is_infinite() { x * f64::INFINITY } else { x });
        if let Some(limit) = limit {
            self.assert_close(call, &actual, &exact, limit);
        }
    }
}

/// The bounds are those of `docs/math.md`.
#[test]
fn approximations_keep_their_bounds() {
    let inputs: Vec<_> = samples::<f32>().into_iter().map(|[x, y, ..]| [x, y]).collect();
    let rows = run("approximations_f32", numbers::approximations, &inputs, Bits::Free);
    for (input, mut row) in inputs.into_iter().zip(rows) {
        let [x, y] = input.map(f64::from);
        let (two_to, smallest) = (f64::exp2, f64::from(f32::MIN_POSITIVE));
        let ulp = |x: f64| two_to(x.abs().max(smallest).log2().floor() - 23.0);
        let ulps = |exact: f64, count: f64| ([exact], Some(count * ulp(exact)));
        let relative = |exact: f64, bound: f64| ([exact], Some(exact.abs() * bound));
        let only_if =
            |holds: bool, (exact, limit): (_, Option<_>)| (exact, limit.filter(|_| holds));
        let normal = |x: f64| (smallest..f32::MAX.into()).contains(&x);
        let logarithm = |exact: f64, bound: f64| match 0.5 < x && x < 2.0 {
            true => ([exact], Some(bound)),
            false => relative(exact, bound),
        };
        let angle = [(2.0 * PI, -20.5), (100.0 * PI, -14.7)]
            .into_iter()
            .find_map(|(range, exponent)| (x.abs() <= range).then(|| two_to(exponent)));
        let pow_bound = (2.0 + y.abs() * x.log2().abs().max(1.0)) * two_to(-22.0);
        expect!(row.bounded;
            recip(x) => ulps(1.0 / x, 1.0),
            div(x, y) => only_if((smallest..=1.0 / smallest).contains(&y.abs()), ulps(x / y, 2.0)),
            sqrt(x) => relative(x.sqrt(), two_to(-23.0)),
            rsqrt(x) => relative(x.sqrt().recip(), two_to(-22.9)),
            sin(x) => ([x.sin()], angle),
            cos(x) => ([x.cos()], angle),
            sin_cos(x) => ([x.sin(), x.cos()], angle),
            exp2(x) => ulps((x.exp2() as f32).into(), 2.0),
            log2(x) => logarithm(x.log2(), two_to(-22.0)),
            ln(x) => logarithm(x.ln(), two_to(-21.0)),
            exp(x) => only_if(normal(x.exp()), relative(x.exp(), (3.0 + x.abs()) * two_to(-23.0))),
            pow(x, y) => only_if(
                x > 0.0 && pow_bound.is_finite() && normal(x.powf(y)),
                relative(x.powf(y), pow_bound),
            ),
        );
        row.finish();
    }
}

#[test]
fn approximations_are_accurate_in_f64() {
    let inputs: Vec<_> = samples::<f64>().into_iter().map(|[x, y, ..]| [x, y]).collect();
    let rows = run("approximations_f64", numbers::approximations, &inputs, Bits::Same);
    for ([x, y], mut row) in inputs.into_iter().zip(rows) {
        expect!(row.exact; recip(x) => 1.0 / x, div(x, y) => x / y, sqrt(x) => x.sqrt());
        expect!(row.within_ulps;
            rsqrt(x) => (x.sqrt().recip(), 2),
            sin(x) => (x.sin(), 2),
            cos(x) => (x.cos(), 2),
            sin_cos(x) => (x.sin_cos(), 2),
            exp2(x) => (x.exp2(), 2),
            log2(x) => (x.log2(), 2),
            exp(x) => (x.exp(), 2),
            ln(x) => (x.ln(), 2),
            pow(x, y) => (x.powf(y), 2),
        );
        row.finish();
    }
}

#[test]
fn integers() {
    let rng = &mut rng();
    let mut values = vec![u64::MAX];
    for shift in [0, 1, 23, 24, 31, 32, 63] {
        values.extend([1 << shift, (1 << shift) - 1, rng.random::<u64>() >> shift]);
    }
    let pairs = values.iter().flat_map(|&x| values.iter().map(move |&y| (x, y)));
    let inputs: Vec<_> = pairs.map(|(x, y)| [x, y, *values.choose(rng).unwrap()]).collect();
    let rows = run("integers", numbers::integers, &inputs, Bits::Same);
    for (input @ [x, y, _], mut row) in inputs.into_iter().zip(rows) {
        // The low `width` bits as a number.
        let read = |bits: u64, width: u32, signed: bool| {
            let weight = |k| if signed && k == width - 1 { -1_i128 << k } else { 1_i128 << k };
            (0..width).map(|k| i128::from(bits >> k & 1) * weight(k)).sum::<i128>()
        };
        for (width, signed) in [(32, false), (32, true), (64, false), (64, true)] {
            let mut sorted @ [a, b, _] = input.map(|bits| read(bits, width, signed));
            sorted.sort_unstable();
            let is_clear = |k: &u32| x >> k & 1 == 0;
            expect!(row.exact;
                x.min(y) => (if a < b { a } else { b }) as u64,
                x.max(y) => (if a < b { b } else { a }) as u64,
                x.clamp(y.min(z), y.max(z)) => sorted[1] as u64,
                x.leading_zeros() => (0..width).rev().take_while(is_clear).count(),
                x.trailing_zeros() => (0..width).take_while(is_clear).count(),
                x.count_ones() => (0..width).filter(|k| !is_clear(k)).count(),
            );
        }
        let multiple = |width| {
            let (x, step) = (read(x, width, false) / 2, (read(y, width, false) / 2).max(1));
            ((x + step - 1) / step * step) as u64
        };
        expect!(row.exact;
            (x as u32 >> 1).next_multiple_of((y as u32 >> 1).max(1)) => multiple(32),
            (x >> 1).next_multiple_of((y >> 1).max(1)) => multiple(64),
            mul24(x as u32, y as u32) => (read(x, 24, false) * read(y, 24, false)) as u32,
            mul24_signed(x as i32, y as i32) => (read(x, 24, true) * read(y, 24, true)) as i32,
        );
        row.finish();
    }
}
