//! The plans that factor: solves, stored factors and determinants.

use super::{Destination, Outcomes, Plan, stored_shape};
use crate::cuda::{Device, DeviceBatch, DeviceBuffer, Stream};
use crate::task::{Limit, Task, dimension};
use crate::{Real, Result};
use batchmat_math::op::Op;
use batchmat_math::operand::OUTPUT;
use std::marker::PhantomData;

/// Solves batches of one size and count in device memory. A call neither waits nor allocates.
#[derive(Debug)]
pub struct SolvePlan<T> {
    solve: Plan,
    factor: Plan,
    solve_factored: Plan,
    value: PhantomData<T>,
}

/// LU factors in device memory. Until [`SolvePlan::factor`] fills them, every solve is flagged.
#[derive(Debug)]
pub struct DeviceLuFactors<T>(DeviceBatch<T>);

impl<T: Real> DeviceLuFactors<T> {
    /// Room for the factors of `count` n x n matrices.
    pub fn new(device: &Device, n: usize, count: usize) -> Result<Self> {
        let factors = Task::new::<T>(Op::Factor, n)?.operands()[OUTPUT];
        Ok(Self(DeviceBatch::zeroed(device, stored_shape(factors, count))?))
    }
}

impl<T: Real> SolvePlan<T> {
    /// Prepares for `count` n x n matrices, each with `columns` right-hand sides.
    pub fn new(device: &Device, n: usize, columns: usize, count: usize) -> Result<Self> {
        let (plan, columns) =
            (|op| Plan::new(device, Task::new::<T>(op, n)?, count), dimension(columns));
        Ok(Self {
            solve: plan(Op::Solve { columns })?,
            factor: plan(Op::Factor)?,
            solve_factored: plan(Op::SolveFactored { columns })?,
            value: PhantomData,
        })
    }

    /// As [`EngineBuilder::tolerance`](crate::EngineBuilder::tolerance).
    pub fn tolerance(mut self, tolerance: f64) -> Result<Self> {
        let limit = Limit::new(tolerance)?;
        for plan in [&mut self.solve, &mut self.factor, &mut self.solve_factored] {
            plan.launcher.task.set_limit(limit);
        }
        Ok(self)
    }

    /// Queues the solution of A X = B.
    pub fn solve<'a>(
        &self,
        stream: &Stream,
        a: &DeviceBatch<T>,
        b: &DeviceBatch<T>,
        x: &mut DeviceBatch<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        self.solve.queue(stream, (Some(a), Some(b)), Destination::Batch(x), outcomes.into())
    }

    /// Queues the factorisation of `a`.
    pub fn factor<'a>(
        &self,
        stream: &Stream,
        a: &DeviceBatch<T>,
        factors: &mut DeviceLuFactors<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        self.factor.queue(
            stream,
            (Some(a), None),
            Destination::Batch(&mut factors.0),
            outcomes.into(),
        )
    }

    /// As [`SolvePlan::solve`], with the same bits and statuses, from stored factors.
    pub fn solve_factored<'a>(
        &self,
        stream: &Stream,
        factors: &DeviceLuFactors<T>,
        b: &DeviceBatch<T>,
        x: &mut DeviceBatch<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        self.solve_factored.queue(
            stream,
            (Some(&factors.0), Some(b)),
            Destination::Batch(x),
            outcomes.into(),
        )
    }
}

/// Takes determinants of batches of one size and count. A call neither waits nor allocates.
#[derive(Debug)]
pub struct DeterminantPlan<T> {
    plain: Plan,
    logarithm: Plan,
    value: PhantomData<T>,
}

impl<T: Real> DeterminantPlan<T> {
    /// Prepares for `count` n x n matrices.
    pub fn new(device: &Device, n: usize, count: usize) -> Result<Self> {
        let plan = |op| Plan::new(device, Task::new::<T>(op, n)?, count);
        let (plain, logarithm) = (plan(Op::Determinant)?, plan(Op::LogDeterminant)?);
        Ok(Self { plain, logarithm, value: PhantomData })
    }

    /// As [`EngineBuilder::tolerance`](crate::EngineBuilder::tolerance).
    pub fn tolerance(mut self, tolerance: f64) -> Result<Self> {
        let limit = Limit::new(tolerance)?;
        for plan in [&mut self.plain, &mut self.logarithm] {
            plan.launcher.task.set_limit(limit);
        }
        Ok(self)
    }

    /// Queues the determinants of `a`.
    pub fn determinant<'a>(
        &self,
        stream: &Stream,
        a: &DeviceBatch<T>,
        determinants: &mut DeviceBuffer<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        self.plain.queue(
            stream,
            (Some(a), None),
            Destination::columns(determinants, 1),
            outcomes.into(),
        )
    }

    /// Queues the sign of each determinant and the natural logarithm of its magnitude.
    pub fn log_determinant<'a>(
        &self,
        stream: &Stream,
        a: &DeviceBatch<T>,
        signs_and_logs: &mut DeviceBuffer<[T; 2]>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        self.logarithm.queue(
            stream,
            (Some(a), None),
            Destination::columns(signs_and_logs, 2),
            outcomes.into(),
        )
    }
}
