//! Results against nalgebra's and against exact ones.

use super::{is_gpu, log_determinants, sizes, solve};
use crate::support::inputs::{Source, flatten};
use crate::support::reference::{Dense, inverse_ratio, matrices, one_norm, relative_error};
use crate::support::{BACKENDS, inputs::packed};
use crate::support::{assert_same_bits, engines, invert, label};
use approx::assert_abs_diff_eq;
use batchmat::{Backend, Batch, Engine, Real, Status, Storage, SymmetricBatch};

for_both_types!(
    inverses_pass_the_lapack_ratio,
    solves_and_determinants_are_right,
    factors_serve_either_back_end,
    cholesky_factors_serve_either_back_end,
    back_ends_estimate_alike,
    symmetric_inverses_agree_in_either_storage,
    determinants_outlast_the_range_of_their_pivots,
    tridiagonals_in_independent_units_stay_right,
    banded_covariances_keep_full_accuracy,
    symmetric_inverses_pass_the_lapack_ratio,
);

/// LAPACK's test ratio for a solve.
fn solve_ratio<T: Real>(a: &Dense, b: &Dense, x: &Dense) -> f64 {
    one_norm(&(a * x - b)) / (T::EPSILON.to_f64() * one_norm(a) * one_norm(x))
}

fn inverses_pass_the_lapack_ratio<T: Real>() {
    for engine in engines() {
        let more =
            if is_gpu(&engine) { vec![48, 96, 161] } else { (34..64).chain([512]).collect() };
        for &n in sizes(&engine).iter().chain(&more) {
            let a = flatten::<T>([Source::new(n).normal(n, n)]);
            let (x, statuses) = invert(&engine, &a, n);
            let ratio = inverse_ratio::<T>(&matrices(&a, n, n)[0], &matrices(&x, n, n)[0]);
            assert!(ratio < 30.0, "{}, n = {n}: {ratio}", label(&engine));
            assert_eq!(statuses, [Status::Ok], "{}, n = {n}", label(&engine));
        }
    }
}

fn solves_and_determinants_are_right<T: Real>() {
    for engine in engines() {
        for &n in sizes(&engine) {
            let (mut source, context) = (Source::new(n), format!("{}, n = {n}", label(&engine)));
            let a = flatten::<T>([source.well_conditioned(n)]);
            let b = flatten::<T>([source.normal(n, 2)]);
            let (x, statuses) = solve(&engine, &a, &b, (n, 2));
            let dense = matrices(&a, n, n).remove(0);
            let ratio = solve_ratio::<T>(&dense, &matrices(&b, n, 2)[0], &matrices(&x, n, 2)[0]);
            assert!(ratio < 30.0 && statuses == [Status::Ok], "{context}: {ratio}");

            let exact = dense.determinant();
            let (logarithms, statuses) = log_determinants(&engine, &a, n);
            let [sign, logarithm] = logarithms[0].map(T::to_f64);
            assert_eq!((sign, statuses[0]), (exact.signum(), Status::Ok), "{context}");
            let epsilon = 10.0 * n as f64 * T::EPSILON.to_f64();
            assert_abs_diff_eq!(logarithm, exact.abs().ln(), epsilon = epsilon);
        }
    }
}

fn factors_serve_either_back_end<T: Real>() {
    for n in [33, 48, 64, 81, 107, 128, 131] {
        let mut source = Source::new(n);
        let (a, b) = (flatten::<T>([source.normal(n, n)]), flatten::<T>([source.normal(n, 1)]));
        for maker in engines() {
            let (factors, _) = maker.factor(&Batch::new(&a, n).unwrap()).unwrap();
            for user in engines() {
                let mut x = Batch::rectangular(vec![T::ZERO; n], n, 1).unwrap();
                let right = Batch::rectangular(&b, n, 1).unwrap();
                user.solve_factored(&factors, &right, &mut x).unwrap().all_ok().unwrap();
                let [b_dense, x_dense] = [&b, x.as_slice()].map(|v| matrices(v, n, 1).remove(0));
                assert!(solve_ratio::<T>(&matrices(&a, n, n)[0], &b_dense, &x_dense) < 30.0);
                assert_same_bits(x.as_slice(), &solve(&user, &a, &b, (n, 1)).0, n, "stored");
            }
        }
    }
}

fn cholesky_factors_serve_either_back_end<T: Real>() {
    let n = 35;
    let a = Batch::new(flatten::<T>([Source::new(n).covariance(n, n)]), n).unwrap();
    for maker in engines() {
        let (factors, _) = maker.cholesky(&a).unwrap();
        for user in engines() {
            let [mut stored, mut fresh] = [a.clone(), a.clone()];
            user.invert_definite(&factors, &mut stored).unwrap().all_ok().unwrap();
            user.invert_definite(&a, &mut fresh).unwrap().all_ok().unwrap();
            assert_same_bits(stored.as_slice(), fresh.as_slice(), n, "the inverse");
            user.cholesky_lower(&factors, &mut stored).unwrap().all_ok().unwrap();
            user.cholesky_lower(&a, &mut fresh).unwrap().all_ok().unwrap();
            assert_same_bits(stored.as_slice(), fresh.as_slice(), n, "L");
        }
    }
}

/// A cyclic shift of an even number of rows, whose entries climb past the type's range and back.
fn determinants_outlast_the_range_of_their_pivots<T: Real>() {
    let (n, huge) = (70, 2f64.powi(100));
    let shift = |entry: &dyn Fn(usize) -> f64| {
        Dense::from_fn(n, n, |i, j| if j == (i + 1) % n { entry(i) } else { 0.0 })
    };
    let balanced = shift(&|i| if i < n / 2 { huge } else { huge.recip() });
    let a =
        flatten::<T>([balanced, shift(&|_| huge), shift(&|_| huge.recip()), shift(&|i| i as f64)]);
    for engine in engines() {
        let mut values = [T::ONE; 4];
        let report = engine.determinant(&Batch::new(&a, n).unwrap(), &mut values).unwrap();
        assert!(
            report.statuses()
                == [Status::Ok, Status::NonFinite, Status::NonFinite, Status::Singular]
        );
        assert_eq!(values, [-T::ONE, -T::INFINITY, T::ZERO, T::ZERO]);

        let (logarithms, statuses) = log_determinants(&engine, &a, n);
        assert_eq!(statuses, [Status::Ok, Status::Ok, Status::Ok, Status::Singular]);
        assert_eq!([logarithms[0], logarithms[3]], [[-T::ONE, T::ZERO], [T::ZERO, -T::INFINITY]]);
        for (index, sign) in [(1, 1.0), (2, -1.0)] {
            let ratio = logarithms[index][1].to_f64() / (n as f64 * huge.ln());
            assert_abs_diff_eq!(ratio, sign, epsilon = 4.0 * T::EPSILON.to_f64());
        }
    }
}

fn tridiagonals_in_independent_units_stay_right<T: Real>() {
    /// As for small n: the careful path is taken only where the loss could pass 4096 eps.
    const LIMIT: f64 = 10_000.0;
    for engine in engines() {
        let plan: &[_] = match is_gpu(&engine) {
            true => &[(33, 3), (70, 1), (130, 1)],
            false => &[(33, 60), (70, 20), (130, 6), (300, 2)],
        };
        for &(n, count) in plan {
            let mut source = Source::new(n);
            for index in 0..count {
                let context = format!("{}, n = {n}, #{index}", label(&engine));
                let band = source.tridiagonal(n);
                let input = source.in_units(band, 6.0);
                let a = flatten::<T>([input.matrix()]);
                let (x, statuses) = invert(&engine, &a, n);
                let exact = input.inverse();
                let error = relative_error(&matrices(&x, n, n)[0], &exact) / T::EPSILON.to_f64();
                assert!(error < LIMIT && statuses == [Status::Ok], "{context}: {error} eps");
                if is_gpu(&engine) && n > 70 {
                    continue;
                }

                let (x, statuses) = solve(&engine, &a, &flatten([Dense::identity(n, n)]), (n, n));
                let error = relative_error(&matrices(&x, n, n)[0], &exact) / T::EPSILON.to_f64();
                assert!(error < LIMIT && statuses == [Status::Ok], "{context}: solve, {error} eps");
            }
        }
    }
}

fn banded_covariances_keep_full_accuracy<T: Real>() {
    for engine in engines() {
        for n in [35, 90, 129] {
            let mut source = Source::new(n);
            let covariance = source.covariance(n, 2);
            let input = source.in_symmetric_units(covariance, 6.0);
            let (x, statuses) = invert(&engine, &flatten::<T>([input.matrix()]), n);
            let found = input.without_units(&matrices(&x, n, n)[0]);
            let error = relative_error(&found, &input.core_inverse()) / T::EPSILON.to_f64();
            assert!(error < 20.0 && statuses == [Status::Ok], "{}: {error}", label(&engine));
        }
    }
}

fn symmetric_inverses_pass_the_lapack_ratio<T: Real>() {
    for engine in engines() {
        let largest = if engine.backend() == Backend::Cpu { 150 } else { 61 };
        for n in [33, largest] {
            let mut source = Source::new(n);
            let general = source.normal(n, n);
            let a =
                flatten::<T>([source.covariance(n, n), &general + general.transpose(), general]);
            let (x, statuses) = invert_symmetric(&engine, &a, n);
            assert_eq!(statuses, [Status::Ok, Status::Ok, Status::WrongKind]);
            for (a, x) in matrices(&a, n, n).iter().zip(matrices(&x, n, n)).take(2) {
                assert!(x == x.transpose() && inverse_ratio::<T>(a, &x) < 30.0, "n = {n}");
            }
        }
    }
}

fn invert_symmetric<T: Real>(engine: &Engine, a: &[T], n: usize) -> (Vec<T>, Vec<Status>) {
    let mut x = SymmetricBatch::new(a.to_vec(), n, Storage::Full).unwrap();
    let report = engine.invert_symmetric_in_place(&mut x).unwrap();
    (x.into_data(), report.statuses().to_vec())
}

/// The careful path would hide a fault in the fast one's estimate, so its size is checked itself.
fn back_ends_estimate_alike<T: Real>() {
    for n in [33, 47, 64, 70, 113, 128] {
        let mut source = Source::new(n);
        let a = flatten::<T>([source.normal(n, n)]);
        let estimates = BACKENDS.iter().map(|&backend| {
            let engine = Engine::builder().backend(backend).error_estimates(true).build().unwrap();
            let (_, report) = engine.factor(&Batch::new(&a, n).unwrap()).unwrap();
            report.error_estimates().unwrap()[0]
        });
        let (estimates, roundoff) = (Vec::from_iter(estimates), T::EPSILON.to_f64() as f32);
        for estimate in &estimates {
            // A probe measures each back end's own rounding errors.
            let most = if T::NAME == "f32" { 30.0 } else { 1.01 };
            assert!(
                (1.0 / most..most).contains(&(estimate / estimates[0])),
                "n = {n}: {estimates:?}"
            );
            assert!(*estimate > n as f32 * roundoff, "n = {n}: {estimates:?}");
        }
    }
}

fn symmetric_inverses_agree_in_either_storage<T: Real>() {
    for engine in engines() {
        // A shift of 12 makes the diagonal positive, but not the matrix definite.
        let shifts = [(97, 12.0), (97, 60.0)];
        for (n, shift) in [33, 50, 64, 97, 128].map(|n| (n, 0.0)).into_iter().chain(shifts) {
            let mut source = Source::new(n);
            let half = source.normal(n, n);
            let whole = &half + half.transpose() + Dense::identity(n, n) * shift;
            let a = flatten::<T>([source.in_symmetric_units(whole, 1.0).matrix()]);
            let a =
                Vec::from_iter((0..n * n).map(|e| a[(e / n).max(e % n) * n + (e / n).min(e % n)]));
            let (full, statuses) = invert_symmetric(&engine, &a, n);
            let mut x = SymmetricBatch::new(packed(&a, n), n, Storage::Packed).unwrap();
            engine.invert_symmetric_in_place(&mut x).unwrap().all_ok().unwrap();
            let found = matrices(&full, n, n).remove(0);
            assert!(statuses == [Status::Ok] && found == found.transpose(), "n = {n}");
            assert!(inverse_ratio::<T>(&matrices(&a, n, n)[0], &found) < 30.0, "n = {n}");
            assert_same_bits(&x.into_data(), &packed(&full, n), 1, &label(&engine));
        }
    }
}

/// Wilkinson's growth ruins the difference of two columns, at places where both probes cancel.
#[test]
fn growth_that_the_probes_miss_is_not_ok() {
    let (n, places) = (83, Vec::from_iter((0..22).chain([29, 73])));
    let one: [f32; 24] = [
        -0.54401255,
        -0.5629535,
        -0.94313556,
        -0.78142923,
        -0.56399375,
        -0.6085241,
        -0.62117034,
        -0.5324383,
        -0.6390283,
        -0.71460956,
        -0.75062567,
        -0.9283566,
        -0.90519834,
        -0.7038353,
        -0.5974515,
        -0.86611384,
        -0.9074287,
        -0.8531025,
        -0.8525149,
        -0.9671559,
        -0.9652079,
        -0.8585985,
        -0.600238,
        -0.7889028,
    ];
    let other: [f32; 24] = [
        0.54394794, 0.56306505, 0.94321877, 0.7814431, 0.56390727, 0.60864633, 0.62121665, 0.53252,
        0.6388952, 0.71454865, 0.7503962, 0.9284835, 0.9053884, 0.7037902, 0.59739864, 0.86601204,
        0.9073127, 0.8527282, 0.85250103, 0.96731865, 0.96502846, 0.8585504, 0.6002445, 0.7890996,
    ];
    let mut whole = Dense::identity(n, n);
    for (k, &i) in places.iter().enumerate() {
        places[..k].iter().for_each(|&j| whole[(i, j)] = -1.0);
        (whole[(i, 29)], whole[(i, 73)]) = (one[k].into(), other[k].into());
    }
    let (a, exact) = (flatten::<f32>([whole.clone()]), whole.full_piv_lu());
    for engine in engines() {
        let (x, statuses) = invert(&engine, &a, n);
        let error = relative_error(&matrices(&x, n, n)[0], &exact.try_inverse().unwrap());
        assert!(error < 1e-3 && statuses == [Status::Ok], "{}: {error}", label(&engine));
        let [sign, logarithm] = log_determinants(&engine, &a, n).0[0].map(f64::from);
        assert_abs_diff_eq!(sign * logarithm.exp(), exact.determinant(), epsilon = 0.5);
    }
}
