//! One matrix per SIMD lane: the algorithms of `math`, between two transpositions.

mod group;
mod layout;
mod routines;

pub use group::Group;
pub use routines::routine_kernel;

use super::{Kernel, sweep};
use crate::job::Job;
use crate::simd::vector::Vector;
use crate::task::Operation;
use batchmat_math::layout::{Lanewise, SOA_TILE};
use batchmat_math::recipe::{SMALL, Verdict};
use batchmat_math::{Lanes, dense, hint};
use layout::Prefetching;

/// The largest n at which a matrix stays in registers throughout, unless a branch disturbs it.
const TINY: usize = 4;

/// The kernel that inverts n x n matrices, if n is small enough for this layout to be the faster.
pub fn invert_kernel<V: Vector>(n: usize) -> Option<Kernel> {
    macro_rules! exact {
        ($($n:literal)*) => {$(
            // The narrower the vectors, the sooner it pays to use them within one matrix.
            if const { $n <= SMALL || V::LEN >= 8 && !sweep::takes::<V>($n) } {
                if n == $n {
                    return Some(invert::<V, $n>);
                }
            }
        )*};
    }
    exact!(1 2 3 4 5 6 7 8 9 10 11 12);
    None
}

/// # Safety
/// As for any [`Kernel`].
unsafe fn invert<V: Vector, const N: usize>(job: &mut Job<'_>) -> crate::Result<()> {
    let mut kernel: Kernel = invert_any::<V, N>;
    let is_plain = job.by_columns == [false; 3] && job.task.operation != Operation::InvertSoa;
    if const { N <= TINY && V::LEN > 1 } && is_plain {
        kernel = if job.count() == 1 { invert_one::<V, N> } else { invert_rows::<V, N> };
    }
    // SAFETY: the caller has checked the CPU.
    unsafe { kernel(job) }
}

kernel! {
    fn invert_any<V, const N: usize>(job) {
        let soa = N <= SMALL && job.task.operation == Operation::InvertSoa;
        invert_groups::<V, N>(job, soa, job.by_columns)
    }

    fn invert_rows<V, const N: usize>(job) {
        invert_groups::<V, N>(job, false, [false; 3])
    }

    // The same matrix in every lane needs no shuffles, and vectors select faster than scalars.
    fn invert_one<V, const N: usize>(job) {
        let (layout, input) = (Lanewise::<V::Narrow, N>::new(N), &job.first()[..N * N]);
        let mut work = layout.workspace();
        let verdict = dense::invert(layout, &mut work, #[inline(always)] |a| {
            hint::forget_loads();
            for (entry, &value) in a.0.as_flattened_mut().iter_mut().zip(input) {
                *entry = Lanes::splat(value);
            }
        });
        for (value, entry) in job.output()[..N * N].iter_mut().zip(work.matrix.0.as_flattened()) {
            *value = entry.lanes()[0];
        }
        job.report(0, Verdict { code: verdict.code.lanes()[0], error: verdict.error.lanes()[0] });
    }
}

#[inline(always)]
fn invert_groups<V: Vector, const N: usize>(job: &mut Job<'_>, soa: bool, by_columns: [bool; 3]) {
    // Taken out of the job, they need not be read and checked again for each group.
    let input: Option<&[V::Scalar]> = job.first.map(bytemuck::cast_slice);
    let output: &mut [V::Scalar] = bytemuck::cast_slice_mut(std::mem::take(&mut job.output));
    let mut work = Lanewise::<V, N>::new(N).workspace();
    for group in Group::<V>::all(job.count()) {
        // A tile's first group already reaches to its end.
        let (base, input) = (group.skip(if soa { SOA_TILE } else { 0 }), input.unwrap_or(output));
        let ahead = [base.ahead(input, [N * N; 2], N), base.ahead(output, [N * N; 2], N)];
        let verdict = dense::invert(
            Prefetching::<V, N>::new(N, ahead),
            &mut work,
            #[inline(always)]
            |a| {
                hint::forget_loads();
                if soa {
                    group.load_soa(input, &mut a.0)
                } else {
                    group.load(input, &mut a.0)
                }
                transpose_if(by_columns[0], &mut a.0);
            },
        );
        transpose_if(by_columns[2], &mut work.matrix.0);
        if soa {
            group.store_soa(output, &work.matrix.0);
        } else {
            group.store(output, &work.matrix.0);
        }
        group.report(job, verdict);
    }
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
