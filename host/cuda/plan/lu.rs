//! The plans that factor: solves, stored factors and determinants.

use super::{Destination, Outcomes, Plan, stored_shape};
use crate::cuda::batch_slice::opaque_batch;
use crate::cuda::{AsDeviceBatch, AsDeviceBatchMut, AsDeviceSliceMut, Device, DeviceBatch, Stream};
use crate::task::{Task, dimension};
use crate::{Field, Result};
use batchmat_math::op::Op;
use batchmat_math::operand::OUTPUT;

/// Solves batches of one size in device memory. A call neither waits nor allocates.
#[derive(Debug)]
pub struct SolvePlan<T> {
    solve: Plan<T>,
    factor: Plan<T>,
    solve_factored: Plan<T>,
}

/// LU factors in device memory. Until [`SolvePlan::factor`] fills them, every solve is flagged.
#[derive(Debug)]
pub struct DeviceLuFactors<T>(DeviceBatch<T>);

opaque_batch!(DeviceLuFactors);

impl<T: Field> DeviceLuFactors<T> {
    /// Room for the factors of `count` n x n matrices.
    pub fn new(device: &Device, n: usize, count: usize) -> Result<Self> {
        let factors = Task::new::<T>(Op::Factor, n)?.operands()[OUTPUT];
        Ok(Self(DeviceBatch::zeroed(device, stored_shape(factors, count))?))
    }
}

impl<T: Field> SolvePlan<T> {
    /// Prepares for up to `count` n x n matrices, each with `columns` right-hand sides.
    pub fn new(device: &Device, n: usize, columns: usize, count: usize) -> Result<Self> {
        let (plan, columns) = (|op| Plan::of(device, op, n, count), dimension(columns));
        Ok(Self {
            solve: plan(Op::Solve { columns })?,
            factor: plan(Op::Factor)?,
            solve_factored: plan(Op::SolveFactored { columns })?,
        })
    }

    /// As [`EngineBuilder::tolerance`](crate::EngineBuilder::tolerance).
    pub fn tolerance(self, tolerance: f64) -> Result<Self> {
        let [solve, factor, solve_factored] =
            [self.solve, self.factor, self.solve_factored].map(|plan| plan.tolerance(tolerance));
        Ok(Self { solve: solve?, factor: factor?, solve_factored: solve_factored? })
    }

    /// Queues the solution of A X = B.
    pub fn solve<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T>,
        b: &impl AsDeviceBatch<T>,
        x: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        self.solve.queue(stream, &[a, b], Destination::Batch(x), outcomes.into())
    }

    /// Queues the factorisation of `a`.
    pub fn factor<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T>,
        factors: &mut impl AsDeviceBatchMut<T, DeviceLuFactors<T>>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let factors = &mut factors.as_device_batch_mut().revealed();
        self.factor.queue(stream, &[a], Destination::Batch(factors), outcomes.into())
    }

    /// As [`SolvePlan::solve`], with the same bits and statuses, from stored factors.
    pub fn solve_factored<'a>(
        &self,
        stream: &Stream,
        factors: &impl AsDeviceBatch<T, DeviceLuFactors<T>>,
        b: &impl AsDeviceBatch<T>,
        x: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let factors = &factors.as_device_batch().revealed();
        self.solve_factored.queue(stream, &[factors, b], Destination::Batch(x), outcomes.into())
    }
}

/// Takes determinants of batches of one size. A call neither waits nor allocates.
#[derive(Debug)]
pub struct DeterminantPlan<T> {
    plain: Plan<T>,
    logarithm: Plan<T>,
}

impl<T: Field> DeterminantPlan<T> {
    /// Prepares for up to `count` n x n matrices.
    pub fn new(device: &Device, n: usize, count: usize) -> Result<Self> {
        let plan = |op| Plan::of(device, op, n, count);
        Ok(Self { plain: plan(Op::Determinant)?, logarithm: plan(Op::LogDeterminant)? })
    }

    /// As [`EngineBuilder::tolerance`](crate::EngineBuilder::tolerance).
    pub fn tolerance(self, tolerance: f64) -> Result<Self> {
        let plain = self.plain.tolerance(tolerance)?;
        Ok(Self { plain, logarithm: self.logarithm.tolerance(tolerance)? })
    }

    /// Queues the determinants of `a`.
    pub fn determinant<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T>,
        determinants: &mut impl AsDeviceSliceMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let output = Destination::columns(determinants);
        self.plain.queue(stream, &[a], output, outcomes.into())
    }

    /// Queues the sign of each determinant and the natural logarithm of its magnitude.
    pub fn log_determinant<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T>,
        signs_and_logs: &mut impl AsDeviceSliceMut<[T; 2]>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let output = Destination::columns(signs_and_logs);
        self.logarithm.queue(stream, &[a], output, outcomes.into())
    }
}
