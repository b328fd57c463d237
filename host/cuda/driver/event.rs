//! Points in a stream that the host or another stream can wait for.

use super::Stream;
use super::context::Context;
use super::ffi::{self, CUevent, During};
use super::queue::{Mark, Queue};
use crate::{Error, Result};
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

/// A point in a stream's work, made by [`Stream::record`].
#[derive(Debug)]
pub struct Event {
    raw: RawEvent,
    mark: Mark,
    is_captured: bool,
}

impl Event {
    pub(super) fn record(stream: &Stream) -> Result<Self> {
        let (raw, mark) = (RawEvent::new(stream.device().context(), 0)?, stream.queue.end());
        let is_captured = stream.queue.is_capturing()?;
        raw.record(&stream.queue)?;
        Ok(Self { raw, mark, is_captured })
    }

    pub(super) fn block(&self, queue: &Queue) -> Result<()> {
        // That takes the stream into the capture.
        if self.is_captured {
            queue.share()?;
        }
        self.raw.block(queue)
    }

    /// Waits until the event is reached.
    pub fn synchronize(&self) -> Result<()> {
        self.raw.synchronize().inspect(|()| self.mark.note_reached())
    }

    /// Whether the event is reached, without waiting.
    pub fn is_reached(&self) -> Result<bool> {
        let is_reached = self.raw.is_reached()?;
        if is_reached {
            self.mark.note_reached();
        }
        Ok(is_reached)
    }

    /// Waits for both events, and returns the device's time from `start` to this one.
    pub fn since(&self, start: &Self) -> Result<Duration> {
        self.raw.context.expect_same(&start.raw.context)?;
        start.synchronize()?;
        self.synchronize()?;
        let _current = self.raw.context.enter()?;
        let mut milliseconds = 0.0;
        // SAFETY: both events are alive.
        unsafe { ffi::cuEventElapsedTime(&mut milliseconds, start.raw.handle, self.raw.handle) }
            .during("timing two events")?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1000.0).unwrap_or_default())
    }
}

#[derive(Debug)]
pub(super) struct RawEvent {
    handle: CUevent,
    context: Arc<Context>,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for RawEvent {}
// SAFETY: as above.
unsafe impl Sync for RawEvent {}

impl RawEvent {
    pub fn new(context: &Arc<Context>, flags: u32) -> Result<Self> {
        let _current = context.enter()?;
        let mut handle = ptr::null_mut();
        ffi::cuEventCreate(&mut handle, flags).during("creating an event")?;
        Ok(Self { handle, context: context.clone() })
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Moves the event to the end of `queue`.
    pub fn record(&self, queue: &Queue) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: both handles are alive.
        unsafe { ffi::cuEventRecord(self.handle, queue.raw()) }.during("recording an event")
    }

    /// Adds a node that records the event to the graph that `queue` is capturing.
    pub fn record_at_each_launch(&self, queue: &Queue) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: both handles are alive.
        match unsafe {
            ffi::cuEventRecordWithFlags(self.handle, queue.raw(), ffi::EVENT_RECORD_EXTERNAL)
        } {
            ffi::MISSING => {
                Err(Error::CudaUnavailable("a graph needs a driver for CUDA 11.1 or later".into()))
            }
            code => code.during("recording an event"),
        }
    }

    pub fn synchronize(&self) -> Result<()> {
        let _current = self.context.enter()?;
        // SAFETY: `self` keeps the event alive.
        unsafe { ffi::cuEventSynchronize(self.handle) }.during("waiting for an event")
    }

    pub fn is_reached(&self) -> Result<bool> {
        let _current = self.context.enter()?;
        // SAFETY: `self` keeps the event alive.
        match unsafe { ffi::cuEventQuery(self.handle) } {
            ffi::Code(ffi::NOT_READY) => Ok(false),
            code => code.during("querying an event").map(|()| true),
        }
    }

    /// Makes `queue` wait for where the event is now.
    pub fn block(&self, queue: &Queue) -> Result<()> {
        let _current = queue.context().enter()?;
        // SAFETY: both handles are alive.
        unsafe { ffi::cuStreamWaitEvent(queue.raw(), self.handle, 0) }
            .during("ordering two streams")
    }
}

impl Drop for RawEvent {
    fn drop(&mut self) {
        let _current = self.context.enter_to_release();
        // SAFETY: this was the only handle. The driver keeps the event for waits still queued.
        let _ = unsafe { ffi::cuEventDestroy_v2(self.handle) };
    }
}
