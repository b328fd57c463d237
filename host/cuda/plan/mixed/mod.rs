//! The plans for matrices of mixed sizes.

mod grouped;
mod product;

pub use product::MixedMultiplyPlan;

use super::Outcomes;
use crate::cuda::{Argument, AsDeviceSlice, AsDeviceSliceMut, Device, Stream};
use crate::mixed_sizes::{Lengths, Record};
use crate::task::Task;
use crate::{Error, MixedSizes, Real, Result, Strategy};
use batchmat_math::op::Op;
use grouped::Grouped;
use std::marker::PhantomData;

/// Defines plans that have these operands and tasks.
macro_rules! plans {
    ($($(#[$doc:meta])* $name:ident: $operands:expr, $tasks:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T> {
            grouped: Grouped,
            lengths: Lengths,
            element: PhantomData<T>,
        }

        impl<T: Real> $name<T> {
            /// Prepares for batches of `sizes`.
            pub fn new(device: &Device, sizes: &MixedSizes) -> Result<Self> {
                let grouped = Grouped::new::<T>(device, sizes, &$operands, &$tasks)?;
                Ok(Self { grouped, lengths: sizes.lengths(), element: PhantomData })
            }

            /// As [`EngineBuilder::tolerance`](crate::EngineBuilder::tolerance).
            pub fn tolerance(mut self, tolerance: f64) -> Result<Self> {
                self.grouped.set_tolerance(tolerance).map(|()| self)
            }
        }
    )*};
}

plans! {
    /// Inverts batches of the same [`MixedSizes`] in device memory. A call neither waits nor allocates.
    ///
    /// It copies the matrices into runs of one size, inverts each run in two launches, and copies
    /// them back. So it owns as much memory as a batch has.
    MixedInvertPlan: [Record::Matrix], [|n| Task::invert::<T>(n, Strategy::Auto)];

    /// Solves batches of the same [`MixedSizes`], in the way of a [`MixedInvertPlan`].
    MixedSolvePlan:
        [Record::Matrix, Record::Vector, Record::Vector],
        [|n| Task::new::<T>(Op::Solve { columns: 1 }, n)];

    /// Takes determinants of batches of the same [`MixedSizes`], in the way of a [`MixedInvertPlan`].
    MixedDeterminantPlan:
        [Record::Matrix, Record::Values(1), Record::Values(2)],
        [|n| Task::new::<T>(Op::Determinant, n), |n| Task::new::<T>(Op::LogDeterminant, n)];
}

impl<T: Real> MixedInvertPlan<T> {
    /// Queues the inversion of each matrix of `a` into the same place in `x`.
    pub fn invert<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceSlice<T>,
        x: &mut impl AsDeviceSliceMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (a, x) = (a.as_device_slice(), x.as_device_slice_mut());
        Error::expect_length("input", a.len(), self.lengths.elements)?;
        Error::expect_length("output", x.len(), self.lengths.elements)?;
        // SAFETY: the lengths are checked.
        unsafe { self.grouped.queue(stream, 0, &[a.into()], (0, x.into()), outcomes.into()) }
    }

    /// Queues the replacement of each matrix by its inverse.
    pub fn invert_in_place<'a>(
        &self,
        stream: &Stream,
        matrices: &mut impl AsDeviceSliceMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let matrices = matrices.as_device_slice_mut();
        Error::expect_length("input", matrices.len(), self.lengths.elements)?;
        let matrices = Argument::from(matrices);
        // SAFETY: the length is checked.
        unsafe { self.grouped.queue(stream, 0, &[matrices], (0, matrices), outcomes.into()) }
    }
}

impl<T: Real> MixedSolvePlan<T> {
    /// Queues the solution of A x = b for each matrix of `a` and its rows of the vector `b`.
    pub fn solve<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceSlice<T>,
        b: &impl AsDeviceSlice<T>,
        x: &mut impl AsDeviceSliceMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (a, b, x) = (a.as_device_slice(), b.as_device_slice(), x.as_device_slice_mut());
        self.lengths.expect_vectors(a.len(), ("right-hand side", b.len()), x.len())?;
        let inputs = [a.into(), b.into()];
        // SAFETY: the lengths are checked.
        unsafe { self.grouped.queue(stream, 0, &inputs, (2, x.into()), outcomes.into()) }
    }
}

impl<T: Real> MixedDeterminantPlan<T> {
    /// Queues the determinants of `a`.
    pub fn determinant<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceSlice<T>,
        determinants: &mut impl AsDeviceSliceMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (a, x) = (a.as_device_slice(), determinants.as_device_slice_mut());
        self.lengths.expect_values(a.len(), x.len())?;
        // SAFETY: the lengths are checked.
        unsafe { self.grouped.queue(stream, 0, &[a.into()], (1, x.into()), outcomes.into()) }
    }

    /// Queues the sign of each determinant and the natural logarithm of its magnitude.
    pub fn log_determinant<'a>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceSlice<T>,
        signs_and_logs: &mut impl AsDeviceSliceMut<[T; 2]>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (a, x) = (a.as_device_slice(), signs_and_logs.as_device_slice_mut());
        self.lengths.expect_values(a.len(), x.len())?;
        // SAFETY: the lengths are checked.
        unsafe { self.grouped.queue(stream, 1, &[a.into()], (2, x.into()), outcomes.into()) }
    }
}
