//! The operations on positive definite matrices.

use super::Engine;
use crate::task::Task;
use crate::{
    AsBatch, AsBatchMut, AsSymmetric, AsSymmetricMut, CholeskyFactors, Field, Report, Result,
    memory,
};
use batchmat_math::careful::Definite;
use batchmat_math::op::Op;
use batchmat_math::operand::{OUTPUT, Source};

fn task<T: Field>(source: Source, wanted: Definite, n: usize) -> Result<Task> {
    Task::new::<T>(Op::Cholesky { source, wanted }, n)
}

/// Each of these calls takes positive definite matrices A = L Lᵀ: in full or packed storage, as a
/// [`Lower`](crate::Lower) or an [`Upper`](crate::Upper) triangle, or as their [`CholeskyFactors`].
///
/// A matrix that is not positive definite, or not symmetric, is
/// [`WrongKind`](crate::Status::WrongKind), and its result is all NaN.
impl Engine {
    /// Factors each matrix once. The factors stand for `a` in any of these calls, and in
    /// [`Engine::solve_factored`], and give the same bits and statuses.
    ///
    /// ```
    /// use batchmat::Status;
    ///
    /// # let engine = batchmat::Engine::default();
    /// let covariances = [[[4.0, 2.0], [2.0, 5.0]], [[-1.0, 0.0], [0.0, -1.0]]];
    /// let (factors, report) = engine.cholesky(&covariances)?;
    /// assert_eq!(report.statuses(), [Status::Ok, Status::WrongKind]);
    ///
    /// let (b, mut x) = ([[[2.0], [5.0]]; 2], [[[0.0]; 2]; 2]);
    /// engine.solve_factored(&factors, &b, &mut x)?;
    /// assert_eq!(x[0], [[0.0], [1.0]]);
    /// engine.whiten(&factors, &b, &mut x)?;
    /// assert_eq!(x[0], [[1.0], [2.0]]);
    /// # Ok::<(), batchmat::Error>(())
    /// ```
    pub fn cholesky<T: Field>(
        &self,
        a: &(impl AsSymmetric<T> + ?Sized),
    ) -> Result<(CholeskyFactors<T>, Report)> {
        let (kernels, (a, source)) = (a.cholesky_kernels(), a.source_input()?);
        let (shape, task) = (a.shape, task::<T>(source, Definite::Factors, a.shape.n()?)?);
        let mut records = memory::zeroed(shape.count * task.operands()[OUTPUT].stride)?;
        let report = self.run_to_records((task, kernels), &a, shape.count, &mut records)?;
        Ok((
            CholeskyFactors { records, shape, is_shared: a.is_shared, backend: self.backend() },
            report,
        ))
    }

    /// Writes L, with zeros above its diagonal.
    pub fn cholesky_lower<T: Field>(
        &self,
        a: &(impl AsSymmetric<T> + ?Sized),
        lower: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let kernels = a.cholesky_kernels();
        let ((a, source), mut lower) = (a.source_input()?, lower.batch_output()?);
        self.call(
            (task::<T>(source, Definite::Lower, a.shape.n()?)?, kernels),
            [("input", &a)],
            &mut lower,
        )
    }

    /// Solves A X = B for each n x n matrix of `a` and the matching n x k matrix of `b`.
    pub fn solve_definite<T: Field>(
        &self,
        a: &(impl AsSymmetric<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        x: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (kernels, (a, source)) = (a.cholesky_kernels(), a.source_input()?);
        let op = |columns| Op::Cholesky { source, wanted: Definite::Solution { columns } };
        self.solve_from((&a, kernels), op, b, x)
    }

    /// Writes L⁻¹ B. The squared norm of its column for a vector b is bᵀ A⁻¹ b.
    pub fn whiten<T: Field>(
        &self,
        a: &(impl AsSymmetric<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        whitened: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (kernels, (a, source)) = (a.cholesky_kernels(), a.source_input()?);
        let op = |columns| Op::Cholesky { source, wanted: Definite::Whitened { columns } };
        self.solve_from((&a, kernels), op, b, whitened)
    }

    /// Writes each inverse to `x`, in either storage. The results are symmetric bit for bit.
    pub fn invert_definite<T: Field>(
        &self,
        a: &(impl AsSymmetric<T> + ?Sized),
        x: &mut (impl AsSymmetricMut<T> + ?Sized),
    ) -> Result<Report> {
        let kernels = a.cholesky_kernels();
        let ((a, source), mut x) = (a.source_input()?, x.symmetric_output()?);
        let task = task::<T>(source, Definite::Inverse { storage: x.storage }, a.shape.n()?)?;
        self.call((task, kernels), [("input", &a)], &mut x)
    }

    /// Replaces each matrix by its inverse.
    pub fn invert_definite_in_place<T: Field>(
        &self,
        matrices: &mut (impl AsSymmetricMut<T> + ?Sized),
    ) -> Result<Report> {
        let (kernels, mut matrices) =
            (matrices.cholesky_in_place_kernels(), matrices.symmetric_output()?);
        let (storage, n) = (matrices.storage, matrices.shape.n()?);
        self.run(
            (task::<T>(storage.into(), Definite::Inverse { storage }, n)?, kernels),
            [],
            &mut matrices,
        )
    }

    /// Writes each determinant. One that leaves the type's range is an infinity or 0.
    pub fn determinant_definite<T: Field>(
        &self,
        a: &(impl AsSymmetric<T> + ?Sized),
        determinants: &mut [T],
    ) -> Result<Report> {
        self.reduce_definite(Definite::Determinant, a, determinants)
    }

    /// Writes the natural logarithm of each determinant, which never leaves the type's range.
    pub fn log_determinant_definite<T: Field>(
        &self,
        a: &(impl AsSymmetric<T> + ?Sized),
        logarithms: &mut [T],
    ) -> Result<Report> {
        self.reduce_definite(Definite::LogDeterminant, a, logarithms)
    }

    fn reduce_definite<T: Field>(
        &self,
        wanted: Definite,
        a: &(impl AsSymmetric<T> + ?Sized),
        results: &mut [T],
    ) -> Result<Report> {
        let (kernels, (a, source)) = (a.cholesky_kernels(), a.source_input()?);
        self.run_to_records(
            (task::<T>(source, wanted, a.shape.n()?)?, kernels),
            &a,
            results.len(),
            results,
        )
    }
}
