//! The plan of an inverse.

use super::{Destination, Outcomes, Plan};
use crate::cuda::{AsDeviceBatch, AsDeviceBatchMut, Device, Stream};
use crate::task::Task;
use crate::{Field, Real, Result, Storage, Strategy};
use batchmat_math::op::Op;

/// Inverts batches of one size in device memory. A call neither waits nor allocates.
#[derive(Debug)]
pub struct InvertPlan<T>(Plan<T>);

impl<T: Field> InvertPlan<T> {
    /// Prepares for up to `count` n x n matrices.
    pub fn new(device: &Device, n: usize, count: usize) -> Result<Self> {
        Self::with_strategy(device, n, count, Strategy::Auto)
    }

    /// Prepares for up to `count` n x n matrices, to be inverted by `strategy`.
    pub fn with_strategy(
        device: &Device,
        n: usize,
        count: usize,
        strategy: Strategy,
    ) -> Result<Self> {
        Plan::new(device, Task::invert::<T>(n, strategy)?, count).map(Self)
    }

    /// Prepares for up to `count` symmetric n x n matrices, definite or not.
    ///
    /// On the device, a packed matrix is a column of n (n + 1) / 2 rows.
    pub fn symmetric(device: &Device, n: usize, count: usize, storage: Storage) -> Result<Self> {
        Plan::of(device, Op::InvertSymmetric { storage }, n, count).map(Self)
    }

    /// As [`EngineBuilder::tolerance`](crate::EngineBuilder::tolerance).
    pub fn tolerance(self, tolerance: f64) -> Result<Self> {
        self.0.tolerance(tolerance).map(Self)
    }

    /// Queues the inversion of `a` into `x`.
    pub fn invert<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T>,
        x: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        self.0.queue(stream, &[a], Destination::Batch(x), outcomes.into())
    }

    /// Queues the replacement of each matrix by its inverse.
    pub fn invert_in_place<'a>(
        &self,
        stream: &Stream,
        matrices: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        self.0.queue(stream, &[], Destination::Batch(matrices), outcomes.into())
    }
}

impl<T: Real> InvertPlan<T> {
    /// Prepares for up to `count` n x n matrices, up to 8x8, in the order of a [`SoaBatch`].
    ///
    /// Its batches come from [`DeviceBatch::from_soa`], `zeroed_soa` or `new_soa`. The padding
    /// has statuses too, so their number is `count` rounded up to a multiple of 32.
    ///
    /// [`SoaBatch`]: crate::SoaBatch
    /// [`DeviceBatch::from_soa`]: crate::cuda::DeviceBatch::from_soa
    pub fn soa(device: &Device, n: usize, count: usize) -> Result<Self> {
        Plan::new(device, Task::invert_soa::<T>(n)?, count).map(Self)
    }
}
