//! The plan of a user's function.

use super::Outcomes;
use crate::batch::{Sealed, count_items};
use crate::bound::Bound;
use crate::cuda::map_launcher::{Function, MapLauncher};
use crate::cuda::{
    Argument, AsDeviceSlice, AsDeviceSliceMut, Device, DeviceBuffer, DeviceSlice, DeviceSliceMut,
    MapKernels, Stream,
};
use crate::{MapOperand, MapOperands, Real, Result, Shared, task};
use batchmat_math::Map;
use batchmat_math::rules::LIMIT;
use std::marker::PhantomData;

/// Runs a function from [`map!`](crate::math::map!) on any number of items in device memory, as
/// [`Engine::map`](crate::Engine::map) does. A call is one launch, and neither waits nor allocates device memory.
#[derive(Debug)]
pub struct MapPlan<F, T> {
    launcher: MapLauncher,
    limit: f32,
    function: PhantomData<fn(F, T)>,
}

impl<F: Map, T: Real> MapPlan<F, T> {
    /// Loads the function's kernel, which `kernels` must have for `T`.
    pub fn new(device: &Device, kernels: MapKernels, _function: F) -> Result<Self> {
        let launcher = MapLauncher::new(device, kernels, Function::of::<F, T>())?;
        Ok(Self { launcher, limit: LIMIT as f32, function: PhantomData })
    }

    /// Flags the items in which a step's estimate reaches `tolerance`.
    pub fn tolerance(self, tolerance: f64) -> Result<Self> {
        Ok(Self { limit: task::limit(tolerance)?, ..self })
    }

    /// Queues the function.
    pub fn map<'a>(
        &self,
        stream: &Stream,
        operands: impl MapOperands<F::Signature<T>, Argument<'a>>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let operands = operands.bind();
        let count = count_items::<T, _>(F::RECORDS, &operands)?;
        let outcomes = outcomes.into().arguments(count)?;
        let operands = operands.into_iter().map(|operand| (operand.memory, operand.is_shared));
        // SAFETY: the types and lengths are checked, and the borrows keep what is written apart.
        unsafe { self.launcher.queue(stream, (count, self.limit), operands, outcomes) }
    }
}

macro_rules! read {
    ($($owner:ty),*) => {$(
        impl<X> Sealed for &$owner {}
        impl<'a, 'b: 'a, X> MapOperand<Argument<'a>> for &'b $owner {
            type Reference = &'b X;

            fn bind(self) -> Bound<Argument<'a>> {
                Bound::new::<X>(self.len(), self.as_device_slice().into())
            }
        }

        impl<'a, 'b: 'a, X> MapOperand<Argument<'a>> for Shared<&'b $owner> {
            type Reference = &'b X;

            fn bind(self) -> Bound<Argument<'a>> {
                Bound { is_shared: true, ..self.0.bind() }
            }
        }
    )*};
}
read!(DeviceBuffer<X>, DeviceSlice<'_, X>);

macro_rules! written {
    ($($owner:ty),*) => {$(
        impl<X> Sealed for &mut $owner {}
        impl<'a, 'b: 'a, X> MapOperand<Argument<'a>> for &'b mut $owner {
            type Reference = &'b mut X;

            fn bind(self) -> Bound<Argument<'a>> {
                Bound::new::<X>(self.len(), self.as_device_slice_mut().into())
            }
        }
    )*};
}
written!(DeviceBuffer<X>, DeviceSliceMut<'_, X>);
