//! Queued work. A task runs only when the host waits for it, or for something that follows it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::graph::Node;
use super::objects::{Objects, objects};
use super::{Handle, context};
use crate::error::{NOT_READY, Result, fault};
use crate::lock;
use crate::tally::{self, SharedTally, Traffic};

/// The code of the first fault in a context. After it the context runs nothing more.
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
        if stream <= 1 {
            let capture = self.blocking_capture()?;
            self.refuse(
                capture,
                fault!(STREAM_CAPTURE_IMPLICIT, "a blocking stream is capturing"),
            )?;
        }
        let context = self.current()?;
        let status = Arc::clone(&context.status);
        let own = context.stream(stream)?;
        let mut after = Vec::from_iter(own.last_task);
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
        if let Some(point) = self.point_of(stream)? {
            return self.capture(stream, point, Node::Work(uses, work)).map(|()| Marker::default());
        }
        let Marker { mut after, status } = self.end_of(stream)?;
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
    let status = Arc::clone(&objects.current()?.status);
    let tasks = objects.tasks.iter().filter(|(_, task)| task.context == context::current());
    Ok(Marker { after: tasks.map(|(&id, _)| id).collect(), status })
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
    marker.status.get().map_or(Ok(()), |&code| Err(code.into()))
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
