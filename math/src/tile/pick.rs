//! Positions that depend on the data.

use crate::{Lanes, Real};
use core::ops::{Index, IndexMut, Range};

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

/// The [`Pick`] of a tile that holds one matrix in memory: a plain index.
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

    /// The position.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.index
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
