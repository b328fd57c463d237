//! LU factors, and the solves and determinants that come from them.

use super::right_sides::solve_each;
use super::{Checked, RightSides, settle};
use crate::careful::Question;
use crate::checked::{self, Factored};
use crate::element::dispatch;
use crate::linalg::Eliminate;
use crate::operand::Operand;
use crate::rules::LIMIT;
use crate::tile::{Lanewise, Square, WorkspaceOf};
use crate::{Item, Number, Real, SMatrix, Status, SymMatrix};

/// The LU factors of a matrix, with partial pivoting, scaled as the inverse is.
///
/// ```
/// use batchmat_math::{SMatrix, SVector};
///
/// let lu = SMatrix::new([[1.0, 2.0], [4.0, 0.0]]).lu();
/// assert_eq!(lu.solve(&SVector::new([5.0, 4.0])).ok()?, SVector::new([1.0, 2.0]));
/// assert_eq!(lu.determinant().ok()?, -8.0);
/// # Ok::<(), batchmat_math::Status>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Lu<T: Number, const N: usize> {
    /// For residuals, and for the careful path.
    matrix: SMatrix<T, N, N>,
    work: WorkspaceOf<Lanewise<T, N>>,
    factored: Factored<T>,
}

/// A determinant of any size.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct LogDeterminant<T> {
    /// -1, 0 or 1.
    pub sign: T,
    /// The natural logarithm of the magnitude: -inf for a zero.
    pub log_abs: T,
}

// SAFETY: it is two numbers.
unsafe impl<T: Number> bytemuck::Zeroable for LogDeterminant<T> {}
// SAFETY: as above.
unsafe impl<T: Number> bytemuck::Pod for LogDeterminant<T> {}
// SAFETY: as above.
unsafe impl<T: Number> Item<T> for LogDeterminant<T> {}

impl<T: Number, const N: usize> Lu<T, N> {
    #[inline(always)]
    fn new(matrix: SMatrix<T, N, N>) -> Self {
        let tile = Lanewise::<T, N>::new(N);
        let mut work = tile.workspace();
        work.matrix = Square(*matrix.as_array());
        let factored = checked::factor(tile, &mut work, T::of(LIMIT), |i, j| matrix[(i, j)]);
        Self { matrix, work, factored }
    }

    /// A bound on a solve's error in the scaled units. Each solve has its own, in the user's.
    #[inline(always)]
    pub fn error_estimate(&self) -> T {
        regularity(&self.matrix, self.factored).error_estimate()
    }

    /// The x with A x = `b`, for a vector or for each column of a matrix.
    #[inline(always)]
    pub fn solve<B: RightSides<T, N>>(&self, b: &B) -> Checked<B, T> {
        dispatch!(T, self.substitute(b))
    }

    #[inline(always)]
    fn substitute<B: RightSides<T, N>>(&self, b: &B) -> Checked<B, T> {
        let (tile, mut work) = (Lanewise::<T, N>::new(N), self.work);
        let factored = (self.factored, T::of(LIMIT));
        solve_each(
            (&self.matrix, *b),
            Question::Solution,
            #[inline(always)]
            |records| {
                checked::solve(
                    tile,
                    &mut work,
                    factored,
                    records,
                    None,
                    #[inline(always)]
                    |work| tile.substitute(&work.matrix, &work.swaps, &mut work.scratch[0]),
                )
            },
        )
    }

    /// The inverse, as [`SMatrix::inverse`] finds it.
    #[inline(always)]
    pub fn inverse(&self) -> Checked<SMatrix<T, N, N>, T> {
        self.matrix.inverse()
    }

    /// The determinant. It has the statuses of an inverse, and keeps its value when it is flagged.
    #[inline(always)]
    pub fn determinant(&self) -> Checked<T, T> {
        dispatch!(T, self.plain_determinant())
    }

    #[inline(always)]
    fn plain_determinant(&self) -> Checked<T, T> {
        let Checked { value: [value, _], outcome } = self.judge(Question::Determinant);
        Checked { value, outcome }
    }

    /// The determinant's sign and logarithm, which never leave the type's range.
    #[inline(always)]
    pub fn log_determinant(&self) -> Checked<LogDeterminant<T>, T> {
        dispatch!(T, self.logarithm())
    }

    #[inline(always)]
    fn logarithm(&self) -> Checked<LogDeterminant<T>, T> {
        let Checked { value: [sign, log_abs], outcome } = self.judge(Question::LogDeterminant);
        Checked { value: LogDeterminant { sign, log_abs }, outcome }
    }

    #[inline(always)]
    fn judge(&self, question: Question) -> Checked<[T; 2], T> {
        let (tile, logarithm) = (Lanewise::<T, N>::new(N), question == Question::LogDeterminant);
        let factored = (self.factored, T::of(LIMIT));
        let (value, outcome) =
            checked::determinant(tile, &self.work, factored, logarithm, |i, j| self.matrix[(i, j)]);
        settle(Checked { value, outcome }, question, (&self.matrix, ()), Operand::general(2, 1))
    }
}

impl<T: Real, const N: usize> Lu<T, N> {
    /// The status that every solve starts from. A singular matrix is never ok.
    #[inline(always)]
    pub fn status(&self) -> Status {
        regularity(&self.matrix, self.factored).status()
    }
}

/// The outcome of the factors of `matrix`.
#[inline(always)]
fn regularity<T: Number, const N: usize>(
    matrix: &SMatrix<T, N, N>,
    factored: Factored<T>,
) -> Checked<(), T> {
    let outcome = factored.outcome(T::of(1.0), T::of(LIMIT));
    settle(Checked { value: (), outcome }, Question::Regularity, (matrix, ()), Operand::NONE)
}

/// The methods that factor a square matrix for one use.
macro_rules! through_lu {
    ($type:ty) => {
        impl<T: Number, const N: usize> $type {
            /// The LU factors, to use more than once.
            #[inline(always)]
            pub fn lu(&self) -> Lu<T, N> {
                dispatch!(T, Lu::new((*self).into()))
            }

            /// As [`Lu::solve`].
            #[inline(always)]
            pub fn solve<B: RightSides<T, N>>(&self, b: &B) -> Checked<B, T> {
                dispatch!(T, Lu::new((*self).into()).substitute(b))
            }

            /// As [`Lu::determinant`].
            #[inline(always)]
            pub fn determinant(&self) -> Checked<T, T> {
                dispatch!(T, Lu::new((*self).into()).plain_determinant())
            }

            /// As [`Lu::log_determinant`].
            #[inline(always)]
            pub fn log_determinant(&self) -> Checked<LogDeterminant<T>, T> {
                dispatch!(T, Lu::new((*self).into()).logarithm())
            }
        }
    };
}

through_lu!(SMatrix<T, N, N>);
through_lu!(SymMatrix<T, N>);
