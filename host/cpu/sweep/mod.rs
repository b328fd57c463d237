//! One matrix per SIMD lane, for inverses that outgrow the registers: a column at a time is in them.
//!
//! Rows never move, and the order of the inverse is put right as it leaves the lanes.

mod eliminate;
mod row;

use super::Kernel;
use super::lanes::Group;
use super::strided::{Strided, starts};
use super::vector::{MAX_LEN, Vector, transpose};
use crate::job::Job;
use batchmat_math::Real;
use batchmat_math::dense::{self, Workspace};
use batchmat_math::layout::Lanewise;
use batchmat_math::recipe::{PivotKey, SMALL};
use eliminate::{Columns, Sweeps};
use row::Row;

/// The largest n whose column leaves enough registers.
const LARGEST: usize = 27;
/// The most vectors that a row fills.
const MOST_VECTORS: usize = 4;

/// Whether this layout is the fastest for n x n matrices, which takes many wide registers.
pub const fn takes<V: Vector>(n: usize) -> bool {
    V::REGISTERS >= 32 && V::LEN >= 8 && SMALL < n && n <= LARGEST
}

/// The kernel that inverts n x n matrices, if the layout [`takes`] them.
pub fn invert_kernel<V: Vector>(n: usize) -> Option<Kernel> {
    macro_rules! exact {
        ($($n:literal)*) => {$(
            if const { takes::<V>($n) } {
                if n == $n {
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
        let places = if job.by_columns[0] { const { &places::<N>([N, 1]) } } else { const { &places::<N>([1, N]) } };
        let mut positions = zeros;
        for j in 0..N {
            positions[j] = V::position(j);
        }
        let mut tiles = [[[V::zeroed(); MAX_LEN]; MOST_VECTORS]; 2];
        for group in Group::<V>::all(job.count()) {
            let ahead = [group.ahead(job.first(), [N * N; 2], N * N), group.ahead(job.output(), [N * N; 2], N * N)];
            let verdict = dense::invert(
                Sweeps::<V, N> { ahead, lanewise: Lanewise::new(N) },
                &mut work,
                #[inline(always)]
                |a| group.load_placed(job.first(), a.0.as_flattened_mut(), places.as_flattened()),
            );
            let (words, [along, across]) = match job.by_columns[2] {
                false => (&work.scratch[2], [N, 1]),
                true => (&work.swaps, [1, N]),
            };
            let entries = work.matrix.0.as_flattened();
            store(group.of(job.output(), N * N), words, &positions, &mut tiles, #[inline(always)] |line, e| entries[line * across + e * along]);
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

/// Writes each lane's matrix, in which `entry(i, j)` belongs at (`words[i]`, k) if `words[k]` is j.
#[inline(always)]
fn store<V: Vector, const N: usize>(
    matrices: &mut [V::Scalar],
    words: &[V; N],
    positions: &[V; N],
    [sources, line]: &mut [[[V; MAX_LEN]; MOST_VECTORS]; 2],
    entry: impl Fn(usize, usize) -> V,
) {
    let (last, vectors) = (matrices.len() / (N * N) - 1, N.div_ceil(V::LEN));
    let positions = Row::reorder(positions, words);
    for (t, start) in starts::<V>(N).enumerate() {
        sources[t] = tile::<V, N>(
            start,
            #[inline(always)]
            |j| positions[j],
        );
    }
    let mut target = Strided::new(matrices, (last + 1) * N, N, N);
    for i in 0..N {
        macro_rules! tiles {
            ($($t:literal)*) => {$(
                if const { $t * V::LEN < N } {
                    line[$t] = tile::<V, N>($t * V::LEN, #[inline(always)] |j| entry(i, j));
                }
            )*};
        }
        tiles!(0 1 2 3);
        for lane in 0..V::LEN {
            let row = lane.min(last) * N + PivotKey::<V>::row(words[i].lanes()[lane].high_word());
            let table = [line[0][lane], line[1][lane], line[2][lane], line[3][lane]];
            for (t, start) in starts::<V>(N).enumerate() {
                target.store(row, start, V::look_up(&table[..vectors], sources[t][lane]));
            }
        }
    }
}

/// The entries of a line from `start` on, as one vector per lane.
#[inline(always)]
fn tile<V: Vector, const N: usize>(start: usize, entry: impl Fn(usize) -> V) -> [V; MAX_LEN] {
    let mut tile = [V::zeroed(); MAX_LEN];
    for j in 0..V::LEN {
        tile[j] = entry((start + j).min(N - 1));
    }
    transpose(tile)
}
