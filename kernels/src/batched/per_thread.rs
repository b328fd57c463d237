//! Up to n = 8: one matrix per thread, in registers.

use super::Batch;
use super::staged::{self, Turn};
use crate::geometry::staged::{Shape, Staging};
use crate::intrinsics::{hint, thread};
use crate::stage::{Expected, Form};
use batchmat_math::op::{Algorithm, Op, Problem};
use batchmat_math::operand::{List, OUTPUT, SOA_TILE};
use batchmat_math::rules::Outcome;
use batchmat_math::tile::{Lanewise, Line};
use batchmat_math::{Real, checked};

/// With an operation that is a constant, so that the lengths of its records are.
///
/// # Safety
/// The launch has the tiling of the [`Staging::new`] of the problem, for the [`Shape::thread`] of N.
#[inline(always)]
pub unsafe fn fixed<T: Real, const N: usize>(batch: Batch<T>, problem: Problem, ahead: u32) {
    let (problem, shape) = (Problem { n: N as u32, ..problem }, Shape::thread(N, size_of::<T>()));
    let (op, mut staging) = (problem.op, Staging::new(problem, shape));
    // The smallest have enough threads to hide the latency, and no instructions to spare.
    staging.ahead = if N > 3 { ahead } else { 0 };
    let expected = core::array::from_fn(|o| {
        let form = match op {
            Op::Determinant | Op::LogDeterminant if o == OUTPUT => Form::packed(1, 2),
            _ => Form::of(staging.slots[o]),
        };
        Expected { forms: [Some(form), None], in_flight: form.most.div_ceil(shape.chunk()).min(4) }
    });
    let body = #[inline(always)]
    |turn: Turn<T>| run::<T, N>(problem, op.algorithm(), turn.records);
    // SAFETY: the caller's promise.
    unsafe { staged::run((batch, problem.shared), (staging, shape), expected, body) }
}

/// With any operation of the `algorithm`.
///
/// # Safety
/// The problem has n = N, and the launch the tiling of its `staging` for the [`Shape::roomy_thread`].
#[inline(always)]
pub unsafe fn any<T: Real, const N: usize>(
    batch: Batch<T>,
    problem: Problem,
    staging: Staging,
    algorithm: Algorithm,
) {
    let body = #[inline(always)]
    |turn: Turn<T>| run::<T, N>(problem, algorithm, turn.records);
    let shape = Shape::roomy_thread(N, size_of::<T>());
    let any = Expected::any(N.max(2));
    let expected = [any, any, Expected::any(0), any];
    // SAFETY: the caller's promise.
    unsafe { staged::run((batch, problem.shared), (staging, shape), expected, body) }
}

#[inline(always)]
fn run<T: Real, const N: usize>(
    problem: Problem,
    algorithm: Algorithm,
    records: List<Line<T>>,
) -> Outcome<T> {
    let (tile, [mut a, ..]) = (Lanewise::<T, N>::new(N), records);
    if algorithm != Algorithm::GaussJordan {
        return problem.run(algorithm, tile, &mut tile.workspace(), records);
    }
    invert_one::<T, N>(
        problem.limit(),
        #[inline(always)]
        move |matrix| matrix.iter_mut().enumerate().for_each(|(e, entry)| *entry = a[e]),
        #[inline(always)]
        move |x| x.iter().enumerate().for_each(|(e, &entry)| a[e] = entry),
    )
}

/// Inverts the matrix that `load` gives. Unless it is doubtful, `store` gets its result.
#[inline(always)]
fn invert_one<T: Real, const N: usize>(
    limit: T,
    load: impl FnOnce(&mut [T]),
    store: impl FnOnce(&[T]),
) -> Outcome<T> {
    let tile = Lanewise::<T, N>::new(N);
    let mut work = tile.workspace();
    load(work.matrix.0.as_flattened_mut());
    let outcome = checked::invert_indexed(tile, &mut work, limit, |_, _| unreachable!());
    if !outcome.is_doubtful() {
        if outcome.failed() {
            // Keeps it a branch, where selects would cost every matrix.
            hint::forget_loads();
            work.matrix.0 = [[T::NAN; N]; N];
        }
        store(work.matrix.0.as_flattened());
    }
    outcome
}

/// The inverse of a structure of arrays, whose accesses are coalesced as they are.
///
/// # Safety
/// The arrays are whole tiles of [`SOA_TILE`] matrices.
#[inline(always)]
pub unsafe fn invert_soa<T: Real, const N: usize>(batch: Batch<T>, limit: T) {
    for index in thread::grid_stride(batch.count) {
        // Found anew for the stores, as a matrix leaves no room for it.
        let start = || {
            let index = index + hint::opaque(0);
            index / SOA_TILE * SOA_TILE * N * N + index % SOA_TILE
        };
        let outcome = invert_one::<T, N>(
            limit,
            #[inline(always)]
            |a| {
                let first = start();
                for (e, entry) in a.iter_mut().enumerate() {
                    // SAFETY: the entry is within the batch, and only this thread uses it.
                    *entry = unsafe { batch.arrays[0].add(first + e * SOA_TILE).read() };
                }
            },
            #[inline(always)]
            |x| {
                let first = start();
                for (e, &entry) in x.iter().enumerate() {
                    // SAFETY: as for the loads.
                    unsafe { batch.arrays[OUTPUT].add(first + e * SOA_TILE).write(entry) };
                }
            },
        );
        // SAFETY: the matrix is this thread's.
        unsafe { batch.report(index, outcome) };
    }
}
