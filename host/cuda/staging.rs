//! Copies a job's arrays to and from a chunk of pinned memory.

use super::transfer::{Transfer, Travel};
use crate::Status;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};
use std::thread;

/// The alignment of each array in a chunk.
const ALIGNMENT: usize = 256;
/// The least that is worth starting a thread for.
const BYTES_PER_THREAD: usize = 1 << 20;
const FITS: &str = "the job fits its chunk";

/// Where a chunk's arrays lie in its memory: what only goes up, what goes both ways, and the rest.
pub(super) struct Chunk {
    travels: Vec<Travel>,
    pub operands: Vec<Range<usize>>,
    pub errors: Range<usize>,
    pub statuses: Range<usize>,
    pub upload: Range<usize>,
    pub download: Range<usize>,
}

impl Chunk {
    pub fn of(job: &impl Transfer, count: usize) -> Self {
        let (travels, mut end) = (job.travels(), 0usize);
        let mut next = |bytes: usize| {
            let start = end.next_multiple_of(ALIGNMENT);
            end = start + bytes;
            start..end
        };
        let mut operands = vec![0..0; travels.len()];
        let [up, both, _] = [(true, false), (true, true), (false, true)].map(|ways| {
            for (range, travel) in operands.iter_mut().zip(&travels) {
                if (travel.goes_up, travel.comes_down) == ways {
                    *range = next(travel.record_bytes * if travel.is_shared { 1 } else { count });
                }
            }
            next(0).end
        });
        let errors = next(if job.wants_errors() { count * size_of::<f32>() } else { 0 });
        let statuses = next(count);
        Self { travels, operands, errors, upload: 0..both, download: up..statuses.end, statuses }
    }

    /// Copies what goes up from the `parts` of a job into `memory`.
    pub fn fill(&self, memory: &mut [u8], parts: &mut [impl Transfer]) {
        let mut order =
            Vec::from_iter((0..self.travels.len()).filter(|&o| self.travels[o].goes_up));
        order.sort_by_key(|&o| (self.operands[o].start, self.operands[o].end));
        let (mut pieces, mut rest, mut passed) =
            (Vec::from_iter(parts.iter().map(|_| Vec::new())), memory, 0);
        for o in order {
            let (Travel { record_bytes, is_shared, .. }, range) =
                (self.travels[o], &self.operands[o]);
            let mut array =
                &mut rest.split_off_mut(..range.end - passed).expect(FITS)[range.start - passed..];
            passed = range.end;
            for (part, pieces) in parts.iter().zip(&mut pieces) {
                // The first part takes a shared input.
                let len = if is_shared { array.len() } else { part.count() * record_bytes };
                pieces.extend((len > 0).then(|| (o, array.split_off_mut(..len).expect(FITS))));
            }
        }
        let copies = parts.iter_mut().zip(pieces);
        run_on_threads(Vec::from_iter(copies.map(|(part, pieces)| {
            move || pieces.into_iter().for_each(|(o, to)| part.read(o, to))
        })));
    }

    /// Copies what has come down in `memory` to the `parts`.
    pub fn drain(&self, memory: &[u8], parts: Vec<impl Transfer>) {
        let mut done = 0;
        run_on_threads(Vec::from_iter(parts.into_iter().map(|mut part| {
            let (first, count) = (done, part.count());
            done += count;
            move || {
                let own = |array: &Range<usize>, each: usize| {
                    &memory[array.start + first * each..][..count * each]
                };
                for (o, travel) in self.travels.iter().enumerate().filter(|(_, it)| it.comes_down) {
                    part.write(o, own(&self.operands[o], travel.record_bytes));
                }
                let (statuses, errors) = part.outcomes();
                if !errors.is_empty() {
                    bytemuck::cast_slice_mut(errors)
                        .copy_from_slice(own(&self.errors, size_of::<f32>()));
                }
                for (status, &code) in statuses.iter_mut().zip(own(&self.statuses, 1)) {
                    *status = Status::from_code(code);
                }
            }
        })));
    }
}

/// At most `threads` parts of a job that has `bytes` to copy.
pub(super) fn divide<J: Transfer>(mut job: J, bytes: usize, threads: usize) -> Vec<J> {
    let parts = threads.min(bytes / BYTES_PER_THREAD).max(1);
    let share = job.count().div_ceil(parts).next_multiple_of(job.granule());
    std::iter::from_fn(|| (job.count() > 0).then(|| job.take(share))).collect()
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
    use crate::job::Job;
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
            Vec::from_iter(divide(job, bytes, threads).iter().map(|part| part.count()))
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
