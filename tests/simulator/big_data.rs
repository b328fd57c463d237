//! Batches that are larger than a device, shared by several, or past 32-bit offsets.

use crate::probe;
use batchmat::cuda::{
    DeterminantPlan, Device, DeviceBatch, DeviceBuffer, DeviceValue, InvertPlan, MultiplyPlan,
    Stream,
};
use batchmat::{Backend, Batch, Engine, Error, Status, Storage};
use batchmat_sim_probe::in_own_process;
use rand::prelude::*;

/// Solves 1.2 MiB of systems, every 1,000th singular, and compares all with the CPU's.
fn solve_like_the_cpu(gpu: batchmat::EngineBuilder) -> batchmat_sim_probe::Counts {
    let mut rng = StdRng::seed_from_u64(1);
    let mut a: Vec<[[f32; 3]; 3]> = (0..20_001).map(|_| rng.random()).collect();
    a.iter_mut().step_by(1000).for_each(|matrix| matrix[1] = [0.0; 3]);
    let b: Vec<[[f32; 1]; 3]> = a.iter().map(|_| rng.random()).collect();
    let run = |builder: batchmat::EngineBuilder| {
        let (engine, mut x) = (builder.error_estimates(true).build().unwrap(), b.clone());
        let report = engine.solve(&a, &b, &mut x).unwrap();
        let bits: Vec<u32> = bytemuck::pod_collect_to_vec(&x);
        (bits, report.statuses().to_vec(), report.error_estimates().unwrap().to_vec())
    };
    let (found, counts) = probe().measure(|| run(gpu.backend(Backend::Cuda)));
    assert!(found == run(Engine::builder().backend(Backend::Cpu)));
    assert_eq!((found.1[20_000], counts.faults, counts.live_allocations), (Status::Singular, 0, 0));
    counts
}

#[test]
fn a_batch_may_be_larger_than_the_device() {
    in_own_process(&[("MEMORY", "100000")], || {
        assert!(solve_like_the_cpu(Engine::builder()).launches > 36);
        let mut too_large = vec![1f32; 200 * 200];
        let outcome = Engine::new(Backend::Cuda)
            .unwrap()
            .invert_in_place(&mut Batch::new(&mut too_large, 200).unwrap());
        assert!(
            outcome.unwrap_err().to_string().contains("allocating device memory: out of memory")
        );
        assert_eq!(too_large, [1.0; 200 * 200]);
    });
}

#[test]
fn several_small_devices_share_a_batch() {
    in_own_process(&[("DEVICES", "3"), ("MEMORY", "100000")], || {
        assert_eq!(solve_like_the_cpu(Engine::builder().devices([0, 1, 2])).module_loads, 2 * 3);
        assert_eq!(solve_like_the_cpu(Engine::builder().devices([2])).module_loads, 2);
        let [first, second] = [0, 1].map(|ordinal| Device::new(ordinal).unwrap());
        let [from, mut to] = [&first, &second].map(|on| DeviceBuffer::<u8>::zeroed(on, 1).unwrap());
        assert!(matches!(
            Stream::new(&first).unwrap().copy(&from, &mut to),
            Err(Error::WrongDevice)
        ));
    });
}

#[test]
fn three_chunks_per_device_are_queued_before_the_first_wait() {
    in_own_process(&[("DEVICES", "2")], || {
        let engine = Engine::builder().backend(Backend::Cuda).devices([0, 1]).build().unwrap();
        let mut a = vec![[[2f32]]; 300_000];
        engine.invert_in_place(&mut a).unwrap().all_ok().unwrap();
        // The buffers are there by now, so the first wait is for a download.
        probe().fail_named("cuEventSynchronize", 999);
        let (_, counts) = probe().measure(|| engine.invert_in_place(&mut a).unwrap_err());
        assert_eq!((counts.launches, counts.allocations), (2 * 6, 0));
    });
}

#[test]
fn threads_that_fill_and_drain_a_chunk_keep_each_matrix_in_its_place() {
    // A chunk has over 2 MiB of input in the first case, and of output in the second.
    for (inner, columns) in [(32, 1), (1, 32)] {
        let (count, mut rng) = (801, StdRng::seed_from_u64(2));
        let mut random = |len| Vec::from_iter((0..count * len).map(|_| rng.random::<f64>()));
        let (mut a, b) = (random(32 * inner), random(inner * columns));
        a.iter_mut().step_by(101 * 32 * inner).for_each(|entry| *entry = f64::NAN);
        let run = |backend, threads| {
            let engine = Engine::builder().backend(backend).threads(threads).error_estimates(true);
            let mut x = vec![0f64; count * 32 * columns];
            let report = engine.build().unwrap().multiply(
                &Batch::rectangular(&a, 32, inner).unwrap(),
                &Batch::rectangular(&b, inner, columns).unwrap(),
                &mut Batch::rectangular(&mut x, 32, columns).unwrap(),
            );
            let (report, bits) = (report.unwrap(), bytemuck::pod_collect_to_vec::<_, u64>(&x));
            (bits, report.statuses().to_vec(), report.error_estimates().unwrap().to_vec())
        };
        let found = run(Backend::Cuda, 4);
        assert!(found == run(Backend::Cpu, 1));
        assert_eq!(found.1[706..709], [Status::Ok, Status::NonFinite, Status::Ok]);
    }
}

/// Device memory of which only the end is ever written, so that any other read is a fault.
struct Huge(cust::memory::DeviceBuffer<u8>);

impl Huge {
    fn new(bytes: usize) -> Self {
        // SAFETY: the simulator refuses a read of what is not written.
        Self(unsafe { cust::memory::DeviceBuffer::uninitialized(bytes) }.unwrap())
    }

    fn end<T: DeviceValue>(&self, device: &Device, len: usize) -> DeviceBuffer<T> {
        let address =
            self.0.as_device_ptr().as_raw() + (self.0.len() - len * size_of::<T>()) as u64;
        // SAFETY: `self` outlives it, and the test waits between its uses.
        unsafe { DeviceBuffer::from_raw(device, address, len) }.unwrap()
    }
}

#[test]
fn offsets_pass_32_bits() {
    // So many multiprocessors give each span its own block, and only the last of those runs.
    let machine = [("MEMORY", "99000000000"), ("MULTIPROCESSORS", "1000000"), ("LAST_BLOCKS", "1")];
    in_own_process(&machine, || {
        let (_context, device) = (cust::quick_init().unwrap(), Device::new(0).unwrap());
        let stream = Stream::new(&device).unwrap();
        for n in [1usize, 5, 8, 13, 32, 40] {
            let count = (1usize << 32).div_ceil(n * n).next_multiple_of(32) + 1024;
            let [a, x, statuses] = [4 * n * n, 4 * n * n, 1].map(|each| Huge::new(count * each));
            let diagonal =
                |d: f32| Vec::from_iter((0..n * n).map(|e| if e % (n + 1) == 0 { d } else { 0.0 }));
            let batch = |memory: &Huge| {
                DeviceBatch::<f32>::new(memory.end(&device, count * n * n), n, n).unwrap()
            };
            let check = |name: &str, expected: &[f32], queue: &dyn Fn(&mut DeviceBuffer<Status>) -> batchmat::Result<()>| {
                x.end(&device, expected.len()).copy_from_slice(&vec![7f32; expected.len()]).unwrap();
                // The careful launch's last block reads more of them than the first one's writes.
                statuses.end(&device, 8192).copy_from_slice(&[Status::Singular; 8192]).unwrap();
                queue(&mut statuses.end(&device, count)).unwrap();
                stream.synchronize().unwrap();
                assert_eq!(x.end::<f32>(&device, expected.len()).to_vec().unwrap(), expected, "{name}, n = {n}");
                assert_eq!(statuses.end::<Status>(&device, 1).to_vec().unwrap(), [Status::Ok]);
            };
            a.end(&device, 1024 * n * n).copy_from_slice(&diagonal(2.0).repeat(1024)).unwrap();
            let invert = |plan: batchmat::Result<InvertPlan<f32>>, statuses: &mut _| {
                plan?.invert(&stream, &batch(&a), &mut batch(&x), statuses)
            };
            check("inverse", &diagonal(0.5), &|statuses| {
                invert(InvertPlan::new(&device, n, count), statuses)
            });
            check("symmetric", &diagonal(0.5), &|statuses| {
                invert(InvertPlan::symmetric(&device, n, count, Storage::Full), statuses)
            });
            check("determinant", &[2f32.powi(n as i32)], &|statuses| {
                DeterminantPlan::new(&device, n, count)?.determinant(
                    &stream,
                    &batch(&a),
                    &mut x.end(&device, count),
                    statuses,
                )
            });
            // The fast path doubts an inverse so small.
            a.end(&device, n * n).copy_from_slice(&diagonal(2f32.powi(110))).unwrap();
            check("careful inverse", &diagonal(2f32.powi(-110)), &|statuses| {
                invert(InvertPlan::new(&device, n, count), statuses)
            });
            a.end(&device, n * n).copy_from_slice(&diagonal(2.0)).unwrap();
            if n == 1 {
                check("structure of arrays", &[0.5], &|statuses| {
                    let soa = |memory| DeviceBatch::new_soa(batch(memory).into_buffer(), n, count);
                    InvertPlan::soa(&device, n, count)?.invert(
                        &stream,
                        &soa(&a)?,
                        &mut soa(&x)?,
                        statuses,
                    )
                });
            }
            if n <= 32 {
                check("product", &diagonal(4.0), &|statuses| {
                    let (a, x) = (batch(&a), &mut batch(&x));
                    MultiplyPlan::new(&device, a.shape(), n)?.multiply(&stream, &a, &a, x, statuses)
                });
            }
        }
    });
}
