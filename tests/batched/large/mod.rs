//! Matrices above n = 32, and batches of mixed sizes.

mod accuracy;
mod independence;
mod limits;
mod mixed;
mod mixed_vectors;
mod offsets;
mod statuses;

use batchmat::{Backend, Batch, Engine, Real, Status};

fn is_gpu(engine: &Engine) -> bool {
    engine.backend() == Backend::Cuda
}

/// Sizes on either side of each kernel's range and panel. The simulator takes fewer.
fn sizes(engine: &Engine) -> &'static [usize] {
    if is_gpu(engine) {
        &[33, 64, 65, 97, 128, 131]
    } else {
        &[33, 47, 48, 64, 65, 100, 128, 131, 193, 260]
    }
}

/// The solutions for flat n x n matrices with `columns` right-hand sides each, and their statuses.
fn solve<T: Real>(
    engine: &Engine,
    a: &[T],
    b: &[T],
    (n, columns): (usize, usize),
) -> (Vec<T>, Vec<Status>) {
    let b = Batch::rectangular(b, n, columns).unwrap();
    let mut x = Batch::rectangular(vec![T::ZERO; b.as_slice().len()], n, columns).unwrap();
    let report = engine.solve(&Batch::new(a, n).unwrap(), &b, &mut x).unwrap();
    (x.into_data(), report.statuses().to_vec())
}

fn log_determinants<T: Real>(engine: &Engine, a: &[T], n: usize) -> (Vec<[T; 2]>, Vec<Status>) {
    let mut logarithms = vec![[T::ZERO; 2]; a.len() / (n * n)];
    let report = engine.log_determinant(&Batch::new(a, n).unwrap(), &mut logarithms).unwrap();
    (logarithms, report.statuses().to_vec())
}
