//! The statuses hold at large n.

use super::{is_gpu, log_determinants, solve};
use crate::support::inputs::{Source, flatten};
use crate::support::reference::{Dense, matrices, relative_error};
use crate::support::{engines, invert, is_blank, label};
use batchmat::{Backend, Batch, Engine, Real, Status};

for_both_types!(
    singular_integer_matrices_are_never_ok,
    failures_are_named_and_blank,
    growth_does_no_harm,
    many_columns_of_equal_size_add_no_sensitivity,
    the_noise_of_a_singular_determinant_cannot_overflow
);

/// A circulant of even n whose symbol vanishes at 1 or at -1: dense or banded, by `kind`.
fn singular_circulant(source: &mut Source, n: usize, kind: usize) -> Dense {
    let mut row = source.integers(1, n, 9, 1.0);
    if kind % 4 >= 2 {
        row.columns_mut(3 + kind % 5, n - 3 - kind % 5).fill(0.0);
    }
    let root = if kind.is_multiple_of(2) { 1.0f64 } else { -1.0 };
    row[0] = -(1..n).map(|j| row[j] * root.powi(j as i32)).sum::<f64>();
    Dense::from_fn(n, n, |i, j| row[(j + n - i) % n])
}

#[track_caller]
fn assert_never_ok<T: Real>(engine: &Engine, a: &[T], n: usize) {
    let b = vec![T::ONE; a.len() / n];
    for (name, (_, statuses)) in
        [("invert", invert(engine, a, n)), ("solve", solve(engine, a, &b, (n, 1)))]
    {
        assert!(
            !statuses.contains(&Status::Ok),
            "{name}, {}, n = {n}: {statuses:?}",
            label(engine)
        );
    }
}

#[test]
fn singular_circulants_are_never_ok() {
    for engine in engines() {
        let plan: &[_] = match is_gpu(&engine) {
            true => &[(128, 4), (160, 2)],
            false => &[(128, 100), (200, 40), (256, 40), (384, 20), (512, 20)],
        };
        for &(n, count) in plan {
            let mut source = Source::new(n);
            let a = flatten::<f32>((0..count).map(|kind| singular_circulant(&mut source, n, kind)));
            assert_never_ok(&engine, &a, n);
        }
    }
}

fn singular_integer_matrices_are_never_ok<T: Real>() {
    for engine in engines() {
        let plan: &[_] =
            if is_gpu(&engine) { &[(34, 6)] } else { &[(34, 300), (70, 60), (130, 18)] };
        for &(n, count) in plan {
            let mut source = Source::new(n);
            let a = flatten::<T>((0..count).map(|kind| {
                let singular = source.singular(n, kind);
                if kind % 2 == 0 { singular } else { source.in_exact_units(singular, 3.0) }
            }));
            assert_never_ok(&engine, &a, n);
        }
    }
}

/// A flag means that no digit may be right, so a matrix that keeps two must not get one.
#[test]
fn random_matrices_are_flagged_only_if_ill_conditioned() {
    let engine = Engine::new(Backend::Cpu).unwrap();
    for (n, count) in [(128, 60), (256, 20), (512, 6)] {
        let mut source = Source::new(n);
        let a = flatten::<f32>((0..count).map(|_| source.normal(n, n)));
        let (x, by_inverse) = invert(&engine, &a, n);
        let (_, by_solve) = solve(&engine, &a, &vec![1.0; count * n], (n, 1));
        for (index, (a, x)) in matrices(&a, n, n).iter().zip(matrices(&x, n, n)).enumerate() {
            let ok = by_inverse[index].is_ok() && by_solve[index].is_ok();
            let condition = a.norm() * x.norm();
            assert!(ok || condition * f64::from(f32::EPSILON) > 0.01, "n = {n}: {condition}");
        }
    }
}

fn failures_are_named_and_blank<T: Real>() {
    use Status::{NonFinite, Singular};
    for engine in engines() {
        for n in [37, 129] {
            let good = Source::new(n).normal(n, n);
            let mut bad = [good.clone(), good.clone(), good];
            bad[0][(n - 1, n - 2)] = f64::NAN;
            bad[1][(0, n - 1)] = f64::INFINITY;
            bad[2].column_mut(20).fill(0.0);
            let a = flatten::<T>(bad);
            let (x, statuses) = invert(&engine, &a, n);
            assert!(is_blank(&x) && statuses == [NonFinite, NonFinite, Singular], "{statuses:?}");
            if is_gpu(&engine) && n > 37 {
                continue;
            }
            let (x, statuses) = solve(&engine, &a, &vec![T::ONE; 3 * n], (n, 1));
            assert!(is_blank(&x) && statuses == [NonFinite, NonFinite, Singular], "{statuses:?}");
            let (logarithms, statuses) = log_determinants(&engine, &a, n);
            assert_eq!(statuses, [NonFinite, NonFinite, Singular]);
            assert_eq!(logarithms[2], [T::ZERO, -T::INFINITY]);

            let tiny = Dense::identity(n, n) * (T::MIN_POSITIVE.to_f64() / 8.0);
            let (x, statuses) = invert(&engine, &flatten::<T>([tiny]), n);
            assert!(is_blank(&x) && statuses == [NonFinite]);
        }
    }
}

/// Partial pivoting doubles the last column of Wilkinson's matrix at every step.
fn growth_does_no_harm<T: Real>() {
    for engine in engines() {
        // In `f32`, the larger one overflows on the way.
        for n in [70, 131] {
            let a = flatten::<T>([Dense::from_fn(n, n, |i, j| match j {
                _ if j == i || j == n - 1 => 1.0,
                _ if j < i => -1.0,
                _ => 0.0,
            })]);
            let exact = matrices(&a, n, n).remove(0).full_piv_lu().try_inverse().unwrap();
            let (x, statuses) = invert(&engine, &a, n);
            let error = relative_error(&matrices(&x, n, n)[0], &exact) / T::EPSILON.to_f64();
            assert!(
                statuses == [Status::Ok] && error < 10.0,
                "{}, n = {n}: {error}",
                label(&engine)
            );
            // The determinant is 2ⁿ⁻¹, and is flagged only if it overflows.
            let mut value = [T::ZERO];
            let report = engine.determinant(&Batch::new(&a, n).unwrap(), &mut value).unwrap();
            let exact = T::from_f64(2f64.powi(n as i32 - 1));
            let status = if exact < T::INFINITY { Status::Ok } else { Status::NonFinite };
            assert_eq!((report.statuses()[0], value[0]), (status, exact));
        }
    }
}

fn many_columns_of_equal_size_add_no_sensitivity<T: Real>() {
    // Rounding the input moves this inverse by 1/341.
    let (n, large) = (140, 1.0 / (1024.0 * T::EPSILON.to_f64()));
    let [mut a, mut exact] = [(); 2].map(|()| Dense::identity(n, n));
    a.view_mut((1, 3), (2, n - 3)).fill(large);
    exact.view_mut((1, 3), (2, n - 3)).fill(-1.0);
    (a[(0, 1)], a[(0, 2)], a[(1, 1)], a[(2, 2)]) = (large, -large, large, large);
    (exact[(0, 1)], exact[(0, 2)]) = (-1.0, 1.0);
    (exact[(1, 1)], exact[(2, 2)]) = (1.0 / large, 1.0 / large);
    let (x, statuses) = invert(&Engine::new(Backend::Cpu).unwrap(), &flatten::<T>([a]), n);
    assert_eq!((statuses, x), (vec![Status::Ok], flatten::<T>([exact])));
}

fn the_noise_of_a_singular_determinant_cannot_overflow<T: Real>() {
    let (n, mut source) = (40, Source::new(40));
    let singular = source.integers(n, n - 1, 9, 1.0) * source.integers(n - 1, n, 9, 1.0);
    let (a, mut value) = (flatten::<T>([singular * 2f64.powi(40)]), [T::ONE]);
    for engine in engines() {
        let report = engine.determinant(&Batch::new(&a, n).unwrap(), &mut value).unwrap();
        assert_eq!((report.statuses()[0], value[0]), (Status::Singular, T::ZERO));
    }
}

/// Growth ruins an inverse in `f64` with partial pivoting, which must not pass for a proof of instability.
#[test]
fn a_good_solve_is_ok_whatever_its_growth() {
    for (n, below) in [(90, -0.9), (128, -1.0), (140, -1.0), (140, -0.5)] {
        let a = Dense::from_fn(n, n, |i, j| {
            if j == i || j == n - 1 {
                1.0
            } else if j < i {
                below
            } else {
                0.0
            }
        });
        let (a, b) = (flatten::<f32>([a]), Vec::from_iter((0..n).map(|i| (i % 3) as f32)));
        let mut x = Batch::rectangular(b.clone(), n, 1).unwrap();
        let report = batchmat::solve(
            &Batch::new(&a, n).unwrap(),
            &Batch::rectangular(&b, n, 1).unwrap(),
            &mut x,
        );
        let exact =
            matrices(&a, n, n).remove(0).full_piv_lu().solve(&matrices(&b, n, 1)[0]).unwrap();
        assert_eq!(report.unwrap().statuses(), [Status::Ok], "n = {n}");
        assert!(relative_error(&matrices(x.as_slice(), n, 1)[0], &exact) < 1e-6, "n = {n}");
    }
}
