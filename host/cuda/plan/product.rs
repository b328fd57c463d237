//! The plans of products.

use super::{Destination, Outcomes, Plan};
use crate::cuda::{Device, DeviceBatch, Stream};
use crate::task::dimension;
use crate::{Real, Result, Shape, Storage};
use batchmat_math::op::Op;

/// Multiplies batches of fixed shapes in device memory. A call neither waits nor allocates.
#[derive(Debug)]
pub struct MultiplyPlan<T>(Plan<T>);

impl<T: Real> MultiplyPlan<T> {
    /// Prepares for a left operand of the shape `a`, and a right one with `columns`.
    pub fn new(device: &Device, a: Shape, columns: usize) -> Result<Self> {
        let op = Op::Multiply {
            rows: dimension(a.rows),
            columns: dimension(columns),
            transposed: [false; 2],
            adds: false,
        };
        Plan::of(device, op, a.columns, a.count).map(Self)
    }

    /// Queues the products A B.
    pub fn multiply<'a>(
        &self,
        stream: &Stream,
        a: &DeviceBatch<T>,
        b: &DeviceBatch<T>,
        product: &mut DeviceBatch<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        self.0.queue(stream, &[a, b], Destination::Batch(product), outcomes.into())
    }
}

/// Forms A S Aᵀ for batches of fixed shapes in device memory. A call neither waits nor allocates.
///
/// On the device, a packed symmetric matrix is a column of n (n + 1) / 2 rows.
#[derive(Debug)]
pub struct SimilarityPlan<T>(Plan<T>);

impl<T: Real> SimilarityPlan<T> {
    /// Prepares for A of the shape `a`, with S and the result in `storage`.
    pub fn new(device: &Device, a: Shape, storage: Storage) -> Result<Self> {
        let op =
            Op::Similarity { rows: dimension(a.rows), storage, transposed: false, adds: false };
        Plan::of(device, op, a.columns, a.count).map(Self)
    }

    /// Queues the similarities A S Aᵀ.
    pub fn similarity<'a>(
        &self,
        stream: &Stream,
        a: &DeviceBatch<T>,
        s: &DeviceBatch<T>,
        result: &mut DeviceBatch<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        self.0.queue(stream, &[a, s], Destination::Batch(result), outcomes.into())
    }
}
