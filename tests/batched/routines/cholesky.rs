use super::{SIZES, configurations};
use crate::support::inputs::{Source, flatten, packed};
use crate::support::reference::{Dense, matrices, relative_error};
use crate::support::{BACKENDS, assert_same_bits, engines, is_blank, label};
use batchmat::math::{Checked, SMatrix, SymMatrix};
use batchmat::{
    AsSymmetric, Backend, Batch, Engine, Lower, Real, Report, Shared, Status, Storage,
    SymmetricBatch, Transposed, Upper,
};

for_both_types!(
    covariances_in_mixed_units_match_nalgebra,
    nearly_singular_matrices_have_exact_results_under_a_low_tolerance,
    what_is_not_definite_is_of_the_wrong_kind,
    sources_and_configurations_agree,
    the_matrix_type_has_the_same_bits,
    a_shared_matrix_acts_as_its_copies,
    long_records_get_the_same_bits,
    symmetric_solves_are_general_ones_with_a_check,
);

const LARGE: [usize; 3] = [33, 48, 83];
const COLUMNS: usize = 2;

/// L, A⁻¹ B, L⁻¹ B, the inverse, the logarithm of the determinant, and the determinant.
type Results<T> = [(Vec<T>, Report); 6];

fn results<T: Real>(engine: &Engine, a: &dyn AsSymmetric<T>, b: &[T], n: usize) -> Results<T> {
    let (count, b) = (b.len() / (n * COLUMNS), Batch::rectangular(b, n, COLUMNS).unwrap());
    let lens = [n * n, n * COLUMNS, n * COLUMNS, n * n, 1, 1];
    std::array::from_fn(|call| {
        let mut x = vec![T::of(-77.0); count * lens[call]];
        let report = match call {
            0 => engine.cholesky_lower(a, &mut Batch::new(&mut x, n).unwrap()),
            1 => engine.solve_definite(a, &b, &mut Batch::rectangular(&mut x, n, COLUMNS).unwrap()),
            2 => engine.whiten(a, &b, &mut Batch::rectangular(&mut x, n, COLUMNS).unwrap()),
            3 => engine.invert_definite(a, &mut Batch::new(&mut x, n).unwrap()),
            4 => engine.log_determinant_definite(a, &mut x),
            _ => engine.determinant_definite(a, &mut x),
        };
        (x, report.unwrap())
    })
}

#[track_caller]
fn assert_agree<T: Real>(found: &[(Vec<T>, Report)], expected: &[(Vec<T>, Report)], context: &str) {
    for (call, ((x, report), (expected, first))) in found.iter().zip(expected).enumerate() {
        let context = &format!("{context}, call {call}");
        assert_eq!(report.statuses(), first.statuses(), "{context}");
        assert_same_bits(x, expected, x.len() / report.statuses().len(), context);
        let [found, expected] = [report, first].map(|it| it.error_estimates().unwrap_or_default());
        assert_same_bits(found, expected, 1, context);
    }
}

fn sides<T: Real>(source: &mut Source, n: usize, count: usize) -> Vec<T> {
    flatten((0..count).map(|_| source.normal(n, COLUMNS)))
}

/// Symmetric matrices and right-hand sides that take every path.
fn assorted<T: Real>(n: usize, count: usize) -> (Vec<T>, Vec<T>) {
    let mut source = Source::new(n);
    let a = flatten((0..count).map(|index| {
        let (covariance, root) = (source.covariance(n, n), source.normal(n, n - 1));
        let shift = Dense::identity(n, n) * T::EPSILON.to_f64() * n as f64;
        let mut a = match index % 7 {
            0 | 1 => source.in_symmetric_units(covariance, 6.0).matrix(),
            2 => &root * root.transpose() + shift * 50.0,
            3 => &root * root.transpose() - shift * (index / 7 % 3) as f64,
            4 => covariance * T::MIN_POSITIVE.to_f64() / 16.0,
            _ => source.assorted::<T>(n, index / 2),
        };
        a.fill_upper_triangle_with_lower_triangle();
        a
    }));
    let mut b = sides(&mut source, n, count);
    (b[0], b[7 * n * COLUMNS]) = (T::MAX, T::NAN);
    b[n * COLUMNS..].iter_mut().step_by(COLUMNS).take(n).for_each(|entry| *entry = T::ZERO);
    (a, b)
}

/// The matrices with NaN in one strict triangle.
fn spoiled<T: Real>(a: &[T], n: usize, above: bool) -> Vec<T> {
    let is_kept = |i: usize, j: usize| i == j || (j > i) != above;
    a.iter().enumerate().map(|(e, &x)| if is_kept(e / n % n, e % n) { x } else { T::NAN }).collect()
}

fn covariances_in_mixed_units_match_nalgebra<T: Real>() {
    for (engine, n) in
        engines().iter().flat_map(|it| SIZES.iter().chain(&LARGE).map(move |&n| (it, n)))
    {
        let mut source = Source::new(n);
        let a = flatten::<T>([n, 1, n].map(|bands| {
            let core = source.covariance(n, bands);
            let mut a = source.in_symmetric_units(core, 4.0 / n as f64).matrix();
            a.fill_upper_triangle_with_lower_triangle();
            a
        }));
        let b = sides(&mut source, n, 3);
        let found = results(engine, &Batch::new(&a, n).unwrap(), &b, n);
        for (index, (a, b)) in
            matrices(&a, n, n).into_iter().zip(matrices(&b, n, COLUMNS)).enumerate()
        {
            let exact = a.cholesky().unwrap();
            let expected = [
                exact.l(),
                exact.solve(&b),
                exact.l().solve_lower_triangular(&b).unwrap(),
                exact.inverse(),
                Dense::repeat(1, 1, exact.ln_determinant()),
                Dense::repeat(1, 1, exact.determinant()),
            ];
            for (call, ((x, report), expected)) in found.iter().zip(expected).enumerate() {
                let x = &matrices(x, expected.nrows(), expected.ncols())[index];
                let error = match call {
                    4 => (x[0] - expected[0]).abs() / expected[0].abs().max(1.0),
                    _ => relative_error(x, &expected),
                };
                let context = format!("{}, n = {n}, call {call}: {error:e}", label(engine));
                assert_eq!(report.statuses()[index], Status::Ok, "{context}");
                assert!(error < (16 + n) as f64 * T::EPSILON.to_f64(), "{context}");
            }
        }
    }
}

/// L has ones on and below its diagonal, but for a small last entry. No fast bound meets the tolerance.
fn nearly_singular_matrices_have_exact_results_under_a_low_tolerance<T: Real>() {
    let (epsilon, last) = (T::EPSILON.to_f64(), 1.0 / 32.0);
    for (&backend, n) in BACKENDS.iter().flat_map(|it| [2, 5, 11, 34].map(|n| (it, n))) {
        let engine = Engine::builder().backend(backend).tolerance(64.0 * epsilon).build().unwrap();
        let mut lower = Dense::repeat(n, n, 1.0).lower_triangle();
        lower[(n - 1, n - 1)] = last;
        let x = Source::new(n).integers(n, COLUMNS, 3, 1.0).add_scalar(4.0);
        let whitened = lower.transpose() * &x;
        let (a, b) = (flatten::<T>([&lower * lower.transpose()]), flatten([&lower * &whitened]));
        let found = results(&engine, &Batch::new(&a, n).unwrap(), &b, n);
        let determinant = Dense::repeat(1, 1, last * last);
        for (call, expected) in [(0, lower), (1, x), (2, whitened), (5, determinant)] {
            let ((found, report), (rows, columns)) = (&found[call], expected.shape());
            let error = relative_error(&matrices(found, rows, columns)[0], &expected);
            assert_eq!(report.statuses(), [Status::Ok], "{backend}, n = {n}, call {call}");
            assert!(error <= 2.0 * epsilon, "{backend}, n = {n}, call {call}: {error:e}");
        }
    }
}

fn what_is_not_definite_is_of_the_wrong_kind<T: Real>() {
    for (engine, n) in engines().iter().flat_map(|it| [2, 7, 18, 35].map(|n| (it, n))) {
        let identity = Dense::identity(n, n);
        let with = |own: f64, twin: f64| {
            let mut a = identity.clone();
            (a[(n - 1, 0)], a[(0, n - 1)]) = (own, twin);
            a
        };
        let barely = 1.0 + T::EPSILON.to_f64();
        let wrong =
            [-&identity, &identity * 0.0, with(1.0, 1.0), with(barely, barely), with(0.5, 0.25)];
        let a = flatten::<T>(wrong.into_iter().chain([-with(0.0, f64::NAN), with(0.5, 0.5)]));
        let expected =
            [[Status::WrongKind; 5].as_slice(), &[Status::NonFinite, Status::Ok]].concat();
        let (a, b) = (Batch::new(&a, n).unwrap(), sides(&mut Source::new(n), n, 7));
        let (factors, report) = engine.cholesky(&a).unwrap();
        assert_eq!(report.statuses(), expected, "{}, n = {n}", label(engine));
        for (x, report) in
            results(engine, &a, &b, n).into_iter().chain(results(engine, &factors, &b, n))
        {
            assert_eq!(report.statuses(), expected, "{}, n = {n}", label(engine));
            assert!(is_blank(&x[..x.len() / 7 * 6]), "{}, n = {n}", label(engine));
        }
    }
}

fn sources_and_configurations_agree<T: Real>() {
    let engines = configurations();
    for n in SIZES.into_iter().chain([24, 37]) {
        let (a, b) = assorted::<T>(n, if n <= 8 { 37 } else { 9 });
        let full = Batch::new(&a, n).unwrap();
        let [lower, upper] =
            [true, false].map(|above| Batch::new(spoiled(&a, n, above), n).unwrap());
        let packed_batch = SymmetricBatch::new(packed(&a, n), n, Storage::Packed).unwrap();
        let first = results(&engines[0], &full, &b, n);
        assert!(n == 1 || first.iter().all(|(_, report)| report.count(Status::Ok) > 0));
        // The factors of any engine serve the next.
        let mut factors = engines[0].cholesky(&Upper(&upper)).unwrap().0;
        for (index, engine) in engines.iter().enumerate().rev() {
            let context = &format!("{}, n = {n}", label(engine));
            let own = results(engine, &full, &b, n);
            if n <= 32 || engine.backend() == Backend::Cpu {
                assert_agree(&own, &first, context);
            }
            let made = engine.cholesky(&packed_batch).unwrap().0;
            let earlier = std::mem::replace(&mut factors, made);
            assert_agree(
                &results(engine, if n <= 32 { &earlier } else { &factors }, &b, n),
                &own,
                context,
            );
            // The sources take turns, as the simulator is slow.
            let sources: [&dyn AsSymmetric<T>; 4] =
                [&packed_batch, &Lower(&lower), &Upper(&upper), &Lower(Transposed(&upper))];
            assert_agree(&results(engine, sources[(index + n) % 4], &b, n), &own, context);

            let (mut x, mut y) = (full_copy(&a, n), packed_batch.clone());
            let report = engine.invert_definite_in_place(&mut x).unwrap();
            assert_agree(&[(x.into_data(), report)], &own[3..], context);
            let report = engine.invert_definite_in_place(&mut y).unwrap();
            assert_agree(
                &[(y.into_data(), report)],
                &[(packed(&own[3].0, n), own[3].1.clone())],
                context,
            );
        }
    }
}

fn full_copy<T: Real>(a: &[T], n: usize) -> Batch<T, Vec<T>> {
    Batch::new(a.to_vec(), n).unwrap()
}

fn the_matrix_type_has_the_same_bits<T: Real>() {
    fn parts<R, T: Real>(result: Checked<R, T>, entries: impl Fn(R) -> Vec<T>) -> (Vec<T>, Status) {
        let (value, status) = result.into_parts();
        (entries(value), status)
    }
    fn check<T: Real, const N: usize>() {
        let (a, b) = assorted::<T>(N, 30);
        let batched = results(&Engine::default(), &Batch::new(&a, N).unwrap(), &b, N);
        for (index, (a, b)) in a.chunks(N * N).zip(b.chunks(N * COLUMNS)).enumerate() {
            let cholesky =
                SymMatrix::from_lower(&SMatrix::<T, N, N>::from_fn(|i, j| a[i * N + j])).cholesky();
            let b = SMatrix::<T, N, COLUMNS>::from_fn(|i, j| b[i * COLUMNS + j]);
            let own = [
                parts(cholesky.lower(), |x| x.as_slice().to_vec()),
                parts(cholesky.solve(&b), |x| x.as_slice().to_vec()),
                parts(cholesky.whiten(&b), |x| x.as_slice().to_vec()),
                parts(cholesky.inverse(), |x| x.to_matrix().as_slice().to_vec()),
                parts(cholesky.log_determinant(), |x| vec![x]),
                parts(cholesky.determinant(), |x| vec![x]),
            ];
            for (call, ((x, status), (all, report))) in own.iter().zip(&batched).enumerate() {
                let context = &format!("N = {N}, call {call}, matrix {index}");
                assert_eq!(*status, report.statuses()[index], "{context}");
                assert_same_bits(x, &all[index * x.len()..][..x.len()], x.len(), context);
            }
        }
    }
    check::<T, 5>();
}

fn a_shared_matrix_acts_as_its_copies<T: Real>() {
    for (engine, n) in engines().iter().flat_map(|it| [3, 10].map(|n| (it, n))) {
        let (a, b) = assorted::<T>(n, 9);
        for one in a.chunks(n * n).skip(1).take(3) {
            let (context, lower) = (&format!("{}, n = {n}", label(engine)), spoiled(one, n, true));
            let expected = results(engine, &Batch::new(one.repeat(9), n).unwrap(), &b, n);
            let shared = Lower(Shared(Batch::new(lower, n).unwrap()));
            assert_agree(&results(engine, &shared, &b, n), &expected, context);
            let (factors, _) = engine.cholesky(&shared).unwrap();
            assert_agree(&results(engine, &factors, &b, n), &expected, context);
        }
    }
}

/// So many right-hand sides do not fit in a GPU's shared memory.
fn long_records_get_the_same_bits<T: Real>() {
    let (n, columns, mut source) = (3, 720, Source::new(0));
    let a =
        Batch::new(flatten::<T>([source.covariance(n, n), -source.covariance(n, n)]), n).unwrap();
    let b = flatten::<T>([source.normal(2 * n, columns)]);
    let b = Batch::rectangular(&b, n, columns).unwrap();
    let run = |engine: &Engine| {
        let [mut x, mut y] = [(); 2]
            .map(|()| Batch::rectangular(vec![T::ZERO; 2 * n * columns], n, columns).unwrap());
        let solved = engine.solve_factored(&engine.cholesky(&a).unwrap().0, &b, &mut x).unwrap();
        let whitened = engine.whiten(&a, &b, &mut y).unwrap();
        assert_eq!(solved.statuses(), [Status::Ok, Status::WrongKind]);
        [(x.into_data(), solved), (y.into_data(), whitened)]
    };
    let all = Vec::from_iter(engines().iter().map(run));
    assert_agree(&all[all.len() - 1], &all[0], "the last engine");
}

fn symmetric_solves_are_general_ones_with_a_check<T: Real>() {
    for (engine, n) in engines().iter().flat_map(|it| [3, 10, 33].map(|n| (it, n))) {
        let (mut a, mut b) = assorted::<T>(n, 8);
        let solve = |a: Option<&dyn AsSymmetric<T>>, whole: &[T], b: &[T]| {
            let mut x = Batch::rectangular(vec![T::ZERO; b.len()], n, COLUMNS).unwrap();
            let b = Batch::rectangular(b, n, COLUMNS).unwrap();
            let report = match a {
                Some(a) => engine.solve_symmetric(a, &b, &mut x),
                None => engine.solve(&Batch::new(whole, n).unwrap(), &b, &mut x),
            };
            [(x.into_data(), report.unwrap())]
        };
        a[n * n..][..n * n].iter_mut().for_each(|entry| *entry = -*entry);
        let expected = solve(None, &a, &b);
        assert_eq!(expected[0].1.statuses()[1], Status::Ok);
        let sources: [&dyn AsSymmetric<T>; 3] = [
            &full_copy(&a, n),
            &SymmetricBatch::new(packed(&a, n), n, Storage::Packed).unwrap(),
            &Upper(Batch::new(spoiled(&a, n, false), n).unwrap()),
        ];
        for source in sources {
            assert_agree(&solve(Some(source), &[], &b), &expected, &label(engine));
        }

        let skewed = flatten::<T>([Dense::repeat(n, n, 1.0).upper_triangle()]).repeat(2);
        b[0] = T::NAN;
        let [(x, report)] = solve(Some(&full_copy(&skewed, n)), &[], &b[..2 * n * COLUMNS]);
        assert_eq!(report.statuses(), [Status::NonFinite, Status::WrongKind]);
        assert!(is_blank(&x));
    }
}

#[test]
fn triangles_and_factors_serve_the_other_symmetric_calls() {
    let (a, mut x) = ([[[2.0, f64::NAN], [2.0, 4.0]]], [[[0.0; 2]; 2]]);
    let (factors, _) = batchmat::cholesky(&Lower(&a)).unwrap();
    for source in [&Lower(&a) as &dyn AsSymmetric<f64>, &factors] {
        batchmat::invert_symmetric(source, &mut x).unwrap().all_ok().unwrap();
        assert_eq!(x, [[[1.0, -0.5], [-0.5, 0.5]]]);
    }
}

#[test]
fn bad_shapes_name_their_operand_and_write_nothing() {
    let (a, mut x) = ([[[1.0, 0.0], [0.0, 1.0]]; 2], [[[7.0]; 2]; 2]);
    let errors = [
        ("right-hand side", batchmat::whiten(&a, &[[[1.0]; 3]; 2], &mut x)),
        ("right-hand side", batchmat::solve_symmetric(&a, &[[[1.0]; 2]; 3], &mut x)),
        ("output", batchmat::cholesky_lower(&a, &mut x)),
        ("output", batchmat::log_determinant_definite(&a, &mut [0.0; 3])),
        ("square", batchmat::solve_definite(&Lower(&[[[1.0]; 2]; 2]), &[[[1.0]; 2]; 2], &mut x)),
    ];
    for (name, result) in errors {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(name), "{message}");
    }
    assert_eq!(x, [[[7.0]; 2]; 2]);
}
