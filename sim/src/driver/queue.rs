//! Queued work. A task runs only when the host waits for it, or for something that follows it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::objects::{Objects, objects};
use super::{Handle, context};
use crate::error::{NOT_READY, Result};
use crate::lock;
use crate::tally::{self, SharedTally, Traffic};

/// The code of the first fault on a stream. After it the stream runs nothing more.
///
/// On a GPU a fault ends the whole context. Here it ends the stream, to spare parallel tests.
pub type Status = Arc<OnceLock<u32>>;

pub type Work = Arc<dyn Fn(&mut Traffic) -> Result + Send + Sync>;

pub struct Task {
    pub context: Handle,
    /// The addresses and the module that the work may use.
    pub uses: Vec<u64>,
    after: Vec<Handle>,
    /// Locked while it runs, so that another thread that needs it waits.
    work: Mutex<Option<Work>>,
    status: Status,
    submitter: SharedTally,
}

/// A point in a stream.
#[derive(Clone, Default)]
pub struct Marker {
    pub after: Vec<Handle>,
    pub status: Status,
}

impl Objects {
    /// The point after a stream's work, and after what the default stream makes it wait for.
    pub fn end_of(&mut self, stream: Handle) -> Result<Marker> {
        let context = self.current()?;
        let own = context.stream(stream)?;
        let mut after = Vec::from_iter(own.last_task);
        // The default stream is shared by all threads, so its faults go to the submitter alone.
        let status = if stream <= 1 { Status::default() } else { Arc::clone(&own.status) };
        if !own.is_non_blocking {
            let others = context.streams.iter().filter(|&(&handle, other)| {
                if stream <= 1 { !other.is_non_blocking } else { handle == 0 }
            });
            after.extend(others.filter_map(|(_, other)| other.last_task));
        }
        Ok(Marker { after, status })
    }

    /// Queues work on a stream, also after the tasks in `also_after`, and gives the point after it.
    pub fn submit(
        &mut self,
        stream: Handle,
        also_after: &[Handle],
        uses: Vec<u64>,
        work: impl Fn(&mut Traffic) -> Result + Send + Sync + 'static,
    ) -> Result<Marker> {
        let work: Work = Arc::new(work);
        if let Some(graph) = &mut self.current()?.stream(stream)?.captured {
            graph.push((uses, work));
            return Ok(Marker::default());
        }
        let Marker { mut after, status } = self.end_of(stream)?;
        if let Some(&code) = status.get() {
            return Err(code.into());
        }
        after.extend(also_after);
        let id = self.new_handle();
        self.current()?.stream(stream)?.last_task = Some(id);
        let marker = Marker { after: vec![id], status: Arc::clone(&status) };
        let work = Mutex::new(Some(work));
        let task = Task {
            context: context::current(),
            uses,
            after,
            work,
            status,
            submitter: tally::current(),
        };
        self.tasks.insert(id, Arc::new(task));
        Ok(marker)
    }

    /// The unfinished tasks before `marker`, oldest first.
    pub fn before(&self, marker: &Marker) -> BTreeMap<Handle, Arc<Task>> {
        let mut found = BTreeMap::new();
        let mut stack = marker.after.clone();
        while let Some(id) = stack.pop() {
            if let Some(task) = self.tasks.get(&id)
                && found.insert(id, Arc::clone(task)).is_none()
            {
                stack.extend(&task.after);
            }
        }
        found
    }
}

pub fn end_of_context() -> Result<Marker> {
    let mut objects = objects();
    objects.current()?;
    let tasks = objects.tasks.iter().filter(|(_, task)| task.context == context::current());
    Ok(Marker { after: tasks.map(|(&id, _)| id).collect(), ..Marker::default() })
}

fn run((id, task): (Handle, Arc<Task>)) {
    let mut slot = lock(&task.work);
    if let Some(work) = slot.take().filter(|_| task.status.get().is_none()) {
        let mut traffic = Traffic::default();
        let outcome = work(&mut traffic);
        let mut submitter = lock(&task.submitter);
        submitter.traffic.sectors_read += traffic.sectors_read;
        submitter.traffic.sectors_written += traffic.sectors_written;
        submitter.traffic.bank_conflicts += traffic.bank_conflicts;
        submitter.traffic.warp_instructions += traffic.warp_instructions;
        if let Err(error) = outcome {
            let code = submitter.report(error);
            submitter.unreported.get_or_insert(code);
            task.status.get_or_init(|| code);
        }
    }
    objects().tasks.remove(&id);
}

/// Runs everything before `marker`.
pub fn finish(marker: &Marker) {
    let tasks = objects().before(marker);
    tasks.into_iter().for_each(run);
}

fn outcome(marker: &Marker) -> Result {
    let unreported = lock(&tally::current()).unreported.take();
    marker.status.get().copied().or(unreported).map_or(Ok(()), |code| Err(code.into()))
}

pub fn wait(marker: &Marker) -> Result {
    lock(&tally::current()).waits += 1;
    finish(marker);
    outcome(marker)
}

/// Answers a query. Each one runs one more task, so that a program that polls makes progress.
pub fn poll(marker: &Marker) -> Result {
    let Some(oldest) = objects().before(marker).pop_first() else { return outcome(marker) };
    run(oldest);
    Err(NOT_READY.into())
}
