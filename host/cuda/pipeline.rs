//! Passes host data through GPUs in chunks, so that copies and kernels overlap in bounded memory.

use super::driver::ffi::{self, During};
use super::map_launcher::{Function, MapKernels};
use super::staging::{Chunk, divide};
use super::transfer::{ChunkArrays, MapTransfer, Transfer};
use super::{Argument, Device, DeviceBuffer, PinnedBuffer, Stream};
use crate::map_job::MapJob;
use crate::{Error, Real, Result};
use batchmat_math::Map;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// Chunks in flight on each device: one going up, one being worked on, and one coming down.
const SLOTS_PER_DEVICE: usize = 3;
/// The size of a chunk's arrays together, if memory allows.
const CHUNK_BYTES: usize = 32 << 20;
/// Below this size a chunk is not divided to keep more slots busy.
const SMALL_CHUNK_BYTES: usize = 256 << 10;

#[derive(Debug)]
pub(crate) struct Pipeline {
    /// Neighbours are on different devices.
    slots: Mutex<Vec<Slot>>,
}

/// A stream, with the memory for one chunk on the host and on the device.
#[derive(Debug)]
struct Slot {
    stream: Stream,
    memory: Option<(PinnedBuffer<u8>, DeviceBuffer<u8>)>,
    scratch: Option<DeviceBuffer<u8>>,
}

impl Pipeline {
    pub fn open(ordinals: &[usize]) -> Result<Self> {
        let devices: Vec<_> = ordinals.iter().map(|&i| Device::new(i)).collect::<Result<_>>()?;
        let slots = (0..SLOTS_PER_DEVICE).flat_map(|_| &devices);
        let slots = slots
            .map(|device| Ok(Slot { stream: Stream::new(device)?, memory: None, scratch: None }));
        Ok(Self { slots: Mutex::new(slots.collect::<Result<_>>()?) })
    }

    /// # Safety
    /// The job has an operand for each record of `F`.
    pub unsafe fn map<T: Real, F: Map>(
        &self,
        job: MapJob<'_>,
        kernels: Option<MapKernels>,
        threads: usize,
    ) -> Result<()> {
        let kernels = kernels.ok_or(Error::NoKernels)?;
        self.run(MapTransfer { job, function: Function::of::<F, T>(), kernels }, threads)
    }

    /// Up to `threads` threads copy each chunk to and from pinned memory.
    pub fn run(&self, mut job: impl Transfer, threads: usize) -> Result<()> {
        if job.count() == 0 {
            return Ok(());
        }
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        let (size, launchers) = prepare(&mut slots, &job)?;
        let mut in_flight = VecDeque::<(usize, _)>::new();
        for slot in (0..launchers.len()).cycle() {
            if job.count() == 0 {
                break;
            }
            if in_flight.len() == launchers.len()
                && let Some((slot, part)) = in_flight.pop_front()
            {
                slots[slot].collect(part)?;
            }
            let started = slots[slot].start(&launchers[slot], job.take(size), threads)?;
            in_flight.push_back((slot, started));
        }
        in_flight.into_iter().try_for_each(|(slot, part)| slots[slot].collect(part))
    }
}

/// Gives the slots that the job will use their memory and launchers, and returns the chunk size.
///
/// When memory runs out the chunk is halved, and at one matrix fewer slots are used.
fn prepare<J: Transfer>(slots: &mut [Slot], job: &J) -> Result<(usize, Vec<J::Launcher>)> {
    let own = job.travels().into_iter().filter(|travel| !travel.is_shared);
    let each =
        own.map(|travel| travel.record_bytes).sum::<usize>().max(1) + job.scratch_bytes_each();
    let granule = job.granule();
    let share = job.count().div_ceil(slots.len()).max(SMALL_CHUNK_BYTES / each);
    let (mut size, mut most_slots) =
        (share.min(CHUNK_BYTES / each).clamp(1, job.count()), slots.len());
    loop {
        size = size.next_multiple_of(granule);
        let used = most_slots.min(job.count().div_ceil(size));
        let bytes = Chunk::of(job, size).statuses.end;
        let launchers = slots[..used].iter_mut().map(|slot| {
            slot.reserve(bytes, job.scratch_bytes(size))?;
            job.launcher(slot.stream.device())
        });
        match launchers.collect() {
            Err(Error::Cuda { code: ffi::OUT_OF_MEMORY, .. }) if size > granule || used > 1 => {
                slots.iter_mut().for_each(|slot| (slot.memory, slot.scratch) = (None, None));
                if size > granule {
                    size = (size / granule / 2) * granule
                } else {
                    most_slots = used - 1
                }
            }
            launchers => return Ok((size, launchers?)),
        }
    }
}

impl Slot {
    fn reserve(&mut self, bytes: usize, scratch_bytes: usize) -> Result<()> {
        if self.scratch.as_ref().map_or(0, DeviceBuffer::len) < scratch_bytes {
            self.scratch = None;
            self.scratch = Some(DeviceBuffer::zeroed(self.stream.device(), scratch_bytes)?);
        }
        if self.memory.as_ref().is_none_or(|(host, _)| host.len() < bytes) {
            self.memory = None;
            let device = self.stream.device();
            // Zeroed, because the gaps between a chunk's arrays are copied with them.
            let on_device = DeviceBuffer::zeroed(device, bytes)?;
            self.memory = Some((PinnedBuffer::zeroed(device, bytes)?, on_device));
        }
        Ok(())
    }

    /// Queues the upload, the kernel and the download of `part`.
    fn start<J: Transfer>(
        &mut self,
        launcher: &J::Launcher,
        part: J,
        threads: usize,
    ) -> Result<Started<J>> {
        let (host, device) = self.memory.as_mut().expect("the slot is prepared");
        let (count, chunk) = (part.count(), Chunk::of(&part, part.count()));
        let mut parts = divide(part, chunk.upload.len().max(chunk.download.len()), threads);
        let staged = host.as_mut_slice()?;
        assert!(chunk.statuses.end <= staged.len());
        chunk.fill(staged, &mut parts);

        self.stream.submit([host.reading(), device.writing()], |stream| {
            let (to, from) = (device.address(), host.address());
            // SAFETY: both buffers hold the chunk, and wait for this copy before any other use.
            unsafe { ffi::cuMemcpyHtoDAsync_v2(to, from, chunk.upload.end, stream) }
                .during("queuing an upload")
        })?;

        let memory = Argument::write(device);
        let array = |range: &Range<usize>| {
            if range.is_empty() { Argument::null() } else { memory.offset(range.start) }
        };
        let arrays = ChunkArrays {
            operands: chunk.operands.iter().map(array).collect(),
            statuses: array(&chunk.statuses),
            errors: array(&chunk.errors),
            scratch: self.scratch.as_mut().map_or(Argument::null(), Argument::write),
        };
        // SAFETY: the chunk's arrays are apart, and each has its records.
        unsafe { parts[0].queue(launcher, &self.stream, count, arrays)? };

        self.stream.submit([device.reading(), host.writing()], |stream| {
            let (start, bytes) = (chunk.download.start, chunk.download.len());
            let (to, from) = (host.address().wrapping_add(start), device.address() + start as u64);
            // SAFETY: as for the upload.
            unsafe { ffi::cuMemcpyDtoHAsync_v2(to, from, bytes, stream) }
                .during("queuing a download")
        })?;
        Ok((chunk, parts))
    }

    /// Waits for a chunk, and hands over its results.
    fn collect(&mut self, (chunk, parts): Started<impl Transfer>) -> Result<()> {
        let (host, _) = self.memory.as_ref().expect("the slot is prepared");
        chunk.drain(host.as_slice()?, parts);
        Ok(())
    }
}

/// A chunk in flight, and each copying thread's part of it.
type Started<J> = (Chunk, Vec<J>);
