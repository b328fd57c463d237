//! Strategy `blas2` on the CPU.

use crate::blas::cpu::PART_BYTES;
use crate::blas::{Place, Processor};
use crate::blas2::{self, Arrays};
use crate::job::Job;
use crate::simd::SimdLevel;
use crate::simd::vector::Vector;
use crate::{Result, memory};

/// Runs the pipeline on one cache-sized part of the job after another.
pub fn invert<V: Vector>(job: &mut Job<'_>) -> Result<()> {
    let level = if V::LEN == 1 { SimdLevel::Scalar } else { SimdLevel::default() };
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
