//! A structure of arrays gives what the ordinary layout gives.

use crate::support::inputs::{Source, flatten};
use crate::support::{all_configurations, assert_same_bits, invert, label};
use batchmat::{Batch, Engine, Real, SoaBatch};

for_both_types!(the_bits_and_statuses_are_the_same);

fn the_bits_and_statuses_are_the_same<T: Real>() {
    let engines = all_configurations(Engine::builder());
    // The last batch is divided among threads, and into chunks on a GPU.
    for (n, count) in (1..=8).map(|n| (n, 32 * n + 1)).chain([(3, 0), (3, 1), (4, 4999)]) {
        let mut source = Source::new(n);
        let a = flatten::<T>((0..count).map(|kind| source.assorted::<T>(n, kind)));
        let (expected, statuses) = invert(&engines[0], &a, n);
        let soa = SoaBatch::from_batch(&Batch::new(&a, n).unwrap()).unwrap();
        for engine in &engines {
            let (mut x, mut in_place) = (soa.clone(), soa.clone());
            let reports =
                [engine.invert_soa(&soa, &mut x), engine.invert_soa_in_place(&mut in_place)];
            for (x, report) in [x, in_place].iter().zip(reports.map(Result::unwrap)) {
                let mut found = Batch::new(a.clone(), n).unwrap();
                x.copy_to(&mut found).unwrap();
                assert_same_bits(found.as_slice(), &expected, n * n, &label(engine));
                assert_eq!(report.statuses(), statuses);
                assert_eq!(report.error_estimates().unwrap().len(), count);
            }
        }
    }
}

#[test]
fn entries_lie_where_the_formula_says() {
    let matrices: Vec<_> =
        (0..33).map(|m| [[0.0, 1.0], [2.0, 3.0]].map(|r| r.map(|e| e + 10.0 * m as f32))).collect();
    let soa = SoaBatch::from_batch(&matrices).unwrap();
    assert_eq!(
        [1, 32, 64 + 5, 128, 128 + 96].map(|at| soa.as_slice()[at]),
        [10.0, 1.0, 52.0, 320.0, 323.0]
    );
    assert_eq!([0, 32, 64, 96].map(|at| soa.as_slice()[129 + at]), [1.0, 0.0, 0.0, 1.0], "padding");
    assert_eq!(soa[(32, 1, 0)], 322.0);
}

#[cfg(feature = "cuda")]
#[test]
fn a_plan_takes_whole_tiles() {
    use batchmat::cuda::{Device, DeviceBatch, DeviceBuffer, InvertPlan, Stream};

    let device = Device::new(0).unwrap();
    let mut soa = SoaBatch::from_batch(&[[[1.0f32, 2.0], [0.0, 4.0]]; 40]).unwrap();
    let mut a = DeviceBatch::from_soa(&device, &soa).unwrap();
    let mut out = DeviceBatch::zeroed_soa(&device, 2, 40).unwrap();
    assert_eq!((out.shape(), out.is_soa(), out.buffer().len()), (soa.shape(), true, 64 * 4));
    let mut statuses = DeviceBuffer::zeroed(&device, 64).unwrap();
    let plan = InvertPlan::soa(&device, 2, 40).unwrap();
    let stream = Stream::new(&device).unwrap();
    plan.invert(&stream, &a, &mut out, &mut statuses).unwrap();
    plan.invert_in_place(&stream, &mut a, &mut statuses).unwrap();
    assert_eq!(a.buffer().to_vec().unwrap(), out.buffer().to_vec().unwrap());
    assert_eq!(statuses.to_vec().unwrap(), [batchmat::Status::Ok; 64]);
    a.copy_to_soa(&mut soa).unwrap();
    let mut x = [[[0.0; 2]; 2]; 40];
    soa.copy_to(&mut x).unwrap();
    assert_eq!(x, [[[1.0, -0.5], [0.0, 0.25]]; 40]);
}

#[cfg(feature = "cuda")]
#[test]
fn a_device_batch_in_the_wrong_order_is_an_error() {
    use batchmat::cuda::{
        DeterminantPlan, Device, DeviceBatch, DeviceBuffer, InvertPlan, MultiplyPlan, Stream,
    };

    let device = Device::new(0).unwrap();
    let stream = Stream::new(&device).unwrap();
    // One whole tile, so that both orders have the same length.
    let mut host = [[[1.0f32, 2.0], [0.0, 4.0]]; 32];
    let mut soa = SoaBatch::from_batch(&host).unwrap();
    let mut rows = DeviceBatch::from_host(&device, &host).unwrap();
    let mut tiles = DeviceBatch::from_soa(&device, &soa).unwrap();
    let statuses = &mut DeviceBuffer::zeroed(&device, 32).unwrap();
    let refused = |outcome: batchmat::Result<()>, start: &str| {
        let message = outcome.unwrap_err().to_string();
        assert!(message.starts_with(start), "{message}");
    };

    let plan = InvertPlan::soa(&device, 2, 32).unwrap();
    refused(
        plan.invert(&stream, &rows, &mut tiles, &mut *statuses),
        "the input must be a structure",
    );
    refused(
        plan.invert_in_place(&stream, &mut rows, &mut *statuses),
        "the output must be a structure",
    );
    refused(rows.copy_to_soa(&mut soa), "the source must be a structure");

    let plan = InvertPlan::new(&device, 2, 32).unwrap();
    refused(plan.invert(&stream, &tiles, &mut rows, &mut *statuses), "the input must be row-major");
    refused(
        plan.invert(&stream, &rows, &mut tiles, &mut *statuses),
        "the output must be row-major",
    );
    refused(tiles.copy_to_host(&mut host), "the source must be row-major");
    let plan = MultiplyPlan::new(&device, rows.shape(), 2).unwrap();
    let mut x = DeviceBatch::zeroed(&device, rows.shape()).unwrap();
    refused(
        plan.multiply(&stream, &rows, &tiles, &mut x, &mut *statuses),
        "the second input must be row-major",
    );
    let plan = DeterminantPlan::new(&device, 2, 32).unwrap();
    let mut x = DeviceBuffer::zeroed(&device, 32).unwrap();
    refused(plan.determinant(&stream, &tiles, &mut x, statuses), "the input must be row-major");

    assert_eq!(rows.buffer().to_vec().unwrap(), host.as_flattened().as_flattened());
    assert_eq!(tiles.buffer().to_vec().unwrap(), soa.as_slice());
    refused(
        DeviceBatch::new_soa(tiles.into_buffer(), 2, 33).map(drop),
        "the buffer must have 256 elements",
    );
    refused(DeviceBatch::<f32>::zeroed_soa(&device, 0, 1).map(drop), "a matrix needs at least");
    assert!(DeviceBatch::<f32>::zeroed_soa(&device, 2, usize::MAX).is_err());
}
