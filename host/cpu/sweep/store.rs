//! Takes the inverses out of the lanes, and into their true order.

use super::row::Row;
use crate::simd::strided::{Strided, starts};
use crate::simd::unroll;
use crate::simd::vector::{MAX_LEN, Vector, transpose};
use batchmat_math::Real;
use batchmat_math::rules::PivotKey;

/// The most vectors that a line of a matrix fills.
const MOST_VECTORS: usize = 4;

/// One line of each lane's matrix: its vectors, by lane.
type Lines<V> = [[V; MAX_LEN]; MOST_VECTORS];

pub struct Store<V, const N: usize> {
    positions: [V; N],
    /// Where in a line each entry of the output's line lies.
    sources: Lines<V>,
    lines: Lines<V>,
}

impl<V: Vector, const N: usize> Store<V, N> {
    #[inline(always)]
    pub fn new() -> Self {
        let (mut positions, lines) = ([V::zeroed(); N], [[V::zeroed(); MAX_LEN]; MOST_VECTORS]);
        for j in 0..N {
            positions[j] = V::position(j);
        }
        Self { positions, sources: lines, lines }
    }

    /// Writes each lane's matrix. Where `words` name p(i), entry (p(i), j) is `entry(i, p(j))`.
    #[inline(always)]
    pub fn run(
        &mut self,
        matrices: &mut [V::Scalar],
        words: &[V; N],
        entry: impl Fn(usize, usize) -> V,
    ) {
        let (last, vectors) = (matrices.len() / (N * N) - 1, N.div_ceil(V::LEN));
        let Self { positions, sources, lines } = self;
        let positions = Row::reorder(positions, words);
        for (t, start) in starts::<V>(N).enumerate() {
            sources[t] = tile::<V, N>(start, |j| positions[j]);
        }
        let mut target = Strided::new(matrices, (last + 1) * N, N, N);
        for i in 0..N {
            // Written out, so that a short last tile drops the shuffles that carry nothing.
            unroll!(T in [0 1 2 3] if T * V::LEN < N, {
                lines[T] = tile::<V, N>(T * V::LEN, |j| entry(i, j));
            });
            for lane in 0..V::LEN {
                // Lanes past the end repeat the last matrix.
                let row =
                    lane.min(last) * N + PivotKey::<V>::row(words[i].lanes()[lane].high_word());
                let line = [lines[0][lane], lines[1][lane], lines[2][lane], lines[3][lane]];
                for (t, start) in starts::<V>(N).enumerate() {
                    target.store(row, start, V::look_up(&line[..vectors], sources[t][lane]));
                }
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
