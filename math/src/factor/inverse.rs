//! General and symmetric inverses.

use super::{Checked, settle};
use crate::careful::Question;
use crate::checked;
use crate::element::dispatch::{dispatch, handed_over};
use crate::op::{Algorithm, Op, Problem};
use crate::operand::{Operand, Storage};
use crate::rules::LIMIT;
use crate::tile::{Lanewise, Line, Square};
use crate::{Checks, Number, SMatrix, SymMatrix};

impl<T: Number, const N: usize> SMatrix<T, N, N> {
    /// The inverse, by scaled Gauss-Jordan elimination with partial pivoting.
    ///
    /// Up to N = 32 it has the bits of the batched inverse.
    ///
    /// ```
    /// use batchmat_math::{SMatrix, Status};
    ///
    /// let a = SMatrix::new([[0.0, 2.0], [4.0, 0.0]]);
    /// assert_eq!(a.inverse().ok(), Ok(SMatrix::new([[0.0, 0.25], [0.5, 0.0]])));
    /// assert_eq!(SMatrix::new([[1.0, 2.0], [2.0, 4.0]]).inverse().ok(), Err(Status::Singular));
    /// ```
    #[inline(always)]
    pub fn inverse(&self) -> Checked<Self, T> {
        let inverse = dispatch!(T, invert(&handed_over::<T, _>(self)));
        Checked { value: handed_over::<T, _>(&inverse.value), ..inverse }
    }

    /// The inverse of a matrix that should be symmetric. It is [`WrongKind`] if it is not.
    ///
    /// [`WrongKind`]: crate::Status::WrongKind
    #[inline(always)]
    pub fn symmetric_inverse(&self) -> Checked<SymMatrix<T, N>, T> {
        dispatch!(T, invert_symmetric(self, self.as_slice(), Storage::Full))
    }
}

impl<T: Number, const N: usize> SymMatrix<T, N> {
    /// The inverse, by LDLᵀ if the matrix is positive definite, and else as a general one.
    #[inline(always)]
    pub fn inverse(&self) -> Checked<Self, T> {
        let inverse = dispatch!(T, {
            let matrix = handed_over::<T, _>(self);
            invert_symmetric(&matrix.to_matrix(), matrix.as_slice(), Storage::Packed)
        });
        Checked { value: handed_over::<T, _>(&inverse.value), ..inverse }
    }
}

#[inline(always)]
fn invert<T: Number, const N: usize>(a: &SMatrix<T, N, N>) -> Checked<SMatrix<T, N, N>, T> {
    let tile = Lanewise::<T, N>::new(N);
    let mut work = tile.workspace();
    work.matrix = Square(*a.as_array());
    let outcome = checked::invert_indexed(tile, &mut work, T::of(LIMIT), |i, j| a[(i, j)]);
    let fast = Checks { value: (), outcome }.with(SMatrix::new(work.matrix.0));
    settle(fast, Question::Inverse, (a, ()), Operand::general(N, N))
}

/// `entries` are those of `matrix` in `storage`.
#[inline(always)]
fn invert_symmetric<T: Number, const N: usize>(
    matrix: &SMatrix<T, N, N>,
    entries: &[T],
    storage: Storage,
) -> Checked<SymMatrix<T, N>, T> {
    let (tile, mut output) = (Lanewise::<T, N>::new(N), SMatrix::<T, N, N>::zeros());
    let problem = Problem::new(Op::InvertSymmetric { storage }, N, LIMIT as f32);
    let input = entries.as_ptr();
    let records = [input, input, input, output.as_mut_slice().as_mut_ptr().cast_const()];
    // SAFETY: each has room for either storage, and only the output is written.
    let records = records.map(|first| unsafe { Line::new(first) });
    let outcome = problem.run(Algorithm::Ldlt, tile, &mut tile.workspace(), records);
    let value = match storage {
        Storage::Full => SymMatrix::from_lower(&output),
        Storage::Packed => SymMatrix::from_slice(&output.as_slice()[..storage.len(N)]),
    };
    let shape = Operand::symmetric(N, Storage::Packed);
    settle(Checked { value, outcome }, Question::SymmetricInverse, (matrix, ()), shape)
}
