//! The statuses and estimates of a call on device memory.

use crate::cuda::{Argument, AsDeviceSliceMut, DeviceSliceMut};
use crate::{Error, Result, Status};

/// Where a plan writes what happened to each matrix.
///
/// Pass `&mut statuses`, or `(&mut statuses, &mut estimates)` to get the estimate of each result's
/// relative error too. Each is a buffer or a range of one, with a value per matrix of the call.
#[derive(Debug)]
pub struct Outcomes<'a> {
    statuses: DeviceSliceMut<'a, Status>,
    error_estimates: Option<DeviceSliceMut<'a, f32>>,
}

impl<'a, S: AsDeviceSliceMut<Status>> From<&'a mut S> for Outcomes<'a> {
    fn from(statuses: &'a mut S) -> Self {
        Self { statuses: statuses.as_device_slice_mut(), error_estimates: None }
    }
}

impl<'a, S: AsDeviceSliceMut<Status>, E: AsDeviceSliceMut<f32>> From<(&'a mut S, &'a mut E)>
    for Outcomes<'a>
{
    fn from((statuses, errors): (&'a mut S, &'a mut E)) -> Self {
        Self { error_estimates: Some(errors.as_device_slice_mut()), ..statuses.into() }
    }
}

impl<'a> Outcomes<'a> {
    /// The same, for a shorter time.
    pub(super) fn reborrow(&mut self) -> Outcomes<'_> {
        let error_estimates = self.error_estimates.as_mut().map(|it| it.as_device_slice_mut());
        Outcomes { error_estimates, ..(&mut self.statuses).into() }
    }

    /// The statuses and the estimates of `count` matrices, for a kernel to write.
    pub(crate) fn arguments(self, count: usize) -> Result<[Argument<'a>; 2]> {
        Error::expect_length("statuses", self.statuses.len(), count)?;
        if let Some(errors) = &self.error_estimates {
            Error::expect_length("error estimates", errors.len(), count)?;
        }
        Ok([self.statuses.into(), self.error_estimates.map_or(Argument::null(), Argument::from)])
    }
}
