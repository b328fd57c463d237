//! An ordered queue of work on a device.

use super::event::RawEvent;
use super::ffi::{self, CUstream, During};
use super::queue::Queue;
use super::usage::Use;
use super::{AsDeviceSlice, AsDeviceSliceMut, Device, DeviceValue, Event, PinnedBuffer};
use crate::{Error, Result};
use std::ffi::c_void;
use std::sync::Arc;

/// A queue of work that runs in order. Clones share it.
///
/// # CUDA graphs
///
/// Between `cuStreamBeginCapture` and `cuStreamEndCapture` on [`Stream::as_raw`], plans, copies and
/// launches become nodes of the graph. Make the plans and buffers before that, and neither read nor
/// drop them during it. Whoever launches the graph must keep them alive, and order it against other
/// streams' work on the same buffers and plans. Reading or freeing a buffer that was captured waits
/// for every launch so far: an event node follows each kernel and copy in the graph.
#[derive(Clone, Debug)]
pub struct Stream {
    pub(super) queue: Arc<Queue>,
    device: Device,
}

impl Stream {
    /// A new stream on `device`, which runs apart from the default stream.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { queue: Queue::new(device.context())?, device: device.clone() })
    }

    /// Borrows a `CUstream` or a `cudaStream_t` from cust, cudarc or C. Null is the default stream.
    ///
    /// Dropping it neither destroys the stream nor waits.
    ///
    /// # Safety
    /// The stream belongs to the device's context, and is alive whenever this or a clone of it is
    /// passed to a call. If it is the per-thread default stream, only one thread makes those calls.
    pub unsafe fn from_raw(device: &Device, raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        let queue = unsafe { Queue::borrowed(device.context(), raw.cast())? };
        Ok(Self { queue, device: device.clone() })
    }

    /// The device that runs the work.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The driver's handle, a `CUstream`.
    ///
    /// From now on an event follows each kernel and copy, as on a borrowed stream.
    pub fn as_raw(&self) -> *mut c_void {
        // After a failure the work is done, or whatever waits for it gets the error.
        let _ = self.queue.share();
        self.raw().cast()
    }

    /// Waits for the work queued so far. A fault in a kernel shows here.
    pub fn synchronize(&self) -> Result<()> {
        self.queue.synchronize()
    }

    /// Queues an event, which is reached when the work before it is done.
    pub fn record(&self) -> Result<Event> {
        Event::record(self)
    }

    /// Makes the work queued from now on wait for `event`. The host does not wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        event.block(&self.queue)
    }

    /// Queues a copy from pinned memory to the device.
    pub fn upload<T: DeviceValue>(
        &self,
        from: &PinnedBuffer<T>,
        to: &mut impl AsDeviceSliceMut<T>,
    ) -> Result<()> {
        let to = to.as_device_slice_mut();
        self.transfer::<T>([from.len(), to.len()], [from.reading(), to.writing()], |bytes| {
            // SAFETY: both buffers have `bytes`, and wait for this copy before any other use.
            unsafe { ffi::cuMemcpyHtoDAsync_v2(to.address(), from.address(), bytes, self.raw()) }
        })
    }

    /// Queues a copy from the device to pinned memory.
    pub fn download<T: DeviceValue>(
        &self,
        from: &impl AsDeviceSlice<T>,
        to: &mut PinnedBuffer<T>,
    ) -> Result<()> {
        let from = from.as_device_slice();
        self.transfer::<T>([from.len(), to.len()], [from.reading(), to.writing()], |bytes| {
            // SAFETY: as in `upload`.
            unsafe { ffi::cuMemcpyDtoHAsync_v2(to.address(), from.address(), bytes, self.raw()) }
        })
    }

    /// Queues a copy within the device.
    pub fn copy<T: DeviceValue>(
        &self,
        from: &impl AsDeviceSlice<T>,
        to: &mut impl AsDeviceSliceMut<T>,
    ) -> Result<()> {
        let (from, to) = (from.as_device_slice(), to.as_device_slice_mut());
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
        let _current = self.device.enter()?;
        uses.clone().into_iter().try_for_each(|memory| memory.expect_in(self.device.context()))?;
        if self.queue.is_capturing()? {
            // The work runs when the graph does, so what is pending now says nothing of it.
            let done = Arc::new(RawEvent::new(self.device.context(), ffi::EVENT_DISABLE_TIMING)?);
            uses.into_iter().for_each(|memory| memory.note_captured(&done));
            return queue(self.raw()).and_then(|()| done.record_at_each_launch(&self.queue));
        }
        uses.clone().into_iter().try_for_each(|memory| memory.order_before(&self.queue))?;
        // A failed call may have queued part of its work, so its uses count too.
        let queued = queue(self.raw());
        let (end, counted) = self.queue.count_work();
        uses.into_iter().for_each(|memory| memory.note(&end));
        queued.and(counted)
    }

    fn raw(&self) -> CUstream {
        self.queue.raw()
    }
}
