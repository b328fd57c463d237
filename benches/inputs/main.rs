//! Times the inverse on one thread by kind of input, and prints each time over that of normal input.

mod kinds;

use batchmat::{Backend, Batch, Engine, Real};
use kinds::{Generator, KINDS};
use rand::prelude::*;
use std::time::Instant;

const INPUT_BYTES: usize = 64 << 20;
/// The entries of distinct matrices, which then repeat.
const DISTINCT: usize = 1 << 20;
const SIZES: [usize; 11] = [2, 3, 4, 5, 8, 12, 16, 24, 32, 64, 128];

fn main() -> batchmat::Result<()> {
    let engine = Engine::builder().backend(Backend::Cpu).threads(1).build()?;
    println!(
        "| type | n | {} |",
        KINDS.map(|(name, _)| name).join(" | ").replacen("normal", "normal, ns", 1)
    );
    println!("| --- |{}", " --: |".repeat(1 + KINDS.len()));
    rows::<f32>(&engine)?;
    rows::<f64>(&engine)
}

fn rows<T: Real>(engine: &Engine) -> batchmat::Result<()> {
    for n in SIZES {
        let times: Vec<f64> =
            KINDS.iter().map(|&(_, kind)| time::<T>(engine, n, kind)).collect::<Result<_, _>>()?;
        let ratios: String =
            times[1..].iter().map(|time| format!(" {:.1} |", time / times[0])).collect();
        println!("| {} | {n} | {:.1} |{ratios}", T::NAME, times[0]);
    }
    Ok(())
}

/// The nanoseconds per matrix in the best of three calls.
fn time<T: Real>(engine: &Engine, n: usize, kind: Generator) -> batchmat::Result<f64> {
    let (mut rng, count) = (StdRng::seed_from_u64(1), INPUT_BYTES / (n * n * size_of::<T>()));
    let distinct: Vec<f64> =
        (0..DISTINCT / (n * n)).flat_map(|_| kind(&mut rng, n, T::EPSILON.to_f64())).collect();
    let a: Vec<T> =
        distinct.iter().map(|&entry| T::from_f64(entry)).cycle().take(count * n * n).collect();
    let (mut x, mut best) = (a.clone(), f64::INFINITY);
    for _ in 0..3 {
        let start = Instant::now();
        let _report = engine.invert(&Batch::new(&a, n)?, &mut Batch::new(&mut x, n)?)?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok(best * 1e9 / count as f64)
}
