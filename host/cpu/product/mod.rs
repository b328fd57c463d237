//! Products: one at a time in the tiles of `gemm`, or else a matrix per lane while they are small.

mod lanes;
mod one_by_one;
mod rows;
mod steps;

use crate::Result;
use crate::job::Job;
use crate::simd::vector::Vector;
use batchmat_math::operand::OUTPUT;

/// The kernel of products, which takes operands in either order.
///
/// # Safety
/// As for any [`Kernel`](super::Kernel).
pub unsafe fn run<V: Vector>(job: &mut Job<'_>) -> Result<()> {
    let (task, result, job) = (job.task, job.task.operands()[OUTPUT], &mut job.reborrow());
    let least = if V::LEN >= 16 { 24 } else { 20 };
    let fills_tiles = V::LEN > 1 && result.rows.min(result.columns).min(task.n()) >= least;
    // SAFETY: the caller has checked the CPU.
    unsafe {
        rows::take::<V>(job)?;
        match job.count() {
            0 => Ok(()),
            _ if task.is_large() || fills_tiles => one_by_one::run::<V>(job),
            _ => lanes::run::<V>(job),
        }
    }
}
