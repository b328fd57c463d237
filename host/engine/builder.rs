//! The settings of an engine.

use super::{Engine, Gpu, MapKernels};
use crate::cpu::{Blas2, Cpu};
use crate::task;
use crate::{Backend, Result, SimdLevel, Strategy};

/// The settings of an [`Engine`]. Only the strategy and the tolerance can change the bits of a result.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct EngineBuilder {
    backend: Backend,
    strategy: Strategy,
    blas2: Option<Blas2>,
    threads: usize,
    simd_level: Option<SimdLevel>,
    devices: Vec<usize>,
    kernels: Option<MapKernels>,
    error_estimates: bool,
    tolerance: Option<f64>,
}

impl EngineBuilder {
    /// Where the work runs.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// How general inverses are computed.
    #[inline]
    pub fn strategy(self, strategy: Strategy) -> Self {
        Self { strategy, blas2: Some(Blas2::new()), ..self }
    }

    /// The CPU threads. The default, 0, shares rayon's pool; 1 stays on the calling thread.
    /// It is capped at 64, or at the number of cores if that is more.
    ///
    /// With a GPU, up to so many copy the data to and from pinned memory.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The CPU's instruction set, instead of the best that it has.
    pub fn simd_level(self, level: SimdLevel) -> Self {
        Self { simd_level: Some(level), ..self }
    }

    /// The GPUs that share each batch, by ordinal, instead of the first. They must all open.
    ///
    /// [`Backend::Auto`] then works on them, as [`Backend::Cuda`] does.
    pub fn devices(self, ordinals: impl IntoIterator<Item = usize>) -> Self {
        Self { devices: ordinals.into_iter().collect(), ..self }
    }

    /// The kernels that [`Engine::map`] runs on a GPU.
    #[cfg(feature = "cuda")]
    pub fn kernels(self, kernels: crate::cuda::MapKernels) -> Self {
        Self { kernels: Some(kernels), ..self }
    }

    /// Whether reports hold [`error_estimates`](crate::Report::error_estimates).
    pub fn error_estimates(self, error_estimates: bool) -> Self {
        Self { error_estimates, ..self }
    }

    /// Lowers the relative error from which a result is not ok. The default, and the most, is 1/8.
    ///
    /// Matrices whose quick bound misses it are worked on again in twice the precision.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Starts the threads, and opens the GPUs if they were asked for.
    pub fn build(self) -> Result<Engine> {
        let limit = self.tolerance.map(task::limit).transpose()?;
        let gpu = match (self.backend, &self.devices[..]) {
            (Backend::Cpu, _) | (Backend::Auto, []) => None,
            (Backend::Cuda, []) => Some(Gpu::open(&[0])?),
            (_, ordinals) => Some(Gpu::open(ordinals)?),
        };
        let cpu = Cpu::new(self.simd_level.unwrap_or_default(), self.threads, self.blas2)?;
        let Self { strategy, error_estimates, kernels, .. } = self;
        Ok(Engine { strategy, limit, error_estimates, cpu, gpu, kernels })
    }
}
