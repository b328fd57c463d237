//! The driver's stream, and how far its work has come.
//!
//! Others wait for its work through an event, and never touch the stream: by then it may be
//! capturing a graph or, if it is borrowed, be destroyed.

use super::context::Context;
use super::event::RawEvent;
use super::ffi::{self, CUstream, During};
use crate::{Error, Result};
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Debug)]
pub(super) struct Queue {
    raw: CUstream,
    is_borrowed: bool,
    handover: RawEvent,
    state: Mutex<State>,
    /// How many pieces of work are known to be done.
    finished: AtomicU64,
}

// SAFETY: the driver lets any thread use a stream.
unsafe impl Send for Queue {}
// SAFETY: as above.
unsafe impl Sync for Queue {}

#[derive(Debug, Default)]
struct State {
    /// The pieces of work queued, and how many of those come before `handover`.
    queued: u64,
    recorded: u64,
    /// Others can start a capture at any time, so `handover` follows each piece of work.
    /// Otherwise it is recorded only when it is needed, which spares a small batch the latency.
    is_shared: bool,
    /// Why nothing can wait for the work after `handover` of a shared stream.
    lost: Option<Error>,
}

/// A point in a stream's work.
#[derive(Clone, Debug)]
pub(super) struct Mark {
    queue: Arc<Queue>,
    position: u64,
}

impl Queue {
    pub fn new(context: &Arc<Context>) -> Result<Arc<Self>> {
        let _current = context.enter()?;
        let handover = RawEvent::new(context, ffi::EVENT_DISABLE_TIMING)?;
        let mut raw = ptr::null_mut();
        ffi::cuStreamCreate(&mut raw, ffi::STREAM_NON_BLOCKING).during("creating a stream")?;
        Ok(Self::of(raw, false, handover))
    }

    /// # Safety
    /// `raw` belongs to `context`, and is alive during every call but those on a [`Mark`].
    pub unsafe fn borrowed(context: &Arc<Context>, raw: CUstream) -> Result<Arc<Self>> {
        Ok(Self::of(raw, true, RawEvent::new(context, ffi::EVENT_DISABLE_TIMING)?))
    }

    fn of(raw: CUstream, is_borrowed: bool, handover: RawEvent) -> Arc<Self> {
        let state = State { is_shared: is_borrowed, ..State::default() }.into();
        Arc::new(Self { raw, is_borrowed, handover, state, finished: 0.into() })
    }

    pub fn raw(&self) -> CUstream {
        self.raw
    }

    pub fn context(&self) -> &Context {
        self.handover.context()
    }

    /// Prepares for captures that begin without our knowledge.
    pub fn share(&self) -> Result<()> {
        let mut state = self.state();
        let was_shared = std::mem::replace(&mut state.is_shared, true);
        if was_shared || self.has_finished(state.queued) { Ok(()) } else { self.follow(&mut state) }
    }

    pub fn is_capturing(&self) -> Result<bool> {
        let mut status = ffi::CAPTURE_STATUS_NONE;
        if self.state().is_shared {
            let _current = self.context().enter()?;
            // SAFETY: the stream is alive.
            unsafe { ffi::cuStreamIsCapturing(self.raw, &mut status) }
                .during("querying a stream")?;
        }
        Ok(status != ffi::CAPTURE_STATUS_NONE)
    }

    /// Counts a piece of work that has just been queued. Its end is valid even beside an error.
    pub fn count_work(self: &Arc<Self>) -> (Mark, Result<()>) {
        let mut state = self.state();
        state.queued += 1;
        let followed = if state.is_shared { self.follow(&mut state) } else { Ok(()) };
        (Mark { queue: self.clone(), position: state.queued }, followed)
    }

    pub fn end(self: &Arc<Self>) -> Mark {
        Mark { queue: self.clone(), position: self.state().queued }
    }

    pub fn synchronize(&self) -> Result<()> {
        let position = self.state().queued;
        self.finish(position)
    }

    /// Waits for all work, of which there are at least `position` pieces.
    fn finish(&self, position: u64) -> Result<()> {
        let _current = self.context().enter()?;
        // SAFETY: the stream is alive.
        unsafe { ffi::cuStreamSynchronize(self.raw) }.during("waiting for a stream")?;
        self.finished.fetch_max(position, Ordering::AcqRel);
        Ok(())
    }

    fn has_finished(&self, position: u64) -> bool {
        self.finished.load(Ordering::Acquire) >= position
    }

    fn record(&self, state: &mut State) -> Result<()> {
        self.handover.record(self).inspect(|()| state.recorded = state.queued)
    }

    /// Records for a shared stream. If that fails, now is the last chance to wait for the work.
    fn follow(&self, state: &mut State) -> Result<()> {
        self.record(state).inspect_err(|_| state.lost = self.finish(state.queued).err())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Mark {
    /// Whether the work up to here is known to be done. It does not ask the driver.
    pub fn is_reached(&self) -> bool {
        self.queue.has_finished(self.position)
    }

    pub fn note_reached(&self) {
        self.queue.finished.fetch_max(self.position, Ordering::AcqRel);
    }

    /// Moves on to `other`, if that is in the same stream.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let is_same_stream = Arc::ptr_eq(&self.queue, &other.queue);
        if is_same_stream {
            self.position = self.position.max(other.position);
        }
        is_same_stream
    }

    /// Makes the host wait until here, or later.
    pub fn wait(&self) -> Result<()> {
        let Some(event) = self.event()? else { return Ok(()) };
        event.synchronize().inspect(|()| self.note_reached())
    }

    /// Asks the driver whether the work up to here is done.
    pub fn poll(&self) -> Result<bool> {
        self.event()?.map_or(Ok(true), RawEvent::is_reached)
    }

    /// Makes `other` wait until here, or later.
    pub fn block(&self, other: &Queue) -> Result<()> {
        if ptr::eq(&*self.queue, other) {
            return Ok(());
        }
        self.event()?.map_or(Ok(()), |event| event.block(other))
    }

    /// An event that is here or later, unless the work is known to be done.
    fn event(&self) -> Result<Option<&RawEvent>> {
        let mut state = self.queue.state();
        if self.is_reached() {
            return Ok(None);
        }
        if state.recorded < self.position {
            // In a shared stream, only a loss leaves work that is neither recorded nor finished.
            state.lost.clone().map_or_else(|| self.queue.record(&mut state), Err)?;
        }
        Ok(Some(&self.queue.handover))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.is_borrowed {
            return;
        }
        let _current = self.context().enter_to_release();
        // SAFETY: this was the last handle. The driver still finishes the queued work.
        let _ = unsafe { ffi::cuStreamDestroy_v2(self.raw) };
    }
}
