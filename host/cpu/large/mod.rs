//! Matrices of any size, one at a time: the algorithms of `math` around a blocked elimination.

mod eliminate;
mod storage;
mod substitute;
mod tile;
mod update;

use crate::Result;
use crate::job::Job;
use crate::simd::vector::{Vector, with_features};
use batchmat_math::checked;
use batchmat_math::op::Algorithm;
use batchmat_math::tile::Line;
use std::marker::PhantomData;
use tile::ByColumns;

/// # Safety
/// As for any [`Kernel`](super::Kernel).
pub unsafe fn run<V: Vector>(job: &mut Job<'_>) -> Result<()> {
    if job.count() == 0 {
        return Ok(());
    }
    let (problem, operands) = (job.task.problem, job.operands());
    let (n, tile) = (job.task.n(), ByColumns::<V>(job.task.n(), PhantomData));
    // The spare lines are for a panel's multipliers and its pivot rows.
    let mut work = storage::workspace(n, 2 * eliminate::panel_width(n))?;
    for index in 0..job.count() {
        let arrays = job.arrays::<V::Scalar>();
        // SAFETY: the matrix is within the job, and the caller has checked the CPU.
        let outcome = unsafe {
            let records =
                std::array::from_fn(|o| Line::new(arrays[o]).from(operands[o].start(index)));
            with_features!(
                V,
                match problem.op.algorithm() {
                    Algorithm::GaussJordan => {
                        checked::invert_record(tile, &mut work, problem.limit(), records)
                    }
                    algorithm => problem.run(algorithm, tile, &mut work, records),
                }
            )
        };
        job.report_fast(index, outcome);
    }
    Ok(())
}
