//! A chosen back end, with the threads and buffers that it reuses.

mod builder;
#[cfg_attr(not(feature = "cuda"), path = "no_gpu.rs")]
mod gpu;
mod mixed;
mod operations;
mod soa;

pub use builder::EngineBuilder;
pub use gpu::devices;

use crate::batch::{Input, Output};
use crate::cpu::Cpu;
use crate::job::Job;
use crate::task::Task;
use crate::{Backend, Real, Report, Result, SimdLevel, Strategy, report};
use batchmat_math::operand::INPUTS;
use bytemuck::{cast_slice, cast_slice_mut};
use gpu::Gpu;

/// Works on batches in host memory with a chosen back end and strategy.
///
/// It keeps its threads and its GPU buffers between calls, and several threads may share it.
///
/// ```
/// use batchmat::{Backend, Engine};
///
/// let engine = Engine::builder().backend(Backend::Cpu).threads(2).build()?;
/// let a = [[[0.0, 2.0], [4.0, 0.0]]; 1000];
/// let mut x = [[[0.0f32; 2]; 2]; 1000];
/// engine.invert(&a, &mut x)?.all_ok()?;
/// assert_eq!(x[999], [[0.0, 0.25], [0.5, 0.0]]);
/// # Ok::<(), batchmat::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Engine {
    strategy: Strategy,
    limit: Option<f32>,
    error_estimates: bool,
    cpu: Cpu,
    /// If there is one, it does all the work.
    gpu: Option<Gpu>,
}

impl Engine {
    /// An engine on `backend`, with the default settings.
    pub fn new(backend: Backend) -> Result<Self> {
        Self::builder().backend(backend).build()
    }

    /// The default settings, to change and then build.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::default()
    }

    /// The instruction set that the CPU back end uses.
    pub fn simd_level(&self) -> SimdLevel {
        self.cpu.level()
    }

    /// The threads that the CPU back end uses on a large batch.
    pub fn threads(&self) -> usize {
        self.cpu.threads()
    }

    /// The back end that does the work: never `Auto`.
    #[inline]
    pub fn backend(&self) -> Backend {
        if self.gpu.is_some() { Backend::Cuda } else { Backend::Cpu }
    }

    /// The same as [`Engine::backend`], at any size of input.
    #[deprecated = "the back end does not depend on the size; use `Engine::backend`"]
    pub fn backend_for(&self, _input_bytes: usize) -> Backend {
        self.backend()
    }

    /// Runs `task` on the output's count of records. Without a first input, the output starts as that.
    #[inline(always)]
    fn run<T: Real>(
        &self,
        mut task: Task,
        inputs: [Option<&Input<'_, T>>; INPUTS],
        output: &mut Output<'_, T>,
    ) -> Result<Report> {
        task.problem.limit = self.limit.unwrap_or(task.problem.limit);
        let mut statuses = report::all_ok(output.shape.count);
        let mut error_estimates = self.error_estimates.then(|| vec![0.0; output.shape.count]);
        let by_columns = std::array::from_fn(|o| match inputs.get(o) {
            Some(Some(input)) => input.by_columns,
            Some(None) if o > 0 => false,
            _ => output.by_columns,
        });
        let bytes = |o: usize| inputs[o].map(|input| cast_slice(&input.data));
        // An input that the task does not have is empty, and aligned for either type.
        let absent = |o: usize| (o > 0).then(|| cast_slice::<u64, u8>(&[]));
        let job = Job {
            task,
            inputs: std::array::from_fn(|o| bytes(o).or(absent(o))),
            output: cast_slice_mut(output.elements()),
            by_columns,
            doubtful: Vec::new(),
            statuses: &mut statuses,
            errors: error_estimates.as_deref_mut().unwrap_or_default(),
        };
        match &self.gpu {
            Some(gpu) => gpu.run(job, self.threads())?,
            None => self.cpu.run(job)?,
        }
        Ok(Report { statuses, error_estimates, backend: self.backend() })
    }
}
