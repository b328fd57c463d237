//! The GPU side of an engine in a build without the feature `cuda`.

use crate::map_job::MapJob;
use crate::{DeviceInfo, Error, Result};

#[derive(Debug)]
pub(super) enum Gpu {}

pub(super) type MapKernels = std::convert::Infallible;

impl Gpu {
    pub fn open(_: &[usize]) -> Result<Self> {
        Err(not_built())
    }

    #[expect(clippy::extra_unused_type_parameters, reason = "it mirrors the real one")]
    pub unsafe fn map<T, F>(
        &self,
        _: MapJob<'_>,
        _: Option<MapKernels>,
        _threads: usize,
    ) -> Result<()> {
        match *self {}
    }

    pub fn run<J>(&self, _job: J, _threads: usize) -> Result<()> {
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
