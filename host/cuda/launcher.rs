//! Runs a task on device memory: the one place that knows the batched kernels' parameters.

use super::{Argument, Device, Kernel, Launch, Stream};
use crate::blas::cuda::Kernels;
use crate::blas::{Place, Processor};
use crate::precision::Precision;
use crate::task::{Operation, Task};
use crate::{Result, Strategy, blas2};
use batchmat_kernels::geometry::{
    SOA_TILING, Tiling, WarpShape, block, crew, staged_tiling, team_tiling, thread_tiling,
};
use batchmat_math::routine::Family;
use std::sync::Arc;

/// Beyond this many blocks per multiprocessor, each block takes several tiles.
const BLOCKS_PER_MULTIPROCESSOR: usize = 256;

/// The kernels of a task, ready to launch.
#[derive(Debug)]
pub(super) struct Launcher {
    pub task: Task,
    launches: Launches,
}

#[derive(Debug)]
enum Launches {
    One { kernel: Kernel, tiling: Tiling, most_blocks: usize },
    Blas2(Arc<Kernels>),
}

/// The device arrays of a job. `second`, `errors` and `scratch` may be null.
pub(super) struct Arrays<'a> {
    pub first: Argument<'a>,
    pub second: Argument<'a>,
    pub output: Argument<'a>,
    pub statuses: Argument<'a>,
    pub errors: Argument<'a>,
    pub scratch: Argument<'a>,
}

/// The device memory that `task` needs beside its arrays, for `count` matrices.
pub(super) fn scratch_bytes(task: Task, count: usize) -> usize {
    match task.operation {
        Operation::Invert(Strategy::Blas2) => blas2::scratch_bytes(task, count),
        _ if task.is_for_crews() => {
            let (_, each) = crew::tiling(task.n, task.precision.bytes());
            each.saturating_mul(count.min(crew::MOST_WITH_SCRATCH))
        }
        _ => 0,
    }
}

impl Launcher {
    pub fn new(device: &Device, task: Task) -> Result<Self> {
        let (n, bytes) = (task.n, task.precision.bytes());
        let (family, size, tiling) = match task.operation {
            operation if task.is_for_crews() => {
                let family = match operation {
                    Operation::Invert(_) | Operation::InvertSoa => "invert_crew",
                    Operation::Routine(routine) if routine.family() == Family::Lu => "lu_crew",
                    Operation::Routine(_) => "symmetric_crew",
                };
                (family, 0, crew::tiling(n, bytes).0)
            }
            Operation::Invert(Strategy::Block) => {
                ("invert_block", block::height(n), block::tiling(n, bytes))
            }
            Operation::Invert(Strategy::Thread) => {
                ("invert_thread", n, thread_tiling(n * n, bytes))
            }
            Operation::Invert(Strategy::Blas2) => {
                let kernels = Kernels::new(device);
                for name in blas2::KERNELS {
                    kernels.load(name, task.precision)?;
                }
                return Ok(Self { task, launches: Launches::Blas2(kernels.into()) });
            }
            Operation::Invert(_) => {
                let shape = WarpShape::new(n, bytes);
                ("invert_warp", shape.width, shape.tiling(n, bytes))
            }
            Operation::InvertSoa => ("invert_soa", n, SOA_TILING),
            Operation::Routine(routine) => {
                match (routine.family(), staged_tiling(routine, bytes)) {
                    (Family::Lu, Some(tiling)) => ("lu_thread", n, tiling),
                    (Family::Symmetric, Some(tiling)) => ("symmetric_thread", n, tiling),
                    (Family::Product, Some(tiling)) => ("product_thread", 0, tiling),
                    (Family::Lu, None) => ("lu_team", 0, team_tiling(routine, bytes)),
                    (Family::Symmetric, None) => ("symmetric_team", 0, team_tiling(routine, bytes)),
                    (Family::Product, None) => ("product_team", 0, team_tiling(routine, bytes)),
                }
            }
        };
        let float = match task.precision {
            Precision::Single => "f32",
            Precision::Double => "f64",
        };
        let kernel = Kernel::built_in(device, &format!("{family}_{float}_{size}"))?;
        kernel.allow_shared_bytes(tiling.shared_bytes)?;
        let most_blocks = match scratch_bytes(task, 1) {
            0 => device.multiprocessors() * BLOCKS_PER_MULTIPROCESSOR,
            _ => crew::MOST_WITH_SCRATCH,
        };
        Ok(Self { task, launches: Launches::One { kernel, tiling, most_blocks } })
    }

    /// Queues the task on `count` matrices.
    ///
    /// # Safety
    /// Each array that the task uses has `count` records, and those that it writes are given for
    /// writing. The output is either the first operand or apart from both. The scratch has
    /// [`scratch_bytes`], from the start of a buffer that is given for writing.
    pub unsafe fn queue(&self, stream: &Stream, count: usize, arrays: Arrays<'_>) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let Arrays { first, second, output, statuses, errors, scratch } = arrays;
        let (kernel, tiling, most_blocks) = match &self.launches {
            Launches::One { kernel, tiling, most_blocks } => (kernel, tiling, *most_blocks),
            Launches::Blas2(kernels) => {
                let [input, output, statuses, scratch] =
                    [first, output, statuses, scratch].map(Place::Device);
                let errors = Place::Device(errors);
                let arrays = blas2::Arrays { input, output, statuses, errors, scratch };
                let processor = Processor::Gpu(stream.clone(), kernels.clone());
                // SAFETY: the caller vouches for the arrays.
                return unsafe { blas2::invert(&processor, self.task, count, arrays) };
            }
        };
        let blocks = count.div_ceil(tiling.matrices).min(most_blocks);
        let launch = Launch {
            shared_bytes: tiling.shared_bytes as u32,
            ..Launch::new(blocks as u32, tiling.threads as u32)
        };
        let (count, n) = (count as u64, self.task.n as u32);
        let sizes = match &self.task.operation {
            Operation::Invert(_) | Operation::InvertSoa => Argument::value(&n),
            Operation::Routine(routine) => Argument::value(routine),
        };
        // Only crews have the last parameter, and without it they work in shared memory.
        let scratch = if scratch_bytes(self.task, 1) == 0 { Argument::null() } else { scratch };
        let count = Argument::value(&count);
        let arguments = [first, second, output, statuses, errors, count, sizes, scratch];
        // SAFETY: these are the kernel's parameters and its tiling.
        unsafe { kernel.launch(stream, launch, arguments) }
    }
}
