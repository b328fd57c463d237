//! Least squares, and the QR, eigenvalue and singular value decompositions.

use super::Engine;
use crate::batch::{Input, Output};
use crate::bound::{Bound, HostItems};
use crate::cpu::FieldKernels;
use crate::field_job::{self, FieldJob};
use crate::map_job::MapJob;
use crate::precision::Element;
use crate::task::dimension;
use crate::{AsBatch, AsBatchMut, AsSymmetric, Field, Report, Result};
use batchmat_math::field::{Algorithm, Kind, Problem};
use batchmat_math::operand::{INPUTS, List, OUTPUT, Source};
use bytemuck::{cast_slice, cast_slice_mut};

const QR: usize = Algorithm::Qr as usize;
const LEAST_SQUARES: usize = Algorithm::LeastSquares as usize;
const EIGEN: usize = Algorithm::Eigen as usize;
const SVD: usize = Algorithm::Svd as usize;

/// In these calls A is m x n, real or complex, and k is the smaller of m and n, up to 512.
///
/// A decomposition is ok at any rank. Its estimate bounds its residual and its vectors' loss of orthogonality.
impl Engine {
    /// Writes the X that minimises each column's ‖A x - b‖. Where m < n, it is the shortest with A x = b.
    ///
    /// A matrix whose rank is under k is flagged.
    ///
    /// ```
    /// # let engine = batchmat::Engine::default();
    /// let (a, b) = ([[[1.0f64, 0.0], [1.0, 1.0], [1.0, 2.0]]], [[1.0, 2.0, 6.0]]);
    /// let mut line = [[0.0; 2]];
    /// engine.least_squares(&a, &b, &mut line)?.all_ok()?;
    /// approx::assert_relative_eq!(line[0][..], [0.5, 2.5], max_relative = 1e-14);
    /// # Ok::<(), batchmat::Error>(())
    /// ```
    pub fn least_squares<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        x: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (a, b, mut x) = (a.batch_input()?, b.batch_input()?, x.batch_output()?);
        let count =
            [&a, &b].iter().find(|it| !it.is_shared).map_or(x.shape.count, |it| it.shape.count);
        let kind = Kind::LeastSquares { columns: dimension(b.shape.columns) };
        let call = Call::new(kind, &a, count)?.input(1, "right-hand side", &b)?;
        self.finish::<T, LEAST_SQUARES>(call.output(OUTPUT, "output", &mut x)?)
    }

    /// Writes the m x k matrices Q and the k x n matrices R of A = Q R.
    ///
    /// Q has orthonormal columns. R is upper triangular, and its diagonal is real and not negative.
    pub fn qr<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        q: &mut (impl AsBatchMut<T> + ?Sized),
        r: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (a, mut q, mut r) = (a.batch_input()?, q.batch_output()?, r.batch_output()?);
        let call = Call::of(Kind::Qr { vectors: true }, &a, ("output R", &mut r))?;
        self.finish::<T, QR>(call.output(2, "output Q", &mut q)?)
    }

    /// Writes only the R of [`Engine::qr`].
    pub fn qr_upper<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        r: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (a, mut r) = (a.batch_input()?, r.batch_output()?);
        self.finish::<T, QR>(Call::of(Kind::Qr { vectors: false }, &a, ("output R", &mut r))?)
    }

    /// Writes the rising eigenvalues of each symmetric or Hermitian matrix, and the eigenvectors as columns.
    ///
    /// The first largest entry of each vector is real and positive.
    ///
    /// ```
    /// # let engine = batchmat::Engine::default();
    /// let (mut values, mut vectors) = ([[0.0f32; 2]], [[[0.0; 2]; 2]]);
    /// engine.eigen(&[[[3.0f32, 0.0], [0.0, -1.0]]], &mut values, &mut vectors)?.all_ok()?;
    /// assert_eq!((values[0], vectors[0]), ([-1.0, 3.0], [[0.0, 1.0], [1.0, 0.0]]));
    /// # Ok::<(), batchmat::Error>(())
    /// ```
    pub fn eigen<T: Field>(
        &self,
        a: &(impl AsSymmetric<T> + ?Sized),
        values: &mut (impl AsBatchMut<T::Part> + ?Sized),
        vectors: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let ((a, source), mut values, mut vectors) =
            (a.source_input()?, values.batch_output()?, vectors.batch_output()?);
        let call = Call::of(eigen(&a, source, true)?, &a, ("eigenvalues", &mut values))?;
        self.finish::<T, EIGEN>(call.output(2, "eigenvectors", &mut vectors)?)
    }

    /// Writes only the values of [`Engine::eigen`].
    pub fn eigenvalues<T: Field>(
        &self,
        a: &(impl AsSymmetric<T> + ?Sized),
        values: &mut (impl AsBatchMut<T::Part> + ?Sized),
    ) -> Result<Report> {
        let ((a, source), mut values) = (a.source_input()?, values.batch_output()?);
        self.finish::<T, EIGEN>(Call::of(
            eigen(&a, source, false)?,
            &a,
            ("eigenvalues", &mut values),
        )?)
    }

    /// Writes the m x k matrices U, the k falling singular values, and the k x n matrices Vᴴ of A = U Σ Vᴴ.
    ///
    /// The first largest entry of each column of V, or of U where m < n, is real and positive.
    pub fn svd<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        u: &mut (impl AsBatchMut<T> + ?Sized),
        values: &mut (impl AsBatchMut<T::Part> + ?Sized),
        vh: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (a, mut values) = (a.batch_input()?, values.batch_output()?);
        let (mut u, mut vh) = (u.batch_output()?, vh.batch_output()?);
        let call = Call::of(Kind::Svd { vectors: true }, &a, ("singular values", &mut values))?;
        self.finish::<T, SVD>(call.output(1, "output U", &mut u)?.output(
            2,
            "output Vᴴ",
            &mut vh,
        )?)
    }

    /// Writes only the values of [`Engine::svd`].
    pub fn singular_values<T: Field>(
        &self,
        a: &(impl AsBatch<T> + ?Sized),
        values: &mut (impl AsBatchMut<T::Part> + ?Sized),
    ) -> Result<Report> {
        let (a, mut values) = (a.batch_input()?, values.batch_output()?);
        self.finish::<T, SVD>(Call::of(
            Kind::Svd { vectors: false },
            &a,
            ("singular values", &mut values),
        )?)
    }

    fn finish<T: Field, const ALGORITHM: usize>(&self, call: Call<'_>) -> Result<Report> {
        let (mut report, limit) =
            (self.ok_report(call.count), self.limit.unwrap_or(call.problem.limit));
        let items = MapJob {
            limit,
            operands: call.operands.into(),
            statuses: &mut report.statuses,
            errors: report.error_estimates.as_deref_mut().unwrap_or_default(),
        };
        let problem = Problem { limit, ..call.problem };
        let job = FieldJob { problem, element: Element::of::<T>(), items };
        match &self.gpu {
            Some(gpu) => gpu.run(job, self.threads())?,
            None => FieldKernels::of::<T, ALGORITHM>().run(&self.cpu, job)?,
        }
        Ok(report)
    }
}

fn eigen<T: Field>(a: &Input<'_, T>, source: Source, vectors: bool) -> Result<Kind> {
    a.shape.n().map(|_| Kind::Eigen { source, vectors })
}

/// A problem, and those of its operands whose shapes have been checked.
struct Call<'a> {
    problem: Problem,
    count: usize,
    operands: List<Bound<HostItems<'a>>>,
}

impl<'a> Call<'a> {
    fn new<T: Field>(kind: Kind, a: &'a Input<'_, T>, count: usize) -> Result<Self> {
        let operands = [(); INPUTS + 1].map(|()| Bound::new::<()>(count, HostItems::Read(&[])));
        Self { problem: field_job::problem(kind, a.shape)?, count, operands }.input(0, "input", a)
    }

    /// One with a single input, and its last output.
    fn of<T: Field>(
        kind: Kind,
        a: &'a Input<'_, T>,
        (name, last): (&'static str, &'a mut Output<'_, impl Field>),
    ) -> Result<Self> {
        let count = if a.is_shared { last.shape.count } else { a.shape.count };
        Self::new(kind, a, count)?.output(OUTPUT, name, last)
    }

    fn input<T: Field>(
        mut self,
        o: usize,
        name: &'static str,
        input: &'a Input<'_, T>,
    ) -> Result<Self> {
        let (operand, problem) = (self.problem.operands()[o], &mut self.problem);
        input.expect(name, operand, self.count)?;
        (problem.by_columns[o], problem.conjugated[o], problem.shared[o]) =
            (input.by_columns, input.is_conjugated, input.is_shared);
        let (memory, item_bytes) =
            (HostItems::Read(cast_slice(&input.data)), operand.stride * size_of::<T>());
        self.operands[o] =
            Bound { memory, count: input.shape.count, item_bytes, is_shared: input.is_shared };
        Ok(self)
    }

    fn output<T: Field>(
        mut self,
        o: usize,
        name: &'static str,
        output: &'a mut Output<'_, T>,
    ) -> Result<Self> {
        let operand = self.problem.operands()[o];
        output.expect(name, operand, self.count)?;
        self.problem.by_columns[o] = output.by_columns;
        let (memory, item_bytes) = (
            HostItems::Written(cast_slice_mut(output.elements())),
            operand.stride * size_of::<T>(),
        );
        self.operands[o] = Bound { memory, item_bytes, ..self.operands[o] };
        Ok(self)
    }
}
