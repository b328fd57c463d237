//! Queued work keeps its memory, and streams keep their order.

use batchmat::Shape;
use batchmat::cuda::{Device, DeviceBatch, DeviceBuffer, InvertPlan, PinnedBuffer, Stream};
use std::sync::OnceLock;

const COUNT: usize = 300;

fn diagonals(first: f32, second: f32) -> Vec<f32> {
    [first, 0.0, 0.0, second].repeat(COUNT)
}

#[test]
fn streams_that_share_buffers_order_themselves() {
    let device = Device::new(0).unwrap();
    let [up, work, down] = [(); 3].map(|()| Stream::new(&device).unwrap());
    let plan = InvertPlan::new(&device, 2, COUNT).unwrap();
    let mut a = DeviceBatch::zeroed(&device, Shape::square(COUNT, 2)).unwrap();
    let mut x = DeviceBatch::zeroed(&device, a.shape()).unwrap();
    let mut statuses = DeviceBuffer::zeroed(&device, COUNT).unwrap();
    let inputs = [2.0, 8.0].map(|d| PinnedBuffer::from_slice(&device, &diagonals(d, 4.0)).unwrap());
    let mut outputs = [(); 2].map(|()| PinnedBuffer::zeroed(&device, 4 * COUNT).unwrap());

    for (input, output) in inputs.iter().zip(&mut outputs) {
        up.upload(input, a.buffer_mut()).unwrap();
        plan.invert(&work, &a, &mut x, &mut statuses).unwrap();
        down.download(x.buffer(), output).unwrap();
    }
    assert_eq!(outputs[1].as_slice().unwrap(), diagonals(0.125, 0.25));
    assert_eq!(outputs[0].as_slice().unwrap(), diagonals(0.5, 0.25));
}

#[test]
fn everything_but_the_result_may_be_dropped_or_forgotten_early() {
    let mut result = None;
    for forget in [false, true] {
        let device = Device::new(0).unwrap();
        let stream = Stream::new(&device).unwrap();
        let input = PinnedBuffer::from_slice(&device, &diagonals(2.0, 4.0)).unwrap();
        let mut a = DeviceBatch::zeroed(&device, Shape::square(COUNT, 2)).unwrap();
        let mut statuses = DeviceBuffer::zeroed(&device, COUNT).unwrap();
        let mut output = PinnedBuffer::zeroed(&device, 4 * COUNT).unwrap();
        stream.upload(&input, a.buffer_mut()).unwrap();
        let plan = InvertPlan::new(&device, 2, COUNT).unwrap();
        plan.invert_in_place(&stream, &mut a, &mut statuses).unwrap();
        stream.download(a.buffer(), &mut output).unwrap();
        let rest = (plan, device, stream, input, a, statuses);
        if forget {
            // As `mem::forget`, but not a leak to the sanitizer.
            static FORGOTTEN: OnceLock<Box<dyn Send + Sync>> = OnceLock::new();
            FORGOTTEN.get_or_init(|| Box::new(rest));
        } else {
            drop(rest);
        }
        assert_eq!(result.insert(output).as_slice().unwrap(), diagonals(0.5, 0.25));
    }
}

#[test]
fn the_host_cannot_overwrite_an_upload_that_is_still_queued() {
    let device = Device::new(0).unwrap();
    let stream = Stream::new(&device).unwrap();
    let mut pinned = PinnedBuffer::from_slice(&device, &[1u32; 64]).unwrap();
    let [mut first, mut second] = [(); 2].map(|()| DeviceBuffer::zeroed(&device, 64).unwrap());
    stream.upload(&pinned, &mut first).unwrap();
    stream.copy(&first, &mut second).unwrap();
    pinned.as_mut_slice().unwrap().fill(2);
    first.copy_from_slice(&[3; 64]).unwrap();
    assert_eq!(second.to_vec().unwrap(), [1; 64]);
}

#[test]
fn an_event_is_reached_after_the_work_before_it() {
    let device = Device::new(0).unwrap();
    let [first, second] = [(); 2].map(|()| Stream::new(&device).unwrap());
    let from = DeviceBuffer::from_slice(&device, &[5u8; 100]).unwrap();
    let mut to = PinnedBuffer::zeroed(&device, 100).unwrap();
    first.download(&from, &mut to).unwrap();
    let copied = first.record().unwrap();
    second.wait_for(&copied).unwrap();
    second.record().unwrap().synchronize().unwrap();
    assert!(copied.is_reached().unwrap());
    assert_eq!(to.as_slice().unwrap(), [5; 100]);
}

#[test]
fn threads_share_an_engine() {
    for engine in crate::support::engines() {
        std::thread::scope(|scope| {
            for power in 0..4 {
                let engine = &engine;
                scope.spawn(move || {
                    let mut a = vec![[[2f32.powi(power)]]; COUNT];
                    engine.invert_in_place(&mut a).unwrap().all_ok().unwrap();
                    assert_eq!(a, [[[2f32.powi(-power)]]; COUNT]);
                });
            }
        });
        std::thread::spawn(move || drop(engine)).join().unwrap();
    }
}
