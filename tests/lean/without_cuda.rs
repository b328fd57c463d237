//! A build without the feature `cuda` works on the CPU, and says how to get the GPU.
#![cfg(not(feature = "cuda"))]

use batchmat::{Backend, Engine};

#[test]
fn auto_uses_the_cpu() {
    assert_eq!(Engine::default().backend(), Backend::Cpu);
    let mut small = [[[2.0f32, 0.0], [0.0, 4.0]]];
    assert_eq!(batchmat::invert_in_place(&mut small).unwrap().backend(), Backend::Cpu);
    assert_eq!(small, [[[0.5, 0.0], [0.0, 0.25]]]);
}

/// An unoptimised build has the largest stack frames, and a test thread has a small stack.
#[test]
fn every_size_runs_unoptimised() {
    for n in 1..=32 {
        let scaled_identity =
            |d| (0..n * n).map(|e| if e % (n + 1) == 0 { d } else { 0.0 }).collect();
        let mut a: Vec<f64> = scaled_identity(4.0);
        let report = batchmat::invert_in_place(&mut batchmat::Batch::new(&mut a, n).unwrap());
        report.unwrap().all_ok().unwrap();
        assert_eq!(a, scaled_identity(0.25));
    }
}

#[test]
fn cuda_says_how_to_get_it() {
    for error in [Engine::new(Backend::Cuda).unwrap_err(), batchmat::devices().unwrap_err()] {
        assert!(error.to_string().contains("--features cuda"), "{error}");
    }
}
