//! Vectors and matrices whose rows the lanes of a group deal out, and keep in registers.

use batchmat_math::Real;
use batchmat_math::linalg::twin_rank;
use batchmat_math::tile::Workspace;
use core::ops::{Index, IndexMut};

/// A lane's entries of a vector: those of the indices `rank`, `rank + LANES` and so on.
///
/// It takes only those indices, whose registers the compiler can tell.
#[derive(Clone, Copy)]
pub struct Share<T, const LANES: usize, const ROWS: usize>(pub [T; ROWS]);

impl<T, const LANES: usize, const ROWS: usize> Share<T, LANES, ROWS> {
    /// The indices of the lane `rank`.
    #[inline(always)]
    pub fn indices(rank: usize) -> impl Iterator<Item = usize> {
        (0..ROWS).map(move |r| (LANES * r) | rank)
    }
}

impl<T, const LANES: usize, const ROWS: usize> Index<usize> for Share<T, LANES, ROWS> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        &self.0[index / LANES]
    }
}

impl<T, const LANES: usize, const ROWS: usize> IndexMut<usize> for Share<T, LANES, ROWS> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.0[index / LANES]
    }
}

/// A lane's rows of a matrix, and what an elimination has found out about each.
#[derive(Clone, Copy)]
pub struct Rows<T, const WIDTH: usize, const LANES: usize, const ROWS: usize> {
    pub a: [[T; WIDTH]; ROWS],
    /// The diagonal entry of each row, for a lane that does not hold it in `a`.
    pub diagonal: [T; ROWS],
    /// The reciprocal of each row's pivot.
    pub reciprocals: [T; ROWS],
    /// The step at which each row was the pivot row: its row in the inverse.
    pub steps: [u32; ROWS],
}

impl<T: Real, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Rows<T, WIDTH, LANES, ROWS>
{
    /// A workspace of zeros.
    #[inline(always)]
    pub fn workspace() -> Workspace<Self, Share<T, LANES, ROWS>> {
        let zeros = [T::ZERO; ROWS];
        let rows = Self {
            a: [[T::ZERO; WIDTH]; ROWS],
            diagonal: zeros,
            reciprocals: zeros,
            steps: [0; ROWS],
        };
        Workspace::new(rows, || Share(zeros))
    }
}

impl<T, const WIDTH: usize, const LANES: usize, const ROWS: usize> Index<(usize, usize)>
    for Rows<T, WIDTH, LANES, ROWS>
{
    type Output = T;

    #[inline(always)]
    fn index(&self, (row, column): (usize, usize)) -> &T {
        &self.a[row / LANES][column]
    }
}

impl<T, const WIDTH: usize, const LANES: usize, const ROWS: usize> IndexMut<(usize, usize)>
    for Rows<T, WIDTH, LANES, ROWS>
{
    #[inline(always)]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut T {
        &mut self.a[row / LANES][column]
    }
}

/// The [`twin_rank`] of an index below 128 with these factors, and ties broken. Entry (i, j) of an
/// inverse is the one to keep if the key of i is at most that of j.
#[inline(always)]
pub fn twin_key<T: Real>(index: u32, row_factor: T, column_factor: T) -> T {
    twin_rank(row_factor, column_factor) * T::of(128.0) - T::from_index(index as usize)
}
