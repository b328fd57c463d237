//! The dense routines only queue work, and read memory in whole sectors in both storage orders.

use crate::probe;
use batchmat::blas::{Along, Blas, Complex, Diagonal, Direction, Layout, Triangle, View};
use batchmat::cuda::{Device, DeviceBatch, DeviceBuffer, InvertPlan, Stream};
use batchmat::{Backend, Engine, Result, Strategy};
use batchmat_sim_probe::Counts;

fn stream() -> Stream {
    Stream::new(&Device::new(0).unwrap()).unwrap()
}

/// The counts of a second call, which must neither wait nor allocate, and of the work it queues.
fn count(stream: &Stream, mut call: impl FnMut() -> Result<()>) -> Counts {
    call().and_then(|()| stream.synchronize()).unwrap();
    let ((), queuing) = probe().measure(|| call().unwrap());
    assert_eq!((queuing.waits, queuing.allocations, queuing.module_loads), (0, 0, 0));
    let ((), running) = probe().measure(|| stream.synchronize().unwrap());
    Counts { launches: queuing.launches, ..running }
}

#[test]
fn both_storage_orders_are_coalesced() {
    const N: usize = 64;
    let stream = stream();
    let (blas, device) = (Blas::cuda(&stream), stream.device());
    let filled = |len| DeviceBuffer::from_slice(device, &vec![0.01f32; len]).unwrap();
    let (a, mut c, x, mut y) = (filled(N * N), filled(N * N), filled(N), filled(N));
    let x = View::new(&x, Layout::vectors(1, N)).unwrap();
    let mut y = View::new_mut(&mut y, Layout::vectors(1, N)).unwrap();
    for layout in [Layout::row_major(1, N, N), Layout::column_major(1, N, N)] {
        let (a, mut c) = (View::new(&a, layout).unwrap(), View::new_mut(&mut c, layout).unwrap());
        // Traffic in units of one matrix. Reading it across its storage order would take 8.
        let check = |name: &str, most: [f64; 2], call: &mut dyn FnMut() -> Result<()>| {
            let counts = count(&stream, call);
            let traffic = [counts.sectors_read, counts.sectors_written]
                .map(|sectors| sectors as f64 / (N * N / 8) as f64);
            assert_eq!(counts.launches, 1, "{name}");
            assert!(
                traffic[0] <= most[0] && traffic[1] <= most[1],
                "{name}, {layout:?}: {traffic:?}"
            );
        };
        let (lower, unit) = (Triangle::Lower, Diagonal::Unit);
        check("copy", [1.0, 1.0], &mut || blas.copy(&a, &mut c));
        check("ger", [2.25, 1.0], &mut || blas.ger(1.0, &x, &x, &mut c));
        check("gemv", [2.0, 0.125], &mut || blas.gemv(1.0, &a, &x, 0.0, &mut y));
        check("trmv", [1.5, 0.125], &mut || blas.trmv(lower, unit, &a, &mut y));
        check("trsv", [2.0, 1.0], &mut || blas.trsv(lower, unit, &a, &mut y));
        check("gemm", [2.0, 1.0], &mut || blas.gemm(1.0, &a, &a.transposed(), 0.0, &mut c));
    }
}

#[test]
fn a_transform_that_fits_in_shared_memory_is_one_launch() {
    let stream = stream();
    let blas = Blas::cuda(&stream);
    let mut x = DeviceBuffer::<Complex<f64>>::zeroed(stream.device(), 8192).unwrap();
    for (rows, columns, along, launches) in
        [(4, 2048, Along::Rows, 1), (64, 128, Along::Columns, 1), (1, 8192, Along::Rows, 4)]
    {
        let mut x = View::new_mut(&mut x, Layout::row_major(1, rows, columns)).unwrap();
        let counts = count(&stream, || blas.fft_radix2(Direction::Forward, along, &mut x));
        assert_eq!(counts.launches, launches);
    }
}

#[test]
fn the_pipeline_queues_each_step_once_for_the_whole_batch() {
    let stream = stream();
    let device = stream.device();
    let measure = |matrix: [[f32; 3]; 3], matrices: usize| {
        let a = DeviceBatch::from_host(device, &vec![matrix; matrices]).unwrap();
        let mut x = DeviceBatch::zeroed(device, a.shape()).unwrap();
        let mut statuses = DeviceBuffer::zeroed(device, matrices).unwrap();
        let plan = InvertPlan::with_strategy(device, 3, matrices, Strategy::Blas2).unwrap();
        let ((), first) =
            probe().measure(|| plan.invert(&stream, &a, &mut x, &mut statuses).unwrap());
        assert_eq!((first.waits, first.allocations, first.module_loads), (0, 0, 0));
        count(&stream, || plan.invert(&stream, &a, &mut x, &mut statuses))
    };
    let plain = [[0.0, 1.0, 2.0], [1.0, 0.0, 3.0], [4.0, -3.0, 8.0]];
    let singular = [[1e6, 2e6, 3e6], [1.0, 2.0, 3.0], [4.0, -3.0, 8.0]];
    let counts = [measure(plain, 1), measure(plain, 300), measure(singular, 300)];
    // 8 n - 1 launches, and the careful one.
    assert_eq!(counts.map(|counts| counts.launches), [24; 3]);
}

#[test]
fn an_engine_keeps_its_scratch_and_shrinks_it_when_memory_is_short() {
    let engine =
        Engine::builder().backend(Backend::Cuda).strategy(Strategy::Blas2).build().unwrap();
    let mut matrices = [[[0.0f32, 2.0], [4.0, 0.0]]; 100];
    let mut invert =
        || probe().measure(|| engine.invert_in_place(&mut matrices).unwrap().all_ok().unwrap()).1;
    probe().fail_named("cuMemAlloc", 2);
    assert!(invert().allocations > 0 && !probe().cancel_failure());
    invert();
    assert_eq!(invert().allocations, 0);
    assert_eq!(matrices, [[[0.0, 0.25], [0.5, 0.0]]; 100]);
}
