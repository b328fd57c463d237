//! Runs a task on device memory: the one place that knows the batched kernels' parameters.

use super::field_launcher::{self, FieldLauncher};
use super::{Argument, Device, Kernel, Launch, Stream};
use crate::blas::cuda::Kernels;
use crate::blas::{Place, Processor};
use crate::task::Task;
use crate::{Result, Strategy, blas2};
use batchmat_kernels::geometry::choice::Choice;
use batchmat_kernels::geometry::{blocked, careful};
use batchmat_math::careful::room_len;
use batchmat_math::op::Problem;
use batchmat_math::operand::{INPUTS, List, OUTPUT};
use batchmat_math::rules::MEDIUM;
use std::sync::Arc;

/// Beyond this many blocks per multiprocessor, each block takes several spans.
const BLOCKS_PER_MULTIPROCESSOR: usize = 256;
/// The same for the careful launch, whose blocks mostly just read statuses.
const CAREFUL_BLOCKS_PER_MULTIPROCESSOR: usize = 32;
/// The least entries that a careful block looks after, so that starting it costs little beside them.
const CAREFUL_ENTRIES: usize = 4096;
/// The scratch memory that the careful blocks of large matrices share, unless one needs more.
const CAREFUL_SCRATCH_BYTES: usize = 64 << 20;

/// The kernels of a task, ready to launch.
#[derive(Debug)]
pub(crate) struct Launcher {
    pub task: Task,
    fast: Fast,
    careful: Option<Kernel>,
    /// What repeats the result of a shared input, if the task has only that one.
    repeat: Option<Kernel>,
    multiprocessors: usize,
}

#[derive(Debug)]
enum Fast {
    One(Kernel, Box<Choice>),
    Blas2(Arc<Kernels>),
    /// It has a careful launch of its own.
    Complex(Box<FieldLauncher>),
}

/// The device arrays of a job. An input that the task lacks, `errors` and `scratch` may be null.
#[derive(Clone, Copy)]
pub(crate) struct Arrays<'a> {
    pub operands: List<Argument<'a>>,
    /// Whether each input is one record for the whole batch.
    pub shared: [bool; INPUTS],
    /// Whether each stands for its conjugates.
    pub conjugated: [bool; INPUTS],
    pub statuses: Argument<'a>,
    pub errors: Argument<'a>,
    pub scratch: Argument<'a>,
}

/// The fast kernel of a task that does not use `blas2`.
fn choose(task: Task) -> Choice {
    let (problem, bytes) = (task.problem, task.precision.bytes());
    match task.strategy {
        _ if task.is_soa => Choice::soa(problem),
        Strategy::Warp => Choice::warp(problem, bytes),
        Strategy::Block => Choice::block(problem, bytes),
        _ => Choice::best(problem, bytes),
    }
}

/// The device memory that `task` needs beside its arrays, for `count` matrices.
pub(super) fn scratch_bytes(task: Task, count: usize) -> usize {
    if task.parts > 1 {
        return field_launcher::scratch_bytes(task.field_problem(), task.element(), count);
    }
    let has_rooms = task.n() > MEDIUM && task.problem.op.question().is_some();
    let room = if has_rooms { room_bytes(task) * careful_rooms(task).min(count) } else { 0 };
    fast_scratch_bytes(task, count).max(room)
}

/// That of the fast path, which the careful path uses after it.
pub(super) fn fast_scratch_bytes(task: Task, count: usize) -> usize {
    if task.strategy == Strategy::Blas2 {
        return blas2::scratch_bytes(task, count);
    }
    choose(task).scratch_bytes.saturating_mul(count.min(blocked::MOST_WITH_SCRATCH))
}

fn room_bytes(task: Task) -> usize {
    room_len(task.n(), 1) * size_of::<f64>()
}

/// The most careful blocks of large matrices.
fn careful_rooms(task: Task) -> usize {
    (CAREFUL_SCRATCH_BYTES / room_bytes(task)).clamp(1, blocked::MOST_WITH_SCRATCH)
}

impl Launcher {
    pub fn new(device: &Device, task: Task) -> Result<Self> {
        let (op, bits) = (task.problem.op, 8 * task.precision.bytes());
        let load =
            |name, tile, size| Kernel::built_in(device, &format!("{name}_{tile}_f{bits}_{size}"));
        let fast = if task.parts > 1 {
            Fast::Complex(FieldLauncher::new(device, task.field_problem(), task.element())?.into())
        } else if task.strategy == Strategy::Blas2 {
            let kernels = Kernels::new(device);
            for name in blas2::KERNELS {
                kernels.load(name, task.precision)?;
            }
            Fast::Blas2(kernels.into())
        } else {
            let mut choice = choose(task);
            let (bytes, multiprocessors) = (task.precision.bytes(), device.multiprocessors());
            choice.staging =
                choice.staging.map(|it| it.prefetching(choice.tiling, bytes, multiprocessors));
            let kernel = load(choice.operation, choice.tile, choice.size)?;
            kernel.allow_shared_bytes(choice.tiling.shared_bytes)?;
            Fast::One(kernel, choice.into())
        };
        let group = if task.n() > MEDIUM { "block" } else { "subwarp" };
        let careful = op
            .question()
            .filter(|_| task.parts == 1)
            .map(|_| load("careful", group, 0))
            .transpose()?;
        let is_unary = task.operands()[1].stride == 0;
        let repeat = is_unary.then(|| Kernel::built_in(device, "repeat")).transpose()?;
        Ok(Self { task, fast, careful, repeat, multiprocessors: device.multiprocessors() })
    }

    /// Queues the task on `count` matrices.
    ///
    /// # Safety
    /// Each array that the task uses has `count` records, or one if it is shared, which a structure
    /// of arrays is not. Those that it writes are given for writing. The output is either the first
    /// input or apart from all. The scratch has [`scratch_bytes`], from the start of a buffer that is
    /// given for writing.
    pub unsafe fn queue(&self, stream: &Stream, count: usize, arrays: Arrays<'_>) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        if let Some(repeat) = self.repeat.as_ref().filter(|_| arrays.shared[0]) {
            let Arrays { operands: [.., output], statuses, errors, .. } = arrays;
            let words = self.task.record_bytes()[OUTPUT] / size_of::<u32>();
            let arguments =
                [output, statuses, errors, Argument::value(&count), Argument::value(&words)];
            // SAFETY: the caller vouches for the arrays, and these are the kernel's parameters.
            return unsafe {
                self.queue(stream, 1, Arrays { shared: [false; _], ..arrays })?;
                repeat.launch(stream, Launch::over(count * words), arguments)
            };
        }
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            self.queue_fast(stream, count, arrays)?;
            self.queue_careful(stream, count, arrays)
        }
    }

    unsafe fn queue_fast(&self, stream: &Stream, count: usize, arrays: Arrays<'_>) -> Result<()> {
        let Arrays { operands: [first, second, third, output], statuses, errors, .. } = arrays;
        let (problem, scratch) =
            (Problem { shared: arrays.shared, ..self.task.problem }, arrays.scratch);
        match &self.fast {
            Fast::Complex(launcher) => {
                let problem =
                    Task { problem, conjugated: arrays.conjugated, ..self.task }.field_problem();
                // SAFETY: the caller vouches for the arrays.
                unsafe {
                    launcher.queue(
                        stream,
                        (problem, count),
                        arrays.operands,
                        ([statuses, errors], scratch),
                    )
                }
            }
            Fast::Blas2(kernels) => {
                let [input, output, statuses, errors, scratch] =
                    [first, output, statuses, errors, scratch].map(Place::Device);
                let arrays = blas2::Arrays { input, output, statuses, errors, scratch };
                let processor = Processor::Gpu(stream.clone(), kernels.clone());
                // SAFETY: the caller vouches for the arrays.
                unsafe { blas2::invert(&processor, self.task, count, arrays) }
            }
            Fast::One(kernel, choice) => {
                let Choice { tiling, staging, loops, scratch_bytes, .. } = &**choice;
                // A kernel without scratch memory works in shared memory.
                let (scratch, most_blocks) = match scratch_bytes {
                    // Its grid could pass the limit only with terabytes of matrices.
                    _ if !loops => (Argument::null(), usize::MAX),
                    0 => (Argument::null(), self.multiprocessors * BLOCKS_PER_MULTIPROCESSOR),
                    _ => (scratch, blocked::MOST_WITH_SCRATCH),
                };
                let last = staging.as_ref().map_or(scratch, Argument::value);
                let launch = Launch::tiled(
                    count.div_ceil(tiling.matrices).min(most_blocks),
                    tiling.threads,
                    tiling.shared_bytes,
                );
                let (count, problem) = (Argument::value(&count), Argument::value(&problem));
                // SAFETY: these are the kernel's parameters and its tiling.
                unsafe {
                    kernel.launch(
                        stream,
                        launch,
                        [first, second, third, output, statuses, errors, count, problem, last],
                    )
                }
            }
        }
    }

    unsafe fn queue_careful(
        &self,
        stream: &Stream,
        count: usize,
        arrays: Arrays<'_>,
    ) -> Result<()> {
        let Some(kernel) = &self.careful else { return Ok(()) };
        let Arrays { operands: [first, second, third, output], statuses, errors, .. } = arrays;
        let (problem, scratch) =
            (Problem { shared: arrays.shared, ..self.task.problem }, arrays.scratch);
        let (n, operands) = (self.task.n(), problem.sharing(self.task.operands()));
        let (most_blocks, threads, shared_bytes) = match n {
            ..=MEDIUM => (
                self.multiprocessors * CAREFUL_BLOCKS_PER_MULTIPROCESSOR,
                32,
                careful::shared_bytes(n),
            ),
            _ => (
                careful_rooms(self.task),
                careful::THREADS,
                careful::THREADS / 32 * size_of::<u32>(),
            ),
        };
        let share = count.div_ceil(most_blocks).max(CAREFUL_ENTRIES / (n * n));
        let share =
            if share > careful::SCANNED { share.next_multiple_of(careful::SCANNED) } else { share };
        let launch = Launch::tiled(count.div_ceil(share), threads, shared_bytes);
        let (count, problem) = (Argument::value(&count), Argument::value(&problem));
        let (operands, share) = (Argument::value(&operands), Argument::value(&share));
        let arguments = [
            first, second, third, output, statuses, errors, count, problem, operands, share,
            scratch,
        ];
        // SAFETY: these are the kernel's parameters and its launch.
        unsafe { kernel.launch(stream, launch, arguments) }
    }
}
