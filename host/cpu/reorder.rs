//! Runs a kernel on column-major matrices, by way of blocks that stay in the cache.

use crate::job::Job;
use crate::{Result, memory};
use batchmat_math::operand::{INPUTS, OUTPUT};
use bytemuck::{cast_slice, cast_slice_mut};

const BLOCK_BYTES: usize = 64 << 10;

/// Has `kernel` do `job` by rows, in parts that are multiples of `granule` matrices.
/// A shared input is row-major already.
pub fn by_rows(
    granule: usize,
    mut job: Job<'_>,
    kernel: impl Fn(&mut Job<'_>) -> Result<()>,
) -> Result<()> {
    let size =
        BLOCK_BYTES.div_ceil(job.bytes_per_matrix()).next_multiple_of(granule).min(job.count());
    let mut bytes = job.task.record_bytes();
    let stays: [_; INPUTS] = std::array::from_fn(|o| job.inputs[o].is_some() && !job.by_columns[o]);
    (0..INPUTS).filter(|&o| stays[o]).for_each(|o| bytes[o] = 0);
    // Words, so that both element types are aligned.
    let buffers = bytes.iter().map(|each| memory::zeroed::<u64>((size * each).div_ceil(8)));
    let mut buffers = buffers.collect::<Result<Vec<_>>>()?;
    while job.count() > 0 {
        let mut part = job.take(size);
        let count = part.count();
        // A part stays in place, so that a doubtful matrix goes back as it came.
        for o in (0..INPUTS).filter(|&o| !stays[o]) {
            let buffer = &mut buffers[if part.inputs[o].is_some() { o } else { OUTPUT }];
            part.read_input(o, &mut cast_slice_mut(buffer)[..count * bytes[o]]);
        }
        let (inputs, output) = buffers.split_at_mut(OUTPUT);
        let output = &mut cast_slice_mut(&mut output[0])[..count * bytes[OUTPUT]];
        let inputs = std::array::from_fn(|o| {
            let reordered = &cast_slice(&inputs[o])[..count * bytes[o]];
            part.inputs[o].map(|own| if stays[o] { own } else { reordered })
        });
        kernel(&mut Job { inputs, output, by_columns: [false; _], ..part.reborrow() })?;
        part.write_output(output);
    }
    Ok(())
}
