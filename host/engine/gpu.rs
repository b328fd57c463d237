//! The GPU side of an engine.

pub(super) use crate::cuda::{MapKernels, Pipeline as Gpu};
use crate::{DeviceInfo, Result};

/// The GPUs that the driver offers, or why there are none.
pub fn devices() -> Result<Vec<DeviceInfo>> {
    crate::cuda::driver::list_devices()
}
