//! An ordered queue of work on a device.

use super::event::RawEvent;
use super::ffi::{self, CUstream, During};
use super::usage::Use;
use super::{Device, DeviceBuffer, DeviceValue, Event, PinnedBuffer};
use crate::{Error, Result};
use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A queue of work that runs in order. Clones share it.
///
/// # CUDA graphs
///
/// Between `cuStreamBeginCapture` and `cuStreamEndCapture` on [`Stream::as_raw`], plans, copies and
/// launches become nodes of the graph. Make the plans and buffers before that, and neither read nor
/// drop them during it. Whoever launches the graph must keep them alive, and order it against other
/// streams' work on the same buffers and plans. Reading or freeing a buffer that was captured waits
/// for the whole device.
#[derive(Clone, Debug)]
pub struct Stream(Arc<Queue>);

#[derive(Debug)]
struct Queue {
    raw: CUstream,
    /// Its owner may destroy a borrowed stream once the last call on it has returned.
    is_borrowed: bool,
    /// Recorded when another stream has to wait for this one or, if borrowed, after all our work.
    handover: RawEvent,
    /// The number of pieces of work queued, and how many of those are known to be done.
    queued: AtomicU64,
    finished: AtomicU64,
    device: Device,
}

// SAFETY: the driver lets any thread use a stream.
unsafe impl Send for Queue {}
// SAFETY: as above.
unsafe impl Sync for Queue {}

/// A point in a stream's work.
#[derive(Clone, Debug)]
pub(super) struct Mark {
    pub stream: Stream,
    position: u64,
}

impl Stream {
    /// A new stream on `device`, which runs apart from the default stream.
    pub fn new(device: &Device) -> Result<Self> {
        let _current = device.enter()?;
        let handover = RawEvent::new(device, ffi::EVENT_DISABLE_TIMING)?;
        let mut raw = ptr::null_mut();
        ffi::cuStreamCreate(&mut raw, ffi::STREAM_NON_BLOCKING).during("creating a stream")?;
        Ok(Self::of(device, raw, false, handover))
    }

    /// Borrows a `CUstream` or a `cudaStream_t` from cust, cudarc or C. Null is the default stream.
    ///
    /// Dropping it neither destroys the stream nor waits.
    ///
    /// # Safety
    /// The stream belongs to the device's context, and is alive whenever this or a clone of it is
    /// passed to a call. If it is the per-thread default stream, only one thread makes those calls.
    pub unsafe fn from_raw(device: &Device, raw: *mut c_void) -> Result<Self> {
        Ok(Self::of(device, raw.cast(), true, RawEvent::new(device, ffi::EVENT_DISABLE_TIMING)?))
    }

    fn of(device: &Device, raw: CUstream, is_borrowed: bool, handover: RawEvent) -> Self {
        let (queued, finished, device) = (0.into(), 0.into(), device.clone());
        Self(Arc::new(Queue { raw, is_borrowed, handover, queued, finished, device }))
    }

    /// The device that runs the work.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The driver's handle, a `CUstream`.
    pub fn as_raw(&self) -> *mut c_void {
        self.0.raw.cast()
    }

    /// Waits for the work queued so far. A fault in a kernel shows here.
    pub fn synchronize(&self) -> Result<()> {
        let end = self.end();
        let _current = self.device().enter()?;
        // SAFETY: `self` keeps the stream alive.
        unsafe { ffi::cuStreamSynchronize(self.0.raw) }.during("waiting for a stream")?;
        end.note_reached();
        Ok(())
    }

    /// Queues an event, which is reached when the work before it is done.
    pub fn record(&self) -> Result<Event> {
        Event::record(self)
    }

    /// Makes the work queued from now on wait for `event`. The host does not wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        event.raw().block(self)
    }

    /// Queues a copy from pinned memory to the device.
    pub fn upload<T: DeviceValue>(
        &self,
        from: &PinnedBuffer<T>,
        to: &mut DeviceBuffer<T>,
    ) -> Result<()> {
        self.transfer::<T>([from.len(), to.len()], [from.reading(), to.writing()], |bytes| {
            // SAFETY: both buffers have `bytes`, and wait for this copy before any other use.
            unsafe { ffi::cuMemcpyHtoDAsync_v2(to.address(), from.address(), bytes, self.raw()) }
        })
    }

    /// Queues a copy from the device to pinned memory.
    pub fn download<T: DeviceValue>(
        &self,
        from: &DeviceBuffer<T>,
        to: &mut PinnedBuffer<T>,
    ) -> Result<()> {
        self.transfer::<T>([from.len(), to.len()], [from.reading(), to.writing()], |bytes| {
            // SAFETY: as in `upload`.
            unsafe { ffi::cuMemcpyDtoHAsync_v2(to.address(), from.address(), bytes, self.raw()) }
        })
    }

    /// Queues a copy within the device.
    pub fn copy<T: DeviceValue>(
        &self,
        from: &DeviceBuffer<T>,
        to: &mut DeviceBuffer<T>,
    ) -> Result<()> {
        self.transfer::<T>([from.len(), to.len()], [from.reading(), to.writing()], |bytes| {
            // SAFETY: as in `upload`.
            unsafe { ffi::cuMemcpyDtoDAsync_v2(to.address(), from.address(), bytes, self.raw()) }
        })
    }

    fn transfer<T>(
        &self,
        [from, to]: [usize; 2],
        uses: [Use<'_>; 2],
        copy: impl FnOnce(usize) -> ffi::Code,
    ) -> Result<()> {
        Error::expect_length("destination", to, from)?;
        match from * size_of::<T>() {
            0 => Ok(()),
            bytes => self.submit(uses, |_| copy(bytes).during("queuing a copy")),
        }
    }

    /// Has `queue` add work that makes these `uses` of memory, after other streams' uses of it.
    pub(in crate::cuda) fn submit<'a>(
        &self,
        uses: impl IntoIterator<Item = Use<'a>> + Clone,
        queue: impl FnOnce(CUstream) -> Result<()>,
    ) -> Result<()> {
        let _current = self.device().enter()?;
        uses.clone()
            .into_iter()
            .try_for_each(|memory| memory.device().expect_same(self.device()))?;
        if self.is_capturing()? {
            // The work runs when the graph does, so what is pending now says nothing of it.
            uses.into_iter().for_each(Use::note_captured);
            return queue(self.0.raw);
        }
        for memory in uses.clone() {
            memory.order_before(self)?;
        }
        // A failed call may have queued part of its work, so its uses count too.
        let mut queued = queue(self.0.raw);
        if self.0.is_borrowed
            && let Err(error) = self.0.handover.record(self)
        {
            // Nothing could wait for the work later.
            queued = self.synchronize().and(queued).and(Err(error));
        }
        let position = self.0.queued.fetch_add(1, Ordering::AcqRel) + 1;
        for memory in uses {
            memory.note(Mark { stream: self.clone(), position });
        }
        queued
    }

    fn is_capturing(&self) -> Result<bool> {
        let mut status = ffi::CAPTURE_STATUS_NONE;
        // SAFETY: the stream is alive.
        unsafe { ffi::cuStreamIsCapturing(self.0.raw, &mut status) }.during("querying a stream")?;
        Ok(status != ffi::CAPTURE_STATUS_NONE)
    }

    pub(super) fn end(&self) -> Mark {
        Mark { stream: self.clone(), position: self.0.queued.load(Ordering::Acquire) }
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn raw(&self) -> CUstream {
        self.0.raw
    }
}

impl Mark {
    /// Whether the work up to here is known to be done. It does not ask the driver.
    pub fn is_reached(&self) -> bool {
        self.stream.0.finished.load(Ordering::Acquire) >= self.position
    }

    pub fn note_reached(&self) {
        self.stream.0.finished.fetch_max(self.position, Ordering::AcqRel);
    }

    /// The later of two points in one stream.
    pub fn advance(&mut self, to: &Self) {
        self.position = self.position.max(to.position);
    }

    /// Makes the host wait until here, or later.
    pub fn wait(&self) -> Result<()> {
        match &*self.stream.0 {
            _ if self.is_reached() => Ok(()),
            Queue { is_borrowed: false, .. } => self.stream.synchronize(),
            Queue { handover, .. } => handover.synchronize().inspect(|()| self.note_reached()),
        }
    }

    /// Asks the driver about a borrowed stream, whose owner's waits we do not see.
    pub fn poll(&self) -> Result<()> {
        if self.stream.0.is_borrowed && !self.is_reached() && self.stream.0.handover.is_reached()? {
            self.note_reached();
        }
        Ok(())
    }

    /// Makes `other` wait until here, or later.
    pub fn block(&self, other: &Stream) -> Result<()> {
        if self.is_reached() || self.stream.is(other) {
            return Ok(());
        }
        let Queue { handover, is_borrowed, .. } = &*self.stream.0;
        if !is_borrowed {
            handover.record(&self.stream)?;
        }
        handover.block(other)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.is_borrowed {
            return;
        }
        let _current = self.device.context().enter_to_release();
        // SAFETY: this was the last handle. The driver still finishes the queued work.
        let _ = unsafe { ffi::cuStreamDestroy_v2(self.raw) };
    }
}
