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
use batchmat::{Backend, Complex, Engine, Field, Status, Strategy};
use indicatif::HumanBytes;
use input::Input;
use npyz::AutoSerialize;
use outputs::{Destinations, Outputs};
use problem::{Chunk, Problem};
use std::path::{Path, PathBuf};
use std::time::Instant;
use summary::Summary;

/// The size of a chunk's arrays together: for each CPU thread, and at most.
const CHUNK_BYTES_PER_THREAD: usize = 1 << 20;
const CHUNK_BYTES: usize = 64 << 20;
/// How far a chunk may pass those sizes to give each CPU thread a large matrix.
const LARGEST_CHUNK_BYTES: usize = 512 << 20;

/// What only some operations take.
#[derive(Default)]
pub struct Extras {
    pub strategy: Strategy,
    pub b: Option<PathBuf>,
    /// The options that name where the vectors of a decomposition go, and their values.
    pub vectors: [(&'static str, Option<PathBuf>); 2],
}

pub fn run(operation: Operation, extras: Extras, options: &Options) -> Result<Outcome> {
    let (strategy, b) = (extras.strategy, extras.b.as_deref());
    let (a, stdin) = (options.a.as_path(), Path::new("-"));
    ensure!(a != stdin || b != Some(stdin), "only one of A and B can be standard input");
    let destinations = Destinations::of(options, &extras.vectors)?;
    let (a, b) = (Reader::open(a)?, b.map(Reader::open).transpose()?);
    [&a].into_iter().chain(&b).try_for_each(|input| destinations.expect_sparing(input))?;
    let problem = Problem::new(operation, &a, b.as_ref())?;
    let elements = || [&a].into_iter().chain(&b).map(|input| input.header.element);
    let run_as = match (elements().any(|it| it.is_complex()), elements().all(|it| it.is_single())) {
        (false, true) => run_as::<f32>,
        (false, false) => run_as::<f64>,
        (true, true) => run_as::<Complex<f32>>,
        (true, false) => run_as::<Complex<f64>>,
    };
    let summary = run_as(problem, (a, b), strategy, &destinations, options)?;
    if destinations.use_standard_output() {
        console::note(&summary);
    } else {
        // The outputs are in place, so the exit code must be theirs whatever happens here.
        let _ = console::print(&summary);
    }
    Ok(summary.outcome())
}

fn run_as<T: Field<Part: AutoSerialize> + AutoSerialize>(
    problem: Problem,
    (mut a, mut b): (Reader, Option<Reader>),
    strategy: Strategy,
    destinations: &Destinations<'_>,
    options: &Options,
) -> Result<Summary> {
    let builder =
        Engine::builder().strategy(strategy).threads(options.threads).tolerance(options.tolerance);
    let engine = builder.backend(options.backend).build()?;
    if !problem.is_empty() {
        // An empty batch brings out the library's limits before anything is allocated.
        problem
            .apply::<T>(&engine, Default::default())
            .map(drop)
            .with_context(|| format!("cannot work on {}", a.name))?;
    }

    let mut outputs = destinations.create::<T>(&problem)?;
    let mut summary = Summary::new::<T>(&problem, &engine);
    if problem.is_empty() {
        let (record, count) = problem.results_without_entries::<T>();
        outputs.results.repeat(&record, count)?;
        if let Some(statuses) = &mut outputs.statuses {
            statuses.repeat(&[Status::Ok], problem.count)?;
        }
    } else {
        stream::<T>(
            &problem,
            problem.inputs(&mut a, b.as_mut())?,
            &engine,
            &mut outputs,
            &mut summary,
        )?;
    }
    [a].into_iter().chain(b).try_for_each(Reader::finish)?;
    outputs.commit()?;
    Ok(summary)
}

fn stream<T: Field>(
    problem: &Problem,
    mut inputs: [Option<Input<'_, T>>; 2],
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
    let len = |o: usize, count| records[o] * if o < own { 1 } else { count };
    let mut buffers =
        (0..records.len()).map(|o| allocate::<T>(len(o, per_chunk))).collect::<Result<Vec<_>>>()?;

    let (progress, mut start) = (progress_bar(problem.count), 0);
    while start < problem.count {
        let (count, mut buffers) = (per_chunk.min(run - start % run), buffers.iter_mut());
        let mut chunk: Chunk<'_, T> = std::array::from_fn(|o| {
            buffers.next().map_or(&mut [][..], |it| &mut it[..len(o, count)])
        });
        for (input, values) in inputs.iter_mut().zip(&mut chunk) {
            input.as_mut().map_or(Ok(()), |input| input.read(start, values))?;
        }
        let began = Instant::now();
        let (report, results, vectors) = problem.apply(engine, chunk)?;
        summary.add(start, &report, began.elapsed());
        outputs.results.write(results)?;
        for (writer, values) in outputs.vectors.iter_mut().zip(vectors) {
            writer.as_mut().map_or(Ok(()), |writer| writer.write(values))?;
        }
        if let Some(statuses) = &mut outputs.statuses {
            statuses.write(report.statuses())?;
        }
        progress.inc(count as u64);
        start += count;
    }
    Ok(())
}

/// Zeros, or an error where `vec!` would abort.
pub fn allocate<T: Field>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| {
        let bytes = HumanBytes(len.saturating_mul(size_of::<T>()) as u64);
        anyhow!("there is not enough memory for {bytes} of matrices")
    })
}
