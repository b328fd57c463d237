//! A matrix's bits depend on nothing but the matrix and the back end.

use super::{is_gpu, solve};
use crate::support::inputs::{Source, flatten};
use crate::support::{all_configurations, assert_same_bits, engines, invert, label};
use batchmat::{Backend, Batch, Engine, Real, SimdLevel};

for_both_types!(
    neighbours_and_positions_do_not_matter,
    threads_and_simd_levels_do_not_matter,
    every_width_of_a_column_gives_the_same_bits,
    definite_results_do_not_depend_on_the_level
);

fn assorted<T: Real>(n: usize, kinds: impl IntoIterator<Item = usize>) -> Vec<T> {
    let mut source = Source::new(n);
    flatten(kinds.into_iter().map(|kind| source.assorted::<T>(n, kind)))
}

fn neighbours_and_positions_do_not_matter<T: Real>() {
    for engine in engines() {
        for n in if is_gpu(&engine) { vec![35] } else { vec![35, 70] } {
            let (a, b) = (assorted::<T>(n, 0..12), vec![T::ONE; 12 * n]);
            let (inverses, solutions) = (invert(&engine, &a, n), solve(&engine, &a, &b, (n, 1)));
            for (index, one) in a.chunks(n * n).enumerate() {
                let context = format!("{}, n = {n}, #{index}", label(&engine));
                let mut alone = Batch::new(one.to_vec(), n).unwrap();
                let report = engine.invert_in_place(&mut alone).unwrap();
                let expected = &inverses.0[index * n * n..][..n * n];
                assert_same_bits(alone.as_slice(), expected, n, &context);
                let (x, statuses) = solve(&engine, one, &b[..n], (n, 1));
                assert_same_bits(&x, &solutions.0[index * n..][..n], n, &context);
                assert_eq!(report.statuses()[0], inverses.1[index], "{context}");
                assert_eq!(statuses[0], solutions.1[index], "{context}");
            }
        }
    }
}

fn every_width_of_a_column_gives_the_same_bits<T: Real>() {
    let cpu = |level| Engine::builder().backend(Backend::Cpu).simd_level(level).build().unwrap();
    for n in [33, 40, 42, 48, 49, 59, 64, 65, 80, 83, 96] {
        let a = assorted::<T>(n, 8..13);
        let (expected, statuses) = invert(&cpu(SimdLevel::Scalar), &a, n);
        assert!(statuses.iter().any(|status| status.is_ok()));
        for level in SimdLevel::supported().skip(1) {
            let found = invert(&cpu(level), &a, n);
            assert_eq!(found.1, statuses, "{level}, n = {n}");
            assert_same_bits(&found.0, &expected, n, &format!("{level}, n = {n}"));
        }
    }
}

fn definite_results_do_not_depend_on_the_level<T: Real>() {
    let mut engines = all_configurations(Engine::builder());
    engines.retain(|engine| engine.backend() == Backend::Cpu);
    for n in [33, 55, 96, 97, 130] {
        let (a, b) = (Batch::new(assorted::<T>(n, [6, 6]), n).unwrap(), assorted::<T>(n, [11, 11]));
        let results = |engine: &Engine| {
            let ([mut inverse, mut lower], mut all) = ([a.clone(), a.clone()], Vec::<T>::new());
            let mut reports = vec![
                engine.invert_definite(&a, &mut inverse).unwrap(),
                engine.cholesky_lower(&engine.cholesky(&a).unwrap().0, &mut lower).unwrap(),
            ];
            for columns in [1, 19] {
                let b = Batch::rectangular(&b[..2 * n * columns], n, columns).unwrap();
                let mut x = Batch::rectangular(vec![T::ZERO; 2 * n * columns], n, columns).unwrap();
                reports.push(engine.solve_definite(&a, &b, &mut x).unwrap());
                all.extend(x.as_slice());
                reports.push(engine.whiten(&a, &b, &mut x).unwrap());
                all.extend(x.as_slice());
            }
            all.extend(inverse.as_slice().iter().chain(lower.as_slice()));
            let estimates = reports.iter().flat_map(|it| it.error_estimates().unwrap().to_vec());
            (all, Vec::from_iter(estimates))
        };
        let expected = results(&engines[0]);
        assert!(expected.1.iter().all(|&estimate| estimate < 0.125));
        for engine in &engines[1..] {
            let found = results(engine);
            assert_same_bits(&found.0, &expected.0, n, &label(engine));
            assert_eq!(found.1, expected.1, "{}, n = {n}", label(engine));
        }
    }
}

fn threads_and_simd_levels_do_not_matter<T: Real>() {
    let mut engines = all_configurations(Engine::builder());
    engines.retain(|engine| engine.backend() == Backend::Cpu);
    for (n, kinds) in [(41, 0..24), (197, 10..12)] {
        let b = vec![T::ONE; kinds.len() * n];
        let a = assorted::<T>(n, kinds);
        let symmetric = Vec::from_iter((0..a.len()).map(|e| {
            let (i, j) = (e / n % n, e % n);
            a[e - e % (n * n) + i.max(j) * n + i.min(j)]
        }));
        let results = |engine: &Engine| {
            let (mut inverses, mut logarithms) =
                (symmetric.clone(), vec![[T::ZERO; 2]; b.len() / n]);
            let reports = [
                engine.invert_symmetric_in_place(&mut Batch::new(&mut inverses, n).unwrap()),
                engine.log_determinant(&Batch::new(&a, n).unwrap(), &mut logarithms),
            ];
            let [one, other] = reports.map(|report| report.unwrap().statuses().to_vec());
            [
                invert(engine, &a, n),
                solve(engine, &a, &b, (n, 1)),
                (inverses, one),
                (logarithms.into_flattened(), other),
            ]
        };
        let expected = results(&engines[0]);
        for engine in &engines[1..] {
            for (found, expected) in results(engine).iter().zip(&expected) {
                assert_eq!(found.1, expected.1, "{}", label(engine));
                assert_same_bits(&found.0, &expected.0, n, &label(engine));
            }
        }
    }
}

/// The calls of a plan share its scratch memory.
#[cfg(feature = "cuda")]
#[test]
fn plans_agree_with_the_engine_on_two_streams() {
    use batchmat::cuda::{Device, DeviceBatch, DeviceBuffer, InvertPlan, Stream};

    let (device, engine) = (Device::new(0).unwrap(), Engine::new(Backend::Cuda).unwrap());
    for n in [50, 129] {
        let inputs = [assorted::<f32>(n, [0, 11]), assorted(n, [10, 6])];
        let plan = InvertPlan::new(&device, n, 2).unwrap();
        let queued = inputs.each_ref().map(|a| {
            let mut x = DeviceBatch::from_host(&device, &Batch::new(a, n).unwrap()).unwrap();
            let mut statuses = DeviceBuffer::zeroed(&device, 2).unwrap();
            let stream = Stream::new(&device).unwrap();
            plan.invert_in_place(&stream, &mut x, &mut statuses).unwrap();
            (x, statuses, stream)
        });
        for (a, (x, statuses, _)) in inputs.iter().zip(queued).rev() {
            let expected = invert(&engine, a, n);
            assert_same_bits(&x.buffer().to_vec().unwrap(), &expected.0, n, "a plan");
            assert_eq!(statuses.to_vec().unwrap(), expected.1);
        }
    }
}

/// With more matrices than blocks, a block uses its shared memory again.
#[cfg(feature = "cuda")]
#[test]
fn a_block_takes_several_matrices_in_turn() {
    use batchmat::Strategy;
    use batchmat::cuda::{Device, DeviceBatch, DeviceBuffer, InvertPlan, Stream};

    let device = Device::new(0).unwrap();
    let (stream, n) = (Stream::new(&device).unwrap(), 3);
    let run = |a: &[f32]| {
        let mut x = DeviceBatch::from_host(&device, &Batch::new(a, n).unwrap()).unwrap();
        let count = x.shape().count;
        let mut statuses = DeviceBuffer::zeroed(&device, count).unwrap();
        let plan = InvertPlan::with_strategy(&device, n, count, Strategy::Block).unwrap();
        plan.invert_in_place(&stream, &mut x, &mut statuses).unwrap();
        x.buffer().to_vec().unwrap()
    };
    let (a, repeats) = (assorted::<f32>(n, 0..12), 23 * device.multiprocessors());
    assert_same_bits(&run(&a.repeat(repeats)), &run(&a).repeat(repeats), n * n, "repeats");
}
