//! Lets a team run the algorithms of [`dense`](crate::dense) on an operand's matrix.

use super::{Matrix, Team};
use crate::Real;
use crate::dense::{Workspace, WorkspaceOf};
use crate::layout::{Layout, Position, Round};
use core::marker::PhantomData;
use core::ops::{Index, IndexMut, Range};

/// The layout of an n x n matrix in memory that a team shares.
#[derive(Clone, Copy)]
pub(super) struct SharedLayout<T, W> {
    team: W,
    n: usize,
    value: PhantomData<T>,
}

impl<T: Real, W: Team> SharedLayout<T, W> {
    #[inline(always)]
    pub fn new(team: W, n: usize) -> Self {
        Self { team, n, value: PhantomData }
    }

    /// The workspace of `matrix`, whose vectors are the first columns of `vectors`.
    ///
    /// # Safety
    /// Both have n rows and enough columns, and the team has them to itself.
    #[inline(always)]
    pub unsafe fn workspace(self, matrix: Matrix<T>, vectors: Matrix<T>) -> WorkspaceOf<Self> {
        let mut taken = 0;
        Workspace::new(Entries(matrix), || {
            taken += 1;
            Column(Entries(vectors), taken - 1)
        })
    }
}

impl<T: Real, W: Team> Layout for SharedLayout<T, W> {
    type Value = T;
    type Matrix = Entries<T>;
    type Vector = Column<T>;
    type Pick = Position;

    #[inline(always)]
    fn n(self) -> usize {
        self.n
    }

    #[inline(always)]
    fn each(self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        Round::new(self.team.share(indices), move || self.team.sync())
    }

    #[inline(always)]
    fn pick(self, first: usize, index: T) -> Position {
        Position::new(first..self.n, index)
    }

    #[inline(always)]
    fn everywhere(self, mask: bool) -> bool {
        let ask = |all, distance| all & self.team.exchange_word(all, distance);
        self.team.rounds().fold(u32::from(mask), ask) != 0
    }
}

pub(super) struct Entries<T>(Matrix<T>);

impl<T: Real> Index<(usize, usize)> for Entries<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, (row, column): (usize, usize)) -> &T {
        // SAFETY: the algorithms stay within the workspace, and keep the rules of `Layout`.
        unsafe { &*self.0.at(row, column) }
    }
}

impl<T: Real> IndexMut<(usize, usize)> for Entries<T> {
    #[inline(always)]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        // SAFETY: as for `index`.
        unsafe { &mut *self.0.at(row, column) }
    }
}

pub(super) struct Column<T>(Entries<T>, usize);

impl<T: Real> Index<usize> for Column<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, row: usize) -> &T {
        &self.0[(row, self.1)]
    }
}

impl<T: Real> IndexMut<usize> for Column<T> {
    #[inline(always)]
    fn index_mut(&mut self, row: usize) -> &mut T {
        &mut self.0[(row, self.1)]
    }
}
