use super::{SIZES, agree, configurations, few};
use crate::support::inputs::{InUnits, Source, flatten};
use crate::support::reference::{Dense, matrices};
use crate::support::{engines, is_blank, label};
use approx::assert_relative_eq;
use batchmat::{Batch, Engine, Real, Report, Status};

for_both_types!(
    values_and_logarithms_match_nalgebra,
    logarithms_survive_overflow_and_underflow,
    a_singular_matrix_gives_zero_and_only_non_finite_input_gives_nan,
    a_subnormal_pivot_keeps_the_value,
    independent_units_cost_no_digits,
    small_integers_are_exact_at_two,
    every_configuration_agrees,
);

fn values<T: Real>(engine: &Engine, a: &[T], n: usize) -> (Vec<T>, Report) {
    let mut values = vec![T::ONE; a.len() / (n * n)];
    let report = engine.determinant(&Batch::new(a, n).unwrap(), &mut values).unwrap();
    (values, report)
}

fn logarithms<T: Real>(engine: &Engine, a: &[T], n: usize) -> (Vec<T>, Report) {
    let mut pairs = vec![[T::ONE; 2]; a.len() / (n * n)];
    let report = engine.log_determinant(&Batch::new(a, n).unwrap(), &mut pairs).unwrap();
    (pairs.into_flattened(), report)
}

fn values_and_logarithms_match_nalgebra<T: Real>() {
    for engine in engines() {
        for n in 1..=32 {
            let mut source = Source::new(n);
            let a = flatten::<T>((0..few(n) / 4).map(|_| source.well_conditioned(n) / 4.0));
            let ((values, report), (pairs, _)) =
                (values(&engine, &a, n), logarithms(&engine, &a, n));
            report.all_ok().unwrap();
            let limit = 20.0 * n as f64 * T::EPSILON.to_f64();
            for ((a, value), pair) in
                matrices(&a, n, n).into_iter().zip(values).zip(pairs.chunks(2))
            {
                let exact = a.full_piv_lu().determinant();
                assert_relative_eq!(value.to_f64(), exact, epsilon = 0.0, max_relative = limit);
                assert_eq!(pair[0].to_f64(), exact.signum());
                assert_relative_eq!(pair[1].to_f64(), exact.abs().ln(), epsilon = limit);
            }
        }
    }
}

fn logarithms_survive_overflow_and_underflow<T: Real>() {
    for engine in configurations() {
        for n in [2, 5, 8, 32] {
            // An antidiagonal, whose sign is that of reversing n rows.
            let sizes = [T::MAX, T::MIN_POSITIVE, T::MIN_POSITIVE * T::EPSILON].map(T::to_f64);
            let a = flatten::<T>(
                sizes.map(|d| Dense::from_fn(n, n, |i, j| d * f64::from(i + j == n - 1))),
            );
            let (found, report) = values(&engine, &a, n);
            assert_eq!(report.statuses(), [Status::NonFinite; 3]);
            assert_eq!(found, [T::INFINITY * T::of((-1f64).powi(n as i32 / 2)), T::ZERO, T::ZERO]);

            let (pairs, report) = logarithms(&engine, &a, n);
            report.all_ok().unwrap();
            for (pair, size) in pairs.chunks(2).zip(sizes) {
                assert_eq!(pair[0].to_f64(), (-1f64).powi(n as i32 / 2));
                let limit = 4.0 * T::EPSILON.to_f64();
                assert_relative_eq!(pair[1].to_f64(), n as f64 * size.ln(), max_relative = limit);
            }
        }
        // Partial products leave the range, and the whole does not.
        let (huge, tiny) = (1.0 / T::MIN_POSITIVE.to_f64(), T::MIN_POSITIVE.to_f64());
        let a = Dense::from_diagonal(&vec![huge, huge, 3.0, tiny, -tiny].into());
        assert_eq!(values::<T>(&engine, &flatten([a]), 5).0, [T::of(-3.0)]);
    }
}

fn a_singular_matrix_gives_zero_and_only_non_finite_input_gives_nan<T: Real>() {
    for engine in configurations() {
        for n in [2, 6, 11] {
            let mut spoiled = Dense::zeros(n, n);
            spoiled[(0, n - 1)] = f64::NAN;
            let a = flatten::<T>([Dense::zeros(n, n), Dense::repeat(n, n, -2.0), spoiled]);
            let ((found, plain), (pairs, logged)) =
                (values(&engine, &a, n), logarithms(&engine, &a, n));
            for report in [plain, logged] {
                assert_eq!(
                    report.statuses(),
                    [Status::Singular, Status::Singular, Status::NonFinite]
                );
            }
            assert!(found[..2] == [T::ZERO; 2] && is_blank(&found[2..]));
            assert!(pairs[..4] == [T::ZERO, -T::INFINITY].repeat(2) && is_blank(&pairs[4..]));
        }
    }
}

fn a_subnormal_pivot_keeps_the_value<T: Real>() {
    let ([zero, one], tiny) = ([T::ZERO, T::ONE], T::MIN_POSITIVE / T::of(1024.0));
    let a = [one, one, zero, zero, tiny, one, zero, tiny, -one];
    for engine in configurations() {
        let (found, report) = values(&engine, &a, 3);
        // Twice the precision of `f64` has no more range, and so cannot hold the inverse.
        let status = if T::NAME == "f32" { Status::Ok } else { Status::IllConditioned };
        assert_eq!((found[0], report.statuses()[0]), (T::of(-2.0) * tiny, status));
    }
}

fn independent_units_cost_no_digits<T: Real>() {
    for engine in engines() {
        for n in SIZES {
            let mut source = Source::new(n);
            let inputs: Vec<_> = (0..few(n))
                .map(|_| {
                    let core = source.tridiagonal(n);
                    source.in_units(core, 6.0)
                })
                .collect();
            let (pairs, _) =
                logarithms::<T>(&engine, &flatten(inputs.iter().map(InUnits::matrix)), n);
            for (input, pair) in inputs.iter().zip(pairs.chunks(2)) {
                let units =
                    input.rows.iter().chain(&input.columns).map(|unit| unit.ln()).sum::<f64>();
                let exact = input.core.determinant().ln() + units;
                let error = (pair[1].to_f64() - exact).abs() / T::EPSILON.to_f64();
                assert!(
                    pair[0] == T::ONE && error < 10_000.0,
                    "{}, n = {n}: {error}",
                    label(&engine)
                );
            }
        }
    }
}

fn small_integers_are_exact_at_two<T: Real>() {
    let mut source = Source::new(2);
    let inputs: Vec<_> = (0..500).map(|_| source.integers(2, 2, 20, 1.0)).collect();
    let exact: Vec<T> = inputs.iter().map(|a| T::of(a[0] * a[3] - a[1] * a[2])).collect();
    for engine in engines() {
        assert_eq!(values::<T>(&engine, &flatten(inputs.clone()), 2).0, exact);
    }
    let (roots, mut found) = (inputs.iter().filter(|a| a[0] * a[3] != a[1] * a[2]), Vec::new());
    let (definite, exact): (Vec<_>, Vec<T>) =
        roots.map(|a| (a * a.transpose(), T::of((a[0] * a[3] - a[1] * a[2]).powi(2)))).unzip();
    for engine in engines() {
        found.resize(exact.len(), T::ZERO);
        let a = Batch::new(flatten::<T>(definite.clone()), 2).unwrap();
        let _ = engine.determinant_definite(&a, &mut found).unwrap();
        assert_eq!(found, exact);
    }
}

fn every_configuration_agrees<T: Real>() {
    let engines = configurations();
    for n in 1..=32 {
        let mut source = Source::new(n);
        let a = flatten::<T>((0..few(n)).map(|kind| source.assorted::<T>(n, kind)));
        agree(&engines, 1, |engine| values(engine, &a, n));
        agree(&engines, 2, |engine| logarithms(engine, &a, n));
    }
}
