//! The general matrix.

use crate::{Entry, Lanes, SVector, impl_index};

/// A matrix of `R` rows and `C` columns, laid out row by row as `[[T; C]; R]`.
///
/// ```
/// use batchmat_math::{SMatrix, SVector};
///
/// let a = SMatrix::new([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
/// assert_eq!(a[(1, 0)], 4.0);
/// assert_eq!(a * SVector::new([1.0, 0.0, -1.0]), SVector::new([-2.0, -2.0]));
/// assert_eq!((a * a.transpose()).trace(), 91.0);
/// ```
///
/// Shapes that do not fit do not compile:
///
/// ```compile_fail
/// let a = batchmat_math::SMatrix::<f32, 2, 3>::zeros();
/// let _ = a * a;
/// ```
///
/// ```compile_fail
/// let a = batchmat_math::SMatrix::<f32, 2, 3>::zeros();
/// let _ = a.block::<3, 3>(0, 0);
/// ```
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct SMatrix<T, const R: usize, const C: usize>(pub(crate) [[T; C]; R]);

impl<T, const R: usize, const C: usize> SMatrix<T, R, C> {
    /// The number of rows.
    pub const ROWS: usize = R;
    /// The number of columns.
    pub const COLUMNS: usize = C;
    /// The number of entries.
    pub const LEN: usize = R * C;

    /// The matrix with these rows.
    #[inline(always)]
    pub const fn new(rows: [[T; C]; R]) -> Self {
        Self(rows)
    }

    /// The numbers of rows and columns.
    #[inline(always)]
    pub const fn shape(&self) -> (usize, usize) {
        (R, C)
    }

    /// The rows.
    #[inline(always)]
    pub const fn as_array(&self) -> &[[T; C]; R] {
        &self.0
    }

    /// The rows, to change.
    #[inline(always)]
    pub const fn as_mut_array(&mut self) -> &mut [[T; C]; R] {
        &mut self.0
    }

    /// The entries, row by row.
    #[inline(always)]
    pub const fn as_slice(&self) -> &[T] {
        self.0.as_flattened()
    }

    /// The entries, row by row, to change.
    #[inline(always)]
    pub const fn as_mut_slice(&mut self) -> &mut [T] {
        self.0.as_flattened_mut()
    }
}

impl<T: Entry, const R: usize, const C: usize> SMatrix<T, R, C> {
    /// `value` in every entry.
    #[inline(always)]
    pub fn repeat(value: T) -> Self {
        Self([[value; C]; R])
    }

    /// The matrix whose entries are `entry(row, column)`, called row by row.
    #[inline(always)]
    pub fn from_fn(mut entry: impl FnMut(usize, usize) -> T) -> Self {
        let mut matrix = Self::zeros();
        for i in 0..R {
            for j in 0..C {
                matrix[(i, j)] = entry(i, j);
            }
        }
        matrix
    }

    /// Ones on the diagonal and zeros elsewhere.
    #[inline(always)]
    pub fn identity() -> Self {
        Self::from_fn(|i, j| T::from_real(Lanes::of(if i == j { 1.0 } else { 0.0 })))
    }

    /// The matrix with these rows.
    #[inline(always)]
    pub fn from_rows(rows: &[SVector<T, C>; R]) -> Self {
        Self::from_fn(|i, j| rows[i][j])
    }

    /// The matrix with these columns.
    #[inline(always)]
    pub fn from_columns(columns: &[SVector<T, R>; C]) -> Self {
        Self::from_fn(|i, j| columns[j][i])
    }

    /// `change` applied to each entry.
    #[inline(always)]
    pub fn map<U: Entry>(&self, mut change: impl FnMut(T) -> U) -> SMatrix<U, R, C> {
        SMatrix::from_fn(|i, j| change(self[(i, j)]))
    }

    /// The matrix with rows and columns exchanged.
    #[inline(always)]
    pub fn transpose(&self) -> SMatrix<T, C, R> {
        SMatrix::from_fn(|i, j| self[(j, i)])
    }

    /// The conjugate transpose.
    #[inline(always)]
    pub fn adjoint(&self) -> SMatrix<T, C, R> {
        self.transpose().map(T::conjugate)
    }

    /// A copy of one row.
    #[inline(always)]
    pub fn row(&self, row: usize) -> SVector<T, C> {
        SVector(self.0[row])
    }

    /// A copy of one column.
    #[inline(always)]
    pub fn column(&self, column: usize) -> SVector<T, R> {
        SVector::from_fn(|i| self[(i, column)])
    }

    /// Copies of the rows, from the top.
    #[inline(always)]
    pub fn row_iter(&self) -> impl ExactSizeIterator<Item = SVector<T, C>> {
        (0..R).map(|i| self.row(i))
    }

    /// Copies of the columns, from the left.
    #[inline(always)]
    pub fn column_iter(&self) -> impl ExactSizeIterator<Item = SVector<T, R>> {
        (0..C).map(|j| self.column(j))
    }

    /// Replaces one row.
    #[inline(always)]
    pub fn set_row(&mut self, row: usize, entries: &SVector<T, C>) {
        self.0[row] = entries.0;
    }

    /// Replaces one column.
    #[inline(always)]
    pub fn set_column(&mut self, column: usize, entries: &SVector<T, R>) {
        self.set_block(0, column, &entries.to_column());
    }

    /// A copy of the `H` by `W` block that starts at `(row, column)`. Panics if it reaches outside.
    #[inline(always)]
    pub fn block<const H: usize, const W: usize>(
        &self,
        row: usize,
        column: usize,
    ) -> SMatrix<T, H, W> {
        Self::check_block::<H, W>(row, column);
        SMatrix::from_fn(|i, j| self[(row + i, column + j)])
    }

    /// Replaces the block that starts at `(row, column)`. Panics if it reaches outside.
    #[inline(always)]
    pub fn set_block<const H: usize, const W: usize>(
        &mut self,
        row: usize,
        column: usize,
        block: &SMatrix<T, H, W>,
    ) {
        Self::check_block::<H, W>(row, column);
        for i in 0..H {
            for j in 0..W {
                self[(row + i, column + j)] = block[(i, j)];
            }
        }
    }

    #[inline(always)]
    fn check_block<const H: usize, const W: usize>(row: usize, column: usize) {
        const { assert!(H <= R && W <= C, "the block is larger than the matrix") };
        assert!(row <= R - H && column <= C - W, "the block reaches outside the matrix");
    }
}

impl_index!([T, const R: usize, const C: usize] SMatrix<T, R, C>, (usize, usize) => T,
    |a, (row, column)| &a.0[row][column], &mut a.0[row][column]);
