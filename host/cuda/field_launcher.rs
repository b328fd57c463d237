//! Runs a decomposition, least squares or a complex operation on device memory: the one place that knows
//! their kernels' parameters.

use super::{Argument, Device, Kernel, Launch, Stream};
use crate::precision::Element;
use crate::{Error, Result};
use batchmat_kernels::geometry::field::{CAREFUL_THREADS, Staging, fixed_size, shape};
use batchmat_math::field::{Algorithm, Problem, careful};
use batchmat_math::operand::List;

/// The scratch memory that the threads of a launch share, unless one needs more.
const FAST_SCRATCH_BYTES: usize = 256 << 20;
const CAREFUL_SCRATCH_BYTES: usize = 16 << 20;

/// The kernels of a problem and of those that differ only in their operands' number and order.
#[derive(Debug)]
pub(crate) struct FieldLauncher {
    element: Element,
    fast: Kernel,
    careful: Option<Kernel>,
}

/// The threads that work in scratch memory, and the bytes of each one's room.
#[derive(Clone, Copy)]
struct Workers(usize, usize);

impl Workers {
    fn within(most_bytes: usize, room_bytes: usize, count: usize) -> Self {
        Self((most_bytes / room_bytes.max(1)).max(1).min(count), room_bytes)
    }

    /// Those of the fast launch, if its records do not fit in shared memory.
    fn fast(problem: Problem, Element { precision, parts }: Element, count: usize) -> Self {
        Self::within(FAST_SCRATCH_BYTES, problem.room_len() * parts * precision.bytes(), count)
    }

    fn careful(problem: Problem, element: Element, count: usize) -> Self {
        Self::within(
            CAREFUL_SCRATCH_BYTES,
            careful::room_len(problem, element.parts) * size_of::<f64>(),
            count,
        )
    }

    fn bytes(self) -> usize {
        self.0 * self.1
    }
}

/// The device memory that `problem` needs beside its arrays, for `count` matrices.
pub(super) fn scratch_bytes(problem: Problem, element: Element, count: usize) -> usize {
    let is_staged = Staging::fitting(problem, element.parts, element.precision.bytes()).is_some();
    let fast = if is_staged { 0 } else { Workers::fast(problem, element, count).bytes() };
    if problem.kind.may_doubt() {
        fast.max(Workers::careful(problem, element, count).bytes())
    } else {
        fast
    }
}

impl FieldLauncher {
    pub fn new(device: &Device, problem: Problem, element: Element) -> Result<Self> {
        if !cfg!(any(feature = "cli", feature = "cuda-full")) {
            let advice = "complex matrices, least squares and decompositions need batchmat's feature `cuda-full`";
            return Err(Error::CudaUnavailable(advice.into()));
        }
        let (letter, bits) =
            (if element.parts == 1 { 'f' } else { 'c' }, 8 * element.precision.bytes());
        let load =
            |name, size| Kernel::built_in(device, &format!("{name}_field_{letter}{bits}_{size}"));
        let name = match problem.kind.algorithm() {
            Algorithm::Inverse => "invert",
            Algorithm::General => "general",
            Algorithm::Definite => "definite",
            Algorithm::Product => "product",
            Algorithm::Qr => "qr",
            Algorithm::LeastSquares => "lstsq",
            Algorithm::Eigen => "eigen",
            Algorithm::Svd => "svd",
        };
        let fast = load(name, fixed_size(problem, element.parts, element.precision.bytes()))?;
        fast.allow_shared_bytes(batchmat_kernels::geometry::MOST_SHARED_BYTES)?;
        let careful = problem.kind.may_doubt().then(|| load("careful", 0)).transpose()?;
        Ok(Self { element, fast, careful })
    }

    /// Queues `problem` on `count` matrices.
    ///
    /// # Safety
    /// The problem has the launcher's algorithm and size. Each of its `operands` has `count` records, or one if
    /// it is shared, and `outcomes` a status and, unless that is null, an estimate for each. What is written is given
    /// for writing, and is apart from the rest unless it replaces the first input. The scratch has [`scratch_bytes`].
    pub unsafe fn queue(
        &self,
        stream: &Stream,
        (problem, count): (Problem, usize),
        [first, second, third, output]: List<Argument<'_>>,
        ([statuses, errors], scratch): ([Argument<'_>; 2], Argument<'_>),
    ) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let (Element { precision, parts }, bytes) = (self.element, self.element.precision.bytes());
        let fitting = Staging::fitting(problem, parts, precision.bytes());
        let staging = fitting.map_or_else(Staging::none, |(staging, _)| staging);
        let launch = |kernel: &Kernel, launch, workers: usize| {
            let (count, problem) = (Argument::value(&count), Argument::value(&problem));
            let (staging, workers) = (Argument::value(&staging), Argument::value(&workers));
            let arguments = [
                first, second, third, output, statuses, errors, count, problem, staging, workers,
                scratch,
            ];
            // SAFETY: these are the kernel's parameters, and the caller vouches for the arrays.
            unsafe { kernel.launch(stream, launch, arguments) }
        };
        let in_scratch = |kernel, Workers(workers, _), threads: usize| {
            launch(kernel, Launch::tiled(workers.div_ceil(threads), threads, 0), workers)
        };
        match fitting {
            Some((_, it)) => launch(
                &self.fast,
                Launch::tiled(count.div_ceil(it.matrices), it.threads, it.shared_bytes),
                0,
            )?,
            None => in_scratch(
                &self.fast,
                Workers::fast(problem, self.element, count),
                shape(0, bytes).threads,
            )?,
        }
        let Some(careful) = &self.careful else { return Ok(()) };
        in_scratch(careful, Workers::careful(problem, self.element, count), CAREFUL_THREADS)
    }
}
