//! Queuing costs two launches, and the kernels move no more memory than they must.

use crate::probe;
use batchmat::cuda::{
    Device, DeviceBatch, DeviceBuffer, InvertPlan, MixedInvertPlan, SolvePlan, Stream,
};
use batchmat::{MixedSizes, Real};
use rand::prelude::*;

/// Shuffled rows of diagonally dominant matrices: they pivot, and the fast path accepts them all.
fn random_batch<T: Real>(device: &Device, n: usize, count: usize) -> DeviceBatch<T> {
    let mut rng = StdRng::seed_from_u64(n as u64);
    let mut values: Vec<T> =
        (0..count * n * n).map(|_| T::of(rng.random_range(-1.0..1.0))).collect();
    let mut columns = Vec::from_iter(0..n);
    for matrix in values.chunks_mut(n * n) {
        columns.shuffle(&mut rng);
        for (i, &j) in columns.iter().enumerate() {
            matrix[i * n + j] = T::from_index(n) * T::of(if rng.random() { 2.0 } else { -2.0 });
        }
    }
    DeviceBatch::new(DeviceBuffer::from_slice(device, &values).unwrap(), n, n).unwrap()
}

fn check_every_size<T: Real>() {
    let device = Device::new(0).unwrap();
    let stream = Stream::new(&device).unwrap();
    for n in (1..=32).chain([33, 50, 64, 75, 96, 127, 128]) {
        let count = match n {
            ..=8 => 1001,
            9..=32 => 37,
            _ => 2,
        };
        let a = random_batch::<T>(&device, n, count);
        let mut x = DeviceBatch::zeroed(&device, a.shape()).unwrap();
        let mut statuses = DeviceBuffer::zeroed(&device, count).unwrap();
        let (plan, planning) = probe().measure(|| InvertPlan::new(&device, n, count).unwrap());
        assert!(planning.module_loads <= 2);

        let (_, queuing) =
            probe().measure(|| plan.invert(&stream, &a, &mut x, &mut statuses).unwrap());
        assert_eq!(
            (queuing.launches, queuing.waits, queuing.allocations, queuing.module_loads),
            (2, 0, 0, 0)
        );

        let (_, running) = probe().measure(|| stream.synchronize().unwrap());
        let input = count * n * n * size_of::<T>();
        for (sectors, bytes) in
            [(running.sectors_read, input + count), (running.sectors_written, input + count)]
        {
            let ratio = (32 * sectors) as f64 / bytes as f64;
            assert!((1.0..=1.05).contains(&ratio), "{} n = {n}: {ratio}", T::NAME);
        }
    }
}

#[test]
fn an_inverse_is_two_launches_that_move_each_byte_once() {
    check_every_size::<f32>();
    check_every_size::<f64>();
}

#[test]
fn plans_with_scratch_memory_neither_wait_nor_allocate() {
    let device = Device::new(0).unwrap();
    let (stream, n) = (Stream::new(&device).unwrap(), 129);
    let a = random_batch::<f32>(&device, n, 1);
    let mut x = DeviceBatch::zeroed(&device, a.shape()).unwrap();
    let mut statuses = DeviceBuffer::zeroed(&device, 1).unwrap();
    let b = DeviceBatch::from_host(&device, &[[[1.0]; 129]]).unwrap();
    let mut solution = DeviceBatch::zeroed(&device, b.shape()).unwrap();
    let sizes = MixedSizes::new([3, 20, 3, 1]).unwrap();
    let mut blocks = DeviceBuffer::<f32>::zeroed(&device, sizes.elements()).unwrap();
    let mut block_statuses = DeviceBuffer::zeroed(&device, 4).unwrap();

    let invert = InvertPlan::new(&device, n, 1).unwrap();
    let solve = SolvePlan::new(&device, n, 1, 1).unwrap();
    let mixed = MixedInvertPlan::new(&device, &sizes).unwrap();
    let (_, queuing) = probe().measure(|| {
        invert.invert(&stream, &a, &mut x, &mut statuses).unwrap();
        solve.solve(&stream, &a, &b, &mut solution, &mut statuses).unwrap();
        mixed.invert_in_place(&stream, &mut blocks, &mut block_statuses).unwrap();
    });
    assert_eq!(
        (queuing.launches, queuing.waits, queuing.allocations, queuing.module_loads),
        (2 + 2 + (2 + 2 * 3), 0, 0, 0)
    );
}

#[test]
fn a_module_is_loaded_once_per_device() {
    let device = Device::new(0).unwrap();
    let loads =
        |n| probe().measure(|| InvertPlan::<f32>::new(&device, n, 1).unwrap()).1.module_loads;
    assert_eq!([loads(5), loads(5), loads(6), loads(5)], [2, 0, 1, 0]);
}

/// The warp instructions that an H100 can issue while it moves a byte: 4 per cycle on each of 132
/// multiprocessors at 1.755 GHz, against 3.0 TB/s.
const ISSUES_PER_BYTE: f64 = 4.0 * 132.0 * 1.755 / 3000.0;

fn check_instructions<T: Real>(most_over_budget: impl Fn(usize) -> f64) {
    let device = Device::new(0).unwrap();
    let stream = Stream::new(&device).unwrap();
    for n in 2..=32 {
        let count = if n <= 8 { 1024 } else { 64 };
        let mut a = random_batch::<T>(&device, n, count);
        let mut statuses = DeviceBuffer::zeroed(&device, count).unwrap();
        let plan = InvertPlan::new(&device, n, count).unwrap();
        plan.invert_in_place(&stream, &mut a, &mut statuses).unwrap();
        let (_, counts) = probe().measure(|| stream.synchronize().unwrap());
        let budget = ISSUES_PER_BYTE * (2 * count * n * n * size_of::<T>()) as f64;
        let ratio = counts.warp_instructions as f64 / budget;
        assert!(ratio < most_over_budget(n), "{} n = {n}: {ratio}", T::NAME);
        // Only the way in and out of registers may conflict, which is O(n²) accesses.
        let conflicts = counts.bank_conflicts as f64 / (count * n * n) as f64;
        assert!(conflicts < 0.5, "{} n = {n}: {conflicts}", T::NAME);
    }
}

#[test]
fn instructions_and_bank_conflicts_stay_within_their_budgets() {
    // 1 / 0.85 and 1 / 0.6 of the bandwidth. A 9x9 matrix carries the padding of a 12x12 one.
    check_instructions::<f32>(|n| match n {
        9 => 1.35,
        ..=16 => 1.0 / 0.85,
        _ => 1.0 / 0.6,
    });
    check_instructions::<f64>(|_| 1.0);
}

#[test]
fn running_out_of_memory_shrinks_the_chunks() {
    let invert = || {
        let engine = batchmat::Engine::new(batchmat::Backend::Cuda).unwrap();
        let mut a = vec![[[2.0f32, 0.0], [0.0, 4.0]]; 5000];
        engine.invert_in_place(&mut a).unwrap().all_ok().unwrap();
        assert_eq!(a, [[[0.5, 0.0], [0.0, 0.25]]; 5000]);
    };
    assert_eq!(probe().measure(invert).1.launches, 2);
    probe().fail_named("cuMemAlloc", 2);
    let (_, counts) = probe().measure(invert);
    assert_eq!((counts.launches, counts.live_allocations, counts.faults), (2 * 2, 0, 0));
}
