//! Operations on device memory that are prepared once, and then only queue work.

mod invert;
mod lu;
mod mixed;
mod product;

pub use invert::InvertPlan;
pub use lu::{DeterminantPlan, DeviceLuFactors, SolvePlan};
pub use mixed::MixedInvertPlan;
pub use product::{MultiplyPlan, SimilarityPlan};

use super::launcher::{self, Arrays, Launcher};
use super::{Argument, Device, DeviceBatch, DeviceBuffer, Stream};
use crate::task::{self, Task};
use crate::{Error, Real, Result, Shape, Status};
use batchmat_math::op::Op;
use batchmat_math::operand::{Operand, Order};
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

/// Where a plan writes what happened to each matrix.
///
/// Pass `&mut statuses`, or `(&mut statuses, &mut estimates)` to get the estimate of each result's
/// relative error too.
#[derive(Debug)]
pub struct Outcomes<'a> {
    statuses: &'a mut DeviceBuffer<Status>,
    error_estimates: Option<&'a mut DeviceBuffer<f32>>,
}

impl<'a> From<&'a mut DeviceBuffer<Status>> for Outcomes<'a> {
    fn from(statuses: &'a mut DeviceBuffer<Status>) -> Self {
        Self { statuses, error_estimates: None }
    }
}

impl<'a> From<(&'a mut DeviceBuffer<Status>, &'a mut DeviceBuffer<f32>)> for Outcomes<'a> {
    fn from((statuses, errors): (&'a mut DeviceBuffer<Status>, &'a mut DeviceBuffer<f32>)) -> Self {
        Self { statuses, error_estimates: Some(errors) }
    }
}

impl<'a> Outcomes<'a> {
    /// The statuses and the estimates of `count` matrices, for a kernel to write.
    fn arguments(self, count: usize) -> Result<[Argument<'a>; 2]> {
        Error::expect_length("statuses", self.statuses.len(), count)?;
        if let Some(errors) = &self.error_estimates {
            Error::expect_length("error estimates", errors.len(), count)?;
        }
        let errors = self.error_estimates.map_or(Argument::null(), Argument::write);
        Ok([Argument::write(self.statuses), errors])
    }
}

/// Device memory that a plan writes.
enum Destination<'a, T> {
    Batch(&'a mut DeviceBatch<T>),
    /// This many values, each the column that the task gives for a matrix.
    Columns(usize, Argument<'a>),
}

/// The shape of the device batch that holds `count` records. One that is not a full matrix is a column.
fn stored_shape(Operand { rows, columns, stride, order }: Operand, count: usize) -> Shape {
    let is_full = order != Order::Packed && stride == rows * columns;
    if is_full { Shape { count, rows, columns } } else { Shape { count, rows: stride, columns: 1 } }
}

/// What every plan has: a task and its batch count.
#[derive(Debug)]
struct Plan<T> {
    launcher: Launcher,
    count: usize,
    /// Calls take turns with it: on the host while they queue work, and then on their streams.
    scratch: Option<Mutex<DeviceBuffer<u8>>>,
    element: PhantomData<T>,
}

impl<T: Real> Plan<T> {
    fn new(device: &Device, task: Task, count: usize) -> Result<Self> {
        let scratch = match launcher::scratch_bytes(task, count) {
            0 => None,
            bytes => Some(DeviceBuffer::zeroed(device, bytes)?.into()),
        };
        Ok(Self { launcher: Launcher::new(device, task)?, count, scratch, element: PhantomData })
    }

    fn of(device: &Device, op: Op, n: usize, count: usize) -> Result<Self> {
        Self::new(device, Task::new::<T>(op, n)?, count)
    }

    fn tolerance(mut self, tolerance: f64) -> Result<Self> {
        self.launcher.task.problem.limit = task::limit(tolerance)?;
        Ok(self)
    }

    /// Checks the shapes and orders, and queues the task. Without inputs, it works in place.
    fn queue(
        &self,
        stream: &Stream,
        inputs: &[&DeviceBatch<T>],
        output: Destination<'_, T>,
        outcomes: Outcomes<'_>,
    ) -> Result<()> {
        let (task, first, second) = (self.launcher.task, inputs.first(), inputs.get(1));
        let [first_shape, second_shape, output_shape] =
            task.operands().map(|operand| stored_shape(operand, self.count));
        let soa = task.is_soa;
        // The kernel of a structure of arrays works on the padding too.
        let count = if soa { output_shape.in_whole_tiles().count } else { self.count };
        match first {
            Some(first) => first.expect("input", first_shape, soa)?,
            None => assert_eq!(first_shape, output_shape, "the task works in place"),
        }
        match second {
            Some(second) => second.expect("second input", second_shape, soa)?,
            None => assert_eq!(second_shape.rows, 0, "the task has a second operand"),
        }
        let output = match output {
            Destination::Batch(batch) => {
                batch.expect("output", output_shape, soa)?;
                Argument::write(batch.buffer_mut())
            }
            Destination::Columns(count, values) => {
                Shape { count, ..output_shape }.expect("output", output_shape)?;
                values
            }
        };
        let [statuses, errors] = outcomes.arguments(count)?;

        let scratch = self.scratch.as_ref().map(Mutex::lock);
        let mut scratch = scratch.map(|locked| locked.unwrap_or_else(PoisonError::into_inner));
        let arrays = Arrays {
            operands: [
                first.map_or(output, |batch| Argument::read(batch.buffer())),
                second.map_or(Argument::null(), |batch| Argument::read(batch.buffer())),
                output,
            ],
            statuses,
            errors,
            scratch: scratch.as_deref_mut().map_or(Argument::null(), Argument::write),
        };
        // SAFETY: the lengths are checked, and the borrows keep the output apart.
        unsafe { self.launcher.queue(stream, count, arrays) }
    }
}
