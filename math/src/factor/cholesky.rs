//! The Cholesky factor of a positive definite matrix.

use super::lu::regularity;
use super::right_sides::solve_each;
use super::{Checked, RightSides};
use crate::checked::{Factored, scale_lower};
use crate::element::dispatch;
use crate::linalg::cholesky;
use crate::rules::{LIMIT, Outcome, backward_error};
use crate::tile::index;
use crate::tile::{Lanewise, Square, WorkspaceOf};
use crate::{Checks, Mask, Number, Real, SMatrix, Status, SymMatrix};

/// The factorisation A = L Lᵀ.
///
/// ```
/// use batchmat_math::{SMatrix, Status, SymMatrix};
///
/// let cholesky = SymMatrix::<f64, 2>::from_packed([4.0, 2.0, 10.0]).cholesky();
/// assert_eq!(cholesky.lower().ok(), Ok(SMatrix::new([[2.0, 0.0], [1.0, 3.0]])));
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
        dispatch!(T, self.factor_definite())
    }

    #[inline(always)]
    fn factor_definite(&self) -> Cholesky<T, N> {
        let tile = Lanewise::<T, N>::new(N);
        let mut work = tile.workspace();
        work.matrix = Square(self.to_matrix().into());
        // A subnormal diagonal stays far from 1, which the bound does not allow for.
        let is_scaled = scale_lower(tile, &mut work);
        let (positive, largest) = cholesky::factor(tile, &mut work);
        let Outcome { code, .. } = Outcome::new(is_scaled, T::of(0.0))
            .failed_if(!positive, Status::WrongKind)
            .failed_if(!self.is_finite(), Status::NonFinite);
        let bound = backward_error(N, T::of(0.0), T::of(0.0)) * largest;
        Cholesky { matrix: *self, work, factored: Factored { code, bound, loss: T::of(0.0) } }
    }
}

impl<T: Number, const N: usize> Cholesky<T, N> {
    /// A bound on a solve's error in the scaled units. Each solve has its own, in the user's.
    #[inline(always)]
    pub fn error_estimate(&self) -> T {
        regularity(&self.matrix.to_matrix(), self.factored).error_estimate()
    }

    /// L, with zeros above its diagonal.
    #[inline(always)]
    pub fn lower(&self) -> Checked<SMatrix<T, N, N>, T> {
        let mut outcome = self.factored.outcome(T::of(1.0), T::of(LIMIT));
        if outcome.is_doubtful().any() {
            // L is the factor of a matrix that is within n + 1 roundings of the input.
            let near = regularity(&self.matrix.to_matrix(), self.factored).outcome;
            let error = near.error * index(N + 1);
            let careful =
                Outcome { error, ..near }.and(Outcome::new(error.less(T::of(LIMIT)), error));
            outcome = outcome.unless(outcome.is_doubtful(), careful);
        }
        let entry =
            |i, j| if j > i { T::of(0.0) } else { self.work.matrix[(i, j)] / self.work.rows[i] };
        Checked { value: SMatrix::from_fn(|i, j| outcome.blank(entry(i, j))), outcome }
    }

    /// The x with A x = `b`, for a vector or for each column of a matrix.
    #[inline(always)]
    pub fn solve<B: RightSides<T, N>>(&self, b: &B) -> Checked<B, T> {
        let tile = Lanewise::<T, N>::new(N);
        dispatch!(
            T,
            solve_each(
                &self.matrix.to_matrix(),
                (self.work, self.factored),
                *b,
                #[inline(always)]
                |work| {
                    cholesky::substitute(tile, &work.matrix, &mut work.scratch[0]);
                },
            )
        )
    }

    /// The inverse, as [`SymMatrix::inverse`] finds it.
    #[inline(always)]
    pub fn inverse(&self) -> Checked<SymMatrix<T, N>, T> {
        let outcome = self.factored.outcome(T::of(1.0), T::of(LIMIT));
        let inverse = self.matrix.inverse();
        Checks { value: (), outcome: inverse.outcome.unless(outcome.failed(), outcome) }
            .with(inverse.value)
    }
}

impl<T: Real, const N: usize> Cholesky<T, N> {
    /// The status that every result starts from.
    #[inline(always)]
    pub fn status(&self) -> Status {
        regularity(&self.matrix.to_matrix(), self.factored).status()
    }
}
