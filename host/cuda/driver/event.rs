//! Points in a stream that the host or another stream can wait for.

use super::ffi::{self, CUevent, During};
use super::stream::Mark;
use super::{Device, Stream};
use crate::Result;
use std::ptr;
use std::time::Duration;

/// A point in a stream's work, made by [`Stream::record`].
#[derive(Debug)]
pub struct Event {
    raw: RawEvent,
    mark: Mark,
}

impl Event {
    pub(super) fn record(stream: &Stream) -> Result<Self> {
        let (raw, mark) = (RawEvent::new(stream.device(), 0)?, stream.end());
        raw.record(stream)?;
        Ok(Self { raw, mark })
    }

    pub(super) fn raw(&self) -> &RawEvent {
        &self.raw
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
        self.raw.device.expect_same(&start.raw.device)?;
        start.synchronize()?;
        self.synchronize()?;
        let _current = self.raw.device.enter()?;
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
    device: Device,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for RawEvent {}
// SAFETY: as above.
unsafe impl Sync for RawEvent {}

impl RawEvent {
    pub fn new(device: &Device, flags: u32) -> Result<Self> {
        let _current = device.enter()?;
        let mut handle = ptr::null_mut();
        ffi::cuEventCreate(&mut handle, flags).during("creating an event")?;
        Ok(Self { handle, device: device.clone() })
    }

    /// Moves the event to the end of `stream`.
    pub fn record(&self, stream: &Stream) -> Result<()> {
        let _current = self.device.enter()?;
        // SAFETY: both handles are alive.
        unsafe { ffi::cuEventRecord(self.handle, stream.raw()) }.during("recording an event")
    }

    pub fn synchronize(&self) -> Result<()> {
        let _current = self.device.enter()?;
        // SAFETY: `self` keeps the event alive.
        unsafe { ffi::cuEventSynchronize(self.handle) }.during("waiting for an event")
    }

    pub fn is_reached(&self) -> Result<bool> {
        let _current = self.device.enter()?;
        // SAFETY: `self` keeps the event alive.
        match unsafe { ffi::cuEventQuery(self.handle) } {
            ffi::Code(ffi::NOT_READY) => Ok(false),
            code => code.during("querying an event").map(|()| true),
        }
    }

    /// Makes `stream` wait for where the event is now.
    pub fn block(&self, stream: &Stream) -> Result<()> {
        let _current = stream.device().enter()?;
        // SAFETY: both handles are alive.
        unsafe { ffi::cuStreamWaitEvent(stream.raw(), self.handle, 0) }
            .during("ordering two streams")
    }
}

impl Drop for RawEvent {
    fn drop(&mut self) {
        let _current = self.device.context().enter_to_release();
        // SAFETY: this was the only handle. The driver keeps the event for waits still queued.
        let _ = unsafe { ffi::cuEventDestroy_v2(self.handle) };
    }
}
