//! Solves with many right-hand sides: one matrix at a time, with a column of B in each SIMD lane.

mod panel;
mod triangles;

use super::choice;
use super::scope::Scope;
use crate::dense::{Rows, WIDEST_STRIP};
use crate::job::Job;
use crate::simd::float_mode::DefaultFloatMode;
use crate::simd::prefetch::fetch_all;
use crate::simd::vector::{MAX_LEN, Vector};
use crate::task::Task;
use crate::{Real, Result, Status, memory};
use batchmat_math::careful::Definite;
use batchmat_math::op::{Algorithm, Op, Stored};
use batchmat_math::operand::OUTPUT;
use batchmat_math::rules::Outcome;
use batchmat_math::tile::Line;
use bytemuck::{cast_slice, cast_slice_mut};
use panel::{Room, Sides};
use rayon::prelude::*;
use triangles::Triangles;

/// The stored factors that are made at a time, unless one matrix has more.
const FACTORS_BYTES: usize = 384 << 10;
/// The largest B that is fetched while the one before it is solved.
const MOST_FETCHED_BYTES: usize = 64 << 10;
/// The multiply-adds that are worth handing to another thread.
const GRAIN: usize = 1 << 22;

/// Whether this is the faster way to do `count` matrices. Above 32, where it has bits of its own, the
/// count plays no part.
pub fn suits(task: Task, count: usize) -> bool {
    let (Op::Solve { columns }
    | Op::SolveFactored { columns }
    | Op::Cholesky { wanted: Definite::Solution { columns }, .. }) = task.problem.op
    else {
        return false;
    };
    let (n, columns) = (task.n(), columns as usize);
    let fills_vector = columns * task.precision.bytes() >= 64;
    match n {
        _ if task.is_large() => columns >= 3,
        _ => columns >= 4 * MAX_LEN || fills_vector && n > 12 || columns >= 8 && count < 4,
    }
}

/// # Safety
/// As for any [`Kernel`](super::Kernel).
pub unsafe fn run<V: Vector, S: Scope>(job: &mut Job<'_>) -> Result<()> {
    let (problem, operands, n) = (job.task.problem, job.operands(), job.task.n());
    let factoring = problem.op.through_factors().map(|[op, _]| {
        let mut task = job.task;
        (task.problem.op, task.problem.shared) = (op, [false; _]);
        task
    });
    let stride = factoring.map_or(operands[0].stride, |task| task.operands()[OUTPUT].stride);
    let least = if job.task.is_large() { 1 } else { V::LEN };
    let together = (FACTORS_BYTES / size_of::<V::Scalar>() / stride.max(1))
        .max(1)
        .next_multiple_of(least)
        .min(job.count().max(1));
    let mut made =
        memory::zeroed::<V::Scalar>(if factoring.is_some() { together * stride } else { 0 })?;
    let (mut triangles, mut room) = (Triangles::new(problem)?, Room::new(n)?);

    for index in 0..job.count() {
        let [a, b, _, x] = job.arrays::<V::Scalar>();
        let record = match factoring {
            Some(task) => {
                if index % together == 0 {
                    let count = together.min(job.count() - index);
                    let matrices = &job.input(0)[operands[0].start(index)..];
                    // SAFETY: the caller has checked the CPU.
                    unsafe { factor::<V, S>(task, count, matrices, &mut made[..count * stride])? };
                }
                made[index % together * stride..].as_ptr()
            }
            None => a.wrapping_add(index * stride),
        };
        // SAFETY: the records are within the job or within `made`, and only that of X is written.
        let outcome = unsafe {
            let stored = match problem.op.algorithm() {
                Algorithm::Lu => Stored::lu(Line::new(record), n, n),
                _ => Stored::cholesky(Line::new(record), n),
            };
            if index == 0 || stride > 0 {
                triangles.fill::<V>(stored, problem);
            }
            let width = operands[1].columns;
            let [b, x] = [(b, 1), (x, OUTPUT)]
                .map(|(array, o)| Rows::new(array.add(operands[o].start(index)), width));
            if n * width * size_of::<V::Scalar>() <= MOST_FETCHED_BYTES {
                [b, x].iter().for_each(|record| fetch_all(record.at(n, 0), n * width));
            }
            let sides = Sides { triangles: &triangles, stored, b, x, limit: problem.limit() };
            solve_one::<V>((&sides, width), &mut room, job.task.has_threads)?
        };
        if outcome.failed() {
            job.output()[operands[OUTPUT].start(index)..][..operands[OUTPUT].stride]
                .fill(V::Scalar::NAN);
        }
        job.report_fast(index, outcome);
    }
    Ok(())
}

/// Stores the factors of the first `count` matrices. Their statuses show in each solve.
unsafe fn factor<V: Vector, S: Scope>(
    task: Task,
    count: usize,
    matrices: &[V::Scalar],
    factors: &mut [V::Scalar],
) -> Result<()> {
    let statuses = &mut vec![Status::Ok; count];
    let mut job = Job::factoring(task, cast_slice(matrices), cast_slice_mut(factors), statuses);
    // SAFETY: the caller has checked the CPU.
    unsafe { choice::factoring::<V, S>(task).0(&mut job) }
}

unsafe fn solve_one<V: Vector>(
    (sides, width): (&Sides<'_, V::Scalar>, usize),
    room: &mut Room<V>,
    has_threads: bool,
) -> Result<Outcome<V::Scalar>> {
    let n = sides.triangles.n();
    let share = (GRAIN / n.pow(2)).max(1).next_multiple_of(WIDEST_STRIP * V::LEN);
    if !has_threads || width < 2 * share {
        // SAFETY: the caller has checked the CPU.
        return Ok(unsafe { sides.solve(0..width, room) });
    }
    let part = |first: usize| {
        let _mode = DefaultFloatMode::enter();
        // SAFETY: as above, and each part writes its own columns.
        Ok(unsafe { sides.solve::<V>(first..width.min(first + share), &mut Room::new(n)?) })
    };
    let outcomes = (0..width).into_par_iter().step_by(share).map(part);
    outcomes.try_reduce(Outcome::exact, |one, other| Ok(panel::of_both(one, other)))
}
