//! One matrix per SIMD lane, for inverses that outgrow the registers: a column at a time is in them.
//!
//! Rows never move, and the order of the inverse is put right as it leaves the lanes.

mod eliminate;
mod row;
mod store;

use super::Kernel;
use super::lanes::Pack;
use super::scope::{Side, may_be};
use crate::job::Job;
use crate::simd::unroll;
use crate::simd::vector::Vector;
use batchmat_math::checked;
use batchmat_math::operand::OUTPUT;
use batchmat_math::rules::SMALL;
use batchmat_math::tile::{Lanewise, Workspace};
use eliminate::{Columns, Sweeps};
use store::Store;

/// The largest n whose column leaves enough registers.
const MOST_ROWS: usize = 27;

/// Whether this tile is the fastest for n x n matrices, which takes many wide registers.
pub const fn takes<V: Vector>(n: usize) -> bool {
    V::REGISTERS >= 32 && V::LEN >= 8 && SMALL < n && n <= MOST_ROWS
}

/// The kernel that inverts n x n matrices, if the tile [`takes`] them and has enough for its lanes.
pub fn invert_kernel<V: Vector, S: Side>(n: usize, count: usize) -> Option<Kernel> {
    unroll!(N in [9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27] if takes::<V>(N) && may_be::<S>(N..=N), {
        if n == N && count > V::LEN / 2 {
            return Some(invert::<V, N>);
        }
    });
    None
}

kernel! {
    fn invert<V, const N: usize>(job) {
        let zeros = [V::of(0.0); N];
        let mut work = Workspace::new(Columns([zeros; N]), || zeros);
        let (mut store, mut spare, limit) = (Store::<V, N>::new(), Vec::new(), job.task.problem.limit());
        let (input, bytes) = (job.inputs[0].map(bytemuck::cast_slice), std::mem::take(&mut job.output));
        let output: &mut [V::Scalar] = bytemuck::cast_slice_mut(bytes);
        let places = match job.by_columns[0] {
            false => const { &places::<N>([1, N]) },
            true => const { &places::<N>([N, 1]) },
        };
        for pack in Pack::<V>::all(job.count()) {
            let input = input.unwrap_or(output);
            let ahead = [input.as_ptr(), output.as_ptr()].map(|array| pack.ahead(array, [N * N; 2], N * N));
            pack.load_placed(input, work.matrix.0.as_flattened_mut(), places.as_flattened());
            let tile = Sweeps::<V, N> { ahead, lanewise: Lanewise::new(N) };
            let outcome = checked::invert_indexed(tile, &mut work, limit, |_, _| unreachable!());
            let (words, [across, along]) = match job.by_columns[OUTPUT] {
                false => (&work.scratch[2], [1, N]),
                true => (&work.swaps, [N, 1]),
            };
            let entries = work.matrix.0.as_flattened();
            let entry = |line: usize, e: usize| entries[line * across + e * along];
            pack.finish((job, outcome), (output, &mut spare), (N, false), #[inline(always)] |pack, output| {
                store.run(&mut output[..pack.live * N * N], words, entry);
            });
        }
        job.output = bytes;
    }
}

/// Where each entry of the input goes among the columns.
const fn places<const N: usize>([line_stride, entry_stride]: [usize; 2]) -> [[u16; N]; N] {
    let (mut places, mut e) = ([[0; N]; N], 0);
    while e < N * N {
        places[e / N][e % N] = (e / N * line_stride + e % N * entry_stride) as u16;
        e += 1;
    }
    places
}
