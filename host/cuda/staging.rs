//! Copies a job's arrays to and from a chunk of pinned memory.

use crate::Status;
use crate::job::Job;
use batchmat_math::operand::{INPUTS, List, OUTPUT};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::thread;

/// The alignment of each array in a chunk.
const ALIGNMENT: usize = 256;
/// The least that is worth starting a thread for.
const BYTES_PER_THREAD: usize = 1 << 20;

/// Where a chunk's arrays lie in its memory: the inputs first, and then the outputs.
pub(super) struct Chunk {
    pub operands: List<Range<usize>>,
    pub errors: Range<usize>,
    pub statuses: Range<usize>,
}

impl Chunk {
    pub fn of(job: &Job<'_>, count: usize) -> Self {
        let (bytes, mut end) = (job.task.record_bytes(), 0usize);
        let error_bytes = if job.errors.is_empty() { 0 } else { size_of::<f32>() };
        let mut next = |bytes: usize| {
            let start = end.next_multiple_of(ALIGNMENT);
            end = start + bytes;
            start..end
        };
        let records = |o| if job.task.is_shared(o) { 1 } else { count };
        let operands = std::array::from_fn(|o| next(records(o) * bytes[o]));
        Self { operands, errors: next(count * error_bytes), statuses: next(count) }
    }

    pub fn inputs_end(&self) -> usize {
        self.operands[INPUTS - 1].end
    }

    /// Copies the inputs of `job` into `memory`.
    pub fn fill(&self, memory: &mut [u8], job: Job<'_>, threads: usize) {
        let bytes = job.task.record_bytes();
        let ranges: [_; INPUTS] = std::array::from_fn(|o| self.operands[o].clone());
        let mut rest = memory.get_disjoint_mut(ranges).expect("the inputs are apart");
        let parts = divide(job, self.inputs_end(), threads).map(|part| {
            let staged: [_; INPUTS] = std::array::from_fn(|o| {
                // The first part takes a shared input.
                let len =
                    if part.task.is_shared(o) { rest[o].len() } else { part.count() * bytes[o] };
                rest[o].split_off_mut(..len).expect("the job fits its chunk")
            });
            move || {
                let staged = staged.into_iter().enumerate().filter(|(_, rows)| !rows.is_empty());
                staged.for_each(|(o, rows)| part.read_input(o, rows));
            }
        });
        run_on_threads(parts.collect());
    }

    /// Copies the results in `memory` to `job`.
    pub fn drain(&self, memory: &[u8], job: Job<'_>, threads: usize) {
        let mut rest = [&self.operands[OUTPUT], &self.errors, &self.statuses]
            .map(|range| &memory[range.clone()]);
        let parts = divide(job, self.statuses.end - self.operands[OUTPUT].start, threads);
        let parts = parts.map(|mut part| {
            let bytes = [part.output.len(), size_of_val(part.errors), part.count()];
            let [output, errors, codes] = std::array::from_fn(|i| {
                rest[i].split_off(..bytes[i]).expect("the job fits its chunk")
            });
            move || {
                part.write_output(output);
                bytemuck::cast_slice_mut(part.errors).copy_from_slice(errors);
                for (status, &code) in part.statuses.iter_mut().zip(codes) {
                    *status = Status::from_code(code);
                }
            }
        });
        run_on_threads(parts.collect());
    }
}

/// At most `threads` parts of a job that has `bytes` to copy.
fn divide(job: Job<'_>, bytes: usize, threads: usize) -> impl Iterator<Item = Job<'_>> {
    let parts = threads.min(bytes / BYTES_PER_THREAD).max(1);
    let share = job.count().div_ceil(parts).next_multiple_of(job.task.granule());
    let mut rest = Some(job);
    std::iter::from_fn(move || {
        let job = rest.take().filter(|job| job.count() > 0)?;
        let count = share.min(job.count());
        let (part, later) = job.split_at(count);
        rest = Some(later);
        Some(part)
    })
}

/// Runs `tasks` on as many threads, of which the caller's is one.
///
/// Not on rayon's: the caller holds the pipeline's lock, which a pool's threads may be waiting for.
fn run_on_threads(tasks: Vec<impl FnOnce() + Send>) {
    let (threads, tasks) = (tasks.len(), Mutex::new(tasks));
    let next = || tasks.lock().unwrap_or_else(PoisonError::into_inner).pop();
    let work = || std::iter::from_fn(next).for_each(|task| task());
    thread::scope(|scope| {
        for _ in 1..threads {
            // The others take the task of a thread that cannot start.
            let _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::task::Task;
    use std::sync::mpsc::channel;
    use std::time::Duration;

    #[test]
    fn the_setting_and_the_bytes_limit_the_parts() {
        let mut statuses = [Status::Ok; 160];
        let mut counts = |task, bytes, threads| {
            let job = Job {
                task,
                inputs: [None, Some(&[]), Some(&[])],
                output: &mut [0; 160 * 4],
                by_columns: [false; _],
                statuses: &mut statuses,
                errors: &mut [],
                doubtful: Vec::new(),
            };
            Vec::from_iter(divide(job, bytes, threads).map(|part| part.count()))
        };
        let task = Task::invert::<f32>(1, crate::Strategy::Auto).unwrap();
        assert_eq!(counts(task, 16 << 20, 1), [160]);
        assert_eq!(counts(task, 16 << 20, 3), [54, 54, 52]);
        assert_eq!(counts(task, 2 << 20, 8), [80, 80]);
        assert_eq!(counts(task, 640, 8), [160]);
        assert_eq!(counts(Task::invert_soa::<f32>(1).unwrap(), 16 << 20, 3), [64, 64, 32]);
    }

    #[test]
    fn tasks_run_at_once_and_a_single_one_on_the_caller() {
        let ((to_first, first), (to_second, second)) = (channel(), channel());
        let meet = [(to_second, first), (to_first, second)].map(|(other, own)| {
            move || {
                other.send(()).unwrap();
                own.recv_timeout(Duration::from_secs(100)).expect("the other task never ran");
            }
        });
        run_on_threads(meet.into());
        let caller = thread::current().id();
        run_on_threads(vec![|| assert_eq!(thread::current().id(), caller)]);
    }
}
