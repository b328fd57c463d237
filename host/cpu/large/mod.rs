//! Matrices of any size, one at a time: the algorithms of `math` around a blocked elimination.

mod eliminate;
mod layout;
mod scale;
mod storage;
mod substitute;
mod update;

use super::Kernel;
use crate::job::Job;
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{Vector, scalars, scalars_mut};
use crate::task::{Operation, Task};
use crate::{Real, Result};
use batchmat_math::dense;
use batchmat_math::routine::{Family, Records, run_lu, run_symmetric};
use layout::{ByColumns, ByRows};

pub fn kernel<V: Vector>(task: Task) -> Kernel {
    match task.operation {
        Operation::Invert(_) | Operation::InvertSoa => invert::<V>,
        Operation::Routine(routine) if routine.family() == Family::Lu => lu::<V>,
        Operation::Routine(_) => symmetric::<V>,
    }
}

/// Defines a [`Kernel`] that has `$body` give each matrix its result and its verdict.
macro_rules! per_matrix {
    ($(fn $name:ident($job:ident, $index:ident, $layout:ident: $type:ident, $work:ident) $body:block)*) => {$(
        unsafe fn $name<V: Vector>($job: &mut Job<'_>) -> Result<()> {
            if $job.count() == 0 {
                return Ok(());
            }
            // SAFETY: the caller has checked the CPU.
            unsafe {
                V::with_features(#[inline(always)] || {
                    let ($layout, mut $work) = $type::<V>::with_workspace($job.task.n)?;
                    for $index in 0..$job.count() {
                        let verdict = $body;
                        $job.report($index, verdict);
                    }
                    Ok(())
                })
            }
        }
    )*};
}

per_matrix! {
    fn invert(job, index, layout: ByColumns, work) {
        let (n, stride) = (job.task.n, work.matrix.stride());
        let input = record(job.first(), index, n * n);
        let verdict = dense::invert(
            layout,
            &mut work,
            #[inline(always)]
            |a| transpose::<V>(n, (input, n), (scalars_mut(&mut a.lines), stride)),
        );
        let output = &mut job.output()[index * n * n..];
        transpose::<V>(n, (scalars(&work.matrix.lines), stride), (output, n));
        verdict
    }

    fn lu(job, index, layout: ByColumns, work) {
        let routine = job.task.routine();
        run_lu(layout, &mut work, routine, records(job, index, &mut Vec::new())?)
    }

    fn symmetric(job, index, layout: ByRows, work) {
        let routine = job.task.routine();
        run_symmetric(layout, &mut work, routine, records(job, index, &mut Vec::new())?)
    }
}

#[inline(always)]
fn record<T>(array: &[T], index: usize, len: usize) -> &[T] {
    &array[index * len..][..len]
}

/// The records of one matrix. A job that works in place reads a `copy` of its input.
#[inline(always)]
fn records<'a, T: Real>(
    job: &'a mut Job<'_>,
    index: usize,
    copy: &'a mut Vec<T>,
) -> Result<Records<'a, [T], [T]>> {
    let lens = job.task.routine().record_lens();
    let second = record(bytemuck::cast_slice(job.second), index, lens[1]);
    let first = match job.first {
        Some(first) => record(bytemuck::cast_slice(first), index, lens[0]),
        None => {
            *copy = crate::memory::zeroed(lens[0])?;
            copy.copy_from_slice(record(job.first(), index, lens[0]));
            copy
        }
    };
    Ok(Records { first, second, output: &mut job.output()[index * lens[2]..][..lens[2]] })
}

/// Writes the transpose of an n x n matrix. Each side comes with the distance between its rows.
#[inline(always)]
fn transpose<V: Vector>(n: usize, from: (&[V::Scalar], usize), to: (&mut [V::Scalar], usize)) {
    let (source, mut target) = (Strided::new(from.0, n, from.1, n), Strided::new(to.0, n, to.1, n));
    // The caller's matrix is the one that may not be in the cache, so it is walked along its rows.
    let is_output = to.1 == n;
    for outer in starts::<V>(n) {
        for inner in starts::<V>(n) {
            let (row, column) = if is_output { (inner, outer) } else { (outer, inner) };
            let tile = source.load_transposed::<V>(row, column);
            for j in 0..V::LEN {
                if j < n {
                    target.store(column + j, row, tile[j]);
                }
            }
        }
    }
}
