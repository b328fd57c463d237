use super::{SIZES, agree, configurations, few};
use crate::support::inputs::{InUnits, Source, flatten, packed};
use crate::support::reference::{Dense, inverse_ratio, matrices, relative_error};
use crate::support::{BACKENDS, assert_same_bits, cases, engines, is_blank, label, sweep_count};
use batchmat::math::SymMatrix;
use batchmat::{Engine, Error, Real, Report, Status, Storage, SymmetricBatch};

for_both_types!(
    hard_cases,
    definite_or_not_the_lapack_ratio_holds,
    singular_matrices_are_never_ok,
    banded_covariances_keep_full_accuracy,
    indefinite_matrices_in_mixed_units_are_right,
    subnormal_and_huge_pivot_blocks,
    asymmetry_is_judged_after_scaling,
    a_zero_diagonal_hides_no_asymmetry,
    storages_neighbours_and_configurations_agree,
    runs_of_indefinite_matrices_give_the_same_bits,
);

fn invert_as<T: Real>(engine: &Engine, a: &[T], n: usize, storage: Storage) -> (Vec<T>, Report) {
    let mut x = SymmetricBatch::new(a.to_vec(), n, storage).unwrap();
    let report = engine.invert_symmetric_in_place(&mut x).unwrap();
    (x.into_data(), report)
}

fn invert<T: Real>(engine: &Engine, a: &[T], n: usize) -> (Vec<T>, Report) {
    let (x, report) = invert_as(engine, a, n, Storage::Full);
    let transposed: Vec<T> =
        x.chunks(n * n).flat_map(|x| (0..n * n).map(|e| x[e % n * n + e / n])).collect();
    assert_same_bits(&x, &transposed, n * n, "the transpose");
    (x, report)
}

fn mirrored(mut a: Dense) -> Dense {
    a.fill_upper_triangle_with_lower_triangle();
    a
}

fn hard_cases<T: Real>() {
    for engine in configurations() {
        for case in cases::all::<T>().iter().filter(|case| case.is_symmetric()) {
            let (x, report) = invert(&engine, &case.a, case.n);
            case.check(&x, report.statuses()[0], &label(&engine));
        }
    }
}

fn definite_or_not_the_lapack_ratio_holds<T: Real>() {
    for engine in engines() {
        for n in 1..=32 {
            let mut source = Source::new(n);
            let a = flatten::<T>((0..sweep_count(&engine, 2 * n) / 2).map(|index| {
                match index % 3 {
                    0 => mirrored(source.normal(n, n)),
                    1 => source.covariance(n, n),
                    _ => mirrored(source.normal(n, n))
                        .map_with_location(|i, j, x| if i == j { x * 1e-3 } else { x }),
                }
            }));
            let (x, report) = invert(&engine, &a, n);
            assert!(report.flagged().count() <= 1, "n = {n}");
            for (a, x) in matrices(&a, n, n).iter().zip(matrices(&x, n, n)) {
                let ratio = inverse_ratio::<T>(a, &x);
                assert!(ratio < 30.0, "{}, n = {n}: {ratio}", label(&engine));
            }
        }
    }
}

fn singular_matrices_are_never_ok<T: Real>() {
    for engine in engines() {
        for &n in &SIZES[1..] {
            let mut source = Source::new(n);
            let a = flatten::<T>((0..2 * sweep_count(&engine, n)).map(|index| {
                let root = source.integers(n, n - 1, 9, [1.0, 3.0 / n as f64][index % 2]);
                let signs = source
                    .integers(n - 1, 1, 1, 1.0)
                    .map(|x| if index % 3 == 0 { 1.0 } else { x - 0.5 }.signum());
                let core = &root * Dense::from_diagonal(&signs.column(0)) * root.transpose();
                let units = source
                    .units(n, [0.0, 6.0][index / 2 % 2])
                    .map(|unit| unit.log2().round().exp2());
                InUnits { core, rows: units.clone(), columns: units }.matrix()
            }));
            assert_eq!(
                invert(&engine, &a, n).1.count(Status::Ok),
                0,
                "{}, n = {n}",
                label(&engine)
            );
        }
    }
}

/// Inverts matrices in symmetric units, and checks each `error` against `limit` times eps.
fn sweep<T: Real>(
    make: impl Fn(&mut Source, usize) -> Dense,
    error: impl Fn(&InUnits, &Dense) -> f64,
    limit: f64,
) {
    for engine in engines() {
        for n in SIZES {
            let mut source = Source::new(n);
            let inputs: Vec<_> = (0..sweep_count(&engine, n) / 2)
                .map(|_| {
                    let core = make(&mut source, n);
                    source.in_symmetric_units(core, 6.0)
                })
                .collect();
            let (x, report) = invert::<T>(&engine, &flatten(inputs.iter().map(InUnits::matrix)), n);
            assert_eq!(report.flagged().next(), None, "{}, n = {n}", label(&engine));
            for (input, x) in inputs.iter().zip(matrices(&x, n, n)) {
                let error = error(input, &x) / T::EPSILON.to_f64();
                assert!(error < limit, "{}, n = {n}: {error} eps", label(&engine));
            }
        }
    }
}

fn banded_covariances_keep_full_accuracy<T: Real>() {
    let error =
        |input: &InUnits, x: &Dense| relative_error(&input.without_units(x), &input.core_inverse());
    sweep::<T>(|source, n| source.covariance(n, 1), error, 20.0);
}

fn indefinite_matrices_in_mixed_units_are_right<T: Real>() {
    // With a zero diagonal, D A D scales the two tridiagonal blocks' rows and columns apart.
    let saddle = |source: &mut Source, n: usize| {
        let mut a = Dense::zeros(n, n);
        a.view_mut((n / 2, 0), (n / 2, n / 2)).copy_from(&source.tridiagonal(n / 2));
        a[(n - 1, n - 1)] = -((n % 2) as f64);
        mirrored(a)
    };
    sweep::<T>(saddle, |input, x| relative_error(x, &input.inverse()), 10_000.0);
}

fn subnormal_and_huge_pivot_blocks<T: Real>() {
    let [tiny, largest] = [T::MIN_POSITIVE, T::MAX].map(T::to_f64);
    for engine in configurations() {
        for n in [2, 6, 12] {
            let pairs =
                |size: f64| Dense::from_fn(n, n, |i, j| if i ^ 1 == j { size } else { 0.0 });
            let sizes = [tiny / 2.0, 1.0 / tiny, largest, tiny / 64.0];
            let (x, report) = invert::<T>(&engine, &flatten(sizes.map(pairs)), n);
            assert_eq!(report.statuses(), [Status::Ok, Status::Ok, Status::Ok, Status::NonFinite]);
            assert_eq!(
                x[..3 * n * n],
                flatten::<T>(sizes[..3].iter().map(|size| pairs(1.0 / size)))
            );
            assert!(is_blank(&x[3 * n * n..]));
        }
    }
}

fn a_zero_diagonal_hides_no_asymmetry<T: Real>() {
    let a = [[[0.0, 2.0], [2.001, 0.0]], [[0.0, 2.0], [2.0, 0.0]]];
    let a = a.map(|matrix| matrix.map(|row| row.map(T::from_f64)));
    let (mut output, expected) = (a, [Status::WrongKind, Status::Ok]);
    for engine in configurations() {
        assert_eq!(engine.invert_symmetric(&a, &mut output).unwrap().statuses(), expected);
        assert_eq!(engine.similarity(&a, &a, &mut output).unwrap().statuses(), expected);
    }
}

fn asymmetry_is_judged_after_scaling<T: Real>() {
    let threshold = T::EPSILON.to_f64().sqrt();
    for engine in configurations() {
        for n in [2, 7, 20] {
            let mut source = Source::new(n);
            let core = source.covariance(n, n);
            let base = source.in_symmetric_units(core, 6.0);
            let a = [0.0, threshold / 8.0, threshold * 8.0, f64::NAN].map(|change| {
                let mut a = base.matrix();
                a[(0, n - 1)] += change * base.rows[0] * base.rows[n - 1];
                a
            });
            let (x, report) = invert::<T>(&engine, &flatten(a), n);
            assert_eq!(
                report.statuses(),
                [Status::Ok, Status::Ok, Status::WrongKind, Status::NonFinite]
            );
            assert_same_bits(
                &x[n * n..2 * n * n],
                &x[..n * n],
                n * n,
                "only the lower triangle counts",
            );
            assert!(is_blank(&x[2 * n * n..]));
        }
    }
}

fn runs_of_indefinite_matrices_give_the_same_bits<T: Real>() {
    let mut engines = configurations();
    engines.retain(|engine| engine.backend() == batchmat::Backend::Cpu);
    for n in [15, 25, 32] {
        let mut source = Source::new(n);
        let a = flatten::<T>((0..110).map(|kind| {
            let mut a = mirrored(source.assorted::<T>(n, kind));
            if !(40..50).contains(&kind) {
                a[(n / 2, n / 2)] = -a[(n / 2, n / 2)].abs().min(1.0);
            }
            a[(0, 1)] *= 1.0 + [0.0, 0.0, 4.0 * T::EPSILON.to_f64(), 0.0, 0.5][kind % 5];
            a
        }));
        agree(&engines, n * n, |engine| invert(engine, &a, n));
        agree(&engines, n, |engine| invert_as(engine, &packed(&a, n), n, Storage::Packed));
    }
}

fn storages_neighbours_and_configurations_agree<T: Real>() {
    let engines = configurations();
    for n in 1..=32 {
        let mut source = Source::new(n);
        let a = flatten::<T>((0..few(n)).map(|kind| mirrored(source.assorted::<T>(n, kind))));
        agree(&engines, n * n, |engine| invert(engine, &a, n));
        let (full, len) = (invert(&engines[0], &a, n).0, Storage::Packed.len(n));
        for engine in [&engines[1], engines.last().unwrap()] {
            let (x, _) = invert_as(engine, &packed(&a, n), n, Storage::Packed);
            assert_same_bits(&x, &packed(&full, n), len, &label(engine));
        }
    }
}

#[test]
fn packed_matrices_are_batches_and_do_not_mix_with_full_ones() {
    let (a, mut x) = ([SymMatrix::<f32, 2>::from_packed([0.0, 4.0, 0.0])], [SymMatrix::identity()]);
    batchmat::invert_symmetric(&a, &mut x).unwrap().all_ok().unwrap();
    assert_eq!(x, [SymMatrix::<f32, 2>::from_packed([0.0, 0.25, 0.0])]);
    let mixed = batchmat::invert_symmetric(&a, &mut [[[0.0; 2]; 2]]);
    assert!(matches!(mixed, Err(Error::MixedStorage)));
    let ragged = SymmetricBatch::new([0.0f32; 4], 2, Storage::Packed).unwrap_err().to_string();
    assert_eq!(ragged, "4 elements are not a whole number of packed symmetric 2x2 matrices");
}

#[test]
fn a_dropped_asymmetry_counts_at_any_scale() {
    for (&backend, scale) in BACKENDS.iter().flat_map(|b| [1.0, 1e305, 1e307].map(|s| (b, s))) {
        let engine = Engine::builder().backend(backend).tolerance(1e-12).build().unwrap();
        let (_, report) = invert(&engine, &[2.0, 1.0 + 1e-9, 1.0, 2.0].map(|x| x * scale), 2);
        assert_eq!(report.statuses(), [Status::IllConditioned], "{backend:?} at {scale:e}");
    }
}
