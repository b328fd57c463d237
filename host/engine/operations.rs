//! The operations on host batches: each checks its shapes and names its task.

use super::Engine;
use crate::batch::{Input, Output, Target};
use crate::cpu::Kernels;
use crate::task::{Task, dimension};
use crate::{
    AsBatch, AsBatchMut, AsSymmetric, AsSymmetricMut, Factors, Field, LuFactors, Report, Result,
    Shape,
};
use batchmat_math::op::Op;
use batchmat_math::operand::OUTPUT;

impl Engine {
    /// Writes the inverse of each matrix of `a` to `x`.
    pub fn invert<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        x: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (kernels, a, mut x) = (a.inverse_kernels(), a.batch_input()?, x.batch_output()?);
        let task = Task::invert::<T>(a.shape.n()?, self.strategy)?;
        self.call((task, kernels), [("input", &a)], &mut x)
    }

    /// Replaces each matrix by its inverse.
    ///
    /// After a device fault, each matrix is whole, but may be either the input or its result.
    pub fn invert_in_place<T: Field>(
        &self,
        matrices: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (kernels, mut matrices) =
            (matrices.inverse_in_place_kernels(), matrices.batch_output()?);
        let task = Task::invert::<T>(matrices.shape.n()?, self.strategy)?;
        self.run((task, kernels), [], &mut matrices)
    }

    /// Writes the inverse of each symmetric matrix of `a` to `x`, which is stored in the same way.
    ///
    /// The matrices need not be definite, and the results are symmetric bit for bit. Here and in every
    /// other call, a complex matrix counts as symmetric if it is Hermitian.
    pub fn invert_symmetric<T: Field>(
        &self,
        a: &(impl AsSymmetric<T> + ?Sized),
        x: &mut (impl AsSymmetricMut<T> + ?Sized),
    ) -> Result<Report> {
        let (kernels, a, mut x) = (a.ldlt_kernels(), a.symmetric_input()?, x.symmetric_output()?);
        let task = Task::new::<T>(Op::InvertSymmetric { storage: a.storage }, a.shape.n()?)?;
        self.call((task, kernels), [("input", &a)], &mut x)
    }

    /// Replaces each symmetric matrix by its inverse.
    pub fn invert_symmetric_in_place<T: Field>(
        &self,
        matrices: &mut (impl AsSymmetricMut<T> + ?Sized),
    ) -> Result<Report> {
        let (kernels, mut matrices) =
            (matrices.ldlt_in_place_kernels(), matrices.symmetric_output()?);
        let task =
            Task::new::<T>(Op::InvertSymmetric { storage: matrices.storage }, matrices.shape.n()?)?;
        self.run((task, kernels), [], &mut matrices)
    }

    /// Solves A X = B for each n x n matrix of `a` and the matching n x k matrix of `b`.
    ///
    /// A singular matrix is never ok, even if its system has solutions.
    pub fn solve<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        x: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        self.solve_from((&a.batch_input()?, a.lu_kernels()), |columns| Op::Solve { columns }, b, x)
    }

    /// Factors each matrix once, for any number of calls of [`Engine::solve_factored`].
    ///
    /// ```
    /// # let engine = batchmat::Engine::default();
    /// let (factors, report) = engine.factor(&[[[1.0, 2.0], [4.0, 0.0]]])?;
    /// report.all_ok()?;
    /// let mut x = [[[0.0]; 2]];
    /// engine.solve_factored(&factors, &[[[5.0], [4.0]]], &mut x)?.all_ok()?;
    /// assert_eq!(x, [[[1.0], [2.0]]]);
    /// # Ok::<(), batchmat::Error>(())
    /// ```
    pub fn factor<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
    ) -> Result<(LuFactors<T>, Report)> {
        let (kernels, a) = (a.lu_kernels(), a.batch_input()?);
        let (shape, task) = (a.shape, Task::new::<T>(Op::Factor, a.shape.n()?)?);
        let mut records = crate::memory::zeroed(shape.count * task.operands()[OUTPUT].stride)?;
        let report = self.run_to_records((task, kernels), &a, shape.count, &mut records)?;
        Ok((LuFactors { records, shape, is_shared: a.is_shared, backend: self.backend() }, report))
    }

    /// As [`Engine::solve`] or [`Engine::solve_definite`], with the same bits and statuses, from the
    /// factors that [`Engine::factor`] or [`Engine::cholesky`] has stored.
    pub fn solve_factored<T: Field>(
        &self,
        factors: &(impl Factors<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        x: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (records, op) = factors.records();
        self.solve_from((&records, factors.kernels()), op, b, x)
    }

    pub(super) fn solve_from<T: Field>(
        &self,
        (a, kernels): (&Input<'_, T>, Kernels),
        op: impl FnOnce(u32) -> Op,
        b: &(impl AsBatch<T> + ?Sized),
        x: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (b, mut x) = (b.batch_input()?, x.batch_output()?);
        let task = Task::new::<T>(op(dimension(b.shape.columns)), a.shape.n()?)?;
        self.call((task, kernels), [("input", a), ("right-hand side", &b)], &mut x)
    }

    /// Writes the determinant of each matrix.
    ///
    /// It has the statuses of an inverse, and keeps its value: 0 if the matrix is singular, and an
    /// infinity or 0 if it leaves the type's range. Only non-finite input gives NaN.
    pub fn determinant<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        determinants: &mut [T],
    ) -> Result<Report> {
        self.reduce(Op::Determinant, a, determinants.len(), determinants)
    }

    /// Writes the sign of each determinant and the natural logarithm of its magnitude.
    ///
    /// It has the statuses of an inverse. A singular matrix gives 0 and -inf. For a complex one, the
    /// sign is the phase, and the logarithm a real part.
    pub fn log_determinant<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        signs_and_logs: &mut [[T; 2]],
    ) -> Result<Report> {
        self.reduce(Op::LogDeterminant, a, signs_and_logs.len(), signs_and_logs.as_flattened_mut())
    }

    fn reduce<T: Field>(
        &self,
        op: Op,
        a: &(impl AsBatch<T> + ?Sized),
        results: usize,
        output: &mut [T],
    ) -> Result<Report> {
        let (kernels, a) = (a.lu_kernels(), a.batch_input()?);
        let task = Task::new::<T>(op, a.shape.n()?)?;
        self.run_to_records((task, kernels), &a, results, output)
    }

    /// Runs a task whose `count` results are not matrices.
    pub(super) fn run_to_records<T: Field>(
        &self,
        (task, kernels): (Task, Kernels),
        a: &Input<'_, T>,
        count: usize,
        records: &mut [T],
    ) -> Result<Report> {
        if !a.is_shared {
            crate::Error::expect_length("output", count, a.shape.count)?;
        }
        a.expect("input", task.operands()[0], count)?;
        let (rows, columns) = (task.operands()[OUTPUT].stride, 1);
        let mut output =
            Output::new(Target::Direct(records), Shape { count, rows, columns }, false);
        self.run((task, kernels), [Some(a)], &mut output)
    }
}
