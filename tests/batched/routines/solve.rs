use super::{SIZES, agree, configurations, few};
use crate::support::inputs::{InUnits, Source, flatten};
use crate::support::reference::{Dense, matrices, one_norm, relative_error};
use crate::support::{assert_same_bits, cases, engines, is_blank, label, sweep_count};
use batchmat::{Batch, Engine, Real, Report, Status};

for_both_types!(
    hard_cases,
    residuals_are_small,
    a_singular_matrix_is_never_ok_even_with_solutions,
    tridiagonals_in_independent_units_are_right,
    right_sides_of_any_size_keep_their_digits,
    a_bad_right_side_fails_the_whole_solution,
    stored_factors_and_every_configuration_agree,
);

fn solve<T: Real>(engine: &Engine, a: &[T], b: &[T], n: usize, k: usize) -> (Vec<T>, Report) {
    let mut x = Batch::rectangular(vec![T::ONE; b.len()], n, k).unwrap();
    let (a, b) = (Batch::new(a, n).unwrap(), Batch::rectangular(b, n, k).unwrap());
    let report = engine.solve(&a, &b, &mut x).unwrap();
    (x.into_data(), report)
}

fn hard_cases<T: Real>() {
    for engine in configurations() {
        for case in cases::all::<T>() {
            let identity = flatten([Dense::identity(case.n, case.n)]);
            let (x, report) = solve(&engine, &case.a, &identity, case.n, case.n);
            case.check(&x, report.statuses()[0], &label(&engine));
        }
    }
}

fn residuals_are_small<T: Real>() {
    for engine in engines() {
        for (n, k) in (1..=32).map(|n| (n, 1 + n % 3)).chain([(2, 300), (5, 17)]) {
            let mut source = Source::new(n);
            let a = flatten::<T>((0..few(n + k) / 2).map(|_| source.normal(n, n)));
            let b = flatten::<T>((0..few(n + k) / 2).map(|_| source.normal(n, k)));
            let (x, report) = solve(&engine, &a, &b, n, k);
            report.all_ok().unwrap();
            let [b, x] = [b, x].map(|flat| matrices(&flat, n, k));
            for ((a, b), x) in matrices(&a, n, n).iter().zip(b).zip(x) {
                let ratio =
                    one_norm(&(a * &x - b)) / (one_norm(a) * one_norm(&x) * T::EPSILON.to_f64());
                assert!(ratio < 30.0, "{}, n = {n}: {ratio}", label(&engine));
            }
        }
    }
}

fn a_singular_matrix_is_never_ok_even_with_solutions<T: Real>() {
    for engine in engines() {
        for &n in &SIZES[1..] {
            let mut source = Source::new(n);
            let (a, b): (Vec<_>, Vec<_>) = (0..4 * sweep_count(&engine, n))
                .map(|index| {
                    let a = source.singular(n, index);
                    let a = if index % 2 == 0 { a } else { source.in_exact_units(a, 6.0) };
                    (a.clone(), a.columns(0, 1).into_owned())
                })
                .unzip();
            let (_, report) = solve::<T>(&engine, &flatten(a), &flatten(b), n, 1);
            assert_eq!(report.count(Status::Ok), 0, "{}, n = {n}", label(&engine));
        }
    }
}

fn tridiagonals_in_independent_units_are_right<T: Real>() {
    for engine in engines() {
        for n in SIZES {
            let mut source = Source::new(n);
            let inputs: Vec<_> = (0..sweep_count(&engine, 2 * n) / 2)
                .map(|_| {
                    let core = source.tridiagonal(n);
                    source.in_units(core, 6.0)
                })
                .collect();
            let identities = flatten(inputs.iter().map(|_| Dense::identity(n, n)));
            let a = flatten::<T>(inputs.iter().map(InUnits::matrix));
            let (x, report) = solve(&engine, &a, &identities, n, n);
            report.all_ok().unwrap();
            for (input, x) in inputs.iter().zip(matrices(&x, n, n)) {
                let error = relative_error(&x, &input.inverse()) / T::EPSILON.to_f64();
                assert!(error < 10_000.0, "{}, n = {n}: {error} eps", label(&engine));
            }
        }
    }
}

fn right_sides_of_any_size_keep_their_digits<T: Real>() {
    let (tiny, eps) = (T::MIN_POSITIVE, T::EPSILON);
    let (huge, [zero, one, two, three]) = (T::ONE / tiny, [0.0, 1.0, 2.0, 3.0].map(T::of));
    for engine in configurations() {
        // Rows at opposite ends of the range, and solutions that are huge, subnormal and zero.
        let a = [huge, huge, tiny, -tiny];
        let b = [three * huge, zero, zero, tiny, two, zero];
        let (x, report) = solve(&engine, &a, &b, 2, 3);
        assert_eq!(
            (x, report.statuses()[0]),
            (vec![two, huge, zero, one, -huge, zero], Status::Ok)
        );

        let (x, report) =
            solve(&engine, &[one, one, one, -one], &[three * tiny * eps, tiny * eps], 2, 1);
        assert_eq!((x, report.statuses()[0]), (vec![two * tiny * eps, tiny * eps], Status::Ok));
    }
}

fn a_bad_right_side_fails_the_whole_solution<T: Real>() {
    for engine in configurations() {
        for n in [2, 9] {
            let a = [0.5, 0.5, 0.5, 0.0, 0.0].map(|d| Dense::identity(n, n) * d);
            let b = [1.0, f64::NAN, T::MAX.to_f64(), 1.0, f64::INFINITY].map(|last| {
                Dense::from_fn(n, 2, |i, j| if (i, j) == (n - 1, 1) { last } else { 1.0 })
            });
            let (x, report) = solve::<T>(&engine, &flatten(a), &flatten(b), n, 2);
            assert_eq!(
                report.statuses().iter().map(|&s| s as u8).collect::<Vec<_>>(),
                [0, 3, 3, 2, 3]
            );
            assert!(x[..2 * n].iter().all(|&x| x == T::of(2.0)) && is_blank(&x[2 * n..]));
        }
    }
}

fn stored_factors_and_every_configuration_agree<T: Real>() {
    let engines = configurations();
    // The wide ones fill a GPU's shared memory, or stay out of it.
    let wide = [
        (1, 2),
        (2, 300),
        (3, 1500),
        (7, 2),
        (8, 8),
        (9, 130),
        (16, 16),
        (24, 24),
        (32, 32),
        (31, 50),
    ];
    for (n, k) in
        (1..=32).map(|n| (n, 1 + n % 3 / 2 * 2)).chain([(2, 1), (5, 1), (8, 1)]).chain(wide)
    {
        let (mut source, count) = (Source::new(n), if k > 8 { 13 } else { few(n) });
        let a = flatten::<T>((0..count).map(|kind| source.assorted::<T>(n, kind)));
        let b = flatten::<T>((0..count).map(|_| source.normal(n, k) * source.units(1, 20.0)[0]));
        agree(&engines, n * k, |engine| solve(engine, &a, &b, n, k));

        // Factors from one back end serve another.
        let (expected, direct) = solve(&engines[0], &a, &b, n, k);
        let ends = [&engines[1], engines.last().unwrap()];
        for (factoring, solving) in ends.into_iter().zip(ends.into_iter().rev()) {
            let (factors, factored) = factoring.factor(&Batch::new(&a, n).unwrap()).unwrap();
            let mut x = Batch::rectangular(b.clone(), n, k).unwrap();
            let report = solving.solve_factored(&factors, &x.clone(), &mut x).unwrap();
            assert_eq!(report.statuses(), direct.statuses());
            assert!(factored.flagged().all(|(index, _)| !direct.statuses()[index].is_ok()));
            assert_same_bits(x.as_slice(), &expected, n * k, &label(solving));
        }
    }
}

#[test]
fn the_errors_of_a_solution_excuse_no_residual() {
    // The solution is (1, 0, 0), and the second row magnifies any noise in its zeros past b.
    let a = [9e-9f32, 0.0, 6e-9, -5e-11, 7e11, -9e9, 7e-6, 0.0, 9e-8];
    let b = [a[0], a[3], a[6]];
    for engine in configurations() {
        let (x, report) = solve(&engine, &a, &b, 3, 1);
        let [a, x, b] = [(&a[..], 3), (&x, 1), (&b, 1)].map(|(m, k)| matrices(m, 3, k).remove(0));
        assert_eq!(report.statuses(), [Status::Ok]);
        assert!(relative_error(&(a * x), &b) < 1e-5, "{}", label(&engine));
    }
}

#[test]
fn wrong_shapes_are_named() {
    let (a, mut x) = ([[[1.0f32; 2]; 2]; 3], [[[7.0; 1]; 2]; 3]);
    let message = |result: batchmat::Result<Report>| result.unwrap_err().to_string();
    assert_eq!(
        message(batchmat::solve(&a, &[[[0.0; 1]; 3]; 3], &mut x)),
        "the right-hand side must have the shape (3, 2, 1), not (3, 3, 1)"
    );
    assert_eq!(
        message(batchmat::solve(&a, &[[[0.0; 2]; 2]; 3], &mut x)),
        "the output must have the shape (3, 2, 2), not (3, 2, 1)"
    );
    assert_eq!(x, [[[7.0]; 2]; 3]);
}

#[test]
fn plain_arrays_are_vectors() {
    let a = vec![[[0.0, 2.0, 0.0], [4.0, 0.0, 0.0], [0.0, 0.0, 1.0]]; 2];
    let (b, mut x): (Vec<[f32; 3]>, _) = (vec![[2.0, 8.0, 3.0]; 2], vec![[0.0; 3]; 2]);
    batchmat::solve(&a, &b, &mut x).unwrap().all_ok().unwrap();
    assert_eq!(x, [[2.0, 1.0, 3.0]; 2]);
}
