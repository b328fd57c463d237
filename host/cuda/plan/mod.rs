//! Operations on device memory that are prepared once, and then only queue work.

mod cholesky;
mod decompositions;
mod invert;
mod lu;
mod map;
mod mixed;
mod outcomes;
mod product;
mod shared_solver;
mod sources;
mod symmetric;

pub use cholesky::{CholeskyPlan, DeviceCholeskyFactors};
pub use decompositions::{EigenPlan, LeastSquaresPlan, QrPlan, SvdPlan};
pub use invert::InvertPlan;
pub use lu::{DeterminantPlan, DeviceLuFactors, SolvePlan};
pub use map::MapPlan;
pub use mixed::{MixedDeterminantPlan, MixedInvertPlan, MixedMultiplyPlan, MixedSolvePlan};
pub use outcomes::Outcomes;
pub use product::{AsDeviceFactor, MultiplyPlan, SimilarityPlan};
pub use sources::SymmetricForm;
pub use symmetric::SymmetricSolvePlan;

use super::launcher::{self, Arrays, Launcher};
use super::{
    Argument, AsDeviceBatch, AsDeviceBatchMut, AsDeviceSliceMut, Device, DeviceBuffer, Stream,
};
use crate::task::{self, Task};
use crate::{Error, Field, Result, Shape};
use batchmat_math::op::Op;
use batchmat_math::operand::{INPUTS, OUTPUT, Operand, Order};
use shared_solver::SharedSolver;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};

/// What errors call the inputs.
const NAMES: [&str; 3] = ["input", "second input", "third input"];

/// Device memory that a plan writes.
enum Destination<'a, T> {
    Batch(&'a mut dyn AsDeviceBatchMut<T>),
    /// This many values, each the column that the task gives for a matrix.
    Columns(usize, Argument<'a>),
}

impl<'a, T> Destination<'a, T> {
    fn columns<V: 'a>(values: &'a mut impl AsDeviceSliceMut<V>) -> Self {
        let values = values.as_device_slice_mut();
        Self::Columns(values.len(), values.into())
    }
}

/// The shape of the device batch that holds `count` records. One that is not a full matrix is a column.
fn stored_shape(Operand { rows, columns, stride, order }: Operand, count: usize) -> Shape {
    let is_full = order != Order::Packed && stride == rows * columns;
    let (rows, columns) = if order == Order::Columns { (columns, rows) } else { (rows, columns) };
    if is_full { Shape { count, rows, columns } } else { Shape { count, rows: stride, columns: 1 } }
}

type Scratch = Arc<Mutex<DeviceBuffer<u8>>>;

/// What every plan has: a task and the most matrices of a call.
#[derive(Debug)]
struct Plan<T> {
    launcher: Launcher,
    count: usize,
    shared_solver: Option<SharedSolver>,
    /// Calls take turns with it: on the host while they queue work, and then on their streams.
    scratch: Option<Scratch>,
    element: PhantomData<T>,
}

impl<T: Field> Plan<T> {
    fn new(device: &Device, task: Task, count: usize) -> Result<Self> {
        Self::sharing(device, task, count, &mut None)
    }

    /// One that uses the scratch memory of `others` if that is enough, and else leaves its own there.
    fn sharing(
        device: &Device,
        task: Task,
        count: usize,
        others: &mut Option<Scratch>,
    ) -> Result<Self> {
        let shared_solver = SharedSolver::new(device, task, count)?;
        let for_shared = shared_solver.as_ref().map_or(0, SharedSolver::scratch_bytes);
        let bytes = launcher::scratch_bytes(task, count).max(for_shared);
        let len = |scratch: &Scratch| scratch.lock().unwrap_or_else(PoisonError::into_inner).len();
        if bytes > others.as_ref().map_or(0, len) {
            *others = Some(Arc::new(DeviceBuffer::zeroed(device, bytes)?.into()));
        }
        let scratch = others.clone().filter(|_| bytes > 0);
        let launcher = Launcher::new(device, task)?;
        Ok(Self { launcher, count, shared_solver, scratch, element: PhantomData })
    }

    fn of(device: &Device, op: Op, n: usize, count: usize) -> Result<Self> {
        Self::new(device, Task::new::<T>(op, n)?, count)
    }

    fn tolerance(mut self, tolerance: f64) -> Result<Self> {
        let others = self.shared_solver.iter_mut().flat_map(|solver| &mut solver.launchers);
        for launcher in others.chain([&mut self.launcher]) {
            launcher.task.problem.limit = task::limit(tolerance)?;
        }
        Ok(self)
    }

    /// Checks the shapes and orders, and queues the task. Without inputs, it works in place.
    fn queue(
        &self,
        stream: &Stream,
        inputs: &[&dyn AsDeviceBatch<T>],
        output: Destination<'_, T>,
        outcomes: Outcomes<'_>,
    ) -> Result<()> {
        self.queue_conjugated(stream, (inputs, [false; _]), output, outcomes)
    }

    /// The same, where some inputs stand for their conjugates.
    fn queue_conjugated(
        &self,
        stream: &Stream,
        (inputs, conjugated): (&[&dyn AsDeviceBatch<T>], [bool; INPUTS]),
        mut output: Destination<'_, T>,
        outcomes: Outcomes<'_>,
    ) -> Result<()> {
        let (operands, soa) = (self.launcher.task.operands(), self.launcher.task.is_soa);
        let inputs: [_; INPUTS] =
            std::array::from_fn(|o| inputs.get(o).map(|&input| input.as_device_batch().0));
        let shared = inputs.map(|input| input.is_some_and(|input| input.is_shared));
        let count = match (inputs.iter().flatten().find(|input| !input.is_shared), &mut output) {
            (Some(input), _) => input.shape.count,
            (None, Destination::Batch(batch)) => batch.as_device_batch_mut().shape().count,
            (None, Destination::Columns(count, _)) => *count,
        };
        // One that is too large fails the check of the operand that has it.
        let shapes = operands.map(|operand| stored_shape(operand, count.min(self.count)));
        let mut arguments = operands.map(|_| Argument::null());
        for (o, input) in inputs.into_iter().enumerate() {
            match input {
                Some(_) if shared[o] && soa => return Err(Error::SharedSoa),
                Some(input) => {
                    let shape =
                        Shape { count: if shared[o] { 1 } else { shapes[o].count }, ..shapes[o] };
                    arguments[o] = input.checked(NAMES[o], shape, soa)?
                }
                None if o == 0 => assert_eq!(shapes[o], shapes[OUTPUT], "the task works in place"),
                None => assert_eq!(shapes[o].rows, 0, "the task has another input"),
            }
        }
        arguments[OUTPUT] = match output {
            Destination::Batch(batch) => {
                batch.as_device_batch_mut().0.checked("output", shapes[OUTPUT], soa)?
            }
            Destination::Columns(count, values) => {
                Shape { count, ..shapes[OUTPUT] }.expect("output", shapes[OUTPUT])?;
                values
            }
        };
        if inputs[0].is_none() {
            arguments[0] = arguments[OUTPUT];
        }
        // The kernel of a structure of arrays works on the padding too.
        let count = if soa { shapes[OUTPUT].in_whole_tiles().count } else { count };
        let [statuses, errors] = outcomes.arguments(count)?;

        let scratch = self.scratch.as_deref().map(Mutex::lock);
        let mut scratch = scratch.map(|locked| locked.unwrap_or_else(PoisonError::into_inner));
        let scratch = scratch.as_deref_mut().map_or(Argument::null(), Argument::write);
        let arrays = Arrays { operands: arguments, shared, conjugated, statuses, errors, scratch };
        // SAFETY: the lengths are checked, the borrows keep the output apart, and fewer matrices
        // need no more scratch memory.
        unsafe {
            match &self.shared_solver {
                Some(solver) if shared[0] && count > 0 => solver.queue(stream, count, arrays),
                _ => self.launcher.queue(stream, count, arrays),
            }
        }
    }
}
