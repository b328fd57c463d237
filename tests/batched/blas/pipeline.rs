//! Strategy `blas2`. The accuracy sweeps and the hard cases in `invert` cover it too.

use crate::support::inputs::{Source, flatten};
use crate::support::reference::{inverse_ratio, matrices};
use crate::support::{BACKENDS, all_configurations, assert_same_bits, invert, label};
use batchmat::{Backend, Batch, Engine, Real, Status, Strategy};

for_both_types!(every_configuration_agrees, sizes_beyond_a_warp, the_cpu_reuses_its_scratch);

fn engine(backend: Backend) -> Engine {
    Engine::builder().backend(backend).strategy(Strategy::Blas2).build().unwrap()
}

/// Matrices of every status, some of which take the careful path.
fn assorted<T: Real>(n: usize, count: usize) -> Vec<T> {
    let mut source = Source::new(n);
    flatten((0..count).map(|kind| source.assorted::<T>(n, kind)))
}

fn every_configuration_agrees<T: Real>() {
    let engines = all_configurations(Engine::builder().strategy(Strategy::Blas2));
    for (n, count) in [(1, 130), (2, 130), (3, 120), (5, 120), (8, 60), (13, 24), (35, 12)] {
        let a = assorted::<T>(n, count);
        let mut expected = a.clone();
        let (from, mut to) = (Batch::new(&a, n).unwrap(), Batch::new(&mut expected, n).unwrap());
        let first = engines[0].invert(&from, &mut to).unwrap();
        for engine in &engines {
            let (mut x, context) = (a.clone(), format!("{}, n = {n}", label(engine)));
            let report = engine.invert_in_place(&mut Batch::new(&mut x, n).unwrap()).unwrap();
            assert_eq!(report.statuses(), first.statuses(), "{context}");
            assert_same_bits(&x, &expected, n * n, &context);
            let [found, wanted] = [&report, &first].map(|r| r.error_estimates().unwrap());
            assert_same_bits(found, wanted, 1, &context);
        }
    }
}

fn sizes_beyond_a_warp<T: Real>() {
    for &backend in BACKENDS {
        let n = if backend == Backend::Cpu { 150 } else { 67 };
        let mut source = Source::new(n);
        let a = flatten::<T>([source.well_conditioned(n), source.singular(n, 0)]);
        let (x, statuses) = invert(&engine(backend), &a, n);
        assert!(matches!(statuses[..], [Status::Ok, Status::IllConditioned | Status::Singular]));
        let ratio = inverse_ratio::<T>(&matrices(&a, n, n)[0], &matrices(&x, n, n)[0]);
        assert!(ratio < 1.0, "{backend}: {ratio}");
    }
}

fn the_cpu_reuses_its_scratch<T: Real>() {
    let (engine, few) = (engine(Backend::Cpu), assorted::<T>(5, 13));
    let repeat = |values: &[T]| values.repeat(400);
    let ((few_x, few_statuses), (x, statuses)) =
        (invert(&engine, &few, 5), invert(&engine, &repeat(&few), 5));
    assert_same_bits(&x, &repeat(&few_x), 25, "5,200 matrices");
    assert_eq!(statuses, few_statuses.repeat(400));
}

#[test]
fn auto_prefers_the_other_strategies() {
    assert!((1..=32).all(|n| Strategy::Auto.resolve(n).unwrap() != Strategy::Blas2));
}

#[cfg(feature = "cuda")]
#[test]
fn two_streams_share_a_plan() {
    use batchmat::cuda::{Device, DeviceBatch, DeviceBuffer, InvertPlan, Stream};

    let (device, n, count) = (Device::new(0).unwrap(), 6, 24);
    let plan = InvertPlan::<f32>::with_strategy(&device, n, count, Strategy::Blas2).unwrap();
    let inputs = assorted::<f32>(n, 2 * count);
    let work = |a: &[f32]| {
        let stream = Stream::new(&device).unwrap();
        let mut x = DeviceBatch::from_host(&device, &Batch::new(a, n).unwrap()).unwrap();
        let mut statuses = DeviceBuffer::zeroed(&device, count).unwrap();
        plan.invert_in_place(&stream, &mut x, &mut statuses).unwrap();
        let (expected, expected_statuses) = invert(&engine(Backend::Cpu), a, n);
        assert_same_bits(&x.buffer().to_vec().unwrap(), &expected, n * n, "a shared plan");
        assert_eq!(statuses.to_vec().unwrap(), expected_statuses);
    };
    std::thread::scope(|scope| {
        for a in inputs.chunks(count * n * n) {
            scope.spawn(|| work(a));
        }
    });
}
