//! QR, eigenvectors and the SVD: residuals, orthogonality, order and signs.

use super::*;
use batchmat::Status;

for_types!([f32 f64 c32 c64]: qr_holds_at_any_rank, eigenvectors_hold_for_any_spectrum, svd_holds_for_any_spectrum, bad_matrices_are_flagged_alone);

const SHAPES: [(usize, usize); 11] =
    [(1, 1), (2, 2), (3, 3), (4, 4), (5, 1), (1, 4), (6, 3), (3, 7), (9, 9), (70, 4), (2, 40)];

/// Zero, repeated, clustered, graded and deficient spectra, and huge and tiny ones.
fn spectra<T: Field>(k: usize) -> Vec<Vec<f64>> {
    let (eps, huge) = (epsilon::<T>(), 2f64.powi(far::<T>()));
    let laws: [&dyn Fn(f64) -> f64; 9] = [
        &|_| 0.0,
        &|_| 1.0,
        &|i| 1.0 + i,
        &|i| 1.0 + i * 4.0 * eps,
        &|i| 0.01f64.powf(i),
        &|i| (i % 2.0) * 3.0,
        &|i| f64::from(i == 0.0),
        &|i| huge * (1.0 + i),
        &|i| (1.0 + i) / huge,
    ];
    laws.iter().map(|law| (0..k).map(|i| law(i as f64)).collect()).collect()
}

fn matrices<T: Field>(m: usize, n: usize) -> Vec<Wide> {
    let (k, rng) = (m.min(n), &mut rng(100 * m + n));
    let mut all = Vec::from_iter(spectra::<T>(k).iter().map(|values| {
        orthonormal::<T>(m, k, rng) * diagonal(values) * orthonormal::<T>(n, k, rng).adjoint()
    }));
    all.extend([
        Wide::identity(m, n),
        Wide::repeat(m, n, real(-1.0)),
        random::<T>(m, n, rng),
        integers::<T>(m, n, 1, rng),
    ]);
    all.push(Wide::from_fn(m, n, |i, j| real(1.0 / (i + j + 1) as f64)));
    let grades =
        |len| diagonal(&Vec::from_iter((0..len).map(|i| 0.5f64.powi(i as i32 * 37 % 100))));
    all.extend([
        random::<T>(m, n, rng) * grades(n),
        grades(m) * random::<T>(m, n, rng),
        grades(m) * random::<T>(m, n, rng) * grades(n),
    ]);
    wide(&batch::<T>(&all))
}

/// Checks that `a` is the product of the factors, of which the first has orthonormal columns.
#[track_caller]
fn assert_factors<T: Field>(a: &Wide, [left, middle, right]: [&Wide; 3]) {
    let (k, unit) = (left.ncols(), real(1.0 / size(a).max(f64::MIN_POSITIVE)));
    let most = 30.0 * epsilon::<T>() * a.nrows().max(a.ncols()) as f64;
    let residual = size(&(left * (middle * unit) * right - a * unit));
    assert!(residual <= most, "{residual} for {a}");
    let loss = size(&(left.adjoint() * left - Wide::identity(k, k)));
    assert!(loss <= most, "{loss} for {a}");
}

/// Checks that an entry of each column is largest, to rounding, and is real and positive.
#[track_caller]
fn assert_fixed_phases(vectors: &Wide) {
    for column in vectors.column_iter() {
        let largest = column.iter().map(|entry| entry.norm()).fold(0.0, f64::max);
        assert!(
            column.iter().any(|entry| entry.im == 0.0 && entry.re > 0.99999 * largest),
            "{vectors}"
        );
    }
}

#[track_caller]
fn assert_values<T: Field>(found: &Wide, mut expected: Vec<f64>, unit: f64, rises: bool) {
    expected.sort_by(|a, b| if rises { a.total_cmp(b) } else { b.total_cmp(a) });
    assert!(
        found.as_slice().is_sorted_by(|a, b| if rises { a.re <= b.re } else { a.re >= b.re }),
        "{found}"
    );
    let most = 30.0
        * epsilon::<T>()
        * expected.len() as f64
        * expected.iter().fold(0.0, |size: f64, it| size.max(it.abs()));
    assert!(
        found
            .iter()
            .zip(&expected)
            .all(|(found, expected)| (found.re * unit - expected).abs() <= most),
        "{found} {expected:?}"
    );
}

fn as_diagonal(values: &Wide) -> Wide {
    diagonal(&Vec::from_iter(values.iter().map(|value| value.re)))
}

fn qr<T: Field>(a: &[Wide]) -> (Vec<Vec<Wide>>, Report) {
    let ((m, n), count, a) = (a[0].shape(), a.len(), batch::<T>(a));
    agreed(|engine| {
        let (mut q, [mut r, mut alone]) =
            (output(count, m, m.min(n)), [(); 2].map(|()| output(count, m.min(n), n)));
        let report = engine.qr(&a, &mut q, &mut r).unwrap();
        assert_eq!(engine.qr_upper(&a, &mut alone).unwrap().statuses(), report.statuses());
        assert_eq!(bits(&alone), bits(&r));
        (vec![wide(&q), wide(&r)], report)
    })
}

fn eigen<T: Field>(a: &[Wide]) -> (Vec<Vec<Wide>>, Report) {
    let (n, count, a) = (a[0].nrows(), a.len(), batch::<T>(a));
    agreed(|engine| {
        let (mut vectors, [mut values, mut alone]) =
            (output(count, n, n), [(); 2].map(|()| output(count, n, 1)));
        let report = engine.eigen(&a, &mut values, &mut vectors).unwrap();
        assert_eq!(engine.eigenvalues(&a, &mut alone).unwrap().statuses(), report.statuses());
        assert_eq!(bits(&alone), bits(&values));
        (vec![wide(&values), wide(&vectors)], report)
    })
}

fn svd<T: Field>(a: &[Wide]) -> (Vec<Vec<Wide>>, Report) {
    let ((m, n), count, a) = (a[0].shape(), a.len(), batch::<T>(a));
    agreed(|engine| {
        let (mut u, mut vh) = (output(count, m, m.min(n)), output(count, m.min(n), n));
        let [mut values, mut alone] = [(); 2].map(|()| output(count, m.min(n), 1));
        let report = engine.svd(&a, &mut u, &mut values, &mut vh).unwrap();
        assert_eq!(engine.singular_values(&a, &mut alone).unwrap().statuses(), report.statuses());
        assert_eq!(bits(&alone), bits(&values));
        (vec![wide(&u), wide(&values), wide(&vh)], report)
    })
}

fn qr_holds_at_any_rank<T: Field>() {
    for (m, n) in SHAPES {
        let all = matrices::<T>(m, n);
        let (found, report) = qr::<T>(&all);
        report.all_ok().unwrap();
        for (index, a) in all.iter().enumerate() {
            let (q, r) = (&found[0][index], &found[1][index]);
            assert_factors::<T>(a, [q, r, &Wide::identity(n, n)]);
            assert_eq!(*r, r.upper_triangle());
            assert!((0..m.min(n)).all(|k| r[(k, k)].im == 0.0 && r[(k, k)].re >= 0.0), "{r}");
        }
    }
}

fn eigenvectors_hold_for_any_spectrum<T: Field>() {
    for n in [1, 2, 3, 4, 5, 9] {
        let rng = &mut rng(n);
        let mut all = matrices::<T>(n, n);
        all.extend(spectra::<T>(n).iter().map(|values| {
            let basis = orthonormal::<T>(n, n, rng);
            &basis * diagonal(values) * basis.adjoint()
        }));
        let all = wide(&batch::<T>(&Vec::from_iter(all.iter().map(|a| a + a.adjoint()))));
        let (found, report) = eigen::<T>(&all);
        report.all_ok().unwrap();
        for (index, a) in all.iter().enumerate() {
            let (values, vectors, unit) =
                (&found[0][index], &found[1][index], 1.0 / size(a).max(f64::MIN_POSITIVE));
            assert_factors::<T>(a, [vectors, &as_diagonal(values), &vectors.adjoint()]);
            assert_fixed_phases(vectors);
            assert_values::<T>(
                values,
                (a * real(unit)).symmetric_eigenvalues().as_slice().into(),
                unit,
                true,
            );
        }
    }
}

fn svd_holds_for_any_spectrum<T: Field>() {
    for (m, n) in SHAPES {
        let all = matrices::<T>(m, n);
        let (found, report) = svd::<T>(&all);
        report.all_ok().unwrap();
        for (index, a) in all.iter().enumerate() {
            let ([u, values, vh], unit) =
                ([0, 1, 2].map(|o| &found[o][index]), 1.0 / size(a).max(f64::MIN_POSITIVE));
            assert_factors::<T>(a, [u, &as_diagonal(values), vh]);
            assert_factors::<T>(&a.adjoint(), [&vh.adjoint(), &as_diagonal(values), &u.adjoint()]);
            assert_fixed_phases(&if m < n { u.clone() } else { vh.adjoint() });
            assert_values::<T>(
                values,
                (a * real(unit)).singular_values().as_slice().into(),
                unit,
                false,
            );
        }
    }
}

fn bad_matrices_are_flagged_alone<T: Field>() {
    for n in [2, 3, 5] {
        let with = |value: f64| {
            Wide::from_fn(n, n, |i, j| real(if (i, j) == (1, 0) { value } else { 1.0 }))
        };
        let overflowing = Wide::repeat(n, n, real(T::Part::MAX.to_f64()));
        let all = [with(1.0), with(f64::NAN), with(f64::INFINITY), overflowing, with(2.0)];
        let (ok, bad) = (Status::Ok, Status::NonFinite);
        for (run, last) in
            [(qr::<T> as fn(&[Wide]) -> _, ok), (svd::<T>, ok), (eigen::<T>, Status::WrongKind)]
        {
            let ((found, report), (alone, _)) = (run(&all), run(&all[..1]));
            assert_eq!(report.statuses(), [ok, bad, bad, bad, last]);
            for (found, alone) in found.iter().zip(alone) {
                assert_eq!(found[0], alone[0]);
                assert!(
                    found
                        .iter()
                        .zip(report.statuses())
                        .all(|(it, status)| is_blank(it) != status.is_ok())
                );
            }
        }
    }
}

#[test]
fn parts_whose_sum_overflows_are_finite_beside_any_neighbour() {
    let z = Complex::new(2e38, 2e38);
    let pair = |twin| Wide::from_row_slice(2, 2, &[real(0.0), z, twin, real(0.0)]);
    let (found, report) =
        eigen::<Complex<f32>>(&[pair(z.conj()), pair(z.conj() * (1.0 + 2e-7)), pair(z)]);
    assert_eq!(report.statuses(), [Status::Ok, Status::Ok, Status::WrongKind]);
    for values in &found[0][..2] {
        approx::assert_relative_eq!(values[1].re, z.norm(), max_relative = 1e-6);
    }
}

#[test]
fn matrices_above_32_are_decomposed() {
    let a = random::<f64>(34, 34, &mut rng(34));
    let a = [&a + a.adjoint()];
    let (found, _) = eigen::<f64>(&a);
    assert_factors::<f64>(
        &a[0],
        [&found[1][0], &as_diagonal(&found[0][0]), &found[1][0].adjoint()],
    );
    let (found, _) = svd::<f32>(&a);
    assert_factors::<f32>(&a[0], [&found[0][0], &as_diagonal(&found[1][0]), &found[2][0]]);
    let (found, _) = qr::<Complex<f32>>(&a);
    assert_factors::<f32>(&a[0], [&found[0][0], &found[1][0], &Wide::identity(34, 34)]);
}

#[test]
fn a_subnormal_column_counts_beside_the_whole_matrix() {
    let a =
        wide(&batch::<f32>(&[Wide::from_row_slice(2, 2, &[1e-32, 1e-45, 1e-32, 0.0].map(real))]));
    let (found, report) = qr::<f32>(&a);
    report.all_ok().unwrap();
    assert_factors::<f32>(&a[0], [&found[0][0], &found[1][0], &Wide::identity(2, 2)]);
}
