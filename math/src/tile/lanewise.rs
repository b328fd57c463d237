//! A whole matrix for one worker.

use super::{Indexed, Pick, Workspace, WorkspaceOf, index};
use crate::Lanes;
use crate::group::Solo;
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

/// The largest capacity at which [`Lanewise`] writes out its steps.
const UNROLLED: usize = 12;

/// One worker, with one matrix in each lane of `V`, in arrays of capacity `N`.
///
/// No index depends on the data, so small matrices stay in registers.
#[derive(Clone, Copy, Debug)]
pub struct Lanewise<V, const N: usize> {
    n: usize,
    value: PhantomData<V>,
}

impl<V: Lanes, const N: usize> Lanewise<V, N> {
    /// The tile of n x n matrices. A capacity up to 12 is always filled.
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

impl<V: Lanes, const N: usize> Indexed for Lanewise<V, N> {
    type Value = V;
    type Group = Solo;
    type Matrix = Square<V, N>;
    type Vector = [V; N];
    type Pick = LanePick<V, N>;

    const IN_BLOCKS: bool = N > UNROLLED;

    #[inline(always)]
    fn group(self) -> Solo {
        Solo
    }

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
        LanePick { hits, first, tile: self }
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
    tile: Lanewise<V, N>,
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
        for i in self.first + 1..self.tile.n() {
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
        for i in self.first + 1..self.tile.n() {
            let entry = storage[at(i)];
            picked = V::select(self.hits[i], entry, picked);
            storage[at(i)] = V::blend(self.hits[i], displaced, entry);
        }
        storage[at(self.first)] = picked;
    }
}
