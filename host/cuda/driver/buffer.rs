//! Device memory.

use super::Device;
use super::ffi::{self, CUstream, During};
use super::usage::{Usage, Use};
use crate::{Error, Result};
use bytemuck::{NoUninit, Zeroable};
use std::marker::PhantomData;
use std::ptr;

type Allocation = cust::memory::DeviceBuffer<u8>;

/// Plain data that buffers can hold: numbers, matrices, statuses, and any `bytemuck::Pod` type.
pub trait DeviceValue: NoUninit + Zeroable + Send + Sync {}

impl<T: NoUninit + Zeroable + Send + Sync> DeviceValue for T {}

/// The bytes of `len` values, or a number that no allocation can have.
pub(super) fn bytes_of<T>(len: usize) -> usize {
    const { assert!(align_of::<T>() <= 256, "the driver aligns memory to 256 bytes") };
    len.saturating_mul(size_of::<T>()).min(isize::MAX as usize)
}

/// An array in a device's memory. Before it frees that, it waits for the work that uses it.
#[derive(Debug)]
pub struct DeviceBuffer<T> {
    /// `None` if it is borrowed.
    memory: Option<Allocation>,
    address: u64,
    len: usize,
    usage: Usage,
    device: Device,
    values: PhantomData<T>,
}

impl<T: DeviceValue> DeviceBuffer<T> {
    /// `len` values whose bytes are all zero.
    pub fn zeroed(device: &Device, len: usize) -> Result<Self> {
        // SAFETY: it is filled before it is returned.
        let buffer = unsafe { Self::uninitialized(device, len)? };
        buffer.transfer(buffer.writing(), "clearing device memory", |bytes, on| {
            // SAFETY: the buffer has `bytes`.
            unsafe { ffi::cuMemsetD8Async(buffer.address, 0, bytes, on) }
        })?;
        Ok(buffer)
    }

    /// A copy of `values`.
    pub fn from_slice(device: &Device, values: &[T]) -> Result<Self> {
        // SAFETY: it is filled before it is returned.
        let mut buffer = unsafe { Self::uninitialized(device, values.len())? };
        buffer.copy_from_slice(values)?;
        Ok(buffer)
    }

    /// Borrows `len` values at `address`, a `CUdeviceptr` from cust, cudarc or C.
    ///
    /// The address needs only the alignment of `T`. Dropping the buffer neither frees nor waits.
    ///
    /// # Safety
    /// - The memory belongs to the device's context, and stays allocated until the buffer is
    ///   dropped and the work queued on it is done.
    /// - What is read from it are valid values. Any bytes are valid numbers, but not statuses.
    /// - The caller orders its own uses of the memory against those through this buffer, as by
    ///   queuing both on one stream. That holds for a second buffer on the same memory too, and
    ///   one call may take both only if it writes neither.
    pub unsafe fn from_raw(device: &Device, address: u64, len: usize) -> Result<Self> {
        let (bytes, alignment) = (bytes_of::<T>(len), align_of::<T>());
        if bytes > 0 && (address == 0 || !address.is_multiple_of(alignment as u64)) {
            return Err(Error::DeviceAddress { address, alignment });
        }
        Ok(Self::of(device, None, address, len))
    }

    /// # Safety
    /// Nothing may read a value before it is written.
    pub(super) unsafe fn uninitialized(device: &Device, len: usize) -> Result<Self> {
        let _current = device.enter()?;
        // SAFETY: the caller fills it.
        let memory = unsafe { Allocation::uninitialized(bytes_of::<T>(len)) }
            .during("allocating device memory")?;
        let address = memory.as_device_ptr().as_raw();
        Ok(Self::of(device, Some(memory), address, len))
    }

    fn of(device: &Device, memory: Option<Allocation>, address: u64, len: usize) -> Self {
        let (usage, device) = (Usage::new(device.context()), device.clone());
        Self { memory, address, len, usage, device, values: PhantomData }
    }

    /// Overwrites the buffer, after waiting for the work that uses it.
    pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
        Error::expect_length("source", values.len(), self.len)?;
        self.transfer(self.writing(), "copying to the device", |bytes, on| {
            // SAFETY: both sides have `bytes`.
            unsafe { ffi::cuMemcpyHtoDAsync_v2(self.address, values.as_ptr().cast(), bytes, on) }
        })
    }

    /// Reads the buffer, after waiting for the work that writes it.
    pub fn copy_to_slice(&self, values: &mut [T]) -> Result<()> {
        Error::expect_length("destination", values.len(), self.len)?;
        self.transfer(self.reading(), "copying from the device", |bytes, on| {
            // SAFETY: both sides have `bytes`, and the buffer holds valid values.
            unsafe {
                ffi::cuMemcpyDtoHAsync_v2(values.as_mut_ptr().cast(), self.address, bytes, on)
            }
        })
    }

    /// Reads the buffer, after waiting for the work that writes it.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(self.len);
        self.copy_to_slice(&mut values)?;
        Ok(values)
    }

    /// Has `call` queue work on the whole buffer, and waits until that is done.
    fn transfer(
        &self,
        access: Use<'_>,
        step: &'static str,
        call: impl FnOnce(usize, CUstream) -> ffi::Code,
    ) -> Result<()> {
        access.wait()?;
        let bytes = bytes_of::<T>(self.len);
        if bytes == 0 {
            return Ok(());
        }
        // The owner of borrowed memory may count on the default stream to order its own work.
        let is_borrowed = self.memory.is_none();
        let stream = if is_borrowed { ptr::null_mut() } else { self.device.transfers().raw() };
        let _current = self.device.enter()?;
        call(bytes, stream).during(step)?;
        // SAFETY: the device keeps its stream alive, and null is the default stream.
        unsafe { ffi::cuStreamSynchronize(stream) }.during(step)
    }
}

impl<T> DeviceBuffer<T> {
    /// The number of values.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The device address, a `CUdeviceptr`. The buffer knows nothing of work queued on that.
    pub fn address(&self) -> u64 {
        self.address
    }

    pub(in crate::cuda) fn reading(&self) -> Use<'_> {
        self.usage.reading()
    }

    pub(in crate::cuda) fn writing(&self) -> Use<'_> {
        self.usage.writing()
    }
}

impl<T> Drop for DeviceBuffer<T> {
    fn drop(&mut self) {
        self.usage.release(self.memory.take());
    }
}
