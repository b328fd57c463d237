//! Where a matrix lives and who works on it.
//!
//! The algorithms in [`dense`] are written once against [`Layout`]. They then run on
//! a GPU thread's registers, on SIMD lanes that each hold a matrix, and on a team of GPU threads
//! that share one, always with the same bits.

use crate::dense::{self, Determinant, Unscaled, Workspace, WorkspaceOf};
use crate::recipe::Pivots;
use crate::{Lanes, Real};
use core::marker::PhantomData;
use core::ops::{Index, IndexMut, Range};

/// The largest capacity at which [`Lanewise`] writes out its steps.
pub const UNROLLED: usize = 12;

/// The matrices that are interleaved, entry by entry, in a structure of arrays.
pub const SOA_TILE: usize = 32;

/// Storage for n x n matrices and n-vectors, and the workers that share it.
///
/// Every worker runs the whole algorithm. Storage is written only in a loop over [`Layout::each`],
/// where one turn may write nothing that another turn reads or writes.
///
/// The methods from [`Layout::row_sizes`] on are the passes over a general matrix. A layout of large
/// matrices replaces them by blocked or vectorised ones.
pub trait Layout: Copy {
    /// One entry.
    type Value: Lanes;
    /// A matrix, indexed by row and column.
    type Matrix: IndexMut<(usize, usize), Output = Self::Value>;
    /// A vector.
    type Vector: IndexMut<usize, Output = Self::Value>;
    /// A position that depends on the data.
    type Pick: Pick<Self::Value>;

    /// Whether there is one worker whose loops are not unrolled. It then takes several
    /// columns at a time.
    const IN_BLOCKS: bool = false;

    /// The number of rows and of columns.
    fn n(self) -> usize;

    /// This worker's share of a round over `indices`. All workers meet before and after it.
    #[inline(always)]
    fn each(self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        indices
    }

    /// Calls `step` for 0 to n - 1 in order, in every worker.
    #[inline(always)]
    fn steps(self, mut step: impl FnMut(usize)) {
        for k in 0..self.n() {
            step(k);
        }
    }

    /// The position `index`, which is known to lie in `first..n`.
    fn pick(self, first: usize, index: Self::Value) -> Self::Pick;

    /// The lanes in which every worker's own `mask` is true.
    #[inline(always)]
    fn everywhere(self, mask: MaskOf<Self>) -> MaskOf<Self> {
        mask
    }

    /// Called as each of the n costly steps starts, so that a layout can spread its own work.
    #[inline(always)]
    fn progress(self, _step: usize) {}

    /// Writes the largest magnitude in each row, with the columns multiplied by any `weights`.
    ///
    /// Only its binade must be right. Without weights, that is infinite if an entry is not finite.
    #[inline(always)]
    fn row_sizes(self, a: &Self::Matrix, weights: Option<&Self::Vector>, sizes: &mut Self::Vector) {
        dense::row_sizes(self, a, weights, sizes);
    }

    /// Applies the row factors and then the column factors, which `choose_columns` takes anew from
    /// the largest magnitudes.
    #[inline(always)]
    fn apply_factors(self, work: &mut WorkspaceOf<Self>, choose_columns: MaskOf<Self>) {
        dense::apply_factors(self, work, choose_columns);
    }

    /// Turns the inverse of the scaled matrix into the inverse of the input.
    #[inline(always)]
    fn unscale_inverse(self, work: &mut WorkspaceOf<Self>) -> Unscaled<Self::Value> {
        dense::unscale(self, work)
    }

    /// Writes the [`Layout::row_sizes`] of the inverse to the first scratch vector.
    #[inline(always)]
    fn inverse_row_sizes(self, work: &mut WorkspaceOf<Self>) {
        self.row_sizes(&work.matrix, None, &mut work.scratch[0]);
    }

    /// Inverts the scaled matrix in place.
    #[inline(always)]
    fn invert_scaled(self, work: &mut WorkspaceOf<Self>) -> Pivots<Self::Value> {
        dense::invert_scaled(self, work)
    }

    /// Leaves the factors and swaps of the scaled matrix, as [`dense::factor`] stores them.
    #[inline(always)]
    fn factor_scaled(
        self,
        work: &mut WorkspaceOf<Self>,
    ) -> (Pivots<Self::Value>, Determinant<Self::Value>) {
        dense::factor_scaled(self, work)
    }

    /// Replaces `z` by B⁻¹ z, given the factors of B.
    #[inline(always)]
    fn substitute(self, lu: &Self::Matrix, swaps: &Self::Vector, z: &mut Self::Vector) {
        dense::substitute::solve(self, lu, swaps, z);
    }

    /// Sets `z` to B⁻ᵀ e, for a vector e of ±1 whose signs are chosen on the way to make it grow.
    #[inline(always)]
    fn grow_transposed(self, lu: &Self::Matrix, swaps: &Self::Vector, z: &mut Self::Vector) {
        dense::substitute::grow_transposed(self, lu, swaps, z);
    }
}

/// One worker's turns in [`Layout::each`]. The workers `meet` when it is made and when it is dropped.
pub struct Round<I, F: Fn()> {
    turns: I,
    meet: F,
}

impl<I, F: Fn()> Round<I, F> {
    /// Starts the round.
    #[inline(always)]
    pub fn new(turns: I, meet: F) -> Self {
        meet();
        Self { turns, meet }
    }
}

impl<I: Iterator, F: Fn()> Iterator for Round<I, F> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        self.turns.next()
    }
}

impl<I, F: Fn()> Drop for Round<I, F> {
    #[inline(always)]
    fn drop(&mut self) {
        (self.meet)();
    }
}

/// A position in a row or a column that may differ from lane to lane.
pub trait Pick<V: Lanes> {
    /// The lanes that picked `index`, which is not before the first position.
    fn is(&self, index: usize) -> V::Mask;
    /// The entries at the position in several lines. `at` takes a position and a line.
    fn read_many<const LINES: usize, I, S: Index<I, Output = V>>(
        &self,
        storage: &S,
        at: impl Fn(usize, usize) -> I,
    ) -> [V; LINES];
    /// Swaps the entry at the position with the one at the first, in the line that `at` indexes.
    fn swap<I, S: IndexMut<I, Output = V>>(&self, storage: &mut S, at: impl Fn(usize) -> I);

    /// The entry at the position, in the line that `at` indexes.
    #[inline(always)]
    fn read<I, S: Index<I, Output = V>>(&self, storage: &S, at: impl Fn(usize) -> I) -> V {
        self.read_many::<1, I, S>(storage, |position, _| at(position))[0]
    }
}

/// A position as a number in every lane.
#[inline(always)]
pub fn index<V: Lanes>(position: usize) -> V {
    V::splat(V::Scalar::from_index(position))
}

/// The comparison result of a layout's entries.
pub type MaskOf<L> = <<L as Layout>::Value as Lanes>::Mask;

/// One worker, with one matrix in each lane of `V`, in arrays of capacity `N`.
///
/// No index depends on the data, so small matrices stay in registers.
#[derive(Clone, Copy, Debug)]
pub struct Lanewise<V, const N: usize> {
    n: usize,
    value: PhantomData<V>,
}

impl<V: Lanes, const N: usize> Lanewise<V, N> {
    /// The layout of n x n matrices. A capacity up to [`UNROLLED`] is always filled.
    #[inline(always)]
    pub fn new(n: usize) -> Self {
        debug_assert!(n == N || (UNROLLED < N && n < N));
        Self { n, value: PhantomData }
    }

    /// A workspace of zeros.
    #[inline(always)]
    pub fn workspace(self) -> WorkspaceOf<Self> {
        let zeros = [V::of(0.0); N];
        Workspace::new(Square([zeros; N]), || zeros)
    }
}

impl<V: Lanes, const N: usize> Layout for Lanewise<V, N> {
    type Value = V;
    type Matrix = Square<V, N>;
    type Vector = [V; N];
    type Pick = LanePick<V, N>;

    const IN_BLOCKS: bool = N > UNROLLED;

    #[inline(always)]
    fn n(self) -> usize {
        if N <= UNROLLED { N } else { self.n.min(N) }
    }

    #[inline(always)]
    fn steps(self, mut step: impl FnMut(usize)) {
        // Written out, so that the loops inside a step have constant bounds.
        macro_rules! unrolled {
            ($($k:literal)*) => {{ $(if const { $k < N } { step($k) })* }};
        }
        if const { N <= UNROLLED } {
            unrolled!(0 1 2 3 4 5 6 7 8 9 10 11)
        } else {
            for k in 0..self.n() {
                step(k);
            }
        }
    }

    #[inline(always)]
    fn pick(self, first: usize, position: V) -> Self::Pick {
        let mut hits = [V::never(); N];
        for i in first..self.n() {
            hits[i] = position.equals(index(i));
        }
        LanePick { hits, first, layout: self }
    }
}

/// The matrix of [`Lanewise`], row by row.
#[derive(Clone, Copy, Debug)]
pub struct Square<V, const N: usize>(pub [[V; N]; N]);

impl<V, const N: usize> Index<(usize, usize)> for Square<V, N> {
    type Output = V;

    #[inline(always)]
    fn index(&self, (row, column): (usize, usize)) -> &V {
        &self.0[row][column]
    }
}

impl<V, const N: usize> IndexMut<(usize, usize)> for Square<V, N> {
    #[inline(always)]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut V {
        &mut self.0[row][column]
    }
}

/// The [`Pick`] of [`Lanewise`]: it visits every candidate and selects.
pub struct LanePick<V: Lanes, const N: usize> {
    hits: [V::Mask; N],
    first: usize,
    layout: Lanewise<V, N>,
}

impl<V: Lanes, const N: usize> Pick<V> for LanePick<V, N> {
    #[inline(always)]
    fn is(&self, index: usize) -> V::Mask {
        self.hits[index]
    }

    #[inline(always)]
    fn read_many<const LINES: usize, I, S: Index<I, Output = V>>(
        &self,
        storage: &S,
        at: impl Fn(usize, usize) -> I,
    ) -> [V; LINES] {
        let mut picked = [storage[at(self.first, 0)]; LINES];
        for line in 1..LINES {
            picked[line] = storage[at(self.first, line)];
        }
        for i in self.first + 1..self.layout.n() {
            for line in 0..LINES {
                picked[line] = V::select(self.hits[i], storage[at(i, line)], picked[line]);
            }
        }
        picked
    }

    #[inline(always)]
    fn swap<I, S: IndexMut<I, Output = V>>(&self, storage: &mut S, at: impl Fn(usize) -> I) {
        let displaced = storage[at(self.first)];
        let mut picked = displaced;
        for i in self.first + 1..self.layout.n() {
            let entry = storage[at(i)];
            picked = V::select(self.hits[i], entry, picked);
            storage[at(i)] = V::blend(self.hits[i], displaced, entry);
        }
        storage[at(self.first)] = picked;
    }
}

/// The [`Pick`] of a layout that holds one matrix in memory: a plain index.
pub struct Position {
    first: usize,
    index: usize,
}

impl Position {
    /// The position `index`, held within `range`: stored factors could hold anything, and must
    /// still not lead out of bounds.
    #[inline(always)]
    pub fn new<T: Real>(range: Range<usize>, index: T) -> Self {
        let index = (index.to_f64() as u32 as usize).max(range.start).min(range.end - 1);
        Self { first: range.start, index }
    }
}

impl<T: Real> Pick<T> for Position {
    #[inline(always)]
    fn is(&self, index: usize) -> bool {
        index == self.index
    }

    #[inline(always)]
    fn read_many<const LINES: usize, I, S: Index<I, Output = T>>(
        &self,
        storage: &S,
        at: impl Fn(usize, usize) -> I,
    ) -> [T; LINES] {
        core::array::from_fn(|line| storage[at(self.index, line)])
    }

    #[inline(always)]
    fn swap<I, S: IndexMut<I, Output = T>>(&self, storage: &mut S, at: impl Fn(usize) -> I) {
        (storage[at(self.first)], storage[at(self.index)]) =
            (storage[at(self.index)], storage[at(self.first)]);
    }
}
