//! Runs tasks on matrices of mixed sizes, by copying their records into runs of one size and back.

use crate::cuda::launcher::{self, Arrays, Launcher};
use crate::cuda::{Argument, Device, DeviceBuffer, Kernel, Launch, Outcomes, Stream};
use crate::mixed_sizes::Record;
use crate::task::{self, Task};
use crate::{MixedSizes, Real, Result, Status};
use batchmat_kernels::geometry::CHUNK_BYTES;
use batchmat_kernels::geometry::mixed::{LANES, Place};
use batchmat_math::operand::OUTPUT;
use std::sync::{Mutex, PoisonError};

const WORD_BYTES: usize = size_of::<u32>();

/// The operands and tasks of a plan, which it names by their positions.
#[derive(Debug)]
pub struct Grouped {
    copy: Kernel,
    count: usize,
    /// For each operand, a place per matrix.
    places: Vec<DeviceBuffer<Place>>,
    runs: Vec<Run>,
    /// Calls take turns with it: on the host while they queue work, and then on their streams.
    sorted: Mutex<Sorted>,
}

/// The matrices of one size, and where they lie in [`Sorted`].
#[derive(Debug)]
struct Run {
    /// One for each task.
    launchers: Vec<Launcher>,
    count: usize,
    first_matrix: usize,
    /// One for each operand.
    first_words: Vec<usize>,
}

#[derive(Debug)]
struct Sorted {
    /// The records of all operands.
    words: DeviceBuffer<u32>,
    statuses: DeviceBuffer<Status>,
    errors: DeviceBuffer<f32>,
    scratch: DeviceBuffer<u8>,
}

impl Grouped {
    /// `tasks` give what is done to the matrices of each n.
    pub fn new<T: Real>(
        device: &Device,
        sizes: &MixedSizes,
        operands: &[Record],
        tasks: &[fn(usize) -> Result<Task>],
    ) -> Result<Self> {
        let (count, per_element) = (sizes.count(), size_of::<T>() / WORD_BYTES);
        let (mut places, mut runs) = (vec![vec![[0; 4]; count]; operands.len()], Vec::new());
        let (mut first_matrix, mut words, mut scratch_bytes) = (0, 0usize, 0);
        for (n, indices) in sizes.groups() {
            let (mut launchers, mut first_words) = (Vec::new(), Vec::new());
            for task in tasks {
                let task = task(n)?;
                scratch_bytes = launcher::scratch_bytes(task, indices.len()).max(scratch_bytes);
                launchers.push(Launcher::new(device, task)?);
            }
            for (&record, places) in operands.iter().zip(&mut places) {
                words = words.next_multiple_of(CHUNK_BYTES / WORD_BYTES);
                first_words.push(words);
                let len = record.len(n) * per_element;
                for (matrix, &index) in (first_matrix..).zip(indices) {
                    places[index] = [sizes.start(record, index) * per_element, len, words, matrix];
                    // So much is never allocated.
                    words = words.saturating_add(len).min(isize::MAX as usize);
                }
            }
            runs.push(Run { launchers, count: indices.len(), first_matrix, first_words });
            first_matrix += indices.len();
        }
        let places = places.iter().map(|places| DeviceBuffer::from_slice(device, places));
        Ok(Self {
            copy: Kernel::built_in(device, "regroup")?,
            count,
            places: places.collect::<Result<_>>()?,
            runs,
            sorted: Mutex::new(Sorted {
                words: DeviceBuffer::zeroed(device, words)?,
                statuses: DeviceBuffer::zeroed(device, count)?,
                errors: DeviceBuffer::zeroed(device, count)?,
                scratch: DeviceBuffer::zeroed(device, scratch_bytes)?,
            }),
        })
    }

    pub fn set_tolerance(&mut self, tolerance: f64) -> Result<()> {
        let limit = task::limit(tolerance)?;
        for launcher in self.runs.iter_mut().flat_map(|run| &mut run.launchers) {
            launcher.task.problem.limit = limit;
        }
        Ok(())
    }

    /// Queues a task, whose inputs are the first operands, and whose `output` is the operand `result`.
    ///
    /// # Safety
    /// The task has these operands. Each array has the records of its own, and `output` is given for writing.
    pub unsafe fn queue(
        &self,
        stream: &Stream,
        task: usize,
        inputs: &[Argument<'_>],
        (result, output): (usize, Argument<'_>),
        outcomes: Outcomes<'_>,
    ) -> Result<()> {
        let reported = outcomes.arguments(self.count)?;
        if self.count == 0 {
            return Ok(());
        }
        let mut sorted = self.sorted.lock().unwrap_or_else(PoisonError::into_inner);
        let Sorted { words, statuses, errors, scratch } = &mut *sorted;
        let (words, scratch) = (Argument::write(words), Argument::write(scratch));
        let (statuses, errors) = (Argument::write(statuses), Argument::write(errors));
        let (launch, count) = (Launch::over(self.count * LANES), Argument::value(&self.count));
        let (null, places) = (Argument::null(), |o: usize| Argument::read(&self.places[o]));

        for (o, &input) in inputs.iter().enumerate() {
            let gather = [input, words, places(o), count, null, null, null, null];
            // SAFETY: these are the kernel's parameters, and the places are within the arrays.
            unsafe { self.copy.launch(stream, launch, gather)? };
        }
        for run in &self.runs {
            let records = |o: usize| words.offset(run.first_words[o] * WORD_BYTES);
            let arrays = Arrays {
                operands: std::array::from_fn(|o| match o {
                    OUTPUT => records(result),
                    _ if o < inputs.len() => records(o),
                    _ => null,
                }),
                shared: [false; _],
                conjugated: [false; _],
                statuses: statuses.offset(run.first_matrix),
                errors: errors.offset(run.first_matrix * size_of::<f32>()),
                scratch,
            };
            // SAFETY: each array has the run's records, and the scratch suits every run.
            unsafe { run.launchers[task].queue(stream, run.count, arrays)? };
        }
        let scatter =
            [words, output, places(result), count, statuses, reported[0], errors, reported[1]];
        // SAFETY: as for the gathering.
        unsafe { self.copy.launch(stream, launch, scatter) }
    }
}
