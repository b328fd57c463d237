//! The GPU side of an engine in a build without the feature `cuda`.

use crate::job::Job;
use crate::{DeviceInfo, Error, Result};

#[derive(Debug)]
pub(super) enum Gpu {}

impl Gpu {
    pub fn open(_: &[usize]) -> Result<Self> {
        Err(not_built())
    }

    pub fn run(&self, _: Job<'_>, _threads: usize) -> Result<()> {
        match *self {}
    }
}

/// The GPUs that the driver offers, or why there are none.
pub fn devices() -> Result<Vec<DeviceInfo>> {
    Err(not_built())
}

fn not_built() -> Error {
    Error::CudaUnavailable("batchmat was built without it; rebuild with `--features cuda`".into())
}
