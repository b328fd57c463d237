//! A call on device memory only queues its work.

use crate::probe;
use batchmat::cuda::{
    DeterminantPlan, Device, DeviceBatch, DeviceBuffer, DeviceLuFactors, InvertPlan, MultiplyPlan,
    SimilarityPlan, SolvePlan, Stream,
};
use batchmat::{Real, Result, Shape, Shared, Storage};
use std::ffi::c_void;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

fn queue_every_operation<T: Real>(device: &Device, n: usize) -> Result<()> {
    let (count, stream) = (3, &Stream::new(device)?);
    let zeros = |rows, columns| DeviceBatch::<T>::zeroed(device, Shape { count, rows, columns });
    let (a, x) = (&zeros(n, n)?, &mut zeros(n, n)?);
    let statuses = &mut DeviceBuffer::zeroed(device, count)?;
    let check = |name: &str, call: &mut dyn FnMut() -> Result<()>| {
        let (queued, counts) = probe().measure(call);
        let context = format!("{name}, {} n = {n}: {counts:?}", T::NAME);
        assert!((1..=2).contains(&counts.launches), "{context}");
        assert_eq!((counts.waits, counts.created), (0, 0), "{context}");
        queued
    };

    let plan = InvertPlan::new(device, n, count)?;
    check("inverse", &mut || plan.invert(stream, a, x, &mut *statuses))?;
    check("inverse in place", &mut || plan.invert_in_place(stream, x, &mut *statuses))?;
    for (storage, rows, columns) in [(Storage::Full, n, n), (Storage::Packed, n * (n + 1) / 2, 1)] {
        let (s, x) = (&zeros(rows, columns)?, &mut zeros(rows, columns)?);
        let plan = InvertPlan::symmetric(device, n, count, storage)?;
        check("symmetric inverse", &mut || plan.invert(stream, s, x, &mut *statuses))?;
        let plan = SimilarityPlan::new(device, a.shape(), storage)?;
        check("similarity", &mut || plan.similarity(stream, a, s, x, &mut *statuses))?;
    }
    for columns in [1, n, 70] {
        let (b, x) = (&zeros(n, columns)?, &mut zeros(n, columns)?);
        let plan = SolvePlan::new(device, n, columns, count)?;
        let lu = &mut DeviceLuFactors::new(device, n, count)?;
        check("solve", &mut || plan.solve(stream, a, b, x, &mut *statuses))?;
        check("factors", &mut || plan.factor(stream, a, lu, &mut *statuses))?;
        check("solve from factors", &mut || plan.solve_factored(stream, lu, b, x, &mut *statuses))?;
        let one = &Shared(a.slice(..1)?);
        let (queued, shared) = probe().measure(|| plan.solve(stream, one, b, x, &mut *statuses));
        assert_eq!((shared.launches, shared.waits, shared.created), (4, 0, 0));
        queued?;
        let plan = MultiplyPlan::new(device, a.shape(), columns)?;
        check("product", &mut || plan.multiply(stream, a, b, x, &mut *statuses))?;
    }
    let plan = DeterminantPlan::new(device, n, count)?;
    let values = &mut DeviceBuffer::zeroed(device, count)?;
    let pairs = &mut DeviceBuffer::zeroed(device, count)?;
    check("determinant", &mut || plan.determinant(stream, a, values, &mut *statuses))?;
    check("log-determinant", &mut || plan.log_determinant(stream, a, pairs, &mut *statuses))?;
    if n <= 8 {
        let plan = InvertPlan::soa(device, n, count)?;
        let x = &mut DeviceBatch::<T>::zeroed_soa(device, n, count)?;
        let statuses = &mut DeviceBuffer::zeroed(device, 32)?;
        check("structure of arrays", &mut || plan.invert_in_place(stream, x, &mut *statuses))?;
    }
    stream.synchronize()
}

#[test]
fn every_operation_is_at_most_two_launches_with_no_wait_or_allocation() {
    let device = Device::new(0).unwrap();
    for n in [3, 12, 32, 40] {
        queue_every_operation::<f32>(&device, n).unwrap();
        queue_every_operation::<f64>(&device, n).unwrap();
    }
}

#[test]
fn streams_that_are_gone_do_not_pile_up() {
    let device = Device::new(0).unwrap();
    let source = DeviceBuffer::from_slice(&device, &[7u8]).unwrap();
    let (lasting, mut copy) =
        (Stream::new(&device).unwrap(), DeviceBuffer::zeroed(&device, 1).unwrap());
    let ((), counts) = probe().measure(|| {
        for _ in 0..100 {
            Stream::new(&device).unwrap().copy(&source, &mut copy).unwrap();
            // So the host never waits for that stream itself.
            lasting.copy(&source, &mut copy).unwrap();
            lasting.synchronize().unwrap();
        }
    });
    assert!(counts.created - counts.released <= 16, "{counts:?}");
}

/// Holds a stream up. The simulator calls it from the wait of the thread that needs the stream.
struct Gate {
    entered: Sender<()>,
    opened: Receiver<()>,
}

unsafe extern "C" fn pass(gate: *mut c_void) {
    // SAFETY: the test gave up this box for this one call.
    let gate = unsafe { Box::from_raw(gate.cast::<Gate>()) };
    gate.entered.send(()).unwrap();
    // The limit only turns a deadlock into a failure.
    let _ = gate.opened.recv_timeout(Duration::from_secs(100));
}

#[test]
fn one_thread_queues_a_read_while_another_waits_for_the_buffer() {
    let (_context, device) = (cust::quick_init().unwrap(), Device::new(0).unwrap());
    let (owner, reader) = (Stream::new(&device).unwrap(), Stream::new(&device).unwrap());
    let source = DeviceBuffer::from_slice(&device, &[7u8]).unwrap();
    let [mut shared, mut copy] = [(); 2].map(|()| DeviceBuffer::zeroed(&device, 1).unwrap());
    let ((entered, is_waiting), (open, opened)) = (channel(), channel());
    let gate = Box::into_raw(Box::new(Gate { entered, opened }));
    // SAFETY: the stream is alive, and `pass` takes a gate.
    unsafe { cust::sys::cuLaunchHostFunc(owner.as_raw().cast(), Some(pass), gate.cast()) };
    owner.copy(&source, &mut shared).unwrap();

    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(shared.to_vec().unwrap(), [7]));
        is_waiting.recv().unwrap();
        reader.copy(&shared, &mut copy).unwrap();
        open.send(()).expect("the call was blocked until the other thread's wait had ended");
    });
    assert_eq!(copy.to_vec().unwrap(), [7]);
}
