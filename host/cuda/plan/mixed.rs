//! The plan of inverses of mixed sizes.

use super::Outcomes;
use crate::cuda::launcher::{self, Arrays, Launcher};
use crate::cuda::{Argument, Device, DeviceBuffer, Kernel, Launch, Stream};
use crate::task::{self, Task};
use crate::{Error, MixedSizes, Real, Result, Status, Strategy};
use batchmat_kernels::geometry::{CHUNK_BYTES, regroup};
use std::sync::{Mutex, PoisonError};

/// Inverts batches of the same [`MixedSizes`] in device memory. A call neither waits nor allocates.
///
/// It copies the matrices into runs of one size, inverts each run in two launches, and copies
/// them back. So it owns as much memory as a batch has.
#[derive(Debug)]
pub struct MixedInvertPlan<T> {
    copy: Kernel,
    places: DeviceBuffer<regroup::Place>,
    elements: usize,
    runs: Vec<Run>,
    /// Calls take turns with it: on the host while they queue work, and then on their streams.
    sorted: Mutex<Sorted<T>>,
}

/// The matrices of one size, and where they lie in [`Sorted`].
#[derive(Debug)]
struct Run {
    launcher: Launcher,
    count: usize,
    first_matrix: usize,
    first_element: usize,
}

#[derive(Debug)]
struct Sorted<T> {
    matrices: DeviceBuffer<T>,
    statuses: DeviceBuffer<Status>,
    errors: DeviceBuffer<f32>,
    scratch: DeviceBuffer<u8>,
}

impl<T: Real> MixedInvertPlan<T> {
    /// Prepares for batches of `sizes`.
    pub fn new(device: &Device, sizes: &MixedSizes) -> Result<Self> {
        let (mut places, mut runs) = (vec![[0; 4]; sizes.count()], Vec::new());
        let (mut matrices, mut elements, mut scratch_bytes) = (0, 0usize, 0);
        for (n, indices) in sizes.groups() {
            let (task, count) = (Task::invert::<T>(n, Strategy::Auto)?, indices.len());
            scratch_bytes = launcher::scratch_bytes(task, count).max(scratch_bytes);
            elements = elements.next_multiple_of(CHUNK_BYTES / size_of::<T>());
            let launcher = Launcher::new(device, task)?;
            runs.push(Run { launcher, count, first_matrix: matrices, first_element: elements });
            for &index in indices {
                places[index] = [sizes.range(index).start, n * n, elements, matrices];
                (matrices, elements) = (matrices + 1, elements + n * n);
            }
        }
        Ok(Self {
            copy: Kernel::built_in(device, &format!("regroup_{}_0", T::NAME))?,
            places: DeviceBuffer::from_slice(device, &places)?,
            elements: sizes.elements(),
            runs,
            sorted: Mutex::new(Sorted {
                matrices: DeviceBuffer::zeroed(device, elements)?,
                statuses: DeviceBuffer::zeroed(device, matrices)?,
                errors: DeviceBuffer::zeroed(device, matrices)?,
                scratch: DeviceBuffer::zeroed(device, scratch_bytes)?,
            }),
        })
    }

    /// As [`EngineBuilder::tolerance`](crate::EngineBuilder::tolerance).
    pub fn tolerance(mut self, tolerance: f64) -> Result<Self> {
        let limit = task::limit(tolerance)?;
        for run in &mut self.runs {
            run.launcher.task.problem.limit = limit;
        }
        Ok(self)
    }

    /// Queues the inversion of each matrix of `a` into the same place in `x`.
    pub fn invert<'a>(
        &self,
        stream: &Stream,
        a: &DeviceBuffer<T>,
        x: &mut DeviceBuffer<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        Error::expect_length("input", a.len(), self.elements)?;
        Error::expect_length("output", x.len(), self.elements)?;
        self.queue(stream, Argument::read(a), Argument::write(x), outcomes.into())
    }

    /// Queues the replacement of each matrix by its inverse.
    pub fn invert_in_place<'a>(
        &self,
        stream: &Stream,
        matrices: &mut DeviceBuffer<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        Error::expect_length("input", matrices.len(), self.elements)?;
        let matrices = Argument::write(matrices);
        self.queue(stream, matrices, matrices, outcomes.into())
    }

    /// Both arrays have the plan's elements, and `output` is given for writing.
    fn queue(
        &self,
        stream: &Stream,
        input: Argument<'_>,
        output: Argument<'_>,
        outcomes: Outcomes<'_>,
    ) -> Result<()> {
        let count = self.places.len();
        let reported = outcomes.arguments(count)?;
        if count == 0 {
            return Ok(());
        }
        let mut sorted = self.sorted.lock().unwrap_or_else(PoisonError::into_inner);
        let Sorted { matrices, statuses, errors, scratch } = &mut *sorted;
        let (matrices, scratch) = (Argument::write(matrices), Argument::write(scratch));
        let (statuses, errors) = (Argument::write(statuses), Argument::write(errors));
        let (null, places) = (Argument::null(), Argument::read(&self.places));
        let (launch, count) = (Launch::over(count * regroup::LANES), Argument::value(&count));

        let gather = [input, null, null, matrices, null, null, count, places, null, null];
        // SAFETY: these are the kernel's parameters, and the places are within the arrays.
        unsafe { self.copy.launch(stream, launch, gather)? };
        for run in &self.runs {
            let matrices = matrices.offset(run.first_element * size_of::<T>());
            let arrays = Arrays {
                operands: [matrices, null, null, matrices],
                shared: [false; _],
                statuses: statuses.offset(run.first_matrix),
                errors: errors.offset(run.first_matrix * size_of::<f32>()),
                scratch,
            };
            // SAFETY: each array has the run's records, and the scratch suits every run.
            unsafe { run.launcher.queue(stream, run.count, arrays)? };
        }
        let scatter = [
            matrices,
            null,
            null,
            output,
            reported[0],
            reported[1],
            count,
            places,
            statuses,
            errors,
        ];
        // SAFETY: as for the gathering.
        unsafe { self.copy.launch(stream, launch, scatter) }
    }
}
