//! The symmetric matrix in packed storage.

use crate::{Lanes, SMatrix, SVector, impl_index};
use bytemuck::{Pod, Zeroable};

/// An entry type of [`SymMatrix`]: `f32` and `f64` are.
///
/// Stable Rust cannot spell `[T; N * (N + 1) / 2]`, but it can spell `N * N + N` halves of a `T`,
/// which take the same room. So the matrix needs no bound on `N`.
///
/// # Safety
///
/// `Half` has exactly half the size of `Self`, and no greater alignment.
pub unsafe trait Packable: Lanes + Pod {
    /// Any plain type of half the size.
    type Half: Pod + Send + Sync;
}

// SAFETY: two bytes are half of four.
unsafe impl Packable for f32 {
    type Half = [u8; 2];
}
// SAFETY: four bytes are half of eight.
unsafe impl Packable for f64 {
    type Half = [u8; 4];
}

/// A symmetric `N` by `N` matrix, laid out as the `N (N + 1) / 2` entries of its lower triangle.
///
/// The triangle is packed row by row: entry `(i, j)` with `j <= i` is at `i (i + 1) / 2 + j`, and
/// `(j, i)` names the same entry. Slices and iterators hold the packed entries only.
///
/// ```
/// use batchmat_math::{SMatrix, SymMatrix};
///
/// let covariance = SymMatrix::<f32, 2>::from_packed([4.0, 1.0, 9.0]);
/// let step = SMatrix::new([[1.0, 2.0], [0.0, 1.0]]);
/// let moved = covariance.similarity(&step);
/// assert_eq!(moved.as_slice(), [44.0, 19.0, 9.0]);
/// assert_eq!(moved[(0, 1)], moved[(1, 0)]);
/// ```
///
/// A wrong number of entries does not compile:
///
/// ```compile_fail
/// let _ = batchmat_math::SymMatrix::<f32, 2>::from_packed([4.0, 1.0, 1.0, 9.0]);
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SymMatrix<T: Packable, const N: usize> {
    alignment: [T; 0],
    halves: [[T::Half; N]; N],
    more_halves: [T::Half; N],
}

// SAFETY: every field is an array of a `Pod` type.
unsafe impl<T: Packable, const N: usize> Zeroable for SymMatrix<T, N> {}
// SAFETY: every field is `Pod`, and the even number of halves fills whole `T`s without padding.
unsafe impl<T: Packable, const N: usize> Pod for SymMatrix<T, N> {}

impl<T: Packable, const N: usize> SymMatrix<T, N> {
    /// The number of rows.
    pub const ROWS: usize = N;
    /// The number of columns.
    pub const COLUMNS: usize = N;
    /// The number of stored entries.
    pub const LEN: usize = N * (N + 1) / 2;

    /// The numbers of rows and columns.
    #[inline(always)]
    pub const fn shape(&self) -> (usize, usize) {
        (N, N)
    }

    /// The packed entries.
    #[inline(always)]
    pub const fn as_slice(&self) -> &[T] {
        // SAFETY: `Self` has the size and alignment of `[T; LEN]`, and both are `Pod`.
        unsafe { core::slice::from_raw_parts(core::ptr::from_ref(self).cast(), Self::LEN) }
    }

    /// The packed entries, to change.
    #[inline(always)]
    pub const fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: `Self` has the size and alignment of `[T; LEN]`, and both are `Pod`.
        unsafe { core::slice::from_raw_parts_mut(core::ptr::from_mut(self).cast(), Self::LEN) }
    }

    /// The matrix with these packed entries. `LEN` must be `N (N + 1) / 2`.
    #[inline(always)]
    pub fn from_packed<const LEN: usize>(entries: [T; LEN]) -> Self {
        const { assert!(LEN == Self::LEN, "a packed matrix has N (N + 1) / 2 entries") };
        Self::from_slice(&entries)
    }

    /// `value` in every entry.
    #[inline(always)]
    pub fn repeat(value: T) -> Self {
        Self::from_fn(|_, _| value)
    }

    /// The matrix whose entries are `entry(row, column)`, called in packed order: `column <= row`.
    #[inline(always)]
    pub fn from_fn(mut entry: impl FnMut(usize, usize) -> T) -> Self {
        let mut matrix = Self::zeroed();
        for i in 0..N {
            // A range of constant length unrolls before the outer loop does.
            for j in 0..N {
                if j <= i {
                    matrix[(i, j)] = entry(i, j);
                }
            }
        }
        matrix
    }

    /// Ones on the diagonal and zeros elsewhere.
    #[inline(always)]
    pub fn identity() -> Self {
        Self::from_lower(&SMatrix::identity())
    }

    /// The lower triangle of `matrix`. The rest is ignored.
    #[inline(always)]
    pub fn from_lower(matrix: &SMatrix<T, N, N>) -> Self {
        Self::from_fn(|i, j| matrix[(i, j)])
    }

    /// The upper triangle of `matrix`. The rest is ignored.
    #[inline(always)]
    pub fn from_upper(matrix: &SMatrix<T, N, N>) -> Self {
        Self::from_fn(|i, j| matrix[(j, i)])
    }

    /// The mean of `matrix` and its transpose.
    #[inline(always)]
    pub fn from_symmetric_part(matrix: &SMatrix<T, N, N>) -> Self {
        // Halving first cannot overflow.
        let half = T::of(0.5);
        Self::from_fn(|i, j| matrix[(i, j)].mul_add(half, matrix[(j, i)] * half))
    }

    /// The same matrix in full storage.
    #[inline(always)]
    pub fn to_matrix(&self) -> SMatrix<T, N, N> {
        SMatrix::from_fn(|i, j| self[(i, j)])
    }

    /// `change` applied to each stored entry.
    #[inline(always)]
    pub fn map<U: Packable>(&self, mut change: impl FnMut(T) -> U) -> SymMatrix<U, N> {
        SymMatrix::from_fn(|i, j| change(self[(i, j)]))
    }

    /// A copy: the matrix is its own transpose.
    #[inline(always)]
    pub fn transpose(&self) -> Self {
        *self
    }

    /// A copy of one row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> SVector<T, N> {
        SVector::from_fn(|j| self[(row, j)])
    }

    /// A copy of one column.
    #[inline(always)]
    pub fn column(&self, column: usize) -> SVector<T, N> {
        self.row(column)
    }

    /// A copy of the `H` by `W` block that starts at `(row, column)`. Panics if it reaches outside.
    #[inline(always)]
    pub fn block<const H: usize, const W: usize>(
        &self,
        row: usize,
        column: usize,
    ) -> SMatrix<T, H, W> {
        self.to_matrix().block(row, column)
    }

    /// A copy of the `M` by `M` block that starts at `(start, start)`. Panics if it reaches outside.
    #[inline(always)]
    pub fn diagonal_block<const M: usize>(&self, start: usize) -> SymMatrix<T, M> {
        SymMatrix::from_lower(&self.block(start, start))
    }

    /// Replaces the block that starts at `(start, start)`. Panics if it reaches outside.
    #[inline(always)]
    pub fn set_diagonal_block<const M: usize>(&mut self, start: usize, block: &SymMatrix<T, M>) {
        let mut full = self.to_matrix();
        full.set_block(start, start, &block.to_matrix());
        *self = Self::from_lower(&full);
    }

    #[inline(always)]
    fn position(row: usize, column: usize) -> usize {
        assert!(row < N && column < N, "the index is outside the matrix");
        let (i, j) = if column <= row { (row, column) } else { (column, row) };
        i * (i + 1) / 2 + j
    }
}

impl<T: Packable + PartialEq, const N: usize> PartialEq for SymMatrix<T, N> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.as_slice() == other.as_slice()
    }
}

impl_index!([T: Packable, const N: usize] SymMatrix<T, N>, (usize, usize) => T,
    |s, (i, j)| &s.as_slice()[Self::position(i, j)], &mut s.as_mut_slice()[Self::position(i, j)]);

impl<T: Packable, const N: usize> From<SymMatrix<T, N>> for SMatrix<T, N, N> {
    #[inline(always)]
    fn from(matrix: SymMatrix<T, N>) -> Self {
        matrix.to_matrix()
    }
}
