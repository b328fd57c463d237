//! LU factors with partial pivoting, in LAPACK's form and with the bits of its unblocked algorithm.
//!
//! A panel is one vector of columns. Its steps reach the other columns in blocks that double in size, as
//! in a recursion by halves.

use super::{Diagonal, Rows, Triangle, position, positions, subtract_product};
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::unroll;
use crate::simd::vector::{MAX_LEN, Vector, transpose, with_features};
use crate::{Real, Result, memory};
use batchmat_math::tile::Line;
use batchmat_math::{Lanes, Mask};
use std::ops::Range;

/// The most rows whose positions both types hold exactly.
pub const MOST_ROWS: usize = 1 << 23;

/// The room to factor matrices of one size.
pub struct Lu<V> {
    rows: usize,
    columns: usize,
    /// For each vector of rows: their entries in each of the panel's columns, and then their keys.
    panel: Vec<V>,
    /// The row that each step has swapped with its own.
    pub swaps: Vec<usize>,
}

/// Gives `sources` the row that the `swaps` bring to each place.
#[inline(always)]
pub fn follow_swaps(sources: &mut [usize], swaps: impl Iterator<Item = usize>) {
    sources.iter_mut().enumerate().for_each(|(i, source)| *source = i);
    swaps.enumerate().for_each(|(k, other)| sources.swap(k, other));
}

/// The panels that are done once `panel` is, and those that now take their steps.
#[inline(always)]
pub(super) fn blocks(panel: usize, panels: usize) -> [Range<usize>; 2] {
    let (end, size) = (panel + 1, 1 << (panel + 1).trailing_zeros());
    [end - size..end, end..panels.min(end + size)]
}

impl<V: Vector> Lu<V> {
    pub fn new(rows: usize, columns: usize) -> Result<Self> {
        assert!(rows <= MOST_ROWS);
        let panel = memory::zeroed(rows.div_ceil(V::LEN) * (V::LEN + 1))?;
        Ok(Self { rows, columns, panel, swaps: memory::zeroed(rows.min(columns))? })
    }

    /// Factors `a` in place, and fetches a part of what is `ahead` in each step.
    ///
    /// # Safety
    /// `a` is a [`Padded`](super::Padded) matrix of this size.
    #[inline(never)]
    pub unsafe fn factor(&mut self, a: Rows<V::Scalar>, ahead: &[Ahead; 2], has_threads: bool) {
        let (rows, steps, vectors) = (self.rows, self.swaps.len(), self.columns.div_ceil(V::LEN));
        let apply = |done: Range<usize>, later: Range<usize>| {
            let (first, end) = (done.start * V::LEN, steps.min(done.end * V::LEN));
            let (left, right) = (a.from(0, first).entries(), a.from(0, later.start * V::LEN));
            let [lower, _] = Triangle::of_factors(left.from(first, 0), end - first, Diagonal::Unit);
            let (tops, size) = (right.from(first, 0), [rows - end, end - first, later.len()]);
            // SAFETY: the parts are within the matrix, and lie apart.
            unsafe {
                lower.solve::<V>(tops, later.len(), has_threads);
                let factors = (left.from(end, 0), tops);
                subtract_product::<V>((right.from(end, 0), false), factors, size, has_threads);
            }
        };
        let panels = steps.div_ceil(V::LEN);
        for panel in 0..panels {
            // SAFETY: see `Vector`.
            unsafe { with_features!(V, self.factor_panel(a, panel, ahead)) };
            let [done, later] = blocks(panel, panels);
            if !later.is_empty() {
                apply(done, later);
            }
        }
        if vectors > panels {
            apply(0..panels, panels..vectors);
        }
    }

    #[inline(always)]
    fn factor_panel(&mut self, a: Rows<V::Scalar>, index: usize, ahead: &[Ahead; 2]) {
        let (first, height) = (index * V::LEN, self.rows - index * V::LEN);
        let mut panel = Panel::<V> {
            // SAFETY: the room has a square and its keys for each vector of rows.
            squares: unsafe { Line::new(self.panel.as_mut_ptr()) },
            height,
            tag: height.next_power_of_two() as u32 - 1,
            places: std::array::from_fn(|row| row),
            holders: std::array::from_fn(|row| row),
        };
        let (below, swaps) = (a.from(first, first), &mut self.swaps[first..]);
        let mut best = panel.load(below);
        unroll!(P in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] if P < V::LEN, {
            if let Some(swap) = swaps.get_mut(P) {
                let row = panel.choose(P, best);
                best = panel.step::<P>(row);
                *swap = first + panel.swap(P, row);
                fetch(ahead, first + P);
            }
        });
        let _ = best;
        panel.store(below);
        for (k, &other) in (first..first + V::LEN).zip(&*swaps) {
            for w in 0..self.columns.div_ceil(V::LEN) {
                let (own, others) = (a.vector::<V>(k, w), a.vector::<V>(other, w));
                a.set_vector(k, w, others);
                a.set_vector(other, w, own);
            }
        }
    }
}

/// A panel by columns, from its diagonal down. Its rows stay in place until all steps are made.
struct Panel<V> {
    squares: Line<V>,
    height: usize,
    /// The low bits of a [`PivotKey`](batchmat_math::rules::PivotKey), which here span all the rows.
    tag: u32,
    /// Where the swaps so far would put each of the first rows, and the reverse. No other unused row
    /// has moved, and the last element stands for them all.
    places: [usize; MAX_LEN + 1],
    holders: [usize; MAX_LEN + 1],
}

impl<V: Vector> Panel<V> {
    /// The columns of vector `v` of rows, and then their keys, which are zero once they are used.
    #[inline(always)]
    fn square(&self, v: usize) -> Line<V> {
        self.squares.from(v * (V::LEN + 1))
    }

    #[inline(always)]
    fn entry(&self, row: usize, column: usize) -> V::Scalar {
        // SAFETY: the vectors are made of scalars.
        let square = unsafe { Line::<V::Scalar>::new(self.square(row / V::LEN).as_ptr().cast()) };
        square[column * V::LEN + row % V::LEN]
    }

    #[inline(always)]
    fn candidates(&self, entries: V, keys: V) -> V {
        entries.or_bits(V::splat(Real::from_high_word(self.tag))).and_bits(keys)
    }

    /// Returns the best candidates of the first step.
    #[inline(always)]
    fn load(&mut self, a: Rows<V::Scalar>) -> V {
        let (mut best, mut keys) = (V::of(0.0), V::zeroed());
        for lane in 0..V::LEN {
            keys.lanes_mut()[lane] = Real::from_high_word((u32::MAX >> 1) - lane as u32);
        }
        for v in 0..self.height.div_ceil(V::LEN) {
            let (columns, mut square) = (a.columns::<V>(v, 0), self.square(v));
            for j in 0..V::LEN {
                square[j] = columns[j];
            }
            square[V::LEN] = super::trimmed(keys, v, self.height);
            best = best.larger_words(self.candidates(columns[0], square[V::LEN]));
            keys = keys.sub_bits(V::splat(Real::from_high_word(V::LEN as u32)));
        }
        best
    }

    #[inline(always)]
    fn store(&self, a: Rows<V::Scalar>) {
        for v in 0..self.height.div_ceil(V::LEN) {
            let mut columns = [V::zeroed(); MAX_LEN];
            for j in 0..V::LEN {
                columns[j] = self.square(v)[j];
            }
            a.set_square(v, 0, transpose(columns));
        }
    }

    /// The pivot row of step `p`, which is now used. The `best` candidates name it by its leading bits.
    /// The step need not wait for the test that no other row is as large.
    #[inline(always)]
    fn choose(&mut self, p: usize, best: V) -> usize {
        let row = (!best.largest_word() & self.tag) as usize;
        let (size, here) = (V::splat(self.entry(row, p)).abs(), position::<V>(row));
        let (mut has_rival, mut rows) = (V::never(), positions::<V>(0));
        for v in 0..self.height.div_ceil(V::LEN) {
            let square = self.square(v);
            let is_other = V::of(0.0).less_words(square[V::LEN]) & !rows.equals(here);
            has_rival = has_rival | is_other & !square[p].abs().less(size);
            rows += position(V::LEN);
        }
        if has_rival.any() { self.first_largest(p) } else { row }
    }

    /// The pivot row by the rule of BLAS, in which a NaN wins only in the first place.
    #[cold]
    #[inline(never)]
    fn first_largest(&self, p: usize) -> usize {
        let mut best = (self.entry(self.holders[p], p).abs(), self.holders[p]);
        for row in (0..self.height).filter(|&row| self.entry(row, V::LEN).high_word() != 0) {
            let size = self.entry(row, p).abs();
            if size > best.0 || size == best.0 && self.place(row) < self.place(best.1) {
                best = (size, row);
            }
        }
        best.1
    }

    #[inline(always)]
    fn place(&self, row: usize) -> usize {
        std::hint::select_unpredictable(row < V::LEN, self.places[row.min(V::LEN)], row)
    }

    /// Notes the swap of step `p` with its pivot `row`, and returns the place that the row has had.
    #[inline(always)]
    fn swap(&mut self, p: usize, row: usize) -> usize {
        let (place, displaced) = (self.place(row), self.holders[p]);
        (self.places[displaced % MAX_LEN], self.holders[place.min(V::LEN)]) = (place, displaced);
        place
    }

    /// Makes step `P` with this pivot `row`, and returns the best candidates of the next.
    #[inline(always)]
    fn step<const P: usize>(&mut self, row: usize) -> V {
        let (zero, mut tops) = (V::of(0.0), [V::zeroed(); MAX_LEN]);
        let mut pivot = self.entry(row, P);
        if pivot == V::Scalar::ZERO {
            std::hint::cold_path();
            pivot = std::hint::black_box(V::Scalar::ONE);
        }
        for j in P + 1..V::LEN {
            tops[j] = V::splat(self.entry(row, j));
        }
        let (mut best, mut rows, here) = (zero, positions::<V>(0), position::<V>(row));
        for v in 0..self.height.div_ceil(V::LEN) {
            let mut square = self.square(v);
            let keys = V::blend(rows.equals(here), zero, square[V::LEN]);
            let (is_unused, multipliers) = (zero.less_words(keys), square[P] / V::splat(pivot));
            for j in P + 1..V::LEN {
                let entries = (-multipliers).mul_add(tops[j], square[j]);
                if j == P + 1 {
                    best = best.larger_words(self.candidates(entries, keys));
                }
                square[j] = V::blend(is_unused, entries, square[j]);
            }
            (square[P], square[V::LEN]) = (V::blend(is_unused, multipliers, square[P]), keys);
            rows += position(V::LEN);
        }
        best
    }
}
