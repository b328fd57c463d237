//! Which streams still work on a piece of memory.

use super::stream::Mark;
use super::{Device, Stream};
use crate::Result;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// There is room for so many streams, so that queuing work does not allocate.
const USUAL_READERS: usize = 4;

/// The last use by each stream. Streams that share memory at the same time only read it.
#[derive(Debug)]
pub(super) struct Usage {
    device: Device,
    pending: Mutex<Pending>,
}

#[derive(Debug)]
struct Pending {
    writer: Option<Mark>,
    readers: Vec<Mark>,
    /// Whether a CUDA graph uses the memory, at times that only its owner knows.
    is_captured: bool,
}

/// A use of memory by work that is about to be queued.
#[derive(Clone, Copy, Debug)]
pub(in crate::cuda) struct Use<'a> {
    usage: &'a Usage,
    writes: bool,
}

impl Usage {
    pub fn new(device: &Device) -> Self {
        let readers = Vec::with_capacity(USUAL_READERS);
        let pending = Pending { writer: None, readers, is_captured: false };
        Self { device: device.clone(), pending: Mutex::new(pending) }
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn reading(&self) -> Use<'_> {
        Use { usage: self, writes: false }
    }

    /// The caller must have the only access to the memory until the work is queued.
    pub fn writing(&self) -> Use<'_> {
        Use { usage: self, writes: true }
    }

    /// Waits until the memory can be freed.
    pub fn wait_before_release(&self) {
        // If that fails too, the context is lost and nothing runs in it any more.
        let _ = self.writing().wait().or_else(|_| self.device.synchronize());
    }

    fn pending(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Use<'_> {
    pub fn device(&self) -> &Device {
        &self.usage.device
    }

    fn for_conflicts(self, action: impl FnMut(&Mark) -> Result<()>) -> Result<()> {
        let pending = self.usage.pending();
        let readers = if self.writes { &pending.readers[..] } else { &[] };
        pending.writer.iter().chain(readers).try_for_each(action)
    }

    /// Makes the host wait until it may make this use.
    pub fn wait(self) -> Result<()> {
        if self.usage.pending().is_captured {
            return self.device().synchronize();
        }
        self.for_conflicts(Mark::wait)
    }

    /// Makes `stream` wait until it may make this use.
    pub fn order_before(self, stream: &Stream) -> Result<()> {
        // A caller who borrows a stream anew for each call must not make the list grow for ever.
        self.usage.pending().readers.iter().skip(USUAL_READERS - 1).try_for_each(Mark::poll)?;
        self.for_conflicts(|mark| mark.block(stream))
    }

    pub fn note_captured(self) {
        self.usage.pending().is_captured = true;
    }

    /// Records that this use, already ordered, ends at `mark`.
    pub(super) fn note(self, mark: Mark) {
        let mut pending = self.usage.pending();
        if self.writes {
            pending.readers.clear();
            pending.writer = Some(mark);
            return;
        }
        pending.readers.retain(|reader| !reader.is_reached());
        match pending.readers.iter_mut().find(|reader| reader.stream.is(&mark.stream)) {
            Some(reader) => reader.advance(&mark),
            None => pending.readers.push(mark),
        }
    }
}
