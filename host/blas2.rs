//! Strategy `blas2`: the classic getrf and getri, column by column, between scaling and statuses.
//!
//! It works on a copy that is stored by columns. Every sum then has one order on both back ends.

use crate::blas::{Layout, Place, Processor, Queue, Region};
use crate::task::Task;
use crate::{Result, Status};
use batchmat_math::blas::pipeline::{Begin, Finish, Growth, vectors_len};

/// The names of the kernels that it launches.
#[cfg(feature = "cuda")]
pub const KERNELS: [&str; 9] = {
    use batchmat_math::blas::*;
    [
        Begin::NAME,
        Search::NAME,
        Interchange::NAME,
        Entrywise::NAME,
        RankOne::NAME,
        TriangularProduct::NAME,
        Product::NAME,
        Growth::NAME,
        Finish::NAME,
    ]
};

/// The arrays of a job. `errors` may be nowhere.
pub struct Arrays<'a> {
    pub input: Place<'a>,
    pub output: Place<'a>,
    pub statuses: Place<'a>,
    pub errors: Place<'a>,
    pub scratch: Place<'a>,
}

/// The copies, vectors, work and pivots in the scratch memory, and the bytes that they take.
fn scratch(start: Place<'_>, task: Task, count: usize) -> ([Region<'_>; 4], usize) {
    let (n, number, mut end) = (task.n(), task.precision.bytes(), 0usize);
    let arrays = [
        (number, Layout::column_major(count, n, n)),
        (number, Layout::vectors(count, vectors_len(n))),
        (number, Layout::vectors(count, n)),
        (size_of::<u32>(), Layout::vectors(count, n)),
    ];
    let regions = arrays.map(|(entry_bytes, layout)| {
        let region = Region::new(start.offset(end), entry_bytes, layout);
        let sectors = layout.required_len().saturating_mul(entry_bytes).div_ceil(32);
        end = end.saturating_add(sectors.saturating_mul(32));
        region
    });
    (regions, end)
}

/// The scratch memory for `count` matrices.
pub fn scratch_bytes(task: Task, count: usize) -> usize {
    scratch(Place::Nowhere, task, count).1
}

/// Runs the fast path on `count` matrices, without waiting for any result.
///
/// # Safety
/// The arrays are in the processor's memory, and all but the input are given for writing. Each has
/// `count` records, and the scratch has [`scratch_bytes`], aligned to 8. The output is the input or
/// apart from it.
#[cfg_attr(not(precompiled), inline)]
pub unsafe fn invert(
    processor: &Processor,
    task: Task,
    count: usize,
    arrays: Arrays,
) -> Result<()> {
    let ([copies, vectors, work, pivots], _) = scratch(arrays.scratch, task, count);
    let matrices = Layout::row_major(count, task.n(), task.n());
    let [input, output] =
        [arrays.input, arrays.output].map(|at| Region::new(at, task.precision.bytes(), matrices));
    let statuses = Region::new(arrays.statuses, size_of::<Status>(), Layout::vectors(count, 1));
    let errors = Region::new(arrays.errors, size_of::<f32>(), Layout::vectors(count, 1));

    let (queue, finish) =
        (Queue::new(processor, task.precision), Finish { limit: task.problem.limit });
    // SAFETY: the regions lie apart, and each step leaves them as the next needs them.
    unsafe {
        queue.run(Begin, [copies, vectors, input])?;
        queue.getrf(copies, pivots)?;
        queue.run(Growth, [copies, vectors])?;
        queue.getri(copies, pivots, work)?;
        queue.run(finish, [copies, vectors, input, output, statuses, errors])
    }
}
