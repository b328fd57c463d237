//! The plan that applies a block preconditioner.

use crate::cuda::{
    Argument, AsDeviceSlice, AsDeviceSliceMut, Device, DeviceBuffer, Kernel, Launch, Outcomes,
    Stream,
};
use crate::mixed_sizes::{Lengths, Record};
use crate::{MixedSizes, Real, Result};
use batchmat_kernels::geometry::mixed::{STAGED, Slot, Span, THREADS, shared_bytes};
use std::marker::PhantomData;

/// Multiplies matrices of the same [`MixedSizes`] by vectors, as
/// [`Engine::multiply_mixed`](crate::Engine::multiply_mixed) does and with its bits.
///
/// A call is one launch, which reads the matrices where they are. It neither waits nor allocates.
#[derive(Debug)]
pub struct MixedMultiplyPlan<T> {
    kernel: Kernel,
    launch: Launch,
    /// One for each block, and then the end of the last.
    spans: DeviceBuffer<Span>,
    slots: DeviceBuffer<u32>,
    lengths: Lengths,
    element: PhantomData<T>,
}

impl<T: Real> MixedMultiplyPlan<T> {
    /// Prepares for batches of `sizes`.
    pub fn new(device: &Device, sizes: &MixedSizes) -> Result<Self> {
        let start =
            |index| [index, sizes.start(Record::Vector, index), sizes.start(Record::Matrix, index)];
        let (mut spans, mut slots, mut most_staged) = (vec![start(0)], Vec::new(), 0);
        for index in 0..sizes.count() {
            let ([_, row, element], end) = (start(index), start(index + 1));
            let mut span = spans[spans.len() - 1];
            if span[0] < index && (end[1] - span[1] > THREADS || end[2] - span[2] > STAGED) {
                span = start(index);
                spans.push(span);
            }
            slots.push(
                Slot { element: element - span[2], row: row - span[1], n: end[1] - row }.pack(),
            );
            if end[2] - span[2] <= STAGED {
                most_staged = most_staged.max(end[2] - span[2]);
            }
        }
        let launch = Launch {
            shared_bytes: shared_bytes(most_staged, size_of::<T>()) as u32,
            // The grid could pass its limit only with terabytes of matrices.
            ..Launch::new(spans.len() as u32, THREADS as u32)
        };
        spans.push(start(sizes.count()));
        Ok(Self {
            kernel: Kernel::built_in(device, &format!("product_mixed_{}_0", T::NAME))?,
            launch,
            spans: DeviceBuffer::from_slice(device, &spans)?,
            slots: DeviceBuffer::from_slice(device, &slots)?,
            lengths: sizes.lengths(),
            element: PhantomData,
        })
    }

    /// Queues the product of each matrix of `a` and its rows of `r`, into the same rows of `z`.
    pub fn multiply<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceSlice<T>,
        r: &impl AsDeviceSlice<T>,
        z: &mut impl AsDeviceSliceMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (a, r, z) = (a.as_device_slice(), r.as_device_slice(), z.as_device_slice_mut());
        self.lengths.expect_vectors(a.len(), ("vector", r.len()), z.len())?;
        let [statuses, errors] = outcomes.into().arguments(self.lengths.count)?;
        if self.lengths.count == 0 {
            return Ok(());
        }
        let (spans, slots) = (Argument::read(&self.spans), Argument::read(&self.slots));
        let (null, count) = (Argument::null(), Argument::value(&self.lengths.count));
        let arguments = [a.into(), r.into(), null, z.into(), statuses, errors, count, spans, slots];
        // SAFETY: these are the kernel's parameters and its launch, and the lengths are checked.
        unsafe { self.kernel.launch(stream, self.launch, arguments) }
    }
}
