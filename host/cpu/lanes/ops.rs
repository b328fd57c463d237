//! Any operation but an inverse or a product, one matrix per lane.

use super::pack::{Pack, records};
use super::tile::Prefetching;
use crate::cpu::Kernel;
use crate::job::Job;
use crate::simd::prefetch::Ahead;
use crate::simd::unroll;
use crate::simd::vector::Vector;
use batchmat_math::op::{Algorithm, Problem};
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
                let (problem, mut work) = (job.task.problem, Lanewise::<V, N>::new(job.task.n()).workspace());
                for_each_pack::<V, N>(job, Algorithm::$algorithm, #[inline(always)] |tile, records| {
                    problem.run(Algorithm::$algorithm, tile, &mut work, records)
                })
            }
        )*}

        pub fn op_kernel<V: Vector>(problem: Problem) -> Kernel {
            match problem.op.algorithm() {
                $(Algorithm::$algorithm => {
                    // Without vectors, exact sizes are not worth their build time.
                    unroll!(N in [1 2 3 4 5 6 7 8] if V::LEN > 1, {
                        if problem.n as usize == N {
                            return $name::<V, N>;
                        }
                    });
                    $name::<V, CLASS>
                })*
                Algorithm::GaussJordan | Algorithm::Product => unreachable!("they have kernels of their own"),
            }
        }
    };
}

batchmat_math::for_each_algorithm!(kernels);

/// Has `run` work on each pack's records, transposed into lanes.
#[inline(always)]
fn for_each_pack<V: Vector, const N: usize>(
    job: &mut Job<'_>,
    algorithm: Algorithm,
    mut run: impl FnMut(Prefetching<V, N>, List<Line<V>>) -> Outcome<V>,
) {
    let n = Lanewise::<V, N>::new(job.task.n()).n();
    assert_eq!(n, job.task.n());
    let (mut buffers, strides) = (records::<V>(job), job.operands().map(|operand| operand.stride));
    // The first input is fetched ahead, and so is the next operand that there is.
    let other = if strides[1] == 0 { OUTPUT } else { 1 };
    let usual_len = if algorithm == Algorithm::Ldlt { n * n } else { n };
    for pack in Pack::<V>::all(job.count()) {
        let arrays = job.arrays::<V::Scalar>();
        let ahead: [Ahead; 2] = [
            pack.ahead(arrays[0], [strides[0], n * n], n),
            pack.ahead(arrays[other], [strides[other], usual_len], n),
        ];
        for o in 0..TERM {
            if strides[o] > 0 {
                load::<V, N>(pack, job.input(o), &mut buffers[o], o == 0);
            }
        }
        // SAFETY: the buffers are the records of the operation.
        let records = buffers.each_mut().map(|buffer| unsafe { Line::new(buffer.as_mut_ptr()) });
        let outcome = run(Prefetching { lanewise: Lanewise::new(n), ahead }, records);
        match buffers[OUTPUT].as_chunks::<N>() {
            _ if buffers[OUTPUT].len() == 1 => pack.store(job.output(), &[[buffers[OUTPUT][0]]]),
            ([vector], []) if const { N <= SMALL } => pack.store(job.output(), from_ref(vector)),
            _ => pack.store_any(job.output(), &buffers[OUTPUT]),
        }
        pack.report(job, outcome);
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
