//! The plan for solves with symmetric matrices that need not be definite.

use super::sources::{self, SymmetricForm};
use super::{Destination, Outcomes, Plan};
use crate::cuda::{
    Argument, AsDeviceBatch, AsDeviceBatchMut, Device, DeviceBatch, DeviceBuffer, Kernel, Launch,
    Stream,
};
use crate::task::{Task, dimension};
use crate::{Field, Result, Shape, Shared, Status, Storage};
use batchmat_math::op::Op;
use std::sync::{Mutex, PoisonError};

/// Does [`Engine::solve_symmetric`](crate::Engine::solve_symmetric) on batches of one size in device
/// memory. A call neither waits nor allocates.
///
/// It owns room for the batch in full storage, so its calls run one after another, even on different streams.
#[derive(Debug)]
pub struct SymmetricSolvePlan<T> {
    /// One for each source.
    expand: Vec<Plan<T>>,
    solve: Plan<T>,
    wrong_kinds: Kernel,
    storage: Storage,
    /// The matrices in full, and the status of each one's symmetry.
    expanded: Mutex<(DeviceBatch<T>, DeviceBuffer<Status>)>,
}

impl<T: Field> SymmetricSolvePlan<T> {
    /// Prepares for up to `count` n x n matrices in this `storage`, each with `columns` right-hand sides.
    pub fn new(
        device: &Device,
        n: usize,
        columns: usize,
        count: usize,
        storage: Storage,
    ) -> Result<Self> {
        // A shared matrix is expanded even for no items.
        let (room, mut scratch) = (count.max(1), None);
        let mut plan =
            |op, count| Plan::sharing(device, Task::new::<T>(op, n)?, count, &mut scratch);
        let solve = plan(Op::Solve { columns: dimension(columns) }, count)?;
        let expand =
            sources::all(storage).into_iter().map(|source| plan(Op::Expand { source }, room));
        let expand = expand.collect::<Result<_>>()?;
        let whole = DeviceBatch::zeroed(device, Shape::square(room, n))?;
        let expanded = Mutex::new((whole, DeviceBuffer::zeroed(device, room)?));
        let wrong_kinds = Kernel::built_in(device, "wrong_kinds")?;
        Ok(Self { expand, solve, wrong_kinds, storage, expanded })
    }

    /// As [`EngineBuilder::tolerance`](crate::EngineBuilder::tolerance).
    pub fn tolerance(self, tolerance: f64) -> Result<Self> {
        Ok(Self { solve: self.solve.tolerance(tolerance)?, ..self })
    }

    /// Queues the solution of A X = B. `a` is in the plan's storage, or is `&Lower(&a)` or `&Upper(&a)`.
    pub fn solve<'a, K: SymmetricForm>(
        &self,
        stream: &Stream,
        a: &impl AsDeviceBatch<T, K>,
        b: &impl AsDeviceBatch<T>,
        x: &mut impl AsDeviceBatchMut<T>,
        outcomes: impl Into<Outcomes<'a>>,
    ) -> Result<()> {
        let (whole, kinds) = &mut *self.expanded.lock().unwrap_or_else(PoisonError::into_inner);
        let (a, mut outcomes) = (a.as_device_batch().revealed(), outcomes.into());
        let matrices = if a.0.is_shared { 1 } else { a.shape().count.min(kinds.len()) };
        let (mut whole, mut kinds) = (whole.slice_mut(..matrices)?, kinds.slice_mut(..matrices)?);
        let expand = sources::pick::<K, _>(&self.expand, self.storage);
        expand.queue(stream, &[&a], Destination::Batch(&mut whole), (&mut kinds).into())?;

        let count = x.as_device_batch_mut().shape().count;
        let whole: &dyn AsDeviceBatch<T> = if a.0.is_shared { &Shared(&whole) } else { &whole };
        self.solve.queue(stream, &[whole, b], Destination::Batch(x), outcomes.reborrow())?;
        if count == 0 {
            return Ok(());
        }
        let ([statuses, _], stride) = (outcomes.arguments(count)?, usize::from(!a.0.is_shared));
        let arguments = [statuses, kinds.into(), Argument::value(&stride), Argument::value(&count)];
        // SAFETY: these are the kernel's parameters, and the solve has checked the counts.
        unsafe { self.wrong_kinds.launch(stream, Launch::over(count), arguments) }
    }
}
