//! The column vector.

use crate::{Entry, SMatrix, impl_index};

/// A column vector of `N` entries, laid out as `[T; N]`.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub struct SVector<T, const N: usize>(pub(crate) [T; N]);

impl<T, const N: usize> SVector<T, N> {
    /// The number of entries.
    pub const LEN: usize = N;

    /// The vector with these entries.
    #[inline(always)]
    pub const fn new(entries: [T; N]) -> Self {
        Self(entries)
    }

    /// The numbers of rows and columns: `(N, 1)`.
    #[inline(always)]
    pub const fn shape(&self) -> (usize, usize) {
        (N, 1)
    }

    /// The entries.
    #[inline(always)]
    pub const fn as_slice(&self) -> &[T] {
        &self.0
    }

    /// The entries, to change.
    #[inline(always)]
    pub const fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Entry, const N: usize> SVector<T, N> {
    /// `value` in every entry.
    #[inline(always)]
    pub fn repeat(value: T) -> Self {
        Self([value; N])
    }

    /// The vector whose entry `i` is `entry(i)`.
    #[inline(always)]
    pub fn from_fn(mut entry: impl FnMut(usize) -> T) -> Self {
        let mut vector = Self::zeros();
        for i in 0..N {
            vector[i] = entry(i);
        }
        vector
    }

    /// `change` applied to each entry.
    #[inline(always)]
    pub fn map<U: Entry>(&self, mut change: impl FnMut(T) -> U) -> SVector<U, N> {
        SVector::from_fn(|i| change(self[i]))
    }

    /// The `M` entries from `start` on. Panics if they reach past the end.
    #[inline(always)]
    pub fn segment<const M: usize>(&self, start: usize) -> SVector<T, M> {
        self.to_column().block::<M, 1>(start, 0).column(0)
    }

    /// Replaces the `M` entries from `start` on. Panics if they reach past the end.
    #[inline(always)]
    pub fn set_segment<const M: usize>(&mut self, start: usize, segment: &SVector<T, M>) {
        let mut column = self.to_column();
        column.set_block(start, 0, &segment.to_column());
        *self = column.column(0);
    }

    /// The same entries as a matrix of one column.
    #[inline(always)]
    pub fn to_column(&self) -> SMatrix<T, N, 1> {
        self.transpose().transpose()
    }

    /// The same entries as a matrix of one row.
    #[inline(always)]
    pub fn transpose(&self) -> SMatrix<T, 1, N> {
        SMatrix([self.0])
    }
}

impl_index!([T, const N: usize] SVector<T, N>, usize => T, |v, i| &v.0[i], &mut v.0[i]);
