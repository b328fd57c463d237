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
    invert_at(if V::LEN == 1 { SimdLevel::Scalar } else { SimdLevel::default() }, job.reborrow())?;
    job.note_doubtful(0..job.count());
    Ok(())
}

fn invert_at(level: SimdLevel, mut job: Job<'_>) -> Result<()> {
    let task = job.task;
    let size = (PART_BYTES / job.bytes_per_matrix()).max(1).min(job.count());
    let mut scratch =
        memory::zeroed::<u64>(blas2::scratch_bytes(task, size).div_ceil(size_of::<u64>()))?;
    while job.count() > 0 {
        let (count, whole) = (size.min(job.count()), job);
        let (part, rest) = whole.split_at(count);
        let output = Place::writing(part.output);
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
        job = rest;
    }
    Ok(())
}
