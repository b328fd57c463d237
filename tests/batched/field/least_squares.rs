//! Least squares, against solutions that are known exactly.

use super::*;
use batchmat::Status;

for_types!([f32 f64 c32 c64]: solutions_match_the_pseudoinverse, hard_fits_are_right_or_flagged, a_lost_rank_is_flagged, column_units_do_not_matter);

fn fit<T: Field>(a: &[Wide], b: &[Wide]) -> (Vec<Wide>, Report) {
    let (shape, a, b) = ((a.len(), a[0].ncols(), b[0].ncols()), batch::<T>(a), batch::<T>(b));
    let (mut found, report) = agreed(|engine| {
        let mut x = output(shape.0, shape.1, shape.2);
        let report = engine.least_squares(&a, &b, &mut x).unwrap();
        (vec![wide(&x)], report)
    });
    (found.remove(0), report)
}

fn solutions_match_the_pseudoinverse<T: Field>() {
    for (m, n, k) in
        [(1, 1, 1), (6, 3, 1), (3, 6, 2), (4, 4, 3), (20, 4, 1), (1, 5, 1), (64, 8, 2), (50, 34, 1)]
    {
        let (rng, count) = (&mut rng(m), if m * n > 100 { 2 } else { 35 });
        let mut draw = |columns| {
            wide(&batch::<T>(&Vec::from_iter((0..count).map(|_| random::<T>(m, columns, rng)))))
        };
        let (a, b) = (draw(n), draw(k));
        let exact = Vec::from_iter(a.iter().zip(&b).map(|(a, b)| {
            let (q, r) = if m < n { a.adjoint().qr().unpack() } else { a.clone().qr().unpack() };
            if m < n {
                q * r.ad_solve_upper_triangular(b).unwrap()
            } else {
                r.solve_upper_triangular(&(q.adjoint() * b)).unwrap()
            }
        }));
        let (found, report) = fit::<T>(&a, &b);
        report.all_ok().unwrap();
        assert_within_estimates(&found, &exact, &report, 0.0);
        assert!(
            found
                .iter()
                .zip(&exact)
                .all(|(found, exact)| size(&(found - exact)) < 2e3 * epsilon::<T>() * size(exact))
        );
    }
}

/// Each row comes twice, with opposite residuals, so the solution is known however close the columns are.
fn hard_fits_are_right_or_flagged<T: Field>() {
    let (rng, bits) = (&mut rng(1), -epsilon::<T>().log2() as i32);
    let (mut a, mut b, mut exact) = (vec![], vec![], vec![]);
    for closeness in (0..bits - 5).step_by(bits as usize / 16) {
        for residual in [0.0, 1.0] {
            let mut half = integers::<T>(4, 3, 1, rng) + Wide::identity(4, 3) * real(2.0);
            let near = half.column(0) + half.column(2) * real(0.5f64.powi(closeness));
            half.set_column(2, &near);
            let (x, r) = (
                integers::<T>(3, 1, 1, rng) + Wide::identity(3, 1) * real(2.0),
                integers::<T>(4, 1, 2, rng) * real(residual),
            );
            let rows = Wide::from_fn(8, 3, |i, j| half[(i % 4, j)]);
            b.push(&rows * &x + Wide::from_fn(8, 1, |i, _| if i < 4 { r[i] } else { -r[i - 4] }));
            a.push(rows);
            exact.push(x);
        }
    }
    assert_eq!((wide(&batch::<T>(&a)), wide(&batch::<T>(&b))), (a.clone(), b.clone()));
    let (found, report) = fit::<T>(&a, &b);
    assert_within_estimates(&found, &exact, &report, 0.0);
    // A residual squares the condition.
    let statuses = report.statuses();
    assert_eq!(
        (statuses[statuses.len() - 6], statuses[statuses.len() - 5]),
        (Status::Ok, Status::IllConditioned),
        "{statuses:?}"
    );
}

fn a_lost_rank_is_flagged<T: Field>() {
    for (m, n) in [(5, 3), (3, 5), (3, 3), (40, 6)] {
        let (rng, k) = (&mut rng(m), m.min(n));
        let mut a = Vec::from_iter(
            (0..6).map(|_| integers::<T>(m, k - 1, 3, rng) * integers::<T>(k - 1, n, 3, rng)),
        );
        a.extend([
            Wide::zeros(m, n),
            Wide::repeat(m, n, real(0.1)),
            Wide::repeat(m, n, real(f64::NAN)),
        ]);
        // Even a system that has solutions.
        let b = Vec::from_iter(a.iter().map(|a| a.columns(0, 1).into_owned()));
        let (found, report) = fit::<T>(&a, &b);
        assert_eq!(
            (report.count(Status::Ok), &report.statuses()[6..7], report.statuses()[8]),
            (0, &[Status::Singular][..], Status::NonFinite)
        );
        assert!(is_blank(&found[6]) && is_blank(&found[8]));
    }
}

fn column_units_do_not_matter<T: Field>() {
    let (rng, unit) = (&mut rng(2), 2f64.powi(far::<T>() / 2));
    let (a, b, units) =
        (random::<T>(7, 3, rng), random::<T>(7, 1, rng), diagonal(&[unit, 1.0, 1.0 / unit]));
    let (found, report) = fit::<T>(&[a.clone(), a * &units], &[b.clone(), b]);
    report.all_ok().unwrap();
    assert_eq!(found[0], units * &found[1]);
}

fn column(entries: &[f64]) -> Wide {
    Wide::from_iterator(entries.len(), 1, entries.iter().copied().map(real))
}

#[test]
fn what_scaling_loses_is_not_ok() {
    let a = [[1.0, 0.0], [1.0, 0.0], [1e200, 1e-200], [1.0, 0.0]].map(|a| column(&a));
    let b = [[1e-170, 1e170], [1.2345e-150, 1e172], [0.0, 1e300], [0.0, 1.0]].map(|b| column(&b));
    let (found, report) = fit::<f64>(&a, &b);
    assert_within_estimates(
        &found,
        &[1e-170, 1.2345e-150, 1e-300, 0.0].map(|x| column(&[x])),
        &report,
        1e-15,
    );
    assert_eq!(report.statuses()[3], Status::Ok);
}

#[test]
fn a_residual_stays_in_its_block() {
    let a = Wide::from_row_slice(3, 2, &[1e4, 0.0, 1e4, 0.0, 0.0, 1e-4].map(real));
    let (found, report) = fit::<f32>(&[a], &[column(&[1.0, 3.0, 0.0])]);
    report.all_ok().unwrap();
    assert_within_estimates(&found, &[column(&[2e-4, 0.0])], &report, 0.0);
}
