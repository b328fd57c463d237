//! One or many right-hand sides.

use super::{Checked, settle};
use crate::careful::Question;
use crate::checked::{self, Factored};
use crate::operand::Operand;
use crate::rules::LIMIT;
use crate::tile::{Lanewise, Line, WorkspaceOf};
use crate::{Item, Number, SMatrix, SVector};

mod sealed {
    /// The type is exactly its entries, row by row.
    pub trait Sealed<T> {}
    impl<T, const N: usize> Sealed<T> for crate::SVector<T, N> {}
    impl<T, const N: usize, const K: usize> Sealed<T> for crate::SMatrix<T, N, K> {}
}
use sealed::Sealed;

/// What a solve takes and returns: a vector, or a matrix whose columns are vectors.
pub trait RightSides<T, const N: usize>: Item<T> + Sealed<T> {}

impl<T: Number, const N: usize> RightSides<T, N> for SVector<T, N> {}
impl<T: Number, const N: usize, const K: usize> RightSides<T, N> for SMatrix<T, N, K> {}

/// Solves for each column of `b` with the factors of `a`, which `substitute` applies.
#[inline(always)]
pub(super) fn solve_each<T: Number, const N: usize, B: RightSides<T, N>>(
    a: &SMatrix<T, N, N>,
    (mut work, factored): (WorkspaceOf<Lanewise<T, N>>, Factored<T>),
    b: B,
    substitute: impl Fn(&mut WorkspaceOf<Lanewise<T, N>>),
) -> Checked<B, T> {
    let (mut value, columns) = (b, size_of::<B>().checked_div(size_of::<[T; N]>()).unwrap_or(0));
    let records =
        [a.as_slice().as_ptr(), (&raw const b).cast(), (&raw mut value).cast_const().cast()];
    // SAFETY: these are an N x N matrix and two of N x `columns`, of which the last is written.
    let records = records.map(|first| unsafe { Line::new(first) });
    let outcome = checked::solve(
        Lanewise::new(N),
        &mut work,
        (factored, T::of(LIMIT)),
        (records, columns),
        substitute,
    );
    let (question, shape) = (Question::Solution(columns), Operand::general(N, columns));
    settle(Checked { value, outcome }, question, (a, b), shape)
}
