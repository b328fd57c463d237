//! Memory, streams and contexts that belong to the caller, made with the bare driver.

use super::bare::*;
use crate::support::inputs::{Source, flatten};
use crate::support::{assert_same_bits, invert};
use batchmat::cuda::{
    DeterminantPlan, Device, DeviceBatch, DeviceBuffer, DeviceValue, InvertPlan, MixedInvertPlan,
    MultiplyPlan, SolvePlan, Stream,
};
use batchmat::{Backend, Batch, Engine, Error, MixedSizes, Real, Status, Storage, Strategy};
use cust::memory::CopyDestination;
use cust::sys::*;
use std::ptr::null_mut;

const GUARD: u8 = 0x5a;

/// The caller's side: a context from cust, and memory in it.
struct Caller {
    memory: Vec<(cust::memory::DeviceBuffer<u8>, usize)>,
    device: Device,
    _context: cust::context::Context,
}

impl Caller {
    fn new() -> Self {
        Self {
            memory: Vec::new(),
            _context: cust::quick_init().unwrap(),
            device: Device::new(0).unwrap(),
        }
    }

    /// `values`, which start `offset` bytes into a cust buffer and end as far before its end.
    fn lend<T: DeviceValue>(&mut self, values: &[T], offset: usize) -> DeviceBuffer<T> {
        let guard = vec![GUARD; offset];
        let bytes = [&guard, bytemuck::cast_slice(values), &guard].concat();
        let memory = cust::memory::DeviceBuffer::from_slice(&bytes).unwrap();
        driver!(cuStreamSynchronize(null_mut()));
        let address = memory.as_device_ptr().as_raw() + offset as u64;
        self.memory.push((memory, offset));
        // SAFETY: `self` keeps the memory, and reads it only after the work is done.
        unsafe { DeviceBuffer::from_raw(&self.device, address, values.len()) }.unwrap()
    }

    fn batch<T: Real>(
        &mut self,
        values: &[T],
        rows: usize,
        columns: usize,
        shift: usize,
    ) -> DeviceBatch<T> {
        DeviceBatch::new(self.lend(values, shift * size_of::<T>()), rows, columns).unwrap()
    }

    fn check_guards(&self) {
        self.device.synchronize().unwrap();
        for (memory, offset) in &self.memory {
            let mut bytes = vec![0; memory.len()];
            memory.copy_to(&mut bytes).unwrap();
            assert!(
                bytes[..*offset].iter().chain(&bytes[bytes.len() - offset..]).all(|&b| b == GUARD)
            );
        }
    }
}

for_both_types!(every_kernel_takes_memory_at_any_alignment);

fn every_kernel_takes_memory_at_any_alignment<T: Real>() {
    let (mut caller, gpu) = (Caller::new(), Engine::new(Backend::Cuda).unwrap());
    let (device, stream) = (caller.device.clone(), borrow(&caller.device, null_mut()));
    for (n, count) in [(2usize, 160), (3, 131), (8, 33), (12, 9), (32, 3), (36, 2), (132, 1)] {
        let mut source = Source::new(n);
        let host = flatten::<T>((0..count).map(|_| source.covariance(n, n)));
        let (a, mut result) = (Batch::new(&host, n).unwrap(), host.clone());
        let shifts: &[_] = if n <= 32 { &[(1, 0), (0, 3), (2, 1)] } else { &[(1, 3)] };
        for &(input_shift, output_shift) in shifts {
            let input = caller.batch(&host, n, n, input_shift);
            let mut x = caller.batch(&host, n, n, output_shift);
            let statuses = &mut caller.lend(&vec![Status::Singular; count], 1);
            let errors = &mut caller.lend(&vec![0f32; count], 4);
            let check = |found: &DeviceBuffer<T>, expected: &[T], name: &str| {
                assert_same_bits(
                    &found.to_vec().unwrap(),
                    expected,
                    1,
                    &format!("{name}, n = {n}"),
                );
            };

            let plan = InvertPlan::new(&device, n, count).unwrap();
            plan.invert(&stream, &input, &mut x, (&mut *statuses, &mut *errors)).unwrap();
            check(x.buffer(), &invert(&gpu, &host, n).0, "inverse");
            assert_eq!(statuses.to_vec().unwrap(), vec![Status::Ok; count]);
            assert!(errors.to_vec().unwrap().iter().all(|&error| error > 0.0));
            if n > 36 {
                continue;
            }
            let sizes = MixedSizes::new(vec![n; count]).unwrap();
            let mixed = MixedInvertPlan::new(&device, &sizes).unwrap();
            let mut blocks = caller.lend(&host, output_shift * size_of::<T>());
            mixed.invert_in_place(&stream, &mut blocks, &mut *statuses).unwrap();
            check(&blocks, &x.buffer().to_vec().unwrap(), "mixed");

            let plan = InvertPlan::symmetric(&device, n, count, Storage::Full).unwrap();
            plan.invert(&stream, &input, &mut x, &mut *statuses).unwrap();
            drop(gpu.invert_symmetric(&a, &mut Batch::new(&mut result, n).unwrap()).unwrap());
            check(x.buffer(), &result, "symmetric");

            let plan = SolvePlan::new(&device, n, n, count).unwrap();
            plan.solve(&stream, &input, &input, &mut x, &mut *statuses).unwrap();
            drop(gpu.solve(&a, &a, &mut Batch::new(&mut result, n).unwrap()).unwrap());
            check(x.buffer(), &result, "solve");

            let mut pairs = vec![[T::ZERO; 2]; count];
            let mut found = caller.lend(&pairs, output_shift * size_of::<T>());
            let plan = DeterminantPlan::new(&device, n, count).unwrap();
            plan.log_determinant(&stream, &input, &mut found, &mut *statuses).unwrap();
            drop(gpu.log_determinant(&a, &mut pairs).unwrap());
            assert!(found.to_vec().unwrap() == pairs, "determinant, n = {n}");

            if n <= 12 {
                let plan = MultiplyPlan::new(&device, input.shape(), n).unwrap();
                plan.multiply(&stream, &input, &input, &mut x, &mut *statuses).unwrap();
                drop(gpu.multiply(&a, &a, &mut Batch::new(&mut result, n).unwrap()).unwrap());
                check(x.buffer(), &result, "product");

                let plan = InvertPlan::with_strategy(&device, n, count, Strategy::Blas2).unwrap();
                plan.invert(&stream, &input, &mut x, &mut *statuses).unwrap();
                let cpu = Engine::builder().backend(Backend::Cpu).strategy(Strategy::Blas2);
                check(x.buffer(), &invert(&cpu.build().unwrap(), &host, n).0, "blas2");
            }
            if count.is_multiple_of(32) {
                let mut soa = batchmat::SoaBatch::from_batch(&a).unwrap();
                let input = caller.batch(soa.as_slice(), n, n, input_shift);
                let [input, mut x] = [input, x]
                    .map(|batch| DeviceBatch::new_soa(batch.into_buffer(), n, count).unwrap());
                let plan = InvertPlan::soa(&device, n, count).unwrap();
                plan.invert(&stream, &input, &mut x, &mut *statuses).unwrap();
                drop(gpu.invert_soa_in_place(&mut soa).unwrap());
                check(x.buffer(), soa.as_slice(), "structure of arrays");
            }
        }
    }
    caller.check_guards();
}

#[test]
fn a_cust_buffer_is_inverted_on_a_cust_stream() {
    let (_context, device) = (cust::quick_init().unwrap(), Device::new(0).unwrap());
    let theirs = cust::stream::Stream::new(cust::stream::StreamFlags::DEFAULT, None).unwrap();
    let matrices = cust::memory::DeviceBuffer::from_slice(&[0f32, 2.0, 4.0, 0.0]).unwrap();
    let (plan, mut statuses) =
        (InvertPlan::new(&device, 2, 1).unwrap(), DeviceBuffer::zeroed(&device, 1).unwrap());
    let address = matrices.as_device_ptr().as_raw();
    // SAFETY: the matrices outlive the work, and are read only after it.
    let buffer =
        unsafe { DeviceBuffer::<f32>::from_raw(&device, address, matrices.len()) }.unwrap();
    let stream = borrow(&device, theirs.as_inner());
    plan.invert_in_place(&stream, &mut DeviceBatch::new(buffer, 2, 2).unwrap(), &mut statuses)
        .unwrap();
    drop(stream);
    theirs.synchronize().unwrap();
    assert_eq!(matrices.as_host_vec().unwrap(), [0.0, 0.25, 0.5, 0.0]);
}

#[test]
fn a_null_or_misaligned_address_is_refused() {
    let device = Device::new(0).unwrap();
    for address in [0, 0x1004] {
        // SAFETY: no buffer comes of it.
        let error = unsafe { DeviceBuffer::<f64>::from_raw(&device, address, 4) }.unwrap_err();
        assert!(error.to_string().contains("multiple of 8 and not null"), "{error}");
    }
}

#[test]
fn work_is_ordered_after_a_borrowed_stream_that_is_gone() {
    let mut caller = Caller::new();
    let (device, raw) = (caller.device.clone(), raw_stream());
    let own = Stream::new(&device).unwrap();
    let plan = InvertPlan::new(&device, 1, 1).unwrap();
    let mut a = caller.batch(&[0f32], 1, 1, 0);
    let mut x = DeviceBatch::zeroed(&device, a.shape()).unwrap();
    let mut statuses = DeviceBuffer::from_slice(&device, &[Status::Singular]).unwrap();

    driver!(cuMemsetD32Async(a.buffer().address(), 4f32.to_bits(), 1, raw));
    for _ in 0..10 {
        plan.invert(&borrow(&device, raw), &a, &mut x, &mut statuses).unwrap();
    }
    driver!(cuStreamDestroy_v2(raw));
    own.copy(x.buffer(), a.buffer_mut()).unwrap();
    assert_eq!(a.buffer().to_vec().unwrap(), [0.25]);
    assert_eq!(statuses.to_vec().unwrap(), [Status::Ok]);
}

#[test]
fn the_callers_context_stays_current_and_is_kept_apart() {
    let invert = || {
        let mut a = [[[4f32]]];
        Engine::new(Backend::Cuda).unwrap().invert_in_place(&mut a).unwrap().all_ok().unwrap();
        assert_eq!(a, [[[0.25]]]);
    };
    invert();
    assert!(current_context().is_null());
    in_own_context(|own| {
        invert();
        let primary = DeviceBuffer::<u8>::zeroed(&Device::new(0).unwrap(), 1).unwrap();
        let copy =
            Stream::new(own).unwrap().copy(&primary, &mut DeviceBuffer::zeroed(own, 1).unwrap());
        assert!(matches!(copy, Err(Error::WrongDevice)));
    });
    assert!(current_context().is_null());
}
