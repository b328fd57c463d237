//! Products: a matrix per lane while they are small, and else one at a time in the tiles of `gemm`.

mod lanes;
mod steps;

use super::Kernel;
use crate::Result;
use crate::blas::cpu::gemm;
use crate::job::Job;
use crate::simd::vector::{Vector, with_features};
use crate::task::Task;
use batchmat_math::operand::{OUTPUT, TERM};
use batchmat_math::tile::Line;
use steps::Steps;

/// The kernel of a product, which takes operands in either order.
pub fn kernel<V: Vector>(task: Task) -> Kernel {
    let result = task.operands()[OUTPUT];
    let fills_tiles = V::LEN > 1 && result.rows.min(result.columns).min(task.n()) >= 24;
    if task.is_large() || fills_tiles { one_by_one::<V> } else { lanes::run::<V> }
}

/// # Safety
/// As for any [`Kernel`].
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
