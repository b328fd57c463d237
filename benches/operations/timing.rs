//! Times a route, and checks its result.

use crate::check::{Order, check};
use crate::problem::{Operation, Problem};
use anyhow::Result;
use batchmat::Real;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// How long a route is repeated in each round.
const ROUND: Duration = Duration::from_millis(10);

/// The least seconds that `work` takes on `state`, without `prepare`.
fn fastest_after<S: ?Sized>(
    state: &mut S,
    prepare: impl Fn(&mut S),
    mut work: impl FnMut(&mut S) -> Result<()>,
) -> Result<f64> {
    let (first, mut best) = (Instant::now(), Duration::MAX);
    while best == Duration::MAX || first.elapsed() < ROUND {
        prepare(state);
        let start = Instant::now();
        work(black_box(state))?;
        best = best.min(start.elapsed());
    }
    Ok(best.as_secs_f64())
}

/// The least seconds that `work` takes.
pub fn fastest(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    fastest_after(&mut (), |_| {}, |_| work())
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
    let seconds = fastest_after(&mut x[..], restore, work)?;
    check(problem, order, &x).map(|()| seconds)
}

/// The seconds of a copy that moves as many bytes as the inputs and the results have.
pub fn copy<T: Real>(problem: Problem<'_, T>) -> Result<f64> {
    let from = vec![T::ONE; (problem.a.len() + problem.b.len() + blank(problem).len()) / 2];
    fastest_after(
        &mut from.clone()[..],
        |_| {},
        |to| {
            to.copy_from_slice(&from);
            Ok(())
        },
    )
}
