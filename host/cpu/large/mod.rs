//! Matrices of any size, one at a time: the algorithms of `math` around the kernels of `dense`.

mod eliminate;
mod storage;
pub mod symmetric;
mod tile;

use crate::job::Job;
use crate::simd::prefetch::Ahead;
use crate::simd::vector::{Vector, with_features};
use crate::{Real, Result, memory};
use batchmat_math::careful::Definite;
use batchmat_math::checked;
use batchmat_math::op::{Algorithm, Op, Problem};
use batchmat_math::operand::{List, OUTPUT, Order, Source};
use batchmat_math::rules::Outcome;
use batchmat_math::tile::{Line, WorkspaceOf};
use tile::ByRows;

/// The largest record that is fetched ahead. Five such fit a level-2 cache.
const MOST_FETCHED_BYTES: usize = 200 << 10;

/// # Safety
/// As for any [`Kernel`](super::Kernel).
pub unsafe fn run<V: Vector>(job: &mut Job<'_>) -> Result<()> {
    // SAFETY: the caller has checked the CPU.
    if job.count() == 0 { Ok(()) } else { unsafe { with_features!(V, run_each::<V>(job)) } }
}

#[inline(always)]
fn run_each<V: Vector>(job: &mut Job<'_>) -> Result<()> {
    let (problem, operands) = (job.task.problem, job.operands());
    let (n, mut tile, op) = (job.task.n(), ByRows::<V>::new(job.task.n()), problem.op);
    let has_spare = match op {
        Op::Cholesky { wanted, .. } => {
            n <= eliminate::MOST_EXACT || matches!(wanted, Definite::Inverse { .. })
        }
        _ => matches!(op, Op::Invert | Op::InvertSymmetric { .. }),
    };
    let mut work = storage::workspace(n, has_spare)?;
    (work.matrix.has_threads, work.matrix.keeps_factors) = (job.task.has_threads, op.solves());
    let has_triangle = matches!(operands[0].order, Order::Packed | Order::Lower | Order::Upper);
    let mut whole = memory::zeroed(if has_triangle { n * n } else { 0 })?;
    for index in 0..job.count() {
        let arrays = job.arrays::<V::Scalar>();
        // SAFETY: the matrix is within the job.
        let records: List<_> =
            std::array::from_fn(|o| unsafe { Line::new(arrays[o]) }.from(operands[o].start(index)));
        match operands[0].stride {
            len if len * size_of::<V::Scalar>() > MOST_FETCHED_BYTES => {}
            len if op.has_factors() => {
                let [lower, upper, residual] =
                    Ahead::in_shares(records[0].as_ptr(), len, tile.vectors());
                (work.matrix.ahead_of_solve, tile.ahead) = ([lower, upper], residual);
            }
            _ => {
                work.matrix.ahead =
                    [0, OUTPUT].map(|o| Ahead::of(records[o].as_ptr(), operands[o].stride, n));
            }
        }
        if let Some(definite) = as_definite(problem, records[0]) {
            let outcome = run_on_whole(definite, tile, &mut work, records, &mut whole);
            if problem.op.algorithm() == Algorithm::Cholesky || !outcome.is_doubtful() {
                job.report_fast(index, outcome);
                continue;
            }
        }
        let outcome = match problem.op.algorithm() {
            Algorithm::GaussJordan => {
                checked::invert_record(tile, &mut work, problem.limit(), records)
            }
            Algorithm::Lu => problem.run(Algorithm::Lu, tile, &mut work, records),
            Algorithm::Ldlt => problem.run(Algorithm::Ldlt, tile, &mut work, records),
            Algorithm::Cholesky | Algorithm::Product => unreachable!("they run elsewhere"),
        };
        job.report_fast(index, outcome);
    }
    Ok(())
}

/// The problem of [`Algorithm::Cholesky`] to run on `a`. A symmetric inverse tries that first, at half the
/// cost, if the diagonal allows. It doubts a matrix that then proves indefinite, and leaves its input.
#[inline(always)]
fn as_definite<T: Real>(problem: Problem, a: Line<T>) -> Option<Problem> {
    let Op::InvertSymmetric { storage } = problem.op else {
        return (problem.op.algorithm() == Algorithm::Cholesky).then_some(problem);
    };
    let (n, op) = (
        problem.n as usize,
        Op::Cholesky { source: storage.into(), wanted: Definite::Inverse { storage } },
    );
    (0..n).all(|i| a[storage.position(n, (i, i))] > T::ZERO).then_some(Problem { op, ..problem })
}

/// Runs a problem of [`Algorithm::Cholesky`] on a matrix with both triangles, as the tile's passes need.
/// One that has only one is copied to `whole`, which is otherwise empty.
#[inline(always)]
fn run_on_whole<V: Vector>(
    mut problem: Problem,
    tile: ByRows<V>,
    work: &mut WorkspaceOf<ByRows<V>>,
    mut records: List<Line<V::Scalar>>,
    whole: &mut [V::Scalar],
) -> Outcome<V::Scalar> {
    let (n, len) = (problem.n as usize, problem.operands()[0].stride);
    let (Op::Cholesky { source, .. } | Op::Expand { source }) = &mut problem.op else {
        unreachable!()
    };
    if !whole.is_empty() {
        // SAFETY: the record has this length, and `whole` that of one in full storage.
        unsafe {
            let record = std::slice::from_raw_parts(records[0].as_ptr(), len);
            symmetric::expand::<V>(n, (record, *source), (whole, n));
            records[0] = Line::new(whole.as_ptr());
        }
    }
    *source = if *source == Source::Factors { Source::Factors } else { Source::Full };
    problem.run(Algorithm::Cholesky, tile, work, records)
}
