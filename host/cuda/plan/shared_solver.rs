//! Solves with a shared A by factoring it once.

use crate::cuda::launcher::{Arrays, Launcher, scratch_bytes};
use crate::cuda::{Argument, Device, DeviceBuffer, Stream};
use crate::task::Task;
use crate::{Result, Status};
use batchmat_math::operand::{INPUTS, OUTPUT};
use std::sync::{Mutex, PoisonError};

#[derive(Debug)]
pub struct SharedSolver {
    /// That which factors, and that which solves from the factors.
    pub launchers: [Launcher; 2],
    count: usize,
    /// The factors of one matrix, and a status that each solve repeats. Calls take turns with them.
    factors: Mutex<(DeviceBuffer<u8>, DeviceBuffer<Status>)>,
}

impl SharedSolver {
    /// The one for up to `count` items of `task`, if that has factors.
    pub fn new(device: &Device, task: Task, count: usize) -> Result<Option<Self>> {
        let Some(ops) = task.problem.op.through_factors() else { return Ok(None) };
        let [mut factor, mut solve] = [task; 2];
        [factor.problem.op, solve.problem.op] = ops;
        let record = DeviceBuffer::zeroed(device, factor.record_bytes()[OUTPUT] * count.min(1))?;
        Ok(Some(Self {
            launchers: [Launcher::new(device, factor)?, Launcher::new(device, solve)?],
            count,
            factors: Mutex::new((record, DeviceBuffer::zeroed(device, 1)?)),
        }))
    }

    pub fn scratch_bytes(&self) -> usize {
        let [factor, solve] = &self.launchers;
        scratch_bytes(factor.task, self.count.min(1)).max(scratch_bytes(solve.task, self.count))
    }

    /// # Safety
    /// As for [`Launcher::queue`] with the first input shared. `count` is from 1 to that of the
    /// solver, and the scratch has its [`Self::scratch_bytes`].
    pub unsafe fn queue(&self, stream: &Stream, count: usize, arrays: Arrays<'_>) -> Result<()> {
        let (record, status) = &mut *self.factors.lock().unwrap_or_else(PoisonError::into_inner);
        let (record, null) = (Argument::write(record), Argument::null());
        let factoring = Arrays {
            operands: [arrays.operands[0], null, null, record],
            shared: [false; INPUTS],
            conjugated: arrays.conjugated,
            statuses: Argument::write(status),
            errors: null,
            scratch: arrays.scratch,
        };
        let mut solving = arrays;
        solving.operands[0] = record;
        // SAFETY: the caller vouches for the arrays, and the record has room for the factors.
        unsafe {
            self.launchers[0].queue(stream, 1, factoring)?;
            self.launchers[1].queue(stream, count, solving)
        }
    }
}
