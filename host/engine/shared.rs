//! Does the work on shared inputs once.

use super::Engine;
use crate::cpu::Kernels;
use crate::job::Job;
use crate::task::Task;
use crate::{Result, Status, memory};
use batchmat_math::op::{Op, Problem};
use batchmat_math::operand::{INPUTS, OUTPUT};
use bytemuck::cast_slice_mut;

impl Engine {
    /// Runs a job that has a shared input. A back end gets that by rows, beside one that is not shared.
    pub(super) fn run_shared(&self, job: Job<'_>, kernels: Kernels) -> Result<()> {
        let (task, bytes) = (job.task, job.task.record_bytes());
        if job.count() == 0 {
            return Ok(());
        }
        if (0..INPUTS).all(|o| task.is_shared(o) || bytes[o] == 0) {
            return self.repeat(job, kernels);
        }
        let (mut rows, mut factors) = ([const { Vec::new() }; INPUTS], Vec::new());
        let mut job = job;
        for (o, rows) in rows.iter_mut().enumerate() {
            if task.is_shared(o) && job.by_columns[o] {
                let rows = room(rows, bytes[o])?;
                job.read_input(o, rows);
                (job.inputs[o], job.by_columns[o]) = (Some(&*rows), false);
            }
        }
        if let Some([factor, op]) = task.problem.op.through_factors().filter(|_| task.is_shared(0))
        {
            job.inputs[0] = Some(self.factor_first(&job, (factor, kernels), &mut factors)?);
            job.task.problem.op = op;
        }
        self.run_job(job, kernels)
    }

    /// Runs the first item, and gives its result to the others.
    fn repeat(&self, mut job: Job<'_>, kernels: Kernels) -> Result<()> {
        let mut first = job.take(1);
        first.task.problem.shared = [false; _];
        self.run_job(first.reborrow(), kernels)?;
        for record in job.output.chunks_exact_mut(first.output.len()) {
            record.copy_from_slice(first.output);
        }
        job.statuses.fill(first.statuses[0]);
        job.errors.fill(first.errors.first().copied().unwrap_or_default());
        Ok(())
    }

    /// The record that `op` makes of the job's shared first input. Its status shows in each solve.
    fn factor_first<'a>(
        &self,
        job: &Job<'_>,
        (op, kernels): (Op, Kernels),
        words: &'a mut Vec<u64>,
    ) -> Result<&'a [u8]> {
        let problem = Problem { op, shared: [false; _], ..job.task.problem };
        let task = Task { problem, ..job.task };
        let output = room(words, task.record_bytes()[OUTPUT])?;
        self.run_job(Job::factoring(task, job.input(0), output, &mut [Status::Ok]), kernels)?;
        Ok(output)
    }
}

/// This many `bytes` in `words`, which are aligned for either type.
fn room(words: &mut Vec<u64>, bytes: usize) -> Result<&mut [u8]> {
    *words = memory::zeroed(bytes.div_ceil(size_of::<u64>()))?;
    Ok(&mut cast_slice_mut(words)[..bytes])
}
