//! The kinds of job, as the pipeline sees them.

use super::field_launcher::{self, FieldLauncher};
use super::launcher::{self, Arrays, Launcher};
use super::map_launcher::{Function, MapKernels, MapLauncher};
use super::{Argument, Device, Stream};
use crate::field_job::FieldJob;
use crate::job::Job;
use crate::map_job::MapJob;
use crate::{Result, Status};
use batchmat_math::operand::OUTPUT;

/// How one of a job's operands travels.
#[derive(Clone, Copy)]
pub(crate) struct Travel {
    pub record_bytes: usize,
    pub is_shared: bool,
    pub goes_up: bool,
    pub comes_down: bool,
}

/// Work on host memory that can pass through a GPU in parts.
pub(crate) trait Transfer: Send + Sized {
    /// Its kernels on one device.
    type Launcher;

    fn count(&self) -> usize;
    /// It may be divided only at multiples of this count.
    fn granule(&self) -> usize {
        1
    }
    /// Takes off the first `count` records, or all that are left.
    fn take(&mut self, count: usize) -> Self;

    fn travels(&self) -> Vec<Travel>;
    fn wants_errors(&self) -> bool;
    /// Copies an operand that goes up.
    fn read(&self, o: usize, to: &mut [u8]);
    /// Takes an operand that has come down.
    fn write(&mut self, o: usize, from: &[u8]);
    fn outcomes(&mut self) -> (&mut [Status], &mut [f32]);

    /// The scratch memory that grows with a chunk, for each record.
    fn scratch_bytes_each(&self) -> usize {
        0
    }
    /// All that a chunk of `count` records needs.
    fn scratch_bytes(&self, _count: usize) -> usize {
        0
    }
    fn launcher(&self, device: &Device) -> Result<Self::Launcher>;

    /// Queues the work on a chunk of `count` records.
    ///
    /// # Safety
    /// The `arrays` are apart, are given for writing, and are as long as this job's would be.
    unsafe fn queue(
        &self,
        launcher: &Self::Launcher,
        stream: &Stream,
        count: usize,
        arrays: ChunkArrays<'_>,
    ) -> Result<()>;
}

/// A chunk on the device. An empty array is null.
pub(crate) struct ChunkArrays<'a> {
    pub operands: Vec<Argument<'a>>,
    pub statuses: Argument<'a>,
    pub errors: Argument<'a>,
    pub scratch: Argument<'a>,
}

impl Transfer for Job<'_> {
    type Launcher = Launcher;

    fn count(&self) -> usize {
        self.count()
    }

    fn granule(&self) -> usize {
        self.task.granule()
    }

    fn take(&mut self, count: usize) -> Self {
        self.take(count)
    }

    fn travels(&self) -> Vec<Travel> {
        let travel = |(o, record_bytes)| Travel {
            record_bytes,
            is_shared: self.task.is_shared(o),
            goes_up: o != OUTPUT,
            comes_down: o == OUTPUT,
        };
        self.task.record_bytes().into_iter().enumerate().map(travel).collect()
    }

    fn wants_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    fn read(&self, o: usize, to: &mut [u8]) {
        self.read_input(o, to);
    }

    fn write(&mut self, _: usize, from: &[u8]) {
        self.write_output(from);
    }

    fn outcomes(&mut self) -> (&mut [Status], &mut [f32]) {
        (self.statuses, self.errors)
    }

    fn scratch_bytes_each(&self) -> usize {
        launcher::fast_scratch_bytes(self.task, 1)
    }

    fn scratch_bytes(&self, count: usize) -> usize {
        launcher::scratch_bytes(self.task, count)
    }

    fn launcher(&self, device: &Device) -> Result<Launcher> {
        Launcher::new(device, self.task)
    }

    unsafe fn queue(
        &self,
        launcher: &Launcher,
        stream: &Stream,
        count: usize,
        arrays: ChunkArrays<'_>,
    ) -> Result<()> {
        let ChunkArrays { operands, statuses, errors, scratch } = arrays;
        let (operands, shared) = (std::array::from_fn(|o| operands[o]), self.task.problem.shared);
        // SAFETY: the caller's promise.
        unsafe {
            launcher.queue(
                stream,
                count,
                Arrays { operands, shared, conjugated: [false; _], statuses, errors, scratch },
            )
        }
    }
}

/// A job whose operands are those of the function.
pub(super) struct MapTransfer<'a> {
    pub job: MapJob<'a>,
    pub function: Function,
    pub kernels: MapKernels,
}

impl Transfer for MapTransfer<'_> {
    type Launcher = MapLauncher;

    fn count(&self) -> usize {
        self.job.count()
    }

    fn take(&mut self, count: usize) -> Self {
        Self { job: self.job.take(count), ..*self }
    }

    fn travels(&self) -> Vec<Travel> {
        let operands = self.job.operands.iter().zip(self.function.records);
        let travels = operands.map(|(operand, record)| Travel {
            record_bytes: operand.item_bytes,
            is_shared: operand.is_shared,
            goes_up: record.is_read,
            comes_down: record.is_written,
        });
        travels.collect()
    }

    fn wants_errors(&self) -> bool {
        !self.job.errors.is_empty()
    }

    fn read(&self, o: usize, to: &mut [u8]) {
        to.copy_from_slice(self.job.operands[o].memory.bytes());
    }

    fn write(&mut self, o: usize, from: &[u8]) {
        self.job.write(o, from);
    }

    fn outcomes(&mut self) -> (&mut [Status], &mut [f32]) {
        (self.job.statuses, self.job.errors)
    }

    fn launcher(&self, device: &Device) -> Result<MapLauncher> {
        MapLauncher::new(device, self.kernels, self.function)
    }

    unsafe fn queue(
        &self,
        launcher: &MapLauncher,
        stream: &Stream,
        count: usize,
        arrays: ChunkArrays<'_>,
    ) -> Result<()> {
        let shared = self.job.operands.iter().map(|operand| operand.is_shared);
        let (operands, outcomes) =
            (arrays.operands.into_iter().zip(shared), [arrays.statuses, arrays.errors]);
        // SAFETY: the caller's promise.
        unsafe { launcher.queue(stream, (count, self.job.limit), operands, outcomes) }
    }
}

impl Transfer for FieldJob<'_> {
    type Launcher = FieldLauncher;

    fn count(&self) -> usize {
        self.count()
    }

    fn take(&mut self, count: usize) -> Self {
        self.take(count)
    }

    fn travels(&self) -> Vec<Travel> {
        let travel = |(o, len): (usize, usize)| Travel {
            record_bytes: len * self.element.precision.bytes(),
            is_shared: self.items.operands[o].is_shared,
            goes_up: !self.problem.kind.writes(o),
            comes_down: self.problem.kind.writes(o),
        };
        self.problem.record_lens(self.element.parts).into_iter().enumerate().map(travel).collect()
    }

    fn wants_errors(&self) -> bool {
        !self.items.errors.is_empty()
    }

    fn read(&self, o: usize, to: &mut [u8]) {
        to.copy_from_slice(self.records(o));
    }

    fn write(&mut self, o: usize, from: &[u8]) {
        self.items.write(o, from);
    }

    fn outcomes(&mut self) -> (&mut [Status], &mut [f32]) {
        (self.items.statuses, self.items.errors)
    }

    fn scratch_bytes(&self, count: usize) -> usize {
        field_launcher::scratch_bytes(self.problem, self.element, count)
    }

    fn launcher(&self, device: &Device) -> Result<FieldLauncher> {
        FieldLauncher::new(device, self.problem, self.element)
    }

    unsafe fn queue(
        &self,
        launcher: &FieldLauncher,
        stream: &Stream,
        count: usize,
        arrays: ChunkArrays<'_>,
    ) -> Result<()> {
        let ChunkArrays { operands, statuses, errors, scratch } = arrays;
        let operands = std::array::from_fn(|o| operands[o]);
        // SAFETY: the caller's promise.
        unsafe {
            launcher.queue(stream, (self.problem, count), operands, ([statuses, errors], scratch))
        }
    }
}
