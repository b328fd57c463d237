//! Runs a kernel on column-major matrices, by way of blocks that stay in the cache.

use crate::job::Job;
use crate::{Result, memory};
use bytemuck::cast_slice_mut;

const BLOCK_BYTES: usize = 64 << 10;

/// Has `kernel` do `job` by rows, in parts that are multiples of `group` matrices.
pub fn by_rows(
    group: usize,
    mut job: Job<'_>,
    kernel: impl Fn(&mut Job<'_>) -> Result<()>,
) -> Result<()> {
    let size = BLOCK_BYTES.div_ceil(job.bytes_per_matrix()).next_multiple_of(group);
    let bytes = job.task.record_bytes();
    // Words, so that both element types are aligned.
    let room = |each: usize| memory::zeroed::<u64>((size.min(job.count()) * each).div_ceil(8));
    let mut buffers = [room(bytes.first)?, room(bytes.second)?, room(bytes.output)?];
    while job.count() > 0 {
        let count = size.min(job.count());
        let (mut part, rest) = job.split_at(count);
        let [first, second, output] = buffers.each_mut().map(|words| cast_slice_mut(words));
        let (first, second) =
            (&mut first[..count * bytes.first], &mut second[..count * bytes.second]);
        let output = &mut output[..count * bytes.output];
        part.read_first(first);
        part.read_second(second);
        kernel(&mut Job {
            task: part.task,
            first: Some(first),
            second,
            output,
            by_columns: [false; 3],
            statuses: part.statuses,
            errors: part.errors,
        })?;
        part.write_output(output);
        job = rest;
    }
    Ok(())
}
