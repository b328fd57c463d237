//! Queuing costs two launches, and the kernels move no more memory than they must.

use crate::probe;
use crate::workload::{Workload, dominant};
use batchmat::cuda::{
    Device, DeviceBatch, DeviceBuffer, InvertPlan, MixedInvertPlan, SolvePlan, Stream,
};
use batchmat::{MixedSizes, Real, Shape};

/// Checks that `operation` reads at most `reads` times its inputs, and writes its output once.
fn check_traffic<T: Real>(operation: &str, sizes: impl Iterator<Item = usize>, reads: f64) {
    let device = Device::new(0).unwrap();
    let stream = Stream::new(&device).unwrap();
    for n in sizes {
        let count = match n {
            ..=8 => 1001,
            9..=32 => 37,
            _ => 2,
        };
        let Workload { mut queue, bytes } =
            Workload::new::<T>(&device, operation, (n, count), dominant);
        let (_, queuing) = probe().measure(|| queue(&stream));
        assert!(queuing.launches <= 2);
        assert_eq!((queuing.waits, queuing.allocations, queuing.module_loads), (0, 0, 0));

        let (_, running) = probe().measure(|| stream.synchronize().unwrap());
        let sides =
            [(running.sectors_read, bytes[0], reads), (running.sectors_written, bytes[1], 1.0)];
        for (sectors, bytes, times) in sides {
            if operation == "invert" {
                let ratio = (32 * sectors) as f64 / (bytes + count) as f64;
                assert!((1.0..=1.05).contains(&ratio), "{} n = {n}: {ratio}", T::NAME);
            }
            // A span that starts within a sector splits one with each access, and a lone status takes one.
            let (moved, most) =
                (32.0 * sectors as f64, (times + 0.04) * bytes as f64 + 96.0 * count as f64);
            assert!(
                (bytes as f64..=most).contains(&moved),
                "{operation} {} n = {n}: {moved} of {bytes}",
                T::NAME
            );
        }
    }
}

#[test]
fn every_operation_up_to_32_moves_each_byte_once() {
    let operations = "invert solve factor solve-factored determinant definite indefinite packed multiply \
                      similarity similarity-packed";
    for operation in operations.split_whitespace() {
        check_traffic::<f32>(operation, 1..=32, 1.0);
        check_traffic::<f64>(operation, 1..=32, 1.0);
    }
}

#[test]
fn blocks_keep_their_matrices_in_registers() {
    // A residual reads the matrix again, and so does the test of symmetry.
    for (operation, reads) in
        [("invert", 1.0), ("determinant", 1.0), ("solve", 2.5), ("definite", 4.2)]
    {
        check_traffic::<f64>(operation, [33, 50, 64, 75, 96, 127, 128].into_iter(), reads);
    }
    // So does each probe. The careful path, which would take many times more, is not needed.
    for (operation, reads) in [("determinant", 3.1), ("solve", 4.6)] {
        check_traffic::<f32>(operation, [33, 50, 64, 75, 96, 127, 128].into_iter(), reads);
    }
    check_traffic::<f32>("invert", [33, 50, 64, 75, 96, 127, 128].into_iter(), 1.0);
}

#[test]
fn plans_with_scratch_memory_neither_wait_nor_allocate() {
    let device = Device::new(0).unwrap();
    let (stream, n) = (Stream::new(&device).unwrap(), 129);
    let a = DeviceBatch::<f32>::zeroed(&device, Shape { count: 1, rows: n, columns: n }).unwrap();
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
    assert_eq!([loads(5), loads(5), loads(6), loads(5)], [3, 0, 1, 0]);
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
