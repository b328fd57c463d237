//! Inverses, solves, determinants and products of complex matrices.

use super::*;
use batchmat::{Adjoint, Lower, Shared, Status, Transposed, Upper};

for_types!(
    [c32 c64]:
    general_matrices_match_nalgebra,
    hard_matrices_are_right_or_flagged,
    definite_matrices_match_nalgebra,
    hermitian_matrices_are_read_in_every_form,
    products_take_adjoints,
    singular_matrices_are_never_ok,
);

const SIZES: [usize; 10] = [1, 2, 3, 4, 5, 6, 7, 8, 11, 33];

fn few(n: usize) -> usize {
    if n <= 5 { 70 } else { 3 }
}

fn scalar(value: Complex<f64>) -> Wide {
    Wide::repeat(1, 1, value)
}

/// Checks an inverse, a solve and a determinant against exact ones, and returns the reports.
fn check_general<T: Field>(a: &[Wide], b: &[Wide], exact: [Vec<Wide>; 3]) -> [Report; 3] {
    let (count, n, k, a, b) = (a.len(), a[0].nrows(), b[0].ncols(), batch::<T>(a), batch::<T>(b));
    let inverses = agreed(|engine| {
        let (mut x, mut in_place) = (output(count, n, n), a.clone());
        let report = engine.invert(&a, &mut x).unwrap();
        assert_eq!(engine.invert_in_place(&mut in_place).unwrap().statuses(), report.statuses());
        assert_eq!(bits(&in_place), bits(&x));
        (vec![wide(&x)], report)
    });
    let solutions = agreed(|engine| {
        let [mut x, mut stored] = [(); 2].map(|()| output(count, n, k));
        let (report, factors) =
            (engine.solve(&a, &b, &mut x).unwrap(), ENGINES[0].factor(&a).unwrap().0);
        assert_eq!(
            engine.solve_factored(&factors, &b, &mut stored).unwrap().statuses(),
            report.statuses()
        );
        assert_eq!(bits(&stored), bits(&x));
        (vec![wide(&x)], report)
    });
    let determinants = agreed(|engine| {
        let mut pairs = vec![[T::zeroed(); 2]; count];
        let report = engine.log_determinant(&a, &mut pairs).unwrap();
        let pairs = wide(&Batch::rectangular(pairs.concat(), 2, 1).unwrap());
        (vec![Vec::from_iter(pairs.iter().map(|pair| scalar(pair[0] * pair[1].re.exp())))], report)
    });
    let mut exact = exact.into_iter();
    [inverses, solutions, determinants].map(|(found, report)| {
        assert_within_estimates(&found[0], &exact.next().unwrap(), &report, 20.0 * f64::EPSILON);
        report
    })
}

fn general_matrices_match_nalgebra<T: Field>() {
    for n in SIZES {
        let rng = &mut rng(n);
        let mut draw = |columns| {
            wide(&batch::<T>(&Vec::from_iter((0..few(n)).map(|_| random::<T>(n, columns, rng)))))
        };
        let (a, b) = (draw(n), draw(2));
        let inverses = Vec::from_iter(a.iter().map(|a| a.clone().lu().try_inverse().unwrap()));
        let solutions =
            Vec::from_iter(a.iter().zip(&b).map(|(a, b)| a.clone().lu().solve(b).unwrap()));
        let determinants = Vec::from_iter(a.iter().map(|a| scalar(a.clone().lu().determinant())));
        for report in check_general::<T>(&a, &b, [inverses, solutions, determinants.clone()]) {
            report.all_ok().unwrap();
        }
        let (found, report) = agreed(|engine| {
            let mut values = vec![T::zeroed(); a.len()];
            let report = engine.determinant(&batch::<T>(&a), &mut values).unwrap();
            (vec![wide(&Batch::new(values, 1).unwrap())], report)
        });
        report.all_ok().unwrap();
        assert_within_estimates(&found[0], &determinants, &report, 0.0);
    }
}

/// Row operations keep the determinant 1 and the inverse whole, and raise the condition.
fn hard_matrices_are_right_or_flagged<T: Field>() {
    for n in [2, 3, 4, 6] {
        let (rng, most) = (&mut rng(n), 0.25 / epsilon::<T>());
        let (mut a, mut inverse, mut steps) = (Wide::identity(n, n), Wide::identity(n, n), vec![]);
        while size(&a).max(size(&inverse)) < most.powf(0.7) {
            steps.push((a.clone(), inverse.clone()));
            for _ in 0..n * n {
                let (i, j, factor) = (
                    rng.random_range(0..n),
                    rng.random_range(1..n),
                    integers::<T>(1, 1, 1, rng)[0],
                );
                let (row, column) = (
                    a.row(i) + a.row((i + j) % n) * factor,
                    inverse.column((i + j) % n) - inverse.column(i) * factor,
                );
                a.set_row(i, &row);
                inverse.set_column((i + j) % n, &column);
            }
        }
        let (a, inverses): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
        let b = vec![Wide::identity(n, 1); a.len()];
        let solutions = Vec::from_iter(inverses.iter().map(|inverse| inverse * &b[0]));
        for report in
            check_general::<T>(&a, &b, [inverses, solutions, vec![scalar(real(1.0)); a.len()]])
        {
            assert!(
                report.count(Status::Ok) > a.len() / 3 && report.count(Status::Ok) < a.len(),
                "{report:?}"
            );
        }
    }
}

fn singular_matrices_are_never_ok<T: Field>() {
    for n in [2, 3, 4, 7] {
        let rng = &mut rng(n);
        let mut a = Vec::from_iter(
            (0..6).map(|_| integers::<T>(n, n - 1, 9, rng) * integers::<T>(n - 1, n, 9, rng)),
        );
        a.extend([Wide::zeros(n, n), Wide::repeat(n, n, Complex::new(1.0, f64::NAN))]);
        let b = Vec::from_iter(a.iter().map(|a| a.columns(0, 1).into_owned()));
        for report in check_general::<T>(&a, &b, [vec![], vec![], vec![]]) {
            assert_eq!(
                (report.count(Status::Ok), &report.statuses()[6..]),
                (0, &[Status::Singular, Status::NonFinite][..])
            );
        }
    }
}

fn definite_matrices_match_nalgebra<T: Field>() {
    for n in SIZES {
        let (rng, count) = (&mut rng(n), few(n));
        let roots = Vec::from_iter((0..count).map(|_| integers::<T>(n, n + 2, 5, rng)));
        let matrices =
            Vec::from_iter(roots.iter().map(|root| root * root.adjoint() + Wide::identity(n, n)));
        let sides = Vec::from_iter((0..count).map(|_| integers::<T>(n, 2, 5, rng)));
        let (a, b) = (batch::<T>(&matrices), batch::<T>(&sides));
        let factors = ENGINES[0].cholesky(&a).unwrap().0;
        type Exact = fn(nalgebra::Cholesky<Complex<f64>, nalgebra::Dyn>, &Wide) -> Wide;
        type Call<'a, T> = &'a dyn Fn(
            &Engine,
            &dyn batchmat::AsSymmetric<T>,
            &mut Batch<T, Vec<T>>,
        ) -> batchmat::Result<Report>;
        let calls: [(Call<'_, T>, [usize; 2], Exact); 5] = [
            (&|engine, a, x| engine.cholesky_lower(a, x), [n, n], |l, _| l.l()),
            (&|engine, a, x| engine.invert_definite(a, x), [n, n], |l, _| l.inverse()),
            (&|engine, a, x| engine.solve_definite(a, &b, x), [n, 2], |l, b| l.solve(b)),
            (&|engine, a, x| engine.whiten(a, &b, x), [n, 2], |l, b| {
                l.l().solve_lower_triangular(b).unwrap()
            }),
            (
                &|engine, a, x| {
                    let mut logarithms = vec![T::zeroed(); count];
                    engine
                        .log_determinant_definite(a, &mut logarithms)
                        .inspect(|_| *x = Batch::new(logarithms.clone(), 1).unwrap())
                },
                [1, 1],
                |l, _| scalar(real(l.ln_determinant())),
            ),
        ];
        for (call, [rows, columns], exact) in calls {
            let (found, report) = agreed(|engine| {
                let [mut x, mut stored] = [(); 2].map(|()| output(count, rows, columns));
                let report = call(engine, &a, &mut x).unwrap();
                assert_eq!(
                    call(engine, &factors, &mut stored).unwrap().statuses(),
                    report.statuses()
                );
                assert_eq!(bits(&stored), bits(&x));
                (vec![wide(&x)], report)
            });
            report.all_ok().unwrap();
            let exact = Vec::from_iter(
                matrices.iter().zip(&sides).map(|(a, b)| exact(a.clone().cholesky().unwrap(), b)),
            );
            assert_within_estimates(&found[0], &exact, &report, 0.0);
        }
    }
}

fn hermitian_matrices_are_read_in_every_form<T: Field>() {
    let (rng, n) = (&mut rng(3), 3);
    let (root, b) = (integers::<T>(n, n, 4, rng), batch::<T>(&[integers::<T>(n, 1, 4, rng)]));
    let whole = &root * root.adjoint() + Wide::identity(n, n);
    let lower = Wide::from_fn(n, n, |i, j| if j > i { real(f64::NAN) } else { whole[(i, j)] });
    let [a, turned, conjugate, lower, upper, lower_by_columns] = [
        whole.clone(),
        whole.transpose(),
        whole.conjugate(),
        lower.clone(),
        lower.adjoint(),
        lower.transpose(),
    ]
    .map(|a| batch::<T>(&[a]));
    let triangle = (0..n).flat_map(|i| &a.as_slice()[i * n..][..=i]).copied();
    let packed =
        batchmat::SymmetricBatch::new(Vec::from_iter(triangle), n, batchmat::Storage::Packed)
            .unwrap();
    let forms: [&dyn batchmat::AsSymmetric<T>; 8] = [
        &a,
        &packed,
        &Lower(&lower),
        &Upper(&upper),
        &Lower(Transposed(&lower_by_columns)),
        &Lower(Adjoint(&upper)),
        &Upper(Transposed(&turned)),
        &Shared(&a),
    ];
    assert_ne!(bits(&a), bits(&conjugate));
    let (expected, values) =
        (whole.clone().lu().solve(&wide(&b)[0]).unwrap(), whole.symmetric_eigenvalues());
    for (engine, form) in ENGINES.iter().flat_map(|engine| forms.map(|form| (engine, form))) {
        let (mut x, mut y, mut w, mut v) =
            (output(1, n, 1), output(1, n, 1), output(1, n, 1), output(1, n, n));
        let report = engine.solve_definite(form, &b, &mut x).unwrap();
        assert_within_estimates(&wide(&x), std::slice::from_ref(&expected), &report, 0.0);
        report.all_ok().unwrap();
        engine.solve_symmetric(form, &b, &mut y).unwrap().all_ok().unwrap();
        assert!(size(&(&wide(&y)[0] - &expected)) < 1e-4 * size(&expected));
        engine.eigen(form, &mut w, &mut v).unwrap().all_ok().unwrap();
        let top = wide(&v)[0].columns(n - 1, 1).into_owned();
        assert!(size(&(&whole * &top - top * real(values.max()))) < 1e-5 * values.max());
    }
    let (found, report) = agreed(|engine| {
        let mut x = output(1, n, n);
        let report = engine.invert_symmetric(&Upper(&upper), &mut x).unwrap();
        (vec![wide(&x)], report)
    });
    assert_eq!(found[0][0], found[0][0].adjoint());
    assert_within_estimates(&found[0], &[whole.try_inverse().unwrap()], &report, 0.0);
}

fn products_take_adjoints<T: Field>() {
    for (m, n) in [(1, 1), (2, 3), (5, 4), (40, 33)] {
        let (rng, count) = (&mut rng(m), few(m));
        let mut draw = |rows, columns| {
            Vec::from_iter((0..count).map(|_| integers::<T>(rows, columns, 9, rng)))
        };
        let (h, c, s) = (draw(m, n), draw(n, n), draw(m, m).remove(0));
        let (s, a) = (&s + s.adjoint(), batch::<T>(&h));
        let (found, report) = agreed(|engine| {
            let (mut gram, mut sum, mut turned) =
                (output(count, n, n), batch::<T>(&c), output(count, n, n));
            engine.multiply(&Adjoint(&a), &a, &mut gram).unwrap().all_ok().unwrap();
            engine.multiply_add_in_place(&Transposed(&a), &a, &mut sum).unwrap().all_ok().unwrap();
            let report = engine
                .similarity(
                    &Adjoint(&a),
                    &Shared(batch::<T>(std::slice::from_ref(&s))),
                    &mut turned,
                )
                .unwrap();
            (vec![wide(&gram), wide(&sum), wide(&turned)], report)
        });
        report.all_ok().unwrap();
        for (index, h) in h.iter().enumerate() {
            let expected = [h.adjoint() * h, h.transpose() * h + &c[index], h.adjoint() * &s * h];
            assert_eq!([0, 1, 2].map(|o| found[o][index].clone()), expected);
        }
    }
}

#[test]
fn division_keeps_its_range() {
    for engine in ENGINES.iter() {
        let mut a = [[[Complex::new(2f32.powi(80), 2f32.powi(80))]]];
        engine.invert_in_place(&mut a).unwrap().all_ok().unwrap();
        assert_eq!(a, [[[Complex::new(2f32.powi(-81), -2f32.powi(-81))]]]);
    }
}

#[test]
fn a_symmetric_matrix_is_not_hermitian() {
    let (two, i) = (Complex::new(2.0f64, 0.0), Complex::i());
    let a = [
        [[two, i], [i, two]],
        [[two, i], [-i, two]],
        [[two + i, i], [-i, two]],
        [[-two, i], [-i, two]],
    ];
    let (ok, wrong) = (Status::Ok, Status::WrongKind);
    for engine in ENGINES.iter() {
        let mut x = a;
        assert_eq!(engine.invert(&a, &mut x).unwrap().statuses(), [ok; 4]);
        assert_eq!(engine.invert_symmetric(&a, &mut x).unwrap().statuses(), [wrong, ok, wrong, ok]);
        assert_eq!(
            engine.cholesky_lower(&a, &mut x).unwrap().statuses(),
            [wrong, ok, wrong, wrong]
        );
        assert_eq!(
            engine.eigenvalues(&a, &mut [[0.0; 2]; 4]).unwrap().statuses(),
            [wrong, ok, wrong, ok]
        );
    }
}

#[test]
fn a_determinant_keeps_its_phase_in_any_units() {
    let (huge, own) = (2f64.powi(537), Complex::new(1.0, 0.3));
    let (small, large) = (real(1e-170), real(1e170));
    let a =
        [[[own / huge, real(huge)], [real(0.0), real(huge)]], [[small, large], [small, -large]]];
    for engine in ENGINES.iter() {
        let mut found = [real(0.0); 2];
        engine.determinant(&a, &mut found).unwrap().all_ok().unwrap();
        assert!((found[0] - own).norm() + (found[1] + 2.0).norm() < 1e-14, "{found:?}");
    }
}
