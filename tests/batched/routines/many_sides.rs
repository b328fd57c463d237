//! Solves with many right-hand sides, which the CPU takes a column to a lane.

use crate::support::inputs::{Source, flatten};
use crate::support::reference::{matrices, relative_error};
use crate::support::{all_configurations, assert_same_bits, is_blank, label};
use batchmat::{Backend, Batch, Engine, Real, Report, Status};

for_both_types!(
    each_column_has_the_bits_of_its_own_solve,
    large_ones_agree_with_nalgebra_and_each_other
);

fn on_cpu() -> Vec<Engine> {
    let mut engines = all_configurations(Engine::builder());
    engines.retain(|engine| engine.backend() == Backend::Cpu);
    engines
}

fn solve<T: Real>(
    engine: &Engine,
    is_definite: bool,
    [a, b]: [&[T]; 2],
    (n, columns): (usize, usize),
) -> (Vec<T>, Report) {
    let (a, mut x) = (Batch::new(a, n).unwrap(), vec![T::of(-77.0); b.len()]);
    let (b, output) = (
        Batch::rectangular(b, n, columns).unwrap(),
        &mut Batch::rectangular(&mut x, n, columns).unwrap(),
    );
    let report = if is_definite {
        engine.solve_definite(&a, &b, output)
    } else {
        engine.solve(&a, &b, output)
    };
    (x, report.unwrap())
}

fn each_column_has_the_bits_of_its_own_solve<T: Real>() {
    let engines = on_cpu();
    for (n, columns, is_definite) in
        [(1, 70, false), (5, 131, true), (7, 64, false), (13, 9, true), (32, 41, false)]
    {
        let mut source = Source::new(n);
        let mut matrix =
            || if is_definite { source.covariance(n, n) } else { source.well_conditioned(n) };
        let mut a = flatten::<T>((0..20).map(|_| matrix()));
        let mut b = flatten::<T>((0..20).map(|_| source.normal(n, columns)));
        a[n * n..2 * n * n].fill(T::ZERO);
        b[3 * n * columns - 1] = T::INFINITY;
        let alone = Vec::from_iter((0..columns).map(|j| {
            let column = Vec::from_iter(b.iter().skip(j).step_by(columns).copied());
            solve(&engines[0], is_definite, [&a, &column], (n, 1))
        }));
        for engine in &engines {
            let (x, report) = solve(engine, is_definite, [&a, &b], (n, columns));
            let refusal = if is_definite { Status::WrongKind } else { Status::Singular };
            assert_eq!(Vec::from_iter(report.flagged()), [(1, refusal), (2, Status::NonFinite)]);
            assert!(is_blank(&x[n * columns..3 * n * columns]));
            for m in 3..20 {
                let expected = Vec::from_iter(
                    (0..n * columns).map(|e| alone[e % columns].0[m * n + e / columns]),
                );
                assert_same_bits(
                    &x[m * n * columns..][..n * columns],
                    &expected,
                    columns,
                    &label(engine),
                );
                let estimate = |report: &Report| report.error_estimates().unwrap()[m];
                assert_eq!(
                    estimate(&report),
                    alone.iter().map(|one| estimate(&one.1)).fold(0.0, f32::max)
                );
            }
        }
    }
}

/// The last two are shared among threads: by their columns, and in their elimination.
fn large_ones_agree_with_nalgebra_and_each_other<T: Real>() {
    let engines = on_cpu();
    for (n, columns, is_definite) in
        [(33, 3, false), (50, 37, true), (100, 1100, false), (420, 5, false)]
    {
        let mut source = Source::new(n);
        let core = source.well_conditioned(n);
        let a = flatten::<T>([if is_definite {
            (&core * core.transpose()).symmetric_part()
        } else {
            core
        }]);
        let b = flatten::<T>([source.normal(n, columns)]);
        let exact = matrices(&a, n, n).remove(0).lu().solve(&matrices(&b, n, columns)[0]).unwrap();
        let (expected, report) = solve(&engines[0], is_definite, [&a, &b], (n, columns));
        report.all_ok().unwrap();
        let error = relative_error(&matrices(&expected, n, columns)[0], &exact);
        assert!(error < 10.0 * n as f64 * T::EPSILON.to_f64(), "n = {n}: {error}");
        for engine in &engines[1..] {
            let (x, report) = solve(engine, is_definite, [&a, &b], (n, columns));
            report.all_ok().unwrap();
            assert_same_bits(&x, &expected, columns, &label(engine));
        }
    }
}

#[test]
fn equal_terms_leave_a_small_residual() {
    let n = 300;
    let a = Vec::from_iter((0..n * n).map(|e| if e % (n + 1) == 0 { 51.0f32 } else { 1.0 }));
    let b = Vec::from_iter((0..n * 3).map(|e| f32::from(e / 3 == 35 + e % 3)));
    for is_definite in [false, true] {
        let (x, report) = solve(&Engine::default(), is_definite, [&a, &b], (n, 3));
        report.all_ok().unwrap();
        let (a, x, b) = (&matrices(&a, n, n)[0], &matrices(&x, n, 3)[0], &matrices(&b, n, 3)[0]);
        let roundings =
            (a * x - b).amax() / (a.abs() * x.abs()).amax() / f64::from(f32::EPSILON / 2.0);
        assert!(roundings < 100.0, "{roundings}");
    }
}
