//! One matrix per SIMD lane, for inverses that outgrow the registers: a column at a time is in them.
//!
//! Rows never move, and the order of the inverse is put right as it leaves the lanes.

mod eliminate;
mod row;
mod store;

use super::Kernel;
use super::lanes::Group;
use crate::job::Job;
use crate::simd::vector::Vector;
use batchmat_math::dense::{self, Workspace};
use batchmat_math::layout::Lanewise;
use batchmat_math::recipe::SMALL;
use eliminate::{Columns, Sweeps};
use store::Store;

/// The largest n whose column leaves enough registers.
const LARGEST: usize = 27;

/// Whether this layout is the fastest for n x n matrices, which takes many wide registers.
pub const fn takes<V: Vector>(n: usize) -> bool {
    V::REGISTERS >= 32 && V::LEN >= 8 && SMALL < n && n <= LARGEST
}

/// The kernel that inverts n x n matrices, if the layout [`takes`] them and has enough for its lanes.
pub fn invert_kernel<V: Vector>(n: usize, count: usize) -> Option<Kernel> {
    macro_rules! exact {
        ($($n:literal)*) => {$(
            if const { takes::<V>($n) } {
                if n == $n && count > V::LEN / 2 {
                    return Some(invert::<V, $n>);
                }
            }
        )*};
    }
    exact!(9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27);
    None
}

kernel! {
    fn invert<V, const N: usize>(job) {
        let zeros = [V::of(0.0); N];
        let mut work = Workspace::new(Columns([zeros; N]), || zeros);
        let mut store = Store::<V, N>::new();
        let places = match job.by_columns[0] {
            false => const { &places::<N>([1, N]) },
            true => const { &places::<N>([N, 1]) },
        };
        for group in Group::<V>::all(job.count()) {
            let input = group.ahead(job.first(), [N * N; 2], N * N);
            let ahead = [input, group.ahead(job.output(), [N * N; 2], N * N)];
            let verdict = dense::invert(
                Sweeps::<V, N> { ahead, lanewise: Lanewise::new(N) },
                &mut work,
                #[inline(always)]
                |a| group.load_placed(job.first(), a.0.as_flattened_mut(), places.as_flattened()),
            );
            let (words, [across, along]) = match job.by_columns[2] {
                false => (&work.scratch[2], [1, N]),
                true => (&work.swaps, [N, 1]),
            };
            let entries = work.matrix.0.as_flattened();
            let entry = |line: usize, e: usize| entries[line * across + e * along];
            store.run(group.of(job.output(), N * N), words, entry);
            group.report(job, verdict);
        }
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
