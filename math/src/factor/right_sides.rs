//! One or many right-hand sides.

use super::{Checked, settle};
use crate::careful::Question;
use crate::operand::Operand;
use crate::rules::Outcome;
use crate::tile::Line;
use crate::{Entry, Item, Number, SMatrix, SVector};

mod sealed {
    /// The type is exactly its entries, row by row.
    pub trait Sealed<T> {}
    impl<T, const N: usize> Sealed<T> for crate::SVector<T, N> {}
    impl<T, const N: usize, const K: usize> Sealed<T> for crate::SMatrix<T, N, K> {}
}
use sealed::Sealed;

/// What a solve takes and returns: a vector, or a matrix whose columns are vectors.
pub trait RightSides<T: Entry, const N: usize>: Item<T::Part> + Sealed<T> {
    /// The same with M rows.
    type With<const M: usize>: RightSides<T, M>;
}

impl<T: Entry<Part: Number>, const N: usize> RightSides<T, N> for SVector<T, N> {
    type With<const M: usize> = SVector<T, M>;
}

impl<T: Entry<Part: Number>, const N: usize, const K: usize> RightSides<T, N> for SMatrix<T, N, K> {
    type With<const M: usize> = SMatrix<T, M, K>;
}

/// The number of columns in `B`.
#[inline(always)]
pub(super) fn columns<T: Entry, const N: usize, B: RightSides<T, N>>() -> usize {
    size_of::<B>().checked_div(size_of::<[T; N]>()).unwrap_or(0)
}

/// Has `fast` turn the records of A, B and X and their number of columns into an outcome, and settles
/// what that doubts by the `question` for so many columns.
#[inline(always)]
pub(super) fn solve_each<T: Number, const N: usize, B: RightSides<T, N>>(
    (a, b): (&SMatrix<T, N, N>, B),
    question: impl FnOnce(usize) -> Question,
    fast: impl FnOnce(([Line<T>; 3], usize)) -> Outcome<T>,
) -> Checked<B, T> {
    let (mut value, columns) = (b, columns::<T, N, B>());
    let records =
        [a.as_slice().as_ptr(), (&raw const b).cast(), (&raw mut value).cast_const().cast()];
    // SAFETY: these are an N x N matrix and two of N x `columns`, of which the last is written.
    let outcome = fast((records.map(|first| unsafe { Line::new(first) }), columns));
    settle(Checked { value, outcome }, question(columns), (a, b), Operand::general(N, columns))
}
