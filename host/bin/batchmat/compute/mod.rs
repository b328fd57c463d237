//! The operations on files: everything is checked first, and then the batch streams through.

mod broadcast;
mod input;
mod operation;
mod outputs;
mod problem;
mod summary;

pub use operation::Operation;

use crate::Outcome;
use crate::args::Options;
use crate::console::{self, progress_bar};
use crate::npy::Reader;
use anyhow::{Context, Result, anyhow, ensure};
use batchmat::{Backend, Engine, Real, Status, Strategy};
use indicatif::HumanBytes;
use input::Input;
use npyz::AutoSerialize;
use outputs::{Destinations, Outputs};
use problem::Problem;
use std::path::Path;
use std::time::Instant;
use summary::Summary;

/// The size of a chunk's arrays together: for each CPU thread, and at most.
const CHUNK_BYTES_PER_THREAD: usize = 1 << 20;
const CHUNK_BYTES: usize = 64 << 20;
/// How far a chunk may pass those sizes to give each CPU thread a large matrix.
const LARGEST_CHUNK_BYTES: usize = 512 << 20;

pub fn run(
    operation: Operation,
    strategy: Strategy,
    b: Option<&Path>,
    options: &Options,
) -> Result<Outcome> {
    let (a, stdin) = (options.a.as_path(), Path::new("-"));
    ensure!(a != stdin || b != Some(stdin), "only one of A and B can be standard input");
    let destinations = Destinations::of(options, [a].into_iter().chain(b))?;
    let (a, b) = (Reader::open(a)?, b.map(Reader::open).transpose()?);
    let problem = Problem::new(operation, &a, b.as_ref())?;
    let summary = if [&a].into_iter().chain(&b).all(|input| input.header.element.is_single()) {
        run_as::<f32>(problem, (a, b), strategy, &destinations, options)
    } else {
        run_as::<f64>(problem, (a, b), strategy, &destinations, options)
    }?;
    if destinations.use_standard_output() {
        console::note(&summary);
    } else {
        // The outputs are in place, so the exit code must be theirs whatever happens here.
        let _ = console::print(&summary);
    }
    Ok(summary.outcome())
}

fn run_as<T: Real + AutoSerialize>(
    problem: Problem,
    (a, b): (Reader, Option<Reader>),
    strategy: Strategy,
    destinations: &Destinations<'_>,
    options: &Options,
) -> Result<Summary> {
    let builder =
        Engine::builder().strategy(strategy).threads(options.threads).tolerance(options.tolerance);
    let engine = builder.backend(options.backend).build()?;
    if problem.n > 0 {
        // An empty batch brings out the library's limits before anything is allocated.
        problem
            .apply::<T>(&engine, &mut [], &[], &mut [])
            .map(drop)
            .with_context(|| format!("cannot work on {}", a.name))?;
    }

    let mut outputs = destinations.create::<T>(&problem)?;
    let mut summary = Summary::new::<T>(&problem, &engine);
    if problem.n == 0 {
        outputs.results.repeat(&problem.result_without_entries::<T>(), problem.count)?;
        if let Some(statuses) = &mut outputs.statuses {
            statuses.repeat(&[Status::Ok], problem.count)?;
        }
    } else {
        stream::<T>(&problem, problem.inputs(a, b)?, &engine, &mut outputs, &mut summary)?;
    }
    outputs.commit()?;
    Ok(summary)
}

fn stream<T: Real>(
    problem: &Problem,
    mut inputs: [Option<Input<T>>; 2],
    engine: &Engine,
    outputs: &mut Outputs,
    summary: &mut Summary,
) -> Result<()> {
    let chunk_bytes = match engine.backend() {
        Backend::Cuda => CHUNK_BYTES,
        _ => CHUNK_BYTES.min(CHUNK_BYTES_PER_THREAD * engine.threads()),
    };
    let records = problem.record_lengths();
    // A shared A is factored once for each chunk, which has enough columns to outweigh that.
    let (own, shared) = if problem.shared_run.is_some() { (1, records[0]) } else { (0, 0) };
    let chunk_bytes = chunk_bytes.max(shared.saturating_mul(2 * size_of::<T>()));
    let record_bytes = records[own..].iter().sum::<usize>().saturating_mul(size_of::<T>());
    let fewest = engine.threads().min(LARGEST_CHUNK_BYTES / record_bytes).max(1);
    let run = problem.shared_run.unwrap_or(problem.count);
    let per_chunk = (chunk_bytes / record_bytes).max(fewest).min(run);
    let lens = |count| [0, 1, 2].map(|o| records[o] * if o < own { 1 } else { count });
    let [a, b, x] = lens(per_chunk).map(allocate::<T>);
    let (mut a, mut b, mut x) = (a?, b?, x?);

    let (progress, mut start) = (progress_bar(problem.count), 0);
    while start < problem.count {
        let count = per_chunk.min(run - start % run);
        let lens = lens(count);
        let (a, b, x) = (&mut a[..lens[0]], &mut b[..lens[1]], &mut x[..lens[2]]);
        for (input, values) in inputs.iter_mut().zip([&mut *a, &mut *b]) {
            input.as_mut().map_or(Ok(()), |input| input.read(start, values))?;
        }
        let began = Instant::now();
        let (report, results) = problem.apply(engine, a, b, x)?;
        summary.add(start, &report, began.elapsed());
        outputs.results.write(results)?;
        if let Some(statuses) = &mut outputs.statuses {
            statuses.write(report.statuses())?;
        }
        progress.inc(count as u64);
        start += count;
    }
    Ok(())
}

/// Zeros, or an error where `vec!` would abort.
pub fn allocate<T: Real>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| {
        let bytes = HumanBytes(len.saturating_mul(size_of::<T>()) as u64);
        anyhow!("there is not enough memory for {bytes} of matrices")
    })
}
