//! The Cholesky factor of a positive definite matrix.

use super::right_sides::solve_each;
use super::{Checked, RightSides, settle};
use crate::careful::{Definite, Question};
use crate::checked::{self, Factored, cholesky};
use crate::element::dispatch;
use crate::operand::{Operand, Storage};
use crate::rules::{LIMIT, Outcome};
use crate::tile::{Lanewise, Square, WorkspaceOf};
use crate::{Checks, Item, Number, Real, SMatrix, Status, SymMatrix};

/// The factorisation A = L Lᵀ.
///
/// ```
/// use batchmat_math::{SMatrix, SVector, Status, SymMatrix};
///
/// let cholesky = SymMatrix::<f64, 2>::from_packed([4.0, 2.0, 10.0]).cholesky();
/// assert_eq!(cholesky.lower().ok(), Ok(SMatrix::new([[2.0, 0.0], [1.0, 3.0]])));
/// assert_eq!(cholesky.whiten(&SVector::new([2.0, 7.0])).ok(), Ok(SVector::new([1.0, 2.0])));
///
/// let indefinite = SymMatrix::<f64, 2>::from_packed([1.0, 2.0, 1.0]);
/// assert_eq!(indefinite.cholesky().status(), Status::WrongKind);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Cholesky<T: Number, const N: usize> {
    /// For residuals, and for the careful path.
    matrix: SymMatrix<T, N>,
    work: WorkspaceOf<Lanewise<T, N>>,
    factored: Factored<T>,
}

impl<T: Number, const N: usize> SymMatrix<T, N> {
    /// The Cholesky factorisation. It is [`Status::WrongKind`] without positive definiteness.
    #[inline(always)]
    pub fn cholesky(&self) -> Cholesky<T, N> {
        dispatch!(T, {
            let (tile, matrix) = (Lanewise::<T, N>::new(N), self.to_matrix());
            let (mut work, symmetric) = (tile.workspace(), (Outcome::exact(), T::of(0.0)));
            work.matrix = Square(*matrix.as_array());
            let factored = cholesky::factor(
                tile,
                &mut work,
                symmetric,
                T::of(LIMIT),
                #[inline(always)]
                |i, j| matrix[(i, j)],
            );
            Cholesky { matrix: *self, work, factored }
        })
    }
}

impl<T: Number, const N: usize> Cholesky<T, N> {
    /// A bound on a solve's error in the scaled units. Each solve has its own, in the user's.
    #[inline(always)]
    pub fn error_estimate(&self) -> T {
        self.definiteness().error_estimate()
    }

    /// L, with zeros above its diagonal.
    #[inline(always)]
    pub fn lower(&self) -> Checked<SMatrix<T, N, N>, T> {
        dispatch!(T, {
            let mut work = self.work;
            let outcome = cholesky::lower(Lanewise::<T, N>::new(N), &mut work, self.with_limit());
            let value = SMatrix::from_fn(
                #[inline(always)]
                |i, j| if j > i { T::of(0.0) } else { work.matrix[(i, j)] },
            );
            let fast = Checks { value: (), outcome }.with(value);
            self.settle(fast, Definite::Lower, Operand::general(N, N))
        })
    }

    /// The x with A x = `b`, for a vector or for each column of a matrix.
    #[inline(always)]
    pub fn solve<B: RightSides<T, N>>(&self, b: &B) -> Checked<B, T> {
        dispatch!(T, {
            let (tile, mut work) = (Lanewise::<T, N>::new(N), self.work);
            solve_each(
                (&self.matrix.to_matrix(), *b),
                |columns| Question::Definite(Definite::Solution { columns: columns as u32 }),
                #[inline(always)]
                |records| {
                    checked::solve(
                        tile,
                        &mut work,
                        self.with_limit(),
                        records,
                        None,
                        #[inline(always)]
                        |work| cholesky::substitute(tile, work),
                    )
                },
            )
        })
    }

    /// L⁻¹ `b`, for a vector or for each column of a matrix. Its squared norm is bᵀ A⁻¹ b.
    #[inline(always)]
    pub fn whiten<B: RightSides<T, N>>(&self, b: &B) -> Checked<B, T> {
        dispatch!(T, {
            let (tile, mut work) = (Lanewise::<T, N>::new(N), self.work);
            solve_each(
                (&self.matrix.to_matrix(), *b),
                |columns| Question::Definite(Definite::Whitened { columns: columns as u32 }),
                #[inline(always)]
                |([_, b, y], columns)| {
                    cholesky::whiten(tile, &mut work, self.with_limit(), ([b, y], columns))
                },
            )
        })
    }

    /// The inverse.
    #[inline(always)]
    pub fn inverse(&self) -> Checked<SymMatrix<T, N>, T> {
        dispatch!(T, {
            let mut work = self.work;
            let outcome = cholesky::invert(Lanewise::<T, N>::new(N), &mut work, self.with_limit());
            let value = SymMatrix::from_lower(&SMatrix::new(work.matrix.0));
            let fast = Checks { value: (), outcome }.with(value);
            let storage = Storage::Packed;
            self.settle(fast, Definite::Inverse { storage }, Operand::symmetric(N, storage))
        })
    }

    /// The determinant of A. It is an infinity or 0 if it leaves the type's range, and NaN if A is
    /// not finite or not positive definite.
    #[inline(always)]
    pub fn determinant(&self) -> Checked<T, T> {
        dispatch!(T, self.judge(Definite::Determinant))
    }

    /// The natural logarithm of that, which never leaves the type's range.
    #[inline(always)]
    pub fn log_determinant(&self) -> Checked<T, T> {
        dispatch!(T, self.judge(Definite::LogDeterminant))
    }

    #[inline(always)]
    fn judge(&self, wanted: Definite) -> Checked<T, T> {
        let (tile, logarithm) = (Lanewise::<T, N>::new(N), wanted == Definite::LogDeterminant);
        let (value, outcome) =
            cholesky::determinant(tile, &self.work, self.with_limit(), logarithm, |i, j| {
                self.matrix[(i, j)]
            });
        let fast = Checked { value, outcome };
        self.settle(fast, wanted, Operand::general(1, 1))
    }

    #[inline(always)]
    fn definiteness(&self) -> Checks<T> {
        let outcome = self.factored.outcome(T::of(1.0), T::of(LIMIT));
        self.settle(Checks { value: (), outcome }, Definite::Factors, Operand::NONE)
    }

    #[inline(always)]
    fn with_limit(&self) -> (Factored<T>, T) {
        (self.factored, T::of(LIMIT))
    }

    #[inline(always)]
    fn settle<R: Item<T>>(
        &self,
        fast: Checked<R, T>,
        wanted: Definite,
        shape: Operand,
    ) -> Checked<R, T> {
        settle(fast, Question::Definite(wanted), (&self.matrix.to_matrix(), ()), shape)
    }
}

impl<T: Real, const N: usize> Cholesky<T, N> {
    /// The status that every result starts from. It is ok only if A is positive definite.
    #[inline(always)]
    pub fn status(&self) -> Status {
        self.definiteness().status()
    }
}
