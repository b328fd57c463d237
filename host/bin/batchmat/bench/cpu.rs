//! Timing on the CPU: cold for a large batch, warm for a small one, into touched memory.

use super::engine::Calls;
use super::options::Amount;
use super::row::{COPY, Figure, Row, Time};
use super::workload::{Arrays, Workload};
use super::{Options, Profile};
use crate::console::describe_cpu;
use anyhow::{Context, Result, ensure};
use batchmat::{Backend, Engine, Real};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::hint::black_box;
use std::time::Instant;

/// The input from which a call's time is estimated.
const TRIAL_BYTES: usize = 256 << 10;
/// A cold pass takes as much of a working set as it can do in about this time.
const COLD_SECONDS: f64 = 0.25;
/// A warm pass repeats a call for about this long, so that reading the clock costs nothing.
const WARM_SECONDS: f64 = 20e-6;
/// Below this, one thread copies faster than several.
const SHARED_COPY_BYTES: usize = 256 << 10;

pub struct Bench {
    pub profile: Profile,
    /// For a copy with as many threads as the operation has.
    pool: ThreadPool,
}

impl Bench {
    pub fn open(options: &Options) -> Result<Self> {
        let engine = options.cpu_engine().build()?;
        let profile = Profile {
            backend: Backend::Cpu,
            hardware: describe_cpu(&engine),
            has_times: true,
            default_amounts: vec![Amount::Bytes(256 << 20, "256MiB".into())],
        };
        Ok(Self { profile, pool: ThreadPoolBuilder::new().num_threads(engine.threads()).build()? })
    }

    pub fn measure<T: Real>(
        &self,
        workload: &mut Workload<'_, T>,
        options: &Options,
    ) -> Result<Vec<Row>> {
        let (case, mut rows) = (workload.case, Vec::new());
        for strategy in options.strategies_for(case.operation, case.n) {
            let engine = options.cpu_engine().strategy(strategy).build()?;
            let time = time_engine(&engine, workload, options.rounds);
            let time = time.with_context(|| format!("strategy {strategy}"))?;
            rows.push(case.strategy_row(strategy, Figure::Time(time)));
        }
        let copy = |(): &mut (), arrays: &mut Arrays<'_, T>| {
            self.copy(arrays.a, arrays.x);
            Ok(())
        };
        let (time, ..) =
            time_calls(workload, options.rounds, Workload::for_copy, |_| Ok(()), copy)?;
        let copied = workload.for_copy(time.matrices);
        ensure!(copied.a == copied.x, "the copy is wrong");
        rows.push(case.peer_row(COPY, time));
        Ok(rows)
    }

    fn copy<T: Real>(&self, from: &[T], to: &mut [T]) {
        let threads = self.pool.current_num_threads();
        if threads == 1 || size_of_val(from) < SHARED_COPY_BYTES {
            return to.copy_from_slice(from);
        }
        let share = from.len().div_ceil(threads);
        let shares = to.par_chunks_mut(share).zip(from.par_chunks(share));
        self.pool.install(|| shares.for_each(|(to, from)| to.copy_from_slice(from)));
    }
}

/// Times and checks an engine's call, from host memory to host memory.
pub fn time_engine<T: Real>(
    engine: &Engine,
    workload: &mut Workload<'_, T>,
    rounds: usize,
) -> Result<Time> {
    let (operation, n) = (workload.case.operation, workload.case.n);
    let prepare = |arrays: &mut Arrays<'_, T>| {
        let mut calls = Calls::new(engine, n);
        operation.before().map(|step| calls.run(step, arrays)).transpose().map(|_| calls)
    };
    let (time, mut calls, mut report) =
        time_calls(workload, rounds, Workload::operands, prepare, |calls, arrays| {
            calls.run(operation, arrays)
        })?;
    if let Some(step) = operation.after() {
        report = calls.run(step, &mut workload.operands(time.matrices))?;
    }
    workload.check(time.matrices, |index| !report.statuses()[index].is_ok())?;
    Ok(time)
}

/// The fastest `call` on the `front` of a workload, with the last one's state and result.
///
/// `prepare` makes the state for a number of matrices, and is not timed.
fn time_calls<'w, T: Real, S, R>(
    workload: &mut Workload<'w, T>,
    rounds: usize,
    front: impl for<'a> Fn(&'a mut Workload<'w, T>, usize) -> Arrays<'a, T>,
    prepare: impl Fn(&mut Arrays<'_, T>) -> batchmat::Result<S>,
    call: impl Fn(&mut S, &mut Arrays<'_, T>) -> batchmat::Result<R>,
) -> Result<(Time, S, R)> {
    let pass = |state: &mut S, mut arrays: Arrays<'_, T>, calls: usize| -> Result<_> {
        let began = Instant::now();
        for _ in 1..calls {
            black_box(call(state, black_box(&mut arrays))?);
        }
        let returned = call(state, &mut arrays)?;
        Ok((began.elapsed(), returned))
    };

    let case = workload.case;
    let trial = case.count.min(TRIAL_BYTES / case.input_bytes() + 1);
    let mut state = prepare(&mut front(workload, trial))?;
    let mut try_out = || pass(&mut state, front(workload, trial), 1);
    let (_, mut returned) = try_out()?;
    let estimate = try_out()?.0.min(try_out()?.0).as_secs_f64().max(1e-9);
    let affordable = |seconds: f64| (seconds / estimate * trial as f64) as usize;
    let matrices = match case.amount {
        Amount::Bytes(..) if case.backend == Backend::Cpu && !case.is_warm() => {
            case.count.min(affordable(COLD_SECONDS) + 1)
        }
        _ => case.count,
    };
    let calls = if case.is_warm() { affordable(WARM_SECONDS) / matrices + 1 } else { 1 };

    let mut state = prepare(&mut front(workload, matrices))?;
    workload.spoil_output();
    let seconds = case.fastest(rounds, || {
        if !case.is_warm() {
            workload.evict();
        }
        let elapsed;
        (elapsed, returned) = pass(&mut state, front(workload, matrices), calls)?;
        Ok(elapsed)
    })?;
    Ok((Time { seconds: seconds / calls as f64, matrices, clock: "host" }, state, returned))
}
