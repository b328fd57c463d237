//! Products: one at a time in the tiles of `gemm`, or else a matrix per lane while they are small.

mod lanes;
mod rows;
mod steps;

use crate::Result;
use crate::blas::cpu::gemm;
use crate::job::Job;
use crate::simd::vector::{Vector, with_features};
use batchmat_math::operand::{OUTPUT, TERM};
use batchmat_math::tile::Line;
use steps::Steps;

/// The kernel of products, which takes operands in either order.
///
/// # Safety
/// As for any [`Kernel`](super::Kernel).
pub unsafe fn run<V: Vector>(job: &mut Job<'_>) -> Result<()> {
    let (task, result, job) = (job.task, job.task.operands()[OUTPUT], &mut job.reborrow());
    let fills_tiles = V::LEN > 1 && result.rows.min(result.columns).min(task.n()) >= 24;
    // SAFETY: the caller has checked the CPU.
    unsafe {
        rows::take::<V>(job)?;
        match job.count() {
            0 => Ok(()),
            _ if task.is_large() || fills_tiles => one_by_one::<V>(job),
            _ => lanes::run::<V>(job),
        }
    }
}

/// # Safety
/// As for [`run`].
unsafe fn one_by_one<V: Vector>(job: &mut Job<'_>) -> Result<()> {
    let (mut steps, operands) = (Steps::new(job, job.inputs[TERM].is_none())?, job.operands());
    let mut panel = gemm::panel::<V>();
    for index in 0..job.count() {
        let arrays = job.arrays::<V::Scalar>();
        // SAFETY: the matrix is within the job, and the caller has checked the CPU.
        let outcome = unsafe {
            let records =
                std::array::from_fn(|o| Line::new(arrays[o]).from(operands[o].start(index)));
            with_features!(V, {
                steps.run(records, |factors, sums| gemm::in_order(&mut panel, factors, sums))
            })
        };
        job.report(index, outcome);
    }
    Ok(())
}
