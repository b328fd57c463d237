//! Batches of more than 2^31 elements.

use crate::support::BACKENDS;
use batchmat::{Backend, Batch, Engine, Status};
use memmap2::{MmapMut, MmapOptions};

/// Zero matrices, which take memory only when written, and then 2 I.
fn batch(n: usize) -> MmapMut {
    let len = ((1 << 31) / (n * n) + 100) * n * n;
    let mut memory = MmapOptions::new().len(4 * len).no_reserve_swap().map_anon().unwrap();
    let last = &mut bytemuck::cast_slice_mut(&mut memory)[len - n * n..];
    last.iter_mut().step_by(n + 1).for_each(|entry| *entry = 2f32);
    memory
}

#[test]
#[cfg_attr(debug_assertions, ignore = "it needs an optimised build")]
fn the_cpu_reads_past_the_offset() {
    let memory = batch(8);
    let a = Batch::new(bytemuck::cast_slice::<u8, f32>(&memory), 8).unwrap();
    let mut determinants = vec![1.0; a.shape().count];
    let engine = Engine::builder().backend(Backend::Cpu).threads(1).build().unwrap();
    let report = engine.determinant(&a, &mut determinants).unwrap();
    assert_eq!(report.count(Status::Singular), determinants.len() - 1);
    assert_eq!(determinants.pop(), Some(256.0));
    assert!(determinants.iter().all(|&determinant| determinant == 0.0));
}

#[test]
#[ignore = "it needs 9 GiB of memory, and a real GPU if `cuda` is on"]
fn every_back_end_inverts_past_the_offset() {
    let is_simulated = batchmat_sim_probe::Probe::find().is_some();
    for &backend in BACKENDS.iter().filter(|&&backend| backend == Backend::Cpu || !is_simulated) {
        for n in [5, 16] {
            let mut memory = batch(n);
            let a = bytemuck::cast_slice_mut::<u8, f32>(&mut memory);
            let engine = Engine::builder().backend(backend).threads(1).build().unwrap();
            let report = engine.invert_in_place(&mut Batch::new(&mut *a, n).unwrap()).unwrap();
            let (rest, last) = a.split_at(a.len() - n * n);
            assert_eq!(report.count(Status::Singular), rest.len() / (n * n));
            assert!(rest.iter().all(|entry| entry.is_nan()));
            assert!(last.iter().step_by(n + 1).all(|&entry| entry == 0.5));
        }
    }
}
