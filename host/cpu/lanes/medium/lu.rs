//! LU factors. The pass that makes a step also picks the next step's pivot row out of the columns.

use super::BLOCK;
use crate::dense::position;
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::unroll;
use crate::simd::vector::Vector;
use batchmat_math::rules::{MEDIUM, PivotKey};
use batchmat_math::tile::{Grid, Line};

/// For each row, the lanes in which it is a step's pivot row.
type Hits<V> = [<V as batchmat_math::Lanes>::Mask; MEDIUM];

struct Elimination<V> {
    a: Grid<V>,
    n: usize,
    swaps: Line<V>,
    pivots: Line<V>,
    /// The pivot row of the step that is to be made.
    tops: Line<V>,
    growth: V,
}

/// The search for a pivot, down a column.
struct Search<V> {
    best: V,
    pivot: V,
    row: V,
}

/// Factors `a`, and returns the size of U. `tops` is scratch.
#[inline(always)]
pub fn factor<V: Vector>(
    (a, n): (Grid<V>, usize),
    [swaps, pivots, tops]: [Line<V>; 3],
    ahead: &[Ahead; 2],
) -> V {
    let mut lu = Elimination { a, n: n.min(MEDIUM), swaps, pivots, tops, growth: V::of(0.0) };
    let [mut hits, mut next] = [&mut [V::never(); MEDIUM], &mut [V::never(); MEDIUM]];
    let mut search = Search::new(0);
    (0..lu.n).for_each(|i| search.take(i, a[(i, 0)]));
    lu.choose(0, search, hits);
    for j in 1..lu.n {
        lu.tops[j] = (1..lu.n).fold(a[(0, j)], |top, i| V::select(hits[i], a[(i, j)], top));
    }
    for k in 0..lu.n - 1 {
        fetch(ahead, k);
        let mut search = Search::new(k + 1);
        lu.update::<1>(
            [k, k + 1],
            hits,
            #[inline(always)]
            |i, [entry]| search.take(i, entry),
        );
        lu.choose(k + 1, search, next);
        let mut first = k + 2;
        while first < lu.n {
            let width = BLOCK.min(lu.n - first);
            unroll!(WIDTH in [1 2 3 4] if true, {
                if width == WIDTH {
                    lu.update_and_pick::<WIDTH>([k, first], [hits, next]);
                }
            });
            first += width;
        }
        (hits, next) = (next, hits);
    }
    fetch(ahead, lu.n - 1);
    lu.growth
}

impl<V: Vector> Search<V> {
    #[inline(always)]
    fn new(first: usize) -> Self {
        // Every candidate beats zero.
        Self { best: V::of(0.0), pivot: V::of(0.0), row: position(first) }
    }

    /// With one key for all, ties go to the first row as they now lie.
    #[inline(always)]
    fn take(&mut self, i: usize, entry: V) {
        let candidate = PivotKey::new(V::splat(PivotKey::<V>::of_row(0))).candidate(entry);
        let is_better = self.best.less_words(candidate);
        self.best = self.best.larger_words(candidate);
        self.pivot = V::select(is_better, entry, self.pivot);
        self.row = V::select(is_better, position(i), self.row);
    }
}

impl<V: Vector> Elimination<V> {
    /// Turns column `k` into the multipliers of its step.
    #[inline(always)]
    fn choose(&mut self, k: usize, Search { pivot, row, .. }: Search<V>, hits: &mut Hits<V>) {
        let (mut a, reciprocal) = (self.a, V::of(1.0) / pivot);
        let (displaced, mut here) = (a[(k, k)], position::<V>(k));
        hits[k] = row.equals(here);
        for i in k + 1..self.n {
            here += V::of(1.0);
            hits[i] = row.equals(here);
            a[(i, k)] = V::select(hits[i], displaced, a[(i, k)]) * -reciprocal;
        }
        (a[(k, k)], self.swaps[k], self.pivots[k]) = (reciprocal, row, pivot);
        self.growth = self.growth.or_size_of_number(pivot);
    }

    /// Makes step `k` on some columns from the `first` on, and shows `visit` each row below the pivot's.
    #[inline(always)]
    fn update<const WIDTH: usize>(
        &mut self,
        [k, first]: [usize; 2],
        hits: &Hits<V>,
        mut visit: impl FnMut(usize, [V; WIDTH]),
    ) {
        let (mut a, [mut tops, mut displaced]) = (self.a, [[V::zeroed(); WIDTH]; 2]);
        for j in 0..WIDTH {
            (tops[j], displaced[j]) = (self.tops[first + j], a[(k, first + j)]);
            a[(k, first + j)] = tops[j];
            self.growth = self.growth.or_size_of_number(tops[j]);
        }
        for i in k + 1..self.n {
            let (multiplier, hit, mut entries) = (a[(i, k)], hits[i], displaced);
            for j in 0..WIDTH {
                entries[j] =
                    multiplier.mul_add(tops[j], V::select(hit, displaced[j], a[(i, first + j)]));
                a[(i, first + j)] = entries[j];
            }
            visit(i, entries);
        }
    }

    #[inline(always)]
    fn update_and_pick<const WIDTH: usize>(
        &mut self,
        [k, first]: [usize; 2],
        [hits, next]: [&Hits<V>; 2],
    ) {
        let mut tops = [V::zeroed(); WIDTH];
        self.update::<WIDTH>(
            [k, first],
            hits,
            #[inline(always)]
            |i, entries| {
                for j in 0..WIDTH {
                    tops[j] = V::select(next[i], entries[j], tops[j]);
                }
            },
        );
        for j in 0..WIDTH {
            self.tops[first + j] = tops[j];
        }
    }
}
