//! The plans of products.

use super::{Destination, Outcomes, Plan};
use crate::cuda::{AsDeviceBatch, AsDeviceBatchMut, Device, Stream};
use crate::task::dimension;
use crate::{Adjoint, Field, Result, Shape, Storage, Transposed};
use batchmat_math::op::Op;

/// A factor of a product on the device: any [`AsDeviceBatch`], or one within [`Transposed`] or [`Adjoint`].
pub trait AsDeviceFactor<T, const TRANSPOSED: bool> {
    /// The matrices as they are stored.
    fn stored(&self) -> &dyn AsDeviceBatch<T>;

    /// Whether they stand for their conjugates.
    fn is_conjugated(&self) -> bool {
        false
    }
}

impl<T, B: AsDeviceBatch<T>> AsDeviceFactor<T, false> for B {
    fn stored(&self) -> &dyn AsDeviceBatch<T> {
        self
    }
}

impl<T, B: AsDeviceBatch<T>> AsDeviceFactor<T, true> for Transposed<B> {
    fn stored(&self) -> &dyn AsDeviceBatch<T> {
        &self.0
    }
}

impl<T, B: AsDeviceBatch<T>> AsDeviceFactor<T, true> for Adjoint<B> {
    fn stored(&self) -> &dyn AsDeviceBatch<T> {
        &self.0
    }

    fn is_conjugated(&self) -> bool {
        true
    }
}

/// The plans of an operation with each setting of its `N` flags.
#[derive(Debug)]
struct Variants<T, const N: usize>(Vec<Plan<T>>);

impl<T: Field, const N: usize> Variants<T, N> {
    fn new(device: &Device, a: Shape, op: impl Fn([bool; N]) -> Op) -> Result<Self> {
        let ops = (0..1 << N).map(|bits| op(std::array::from_fn(|bit| bits >> bit & 1 == 1)));
        ops.map(|op| Plan::of(device, op, a.columns, a.count)).collect::<Result<_>>().map(Self)
    }

    fn with(&self, flags: [bool; N]) -> &Plan<T> {
        &self.0[flags.iter().rfold(0, |bits, &flag| 2 * bits + usize::from(flag))]
    }
}

/// Multiplies batches of fixed shapes in device memory. A call neither waits nor allocates.
///
/// ```
/// use batchmat::cuda::{Device, DeviceBuffer, MultiplyPlan, Stream};
/// use batchmat::{Shape, Transposed};
///
/// let device = Device::new(0)?;
/// let a = DeviceBuffer::from_slice(&device, &[[[1.0f32, 0.0], [1.0, 1.0], [1.0, 2.0]]])?;
/// let mut normal = DeviceBuffer::<[[f32; 2]; 2]>::zeroed(&device, 1)?;
/// let mut statuses = DeviceBuffer::zeroed(&device, 1)?;
///
/// let plan = MultiplyPlan::new(&device, Shape { count: 1, rows: 2, columns: 3 }, 2)?;
/// plan.multiply(&Stream::new(&device)?, &Transposed(&a), &a, &mut normal, &mut statuses)?;
/// assert_eq!(normal.to_vec()?, [[[3.0, 3.0], [3.0, 5.0]]]);
/// # Ok::<(), batchmat::Error>(())
/// ```
#[derive(Debug)]
pub struct MultiplyPlan<T>(Variants<T, 3>);

impl<T: Field> MultiplyPlan<T> {
    /// Prepares for a left factor of the shape `a`, or fewer matrices, and a right one with `columns`.
    ///
    /// These are the shapes that are multiplied, after any transposition.
    pub fn new(device: &Device, a: Shape, columns: usize) -> Result<Self> {
        let (rows, columns) = (dimension(a.rows), dimension(columns));
        let op = |[a, b, adds]: [bool; 3]| Op::Multiply { rows, columns, transposed: [a, b], adds };
        Variants::new(device, a, op).map(Self)
    }

    /// Queues the products A B.
    pub fn multiply<'a, const A: bool, const B: bool>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceFactor<T, A>,
        b: &impl AsDeviceFactor<T, B>,
        product: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (plan, inputs) = (self.0.with([A, B, false]), [a.stored(), b.stored()]);
        let inputs = (&inputs[..], [a.is_conjugated(), b.is_conjugated(), false]);
        plan.queue_conjugated(stream, inputs, Destination::Batch(product), outcomes.into())
    }

    /// Queues the sums A B + C.
    pub fn multiply_add<'a, const A: bool, const B: bool>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceFactor<T, A>,
        b: &impl AsDeviceFactor<T, B>,
        c: &impl AsDeviceBatch<T>,
        result: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (plan, inputs) = (self.0.with([A, B, true]), [a.stored(), b.stored(), c]);
        let inputs = (&inputs[..], [a.is_conjugated(), b.is_conjugated(), false]);
        plan.queue_conjugated(stream, inputs, Destination::Batch(result), outcomes.into())
    }
}

/// Forms A S Aᵀ for batches of fixed shapes in device memory. A call neither waits nor allocates.
///
/// On the device, a packed symmetric matrix is a column of n (n + 1) / 2 rows.
#[derive(Debug)]
pub struct SimilarityPlan<T>(Variants<T, 2>);

impl<T: Field> SimilarityPlan<T> {
    /// Prepares for A of the shape `a` after any transposition, or fewer matrices, with the symmetric
    /// matrices in `storage`.
    pub fn new(device: &Device, a: Shape, storage: Storage) -> Result<Self> {
        let rows = dimension(a.rows);
        let op = |[transposed, adds]: [bool; 2]| Op::Similarity { rows, storage, transposed, adds };
        Variants::new(device, a, op).map(Self)
    }

    /// Queues the similarities A S Aᵀ.
    pub fn similarity<'a, const A: bool>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceFactor<T, A>,
        s: &impl AsDeviceBatch<T>,
        result: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let plan = self.0.with([A, false]);
        let conjugated = [a.is_conjugated(), false, false];
        plan.queue_conjugated(
            stream,
            (&[a.stored(), s], conjugated),
            Destination::Batch(result),
            outcomes.into(),
        )
    }

    /// Queues the sums A S Aᵀ + Q.
    pub fn similarity_add<'a, const A: bool>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceFactor<T, A>,
        s: &impl AsDeviceBatch<T>,
        q: &impl AsDeviceBatch<T>,
        result: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let plan = self.0.with([A, true]);
        let conjugated = [a.is_conjugated(), false, false];
        plan.queue_conjugated(
            stream,
            (&[a.stored(), s, q], conjugated),
            Destination::Batch(result),
            outcomes.into(),
        )
    }
}
