//! A matrix in memory that a group shares, at a size known only at run time.

use super::{Indexed, Position, Workspace, WorkspaceOf};
use crate::group::Group;
use crate::{Lanes, Mask, Real};
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

/// A vector or a record in memory. Indexing is not checked.
#[derive(Clone, Copy, Debug)]
pub struct Line<T>(*mut T);

impl<T> Line<T> {
    /// # Safety
    /// Every index in use is within the memory, which is written only if it may be, and workers
    /// that share it keep the rule of [`Group::each`].
    #[inline(always)]
    pub unsafe fn new(first: *const T) -> Self {
        Self(first.cast_mut())
    }

    /// The entries from `start` on.
    #[inline(always)]
    pub fn from(self, start: usize) -> Self {
        Self(self.0.wrapping_add(start))
    }

    /// The first entry's address.
    #[inline(always)]
    pub fn as_ptr(self) -> *mut T {
        self.0
    }

    /// The matrix whose rows and columns are these many entries apart.
    #[inline(always)]
    pub fn grid(self, row_stride: usize, column_stride: usize) -> Grid<T> {
        Grid { entries: self, row_stride, column_stride }
    }
}

impl<V: Lanes> Line<V> {
    /// Writes an entry in the lanes of `mask`. A scalar is not read first.
    #[inline(always)]
    pub fn write_where(&mut self, mask: V::Mask, index: usize, value: V) {
        if size_of::<V>() > size_of::<V::Scalar>() {
            self[index] = V::blend(mask, value, self[index]);
        } else if mask.any() {
            self[index] = value;
        }
    }
}

impl<T> Index<usize> for Line<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        // SAFETY: see `Line::new`.
        unsafe { &*self.0.add(index) }
    }
}

impl<T> IndexMut<usize> for Line<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: see `Line::new`.
        unsafe { &mut *self.0.add(index) }
    }
}

/// A matrix in a [`Line`].
#[derive(Clone, Copy, Debug)]
pub struct Grid<T> {
    entries: Line<T>,
    row_stride: usize,
    column_stride: usize,
}

impl<T> Grid<T> {
    /// Column `j` of one whose columns have adjacent entries.
    #[inline(always)]
    pub fn column(self, j: usize) -> Line<T> {
        debug_assert!(self.row_stride == 1);
        self.entries.from(j * self.column_stride)
    }

    /// The same entries, with rows and columns exchanged.
    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { row_stride: self.column_stride, column_stride: self.row_stride, ..self }
    }
}

impl<T> Index<(usize, usize)> for Grid<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.entries[row * self.row_stride + column * self.column_stride]
    }
}

impl<T> IndexMut<(usize, usize)> for Grid<T> {
    #[inline(always)]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        &mut self.entries[row * self.row_stride + column * self.column_stride]
    }
}

/// The tile of a group's n x n matrix.
#[derive(Clone, Copy, Debug)]
pub struct InMemory<T, G> {
    group: G,
    n: usize,
    value: PhantomData<T>,
}

impl<T: Real, G: Group> InMemory<T, G> {
    /// The tile of `group`.
    #[inline(always)]
    pub fn new(group: G, n: usize) -> Self {
        Self { group, n, value: PhantomData }
    }

    /// The workspace of `matrix`, whose vectors lie end to end in `vectors`.
    #[inline(always)]
    pub fn workspace(self, matrix: Grid<T>, mut vectors: Line<T>) -> WorkspaceOf<Self> {
        Workspace::new(matrix, || {
            let rest = vectors.from(self.n);
            core::mem::replace(&mut vectors, rest)
        })
    }
}

impl<T: Real, G: Group> Indexed for InMemory<T, G> {
    type Value = T;
    type Group = G;
    type Matrix = Grid<T>;
    type Vector = Line<T>;
    type Pick = Position;

    #[inline(always)]
    fn group(self) -> G {
        self.group
    }

    #[inline(always)]
    fn n(self) -> usize {
        self.n
    }

    #[inline(always)]
    fn pick(self, first: usize, index: T) -> Position {
        Position::new(first..self.n, index)
    }
}
