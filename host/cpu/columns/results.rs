//! What each operation makes of an inverse.

use crate::cpu::large::symmetric;
use crate::job::Job;
use crate::simd::vector::{Vector, with_features};
use batchmat_math::Real;
use batchmat_math::checked::judge_determinant;
use batchmat_math::linalg::{Determinant, twin_rank};
use batchmat_math::op::Op;
use batchmat_math::operand::{OUTPUT, Storage};
use batchmat_math::rules::{Outcome, Range, exponent};

/// What an elimination leaves beside the inverse. Each has an entry for each row.
pub(super) struct Steps<'a, T> {
    pub pivots: &'a [T],
    pub step_of_row: &'a [u8],
    pub factors: [&'a [T]; 2],
}

/// Whether the inverse goes straight to the job's output, and not to a spare matrix.
pub(super) fn is_direct(op: Op) -> bool {
    matches!(op, Op::Invert | Op::InvertSymmetric { storage: Storage::Full })
}

/// Finishes and reports on matrix `index`, whose inverse has this `outcome`. A doubtful inverse gives
/// way to the `input`.
///
/// # Safety
/// The CPU supports `V`.
#[inline(never)]
pub(super) unsafe fn conclude<V: Vector>(
    job: &mut Job<'_>,
    index: usize,
    (mut outcome, steps): (Outcome<V::Scalar>, Steps<'_, V::Scalar>),
    (input, spare): (&[V::Scalar], &mut [V::Scalar]),
) {
    let (problem, n) = (job.task.problem, job.task.n());
    let len = problem.operands()[OUTPUT].stride;
    let output = &mut job.output()[index * len..][..len];
    match problem.op {
        Op::Determinant | Op::LogDeterminant => {
            let (logarithm, range) = (problem.op == Op::LogDeterminant, Range::of::<V::Scalar>());
            // SAFETY: the caller has checked the CPU.
            let (values, judged) = unsafe {
                with_features!(V, {
                    let value =
                        if outcome.is_ok() { determinant(n, &steps) } else { Determinant::one() };
                    judge_determinant(value, logarithm, outcome, range, problem.limit())
                })
            };
            output.copy_from_slice(&values[..len]);
            outcome = judged.unless(outcome.is_doubtful(), outcome);
        }
        _ if outcome.failed() => output.fill(V::Scalar::NAN),
        op if outcome.is_doubtful() && is_direct(op) => output.copy_from_slice(input),
        Op::InvertSymmetric { storage } if outcome.is_ok() => {
            let mut ranks = [V::Scalar::ZERO; super::MOST_COLUMNS];
            let inverse = if storage == Storage::Full { &mut *output } else { &mut *spare };
            // SAFETY: the caller has checked the CPU.
            unsafe {
                with_features!(V, {
                    for (rank, (&row, &column)) in
                        ranks.iter_mut().zip(steps.factors[0].iter().zip(steps.factors[1]))
                    {
                        *rank = twin_rank(row, column);
                    }
                });
                symmetric::choose_twins::<V>(n, (inverse, n), &ranks);
            }
            if storage == Storage::Packed {
                symmetric::store(n, (spare, n), (output, storage));
            }
        }
        _ => {}
    }
    job.report_fast(index, outcome);
}

#[inline(always)]
fn determinant<T: Real>(n: usize, steps: &Steps<'_, T>) -> Determinant<T> {
    let (mut determinant, mut seen) = (Determinant::one(), 0u128);
    for row in 0..n {
        // Each earlier row that gave a later pivot is an exchange.
        let step = steps.step_of_row[row];
        let is_odd = (seen >> step).count_ones() % 2 == 1;
        seen |= 1 << step;
        determinant.multiply(if is_odd { -steps.pivots[row] } else { steps.pivots[row] });
        determinant.exponent -= exponent(steps.factors[0][row]) + exponent(steps.factors[1][row]);
    }
    determinant
}
