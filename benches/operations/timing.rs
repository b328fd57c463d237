//! Times a route, and checks its result.

use crate::check::{Order, check};
use crate::problem::{Operation, Problem};
use anyhow::Result;
use batchmat::Real;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// How long a route is repeated in each round.
const ROUND: Duration = Duration::from_millis(10);

/// The CPU time of this process, which other work on the machine disturbs less than the wall clock.
fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes `time`.
    let status = unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    assert_eq!(status, 0, "there is no CPU clock");
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// The least seconds on `clock` that `work` takes on `state`, without `prepare`.
fn least<S: ?Sized>(
    clock: impl Fn() -> Duration,
    state: &mut S,
    prepare: impl Fn(&mut S),
    mut work: impl FnMut(&mut S) -> Result<()>,
) -> Result<f64> {
    let (first, mut best) = (clock(), Duration::MAX);
    while best == Duration::MAX || clock() - first < ROUND {
        prepare(state);
        let start = clock();
        work(black_box(state))?;
        best = best.min(clock() - start);
    }
    Ok(best.as_secs_f64())
}

/// The least CPU seconds that `work` takes.
pub fn fastest(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    least(cpu_time, &mut (), |_| {}, |_| work())
}

/// The same on the wall clock, for work that waits for a process or the disk.
pub fn fastest_with_waits(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    least(|| start.elapsed(), &mut (), |_| {}, |_| work())
}

/// Room for the results, which has been touched and passes no check.
pub fn blank<T: Real>(problem: Problem<'_, T>) -> Vec<T> {
    let (rows, columns) = problem.operation.output(problem.n);
    vec![T::NAN; problem.count() * rows * columns]
}

/// The seconds of a route that writes its results to a slice. `getrf` finds its input there.
pub fn on_slice<T: Real>(
    problem: Problem<'_, T>,
    order: Order,
    work: impl FnMut(&mut [T]) -> Result<()>,
) -> Result<f64> {
    let restore = |x: &mut [T]| {
        if problem.operation == Operation::Getrf {
            x.copy_from_slice(problem.a);
        }
    };
    let mut x = blank(problem);
    let seconds = least(cpu_time, &mut x[..], restore, work)?;
    check(problem, order, &x).map(|()| seconds)
}

/// The seconds of a copy that moves as many bytes as the inputs and the results have.
pub fn copy<T: Real>(problem: Problem<'_, T>) -> Result<f64> {
    let from = vec![T::ONE; (problem.a.len() + problem.b.len() + blank(problem).len()) / 2];
    let mut to = from.clone();
    fastest(|| {
        black_box(&mut to).copy_from_slice(&from);
        Ok(())
    })
}
