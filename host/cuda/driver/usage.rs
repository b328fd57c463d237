//! Which streams and graphs still work on a piece of memory, or with a module.

use super::context::Context;
use super::event::RawEvent;
use super::queue::{Mark, Queue};
use crate::Result;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// There is room for so many streams, so that queuing work does not allocate.
const USUAL_READERS: usize = 4;

/// The last use by each stream. Streams that share memory at the same time only read it.
#[derive(Debug)]
pub(super) struct Usage {
    context: Arc<Context>,
    pending: Mutex<Pending>,
}

#[derive(Debug)]
struct Pending {
    writer: Option<Mark>,
    readers: Vec<Mark>,
    /// One for each use in a CUDA graph, which records it at every launch.
    graph_events: Vec<Arc<RawEvent>>,
}

/// A use of memory by work that is about to be queued.
#[derive(Clone, Copy, Debug)]
pub(in crate::cuda) struct Use<'a> {
    usage: &'a Usage,
    writes: bool,
}

impl Usage {
    pub fn new(context: &Arc<Context>) -> Self {
        let readers = Vec::with_capacity(USUAL_READERS);
        let pending = Pending { writer: None, readers, graph_events: Vec::new() };
        Self { context: context.clone(), pending: Mutex::new(pending) }
    }

    pub fn reading(&self) -> Use<'_> {
        Use { usage: self, writes: false }
    }

    /// The caller must have the only access to the memory until the work is queued.
    pub fn writing(&self) -> Use<'_> {
        Use { usage: self, writes: true }
    }

    /// Drops `resource` once all work is done with it, or leaks it if the driver cannot say when.
    pub fn release<T>(&self, resource: Option<T>) {
        let Some(resource) = resource else { return };
        let _current = self.context.enter_to_release();
        match self.writing().wait().or_else(|_| self.writing().wait()) {
            Err(error) if !error.is_fatal() => std::mem::forget(resource),
            _ => drop(resource),
        }
    }

    fn pending(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Use<'_> {
    pub(super) fn expect_in(self, context: &Context) -> Result<()> {
        self.usage.context.expect_same(context)
    }

    fn conflicts(self, pending: &Pending) -> impl Iterator<Item = &Mark> {
        let readers = if self.writes { &pending.readers[..] } else { &[] };
        pending.writer.iter().chain(readers)
    }

    /// Makes the host wait until it may make this use.
    pub fn wait(self) -> Result<()> {
        // Copied out, so that other threads can queue reads during the wait.
        let (marks, graph_events) = {
            let pending = self.usage.pending();
            (Vec::from_iter(self.conflicts(&pending).cloned()), pending.graph_events.clone())
        };
        marks.iter().try_for_each(Mark::wait)?;
        graph_events.iter().try_for_each(|event| event.synchronize())
    }

    /// Makes `queue` wait until it may make this use.
    pub(super) fn order_before(self, queue: &Queue) -> Result<()> {
        self.conflicts(&self.usage.pending()).try_for_each(|mark| mark.block(queue))
    }

    /// Records that a graph makes this use before `event`.
    pub(super) fn note_captured(self, event: &Arc<RawEvent>) {
        self.usage.pending().graph_events.push(event.clone());
    }

    /// Records that this use, already ordered, ends at `mark`.
    pub(super) fn note(self, mark: &Mark) {
        let Pending { writer, readers, .. } = &mut *self.usage.pending();
        if self.writes {
            readers.clear();
            *writer = Some(mark.clone());
            return;
        }
        readers.retain(|reader| !reader.is_reached());
        if readers.iter_mut().any(|reader| reader.absorb(mark)) {
            return;
        }
        // A caller who takes a new stream for each call must not make the list grow for ever.
        if readers.len() == readers.capacity() {
            readers.retain(|reader| !reader.poll().unwrap_or(false));
        }
        readers.push(mark.clone());
    }
}
