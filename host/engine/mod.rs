//! A chosen back end, with the threads and buffers that it reuses.

mod builder;
mod cholesky;
mod decompositions;
mod foreign;
#[cfg_attr(not(feature = "cuda"), path = "no_gpu.rs")]
mod gpu;
mod map;
mod mixed;
mod operations;
mod product;
mod shared;
mod soa;
mod symmetric;

pub use builder::EngineBuilder;
pub use gpu::devices;

use crate::batch::{Input, Output};
use crate::cpu::{Cpu, Kernels};
use crate::field_job::FieldJob;
use crate::job::Job;
use crate::task::Task;
use crate::{Backend, Field, Report, Result, SimdLevel, Strategy, report};
use batchmat_math::operand::{INPUTS, OUTPUT};
use bytemuck::{cast_slice, cast_slice_mut};
use gpu::{Gpu, MapKernels};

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
    kernels: Option<MapKernels>,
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

    /// Checks the shapes of the named `inputs` and of the output, and runs `task`.
    ///
    /// An input that the task has after these is the output, as it starts.
    #[inline(always)]
    fn call<T: Field, const N: usize>(
        &self,
        (task, kernels): (Task, Kernels),
        inputs: [(&'static str, &Input<'_, T>); N],
        output: &mut Output<'_, T>,
    ) -> Result<Report> {
        let (operands, batch) = (task.operands(), inputs.iter().find(|(_, it)| !it.is_shared));
        let count = batch.map_or(output.shape.count, |(_, input)| input.shape.count);
        for ((name, input), operand) in inputs.iter().zip(operands) {
            input.expect(name, operand, count)?;
        }
        output.expect("output", operands[OUTPUT], count)?;
        self.run((task, kernels), inputs.map(|(_, input)| Some(input)), output)
    }

    /// Runs `task` on the output's count of records. The output starts as any input that is not given.
    #[inline(always)]
    fn run<T: Field, const N: usize>(
        &self,
        (mut task, kernels): (Task, Kernels),
        inputs: [Option<&Input<'_, T>>; N],
        output: &mut Output<'_, T>,
    ) -> Result<Report> {
        let own_factors = match inputs.first() {
            Some(&Some(first)) if self.is_foreign(first) => {
                self.factor_again((task, kernels), first)?
            }
            _ => None,
        };
        let input =
            |o: usize| own_factors.as_ref().filter(|_| o == 0).or(inputs.get(o).copied().flatten());
        task.problem.limit = self.limit.unwrap_or(task.problem.limit);
        task.problem.shared = std::array::from_fn(|o| input(o).is_some_and(|it| it.is_shared));
        task.conjugated = std::array::from_fn(|o| input(o).is_some_and(|it| it.is_conjugated));
        let mut report = self.ok_report(output.shape.count);
        let is_absent = task.operands().map(|operand| operand.rows == 0);
        let by_columns = std::array::from_fn(|o| {
            input(o).map_or(output.by_columns && !is_absent[o], |input| input.by_columns)
        });
        // An input that the task does not have is empty, and aligned for either type.
        let absent = |o: usize| is_absent[o].then(|| cast_slice::<u64, u8>(&[]));
        let job = Job {
            task,
            inputs: std::array::from_fn(|o| input(o).map(|it| cast_slice(&it.data)).or(absent(o))),
            output: cast_slice_mut(output.elements()),
            by_columns,
            doubtful: Vec::new(),
            statuses: &mut report.statuses,
            errors: report.error_estimates.as_deref_mut().unwrap_or_default(),
        };
        if task.problem.shared == [false; INPUTS] {
            self.run_job(job, kernels)?;
        } else {
            self.run_shared(job, kernels)?;
        }
        Ok(report)
    }

    /// The report that a call on `count` items starts from.
    #[inline(always)]
    fn ok_report(&self, count: usize) -> Report {
        Report {
            statuses: report::all_ok(count),
            error_estimates: self.error_estimates.then(|| vec![0.0; count]),
            backend: self.backend(),
        }
    }

    #[inline(always)]
    fn run_job(&self, job: Job<'_>, kernels: Kernels) -> Result<()> {
        match &self.gpu {
            Some(gpu) if job.task.parts > 1 => gpu.run(FieldJob::of(job), self.threads()),
            Some(gpu) => gpu.run(job, self.threads()),
            None => kernels.run(&self.cpu, job),
        }
    }
}
