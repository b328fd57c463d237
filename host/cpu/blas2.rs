//! Strategy `blas2` on the CPU.

use super::Kernel;
use crate::blas::cpu::PART_BYTES;
use crate::blas::{Place, Processor};
use crate::blas2::{self, Arrays};
use crate::job::Job;
use crate::simd::SimdLevel;
use crate::task::Task;
use crate::{Result, memory};

/// Its kernels, which only a program that chooses a strategy has.
#[derive(Clone, Copy, Debug)]
pub struct Blas2(pub(super) fn(SimdLevel, Task, usize) -> (Kernel, bool));

impl Blas2 {
    #[cfg_attr(not(precompiled), inline)]
    pub fn new() -> Self {
        Self(|level, _, _| {
            (if level == SimdLevel::Scalar { invert::<true> } else { invert::<false> }, false)
        })
    }
}

/// Runs the pipeline on one cache-sized part of the job after another.
fn invert<const SCALAR: bool>(job: &mut Job<'_>) -> Result<()> {
    let level = if SCALAR { SimdLevel::Scalar } else { SimdLevel::default() };
    let task = job.task;
    let size = (PART_BYTES / job.bytes_per_matrix()).max(1).min(job.count());
    let mut scratch =
        memory::zeroed::<u64>(blas2::scratch_bytes(task, size).div_ceil(size_of::<u64>()))?;
    let mut rest = job.reborrow();
    while rest.count() > 0 {
        let part = rest.take(size);
        let (count, output) = (part.count(), Place::writing(part.output));
        let arrays = Arrays {
            input: part.inputs[0].map_or(output, Place::reading),
            output,
            statuses: Place::writing(part.statuses),
            errors: if part.errors.is_empty() {
                Place::Nowhere
            } else {
                Place::writing(part.errors)
            },
            scratch: Place::writing(&mut scratch),
        };
        // SAFETY: a job's arrays have one record per status.
        unsafe { blas2::invert(&Processor::Cpu(level), task, count, arrays)? };
    }
    job.note_doubtful(0..job.count());
    Ok(())
}
