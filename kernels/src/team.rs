//! The layout of threads that share one matrix in memory, at a size known only at run time.

use crate::intrinsics::{thread, warp};
use batchmat_math::Real;
use batchmat_math::dense::{Workspace, WorkspaceOf};
use batchmat_math::layout::{Layout, Position, Round};
use core::marker::PhantomData;
use core::ops::{Index, IndexMut, Range};

/// Neighbouring lanes of a warp, from one to all 32, that work on one matrix.
#[derive(Clone, Copy)]
pub struct Team<T> {
    n: usize,
    size: usize,
    rank: usize,
    mask: u32,
    value: PhantomData<T>,
}

impl<T: Real> Team<T> {
    /// The calling thread's team of `size` lanes, for n x n matrices.
    ///
    /// # Safety
    /// `size` is a power of two up to 32, and the whole team runs the same algorithm.
    #[inline(always)]
    pub unsafe fn new(n: usize, size: usize) -> Self {
        let lane = (thread::thread_idx_x() % warp::WARP_SIZE) as usize;
        let rank = lane & (size - 1);
        let mask = u32::MAX >> (warp::WARP_SIZE as usize - size) << (lane - rank);
        Self { n, size, rank, mask, value: PhantomData }
    }

    /// The calling thread's position in the team.
    #[inline(always)]
    pub fn rank(self) -> usize {
        self.rank
    }

    /// # Safety
    /// The team has `memory` to itself, for [`workspace_len`](crate::geometry::workspace_len).
    #[inline(always)]
    pub unsafe fn workspace(self, memory: *mut T) -> WorkspaceOf<Self> {
        // SAFETY: the caller vouches for the memory.
        unsafe { workspace(self.n, memory) }
    }

    #[inline(always)]
    fn meet(self) {
        if self.size > 1 {
            // SAFETY: the whole team runs the same algorithm.
            unsafe { warp::sync_warp(self.mask) }
        }
    }
}

impl<T: Real> Layout for Team<T> {
    type Value = T;
    type Matrix = Grid<T>;
    type Vector = Line<T>;
    type Pick = Position;

    #[inline(always)]
    fn n(self) -> usize {
        self.n
    }

    #[inline(always)]
    fn each(self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        Round::new(turns(indices, self.rank, self.size), move || self.meet())
    }

    #[inline(always)]
    fn pick(self, first: usize, index: T) -> Position {
        Position::new(first..self.n, index)
    }

    #[inline(always)]
    fn everywhere(self, mask: bool) -> bool {
        if self.size == 1 {
            return mask;
        }
        // SAFETY: the whole team runs the same algorithm.
        let against = unsafe { warp::warp_vote_ballot(self.mask, !mask) };
        // Teams with other masks vote at the same instruction, and their bits must never count.
        against & self.mask == 0
    }
}

/// # Safety
/// Its users have `memory` to themselves, for [`workspace_len`](crate::geometry::workspace_len).
#[inline(always)]
pub unsafe fn workspace<T>(n: usize, memory: *mut T) -> Workspace<Grid<T>, Line<T>> {
    let stride = crate::geometry::workspace_stride(n);
    let mut next = memory.wrapping_add(n * stride);
    Workspace::new(Grid { first: memory, stride }, || {
        next = next.wrapping_add(n);
        Line(next.wrapping_sub(n))
    })
}

/// The share of `indices` for one of `threads`, counted in 32 bits to spare registers.
#[inline(always)]
pub fn turns(indices: Range<usize>, rank: usize, threads: usize) -> impl Iterator<Item = usize> {
    let (mut next, end) = ((indices.start + rank) as u32, indices.end as u32);
    core::iter::from_fn(move || {
        let index = next;
        next += threads as u32;
        (index < end).then_some(index as usize)
    })
}

/// A vector or a record in memory. Indexing is not checked.
pub struct Line<T>(*mut T);

impl<T> Line<T> {
    /// # Safety
    /// Every index in use is within the memory, which is written only if it may be, and threads
    /// that share it keep the rules of [`Layout`].
    #[inline(always)]
    pub unsafe fn new(first: *const T) -> Self {
        Self(first.cast_mut())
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

/// A row-major matrix in memory, under the same rules as a [`Line`].
pub struct Grid<T> {
    first: *mut T,
    stride: usize,
}

impl<T> Grid<T> {
    /// # Safety
    /// As for [`Line::new`].
    #[inline(always)]
    pub unsafe fn new(first: *mut T, stride: usize) -> Self {
        Self { first, stride }
    }
}

impl<T> Index<(usize, usize)> for Grid<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, (row, column): (usize, usize)) -> &T {
        // SAFETY: see `Grid::new`.
        unsafe { &*self.first.add(row * self.stride + column) }
    }
}

impl<T> IndexMut<(usize, usize)> for Grid<T> {
    #[inline(always)]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        // SAFETY: as for `index`.
        unsafe { &mut *self.first.add(row * self.stride + column) }
    }
}
