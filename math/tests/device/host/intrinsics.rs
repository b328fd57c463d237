//! Thread positions, shuffles, votes, barriers and shared memory.

use crate::{PTX, load, rng};
use batchmat::cuda::{Argument, DeviceBuffer, Launch};
use rand::RngExt;

#[test]
fn threads_know_their_positions() {
    let (grid, block) = ([2, 3, 4], [7, 6, 5]);
    let points = |[w, h, d]: [u32; 3]| (0..w * h * d).map(move |k| [k % w, k / w % h, k / w / h]);
    let expected: Vec<_> =
        points(grid).flat_map(|b| points(block).map(move |t| [t, b, block, grid])).collect();

    let (device, stream, kernel) = load("positions");
    let mut rows = DeviceBuffer::<[[u32; 3]; 4]>::zeroed(&device, expected.len()).unwrap();
    let launch = Launch { grid, block, shared_bytes: 0 };
    // SAFETY: there is a row for each thread.
    unsafe { kernel.launch(&stream, launch, [Argument::write(&mut rows)]) }.unwrap();
    assert!(rows.to_vec().unwrap() == expected);
}

#[test]
fn threads_exchange_values() {
    const THREADS: usize = 96;
    let rng = &mut rng();
    let values: Vec<u64> = (0..2 * THREADS).map(|_| rng.random()).collect();

    let (device, stream, kernel) = load("exchanges");
    let on_device = DeviceBuffer::from_slice(&device, &values).unwrap();
    let mut rows = DeviceBuffer::<[u64; 10]>::zeroed(&device, values.len()).unwrap();
    let launch = Launch { shared_bytes: 8 * THREADS as u32, ..Launch::new(2, THREADS as u32) };
    let arguments = [Argument::read(&on_device), Argument::write(&mut rows)];
    // SAFETY: the warps are full, and each thread has a value, a row and a shared slot.
    unsafe { kernel.launch(&stream, launch, arguments) }.unwrap();

    for (i, row) in rows.to_vec().unwrap().into_iter().enumerate() {
        let (t, lane) = (i % THREADS, i % 32);
        let (block, warp) = (&values[i - t..][..THREADS], &values[i - lane..][..32]);
        let odd = |lanes: std::ops::Range<usize>| lanes.map(|k| (warp[k] & 1) << k).sum();
        let expected = [
            warp[(lane * 7 + 3) % 32],
            warp[lane | 15] & 0xffff_ffff,
            warp[lane ^ 21],
            warp[lane ^ 5] & 0xffff_ffff,
            odd(0..32),
            odd(lane & 16..(lane & 16) + 16),
            warp[31 - lane],
            block[THREADS - 1 - t],
            (i as u64..500).step_by(values.len()).sum(),
            (t as u64..70).step_by(9).sum(),
        ];
        assert_eq!(row, expected, "thread {i}");
    }
}

/// Runs a kernel that reverses 40 values with 96 threads, so that its guard divides a warp.
fn check_reversal(name: &str) {
    let values: Vec<u32> = (0..40).collect();
    let (device, stream, kernel) = load(name);
    let (mut on_device, count) =
        (DeviceBuffer::from_slice(&device, &values).unwrap(), values.len());
    let launch = Launch { shared_bytes: 4 * count as u32, ..Launch::new(1, 96) };
    let arguments = [Argument::write(&mut on_device), Argument::value(&count)];
    // SAFETY: there are `count` values and shared slots.
    unsafe { kernel.launch(&stream, launch, arguments) }.unwrap();
    assert!(on_device.to_vec().unwrap().iter().eq(values.iter().rev()));
}

#[test]
fn a_barrier_between_guarded_accesses_is_not_duplicated() {
    let (_, from_kernel) = PTX.split_once(".entry guarded_reverse(").unwrap();
    let lines = from_kernel.lines().take_while(|&line| line != "}");
    assert_eq!(lines.filter(|line| line.trim_start().starts_with("bar")).count(), 1);
    check_reversal("guarded_reverse");
}

#[test]
fn a_barrier_in_a_called_function_is_legal_in_divergent_code() {
    // Both calls run the function's one instruction, so only its form shows the fault.
    assert!(!PTX.contains("bar.sync") && !PTX.contains("sync.aligned"), "an aligned barrier");
    check_reversal("guarded_reverse_by_call");
}
