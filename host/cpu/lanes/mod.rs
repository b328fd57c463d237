//! One matrix per SIMD lane: the algorithms of `math`, between two transpositions.

mod medium;
mod ops;
mod pack;
mod tile;

pub use ops::op_kernel;
pub use pack::{Pack, records, report_lanes};

use super::scope::{Side, may_be};
use super::{Kernel, sweep};
use crate::job::Job;
use crate::simd::unroll;
use crate::simd::vector::Vector;
use batchmat_math::operand::{List, OUTPUT, SOA_TILE};
use batchmat_math::rules::{Outcome, SMALL};
use batchmat_math::tile::Lanewise;
use batchmat_math::{Lanes, checked, hint};
use tile::Prefetching;

/// The largest n at which a matrix stays in registers throughout, unless a branch disturbs it.
const TINY: usize = 4;

const fn takes<V: Vector>(n: usize) -> bool {
    if cfg!(unoptimized) && V::LEN > 1 {
        // Each value has a place of its own on the stack.
        return n <= TINY;
    }
    // The narrower the vectors, the sooner it pays to use them within one matrix.
    n <= SMALL || V::LEN >= 8 && !sweep::takes::<V>(n)
}

/// The kernel that inverts n x n matrices, if n is small enough for this tile to be the faster.
pub fn invert_kernel<V: Vector, S: Side>(n: usize) -> Option<Kernel> {
    unroll!(N in [1 2 3 4 5 6 7 8 9 10 11 12] if may_be::<S>(N..=N) && takes::<V>(N), {
        if n == N {
            return Some(invert::<V, N>);
        }
    });
    None
}

/// # Safety
/// As for any [`Kernel`].
unsafe fn invert<V: Vector, const N: usize>(job: &mut Job<'_>) -> crate::Result<()> {
    let mut kernel: Kernel = invert_any::<V, N>;
    let is_plain = job.by_columns == [false; _] && !job.task.is_soa;
    if const { N <= TINY && V::LEN > 1 && !cfg!(unoptimized) } && is_plain {
        kernel = if job.count() == 1 { invert_one::<V, N> } else { invert_rows::<V, N> };
    }
    // SAFETY: the caller has checked the CPU.
    unsafe { kernel(job) }
}

kernel! {
    fn invert_any<V, const N: usize>(job) {
        let soa = N <= SMALL && job.task.is_soa;
        invert_packs::<V, N>(job, soa, job.by_columns)
    }

    fn invert_rows<V, const N: usize>(job) {
        invert_packs::<V, N>(job, false, [false; _])
    }

    // The same matrix in every lane needs no shuffles, and vectors select faster than scalars.
    fn invert_one<V, const N: usize>(job) {
        let (tile, input) = (Lanewise::<V::Narrow, N>::new(N), &job.input(0)[..N * N]);
        let mut work = tile.workspace();
        for (entry, &value) in work.matrix.0.as_flattened_mut().iter_mut().zip(input) {
            *entry = Lanes::splat(value);
        }
        let outcome = checked::invert_indexed(tile, &mut work, job.task.problem.limit(), |_, _| unreachable!());
        let outcome = Outcome { code: outcome.code.lanes()[0], error: outcome.error.lanes()[0] };
        if !outcome.is_doubtful() {
            for (value, entry) in job.output()[..N * N].iter_mut().zip(work.matrix.0.as_flattened()) {
                *value = outcome.blank(entry.lanes()[0]);
            }
        }
        job.report_fast(0, outcome);
    }
}

#[inline(always)]
fn invert_packs<V: Vector, const N: usize>(job: &mut Job<'_>, soa: bool, by_columns: List<bool>) {
    // Taken out of the job, they need not be read and checked again for each pack.
    let input: Option<&[V::Scalar]> = job.inputs[0].map(bytemuck::cast_slice);
    let bytes = std::mem::take(&mut job.output);
    let output: &mut [V::Scalar] = bytemuck::cast_slice_mut(bytes);
    let (mut work, mut spare, limit) =
        (Lanewise::<V, N>::new(N).workspace(), Vec::new(), job.task.problem.limit());
    for pack in Pack::<V>::all(job.count()) {
        // A tile's first pack already reaches to its end.
        let (base, input) = (pack.skip(if soa { SOA_TILE } else { 0 }), input.unwrap_or(output));
        let ahead =
            [base.ahead(input.as_ptr(), [N * N; 2], N), base.ahead(output.as_ptr(), [N * N; 2], N)];
        if soa {
            pack.load_soa(input, &mut work.matrix.0)
        } else {
            pack.load(input, &mut work.matrix.0)
        }
        transpose_if(by_columns[0], &mut work.matrix.0);
        let tile = Prefetching::<V, N> { lanewise: Lanewise::new(N), ahead };
        let outcome = checked::invert_indexed(tile, &mut work, limit, |_, _| unreachable!());
        transpose_if(by_columns[OUTPUT], &mut work.matrix.0);
        pack.finish(
            (job, outcome),
            (output, &mut spare),
            (N, soa),
            #[inline(always)]
            |pack, output| {
                if soa {
                    pack.store_soa(output, &work.matrix.0)
                } else {
                    pack.store(output, &work.matrix.0)
                }
            },
        );
    }
    job.output = bytes;
}

#[inline(always)]
fn transpose_if<V: Vector, const N: usize>(by_columns: bool, matrix: &mut [[V; N]; N]) {
    if by_columns {
        // Keeps it a branch, where selects would slow the usual case.
        hint::forget_loads();
        for i in 0..N {
            for j in 0..N {
                if j < i {
                    (matrix[i][j], matrix[j][i]) = (matrix[j][i], matrix[i][j]);
                }
            }
        }
    }
}
