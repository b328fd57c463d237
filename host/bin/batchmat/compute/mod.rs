//! The operations on files: everything is checked first, and then the batch streams through.

mod outputs;
mod problem;
mod summary;

pub use problem::Operation;

use crate::Outcome;
use crate::args::Options;
use crate::console::{self, progress_bar};
use crate::npy::Reader;
use anyhow::{Context, Result, anyhow, ensure};
use batchmat::{Backend, Engine, Real, Status, Strategy};
use indicatif::HumanBytes;
use npyz::AutoSerialize;
use outputs::{Destinations, Outputs};
use problem::Problem;
use std::path::Path;
use std::time::Instant;
use summary::Summary;

/// The size of a chunk's arrays together: for each CPU thread, and at most.
const CHUNK_BYTES_PER_THREAD: usize = 4 << 20;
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
    let problem = Problem::new(operation, Reader::open(a)?, b.map(Reader::open).transpose()?)?;
    let summary = if problem.is_single() {
        run_as::<f32>(problem, strategy, &destinations, options)
    } else {
        run_as::<f64>(problem, strategy, &destinations, options)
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
    mut problem: Problem,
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
            .with_context(|| format!("cannot work on {}", problem.a.name))?;
    }

    let mut outputs = destinations.create::<T>(&problem)?;
    let mut summary = Summary::new::<T>(&problem, &engine);
    if problem.n == 0 {
        outputs.results.repeat(&problem.result_without_entries::<T>(), problem.count)?;
        if let Some(statuses) = &mut outputs.statuses {
            statuses.repeat(&[Status::Ok], problem.count)?;
        }
    } else {
        stream::<T>(&mut problem, &engine, &mut outputs, &mut summary)?;
    }
    outputs.commit()?;
    Ok(summary)
}

fn stream<T: Real>(
    problem: &mut Problem,
    engine: &Engine,
    outputs: &mut Outputs,
    summary: &mut Summary,
) -> Result<()> {
    let chunk_bytes = match engine.backend() {
        Backend::Cuda => CHUNK_BYTES,
        _ => CHUNK_BYTES.min(CHUNK_BYTES_PER_THREAD * engine.threads()),
    };
    let records = problem.record_lengths();
    let record_bytes = records.iter().sum::<usize>().saturating_mul(size_of::<T>());
    let fewest = engine.threads().min(LARGEST_CHUNK_BYTES / record_bytes).max(1);
    let per_chunk = (chunk_bytes / record_bytes).max(fewest);
    let [a, b, x] = records.map(|each| allocate::<T>(each * per_chunk.min(problem.count)));
    let mut buffers = [a?, b?, x?];

    let progress = progress_bar(problem.count);
    for start in (0..problem.count).step_by(per_chunk) {
        let count = per_chunk.min(problem.count - start);
        let [a, b, x] = &mut buffers;
        let [a, b, x] = [(a, records[0]), (b, records[1]), (x, records[2])]
            .map(|(buffer, each)| &mut buffer[..each * count]);
        problem.read(a, b)?;
        let began = Instant::now();
        let (report, results) = problem.apply(engine, a, b, x)?;
        summary.add(start, &report, began.elapsed());
        outputs.results.write(results)?;
        if let Some(statuses) = &mut outputs.statuses {
            statuses.write(report.statuses())?;
        }
        progress.inc(count as u64);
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
