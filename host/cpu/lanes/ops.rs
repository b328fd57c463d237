//! Any operation but an inverse or a product, one matrix per lane.

use super::medium::{self, Medium};
use super::pack::{Pack, records};
use super::tile::Prefetching;
use crate::cpu::Kernel;
use crate::cpu::scope::{Scope, may_be, may_exceed};
use crate::job::Job;
use crate::simd::prefetch::Ahead;
use crate::simd::unroll;
use crate::simd::vector::{Vector, with_features};
use batchmat_math::op::Algorithm;
use batchmat_math::operand::{List, OUTPUT, TERM};
use batchmat_math::rules::{MEDIUM, Outcome, SMALL};
use batchmat_math::tile::{Indexed, Lanewise, Line};
use std::array::{from_mut, from_ref};

/// The capacity for every n without a kernel of its own. It is odd, so that the entries of a
/// column fall in different cache sets.
const CLASS: usize = MEDIUM + 1;

macro_rules! kernels {
    ($($name:ident $algorithm:ident),*) => {
        kernel! {$(
            fn $name<V, const N: usize>(job) {
                const ALGORITHM: Algorithm = Algorithm::$algorithm;
                let (problem, n) = (job.task.problem, job.task.n());
                if const { N > SMALL && V::LEN > 1 && !matches!(ALGORITHM, Algorithm::Ldlt) } {
                    let (lanewise, mut work) = (Lanewise::new(n), medium::workspace::<V>(n));
                    let keeps_factors = problem.op.solves() && problem.op.has_factors();
                    for_each_pack::<V, N>(job, ALGORITHM, #[inline(always)] |ahead, records| {
                        problem.run(ALGORITHM, Medium { lanewise, ahead, keeps_factors }, &mut work, records)
                    })
                } else {
                    let lanewise = Lanewise::<V, N>::new(n);
                    let mut work = lanewise.workspace();
                    for_each_pack::<V, N>(job, ALGORITHM, #[inline(always)] |ahead, records| {
                        problem.run(ALGORITHM, Prefetching { lanewise, ahead }, &mut work, records)
                    })
                }
            }
        )*}

        pub fn op_kernel<V: Vector, S: Scope>(n: usize) -> Kernel {
            $(if const { S::ALGORITHM == Algorithm::$algorithm as u32 } {
                // Without vectors, exact sizes are not worth their build time.
                unroll!(N in [1 2 3 4 5 6 7 8] if V::LEN > 1 && may_be::<S>(N..=N), {
                    if n == N {
                        return $name::<V, N>;
                    }
                });
                if const { V::LEN == 1 || may_exceed::<S>(SMALL) } {
                    return $name::<V, CLASS>;
                }
            })*
            unreachable!("the task is outside its scope")
        }
    };
}

batchmat_math::for_each_algorithm!(kernels);

/// Has `run` work on each pack's records, transposed into lanes.
#[inline(always)]
fn for_each_pack<V: Vector, const N: usize>(
    job: &mut Job<'_>,
    algorithm: Algorithm,
    mut run: impl FnMut([Ahead; 2], List<Line<V>>) -> Outcome<V>,
) {
    let n = Lanewise::<V, N>::new(job.task.n()).n();
    assert_eq!(n, job.task.n());
    let (mut buffers, mut spare, operands) = (records::<V>(job), Vec::new(), job.operands());
    let strides = operands.map(|operand| operand.stride);
    // The first input is fetched ahead, and so is the next operand that there is.
    let other = if strides[1] == 0 { OUTPUT } else { 1 };
    let lens = match algorithm {
        _ if N > SMALL => [strides[0], strides[other]],
        Algorithm::Ldlt => [n * n; 2],
        _ => [n * n, n],
    };
    for pack in Pack::<V>::all(job.count()) {
        let arrays = job.arrays::<V::Scalar>();
        let ahead: [Ahead; 2] = [
            pack.ahead(arrays[0], [strides[0], lens[0]], n),
            pack.ahead(arrays[other], [strides[other], lens[1]], n),
        ];
        for o in 0..TERM {
            if strides[o] > 0 {
                load::<V, N>(pack, job.input(o), &mut buffers[o], o == 0);
                if job.by_columns[o] {
                    transpose(&mut buffers[o], &mut spare, operands[o].rows);
                }
            }
        }
        // SAFETY: the buffers are the records of the operation.
        let records = buffers.each_mut().map(|buffer| unsafe { Line::new(buffer.as_mut_ptr()) });
        let outcome = run(ahead, records);
        if job.by_columns[OUTPUT] {
            transpose(&mut buffers[OUTPUT], &mut spare, operands[OUTPUT].columns);
        }
        match buffers[OUTPUT].as_chunks::<N>() {
            _ if buffers[OUTPUT].len() == 1 => pack.store(job.output(), &[[buffers[OUTPUT][0]]]),
            ([vector], []) if const { N <= SMALL } => pack.store(job.output(), from_ref(vector)),
            _ => pack.store_any(job.output(), &buffers[OUTPUT]),
        }
        pack.report(job, outcome);
    }
}

/// Transposes a record whose lines have this `len`.
#[inline(never)]
fn transpose<V: Vector>(record: &mut Vec<V>, spare: &mut Vec<V>, len: usize) {
    let lines = record.len() / len;
    if lines != len {
        spare.resize(record.len(), V::zeroed());
    }
    // SAFETY: see `Vector`. The indices are within the record, and the spare one is as long if it is used.
    unsafe {
        let (mut own, mut other) = (Line::new(record.as_mut_ptr()), Line::new(spare.as_mut_ptr()));
        with_features!(
            V,
            for i in 0..lines {
                if lines == len {
                    (0..i).for_each(|j| {
                        (own[i * len + j], own[j * len + i]) = (own[j * len + i], own[i * len + j])
                    });
                } else {
                    (0..len).for_each(|j| other[j * lines + i] = own[i * len + j]);
                }
            }
        )
    }
    if lines != len {
        std::mem::swap(record, spare);
    }
}

/// The usual records of a small n, a first one that is square and another that is a vector, have
/// their transposition written out.
#[inline(always)]
fn load<V: Vector, const N: usize>(
    pack: Pack<V>,
    array: &[V::Scalar],
    buffer: &mut [V],
    is_first: bool,
) {
    match buffer.as_chunks_mut::<N>() {
        (rows, []) if const { N <= SMALL } && is_first && rows.len() == N => {
            pack.load::<N, N>(array, rows.first_chunk_mut().expect("N rows"));
        }
        ([vector], []) if const { N <= SMALL } && !is_first => pack.load(array, from_mut(vector)),
        _ => pack.load_any(array, buffer),
    }
}
