//! Stored factors from the other back end. Above n = 32, each has its own form of real ones.

use super::Engine;
use crate::batch::Input;
use crate::cpu::Kernels;
use crate::job::Job;
use crate::task::Task;
use crate::{Field, Result, memory, report};
use batchmat_math::careful::Definite;
use batchmat_math::op::{Op, Problem};
use batchmat_math::operand::Source;
use batchmat_math::rules::MEDIUM;
use bytemuck::{cast_slice, cast_slice_mut};

impl Engine {
    #[inline(always)]
    pub(super) fn is_foreign<T: Field>(&self, input: &Input<'_, T>) -> bool {
        T::PARTS == 1
            && input
                .factored_by
                .is_some_and(|maker| maker != self.backend() && input.shape.rows > MEDIUM)
    }

    /// This back end's factors of the matrices that the `foreign` ones keep, if the task needs more than those.
    #[cold]
    pub(super) fn factor_again<T: Field>(
        &self,
        (task, kernels): (Task, Kernels),
        foreign: &Input<'_, T>,
    ) -> Result<Option<Input<'static, T>>> {
        let op = match task.problem.op {
            Op::SolveFactored { .. } => Op::Factor,
            Op::Cholesky { .. } => Op::Cholesky { source: Source::Full, wanted: Definite::Factors },
            _ => return Ok(None),
        };
        let (count, len) = (foreign.shape.count, task.n() * task.n());
        let mut matrices = memory::zeroed::<T>(count * len)?;
        let records = foreign.data.chunks_exact(task.operands()[0].stride);
        for (matrix, record) in matrices.chunks_exact_mut(len).zip(records) {
            matrix.copy_from_slice(&record[..len]);
        }
        let (mut own, mut statuses) = (memory::zeroed(foreign.data.len())?, report::all_ok(count));
        let limit = self.limit.unwrap_or(task.problem.limit);
        let task = Task { problem: Problem::new(op, task.n(), limit), ..task };
        self.run_job(
            Job::factoring(task, cast_slice(&matrices), cast_slice_mut(&mut own), &mut statuses),
            kernels,
        )?;
        Ok(Some(Input {
            is_shared: foreign.is_shared,
            ..Input::new(own.into(), foreign.shape, false)
        }))
    }
}
