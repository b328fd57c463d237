//! Device memory.

use super::Device;
use super::ffi::{self, During};
use super::usage::{Usage, Use};
use crate::{Error, Result};
use bytemuck::{NoUninit, Zeroable};
use std::marker::PhantomData;
use std::ptr;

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
    memory: Option<cust::memory::DeviceBuffer<u8>>,
    address: u64,
    len: usize,
    usage: Usage,
    values: PhantomData<T>,
}

impl<T: DeviceValue> DeviceBuffer<T> {
    /// `len` values whose bytes are all zero.
    pub fn zeroed(device: &Device, len: usize) -> Result<Self> {
        // SAFETY: it is filled before it is returned.
        let buffer = unsafe { Self::uninitialized(device, len)? };
        buffer.on_default_stream(buffer.writing(), "clearing device memory", |bytes| {
            // SAFETY: the buffer has `bytes`.
            unsafe { ffi::cuMemsetD8_v2(buffer.address, 0, bytes) }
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
        Ok(Self { memory: None, address, len, usage: Usage::new(device), values: PhantomData })
    }

    /// # Safety
    /// Nothing may read a value before it is written.
    pub(super) unsafe fn uninitialized(device: &Device, len: usize) -> Result<Self> {
        let _current = device.enter()?;
        // SAFETY: the caller fills it.
        let memory = unsafe { cust::memory::DeviceBuffer::uninitialized(bytes_of::<T>(len)) }
            .during("allocating device memory")?;
        let address = memory.as_device_ptr().as_raw();
        Ok(Self {
            memory: Some(memory),
            address,
            len,
            usage: Usage::new(device),
            values: PhantomData,
        })
    }

    /// Overwrites the buffer, after waiting for the work that uses it.
    pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
        Error::expect_length("source", values.len(), self.len)?;
        self.on_default_stream(self.writing(), "copying to the device", |bytes| {
            // SAFETY: both sides have `bytes`.
            unsafe { ffi::cuMemcpyHtoD_v2(self.address, values.as_ptr().cast(), bytes) }
        })
    }

    /// Reads the buffer, after waiting for the work that writes it.
    pub fn copy_to_slice(&self, values: &mut [T]) -> Result<()> {
        Error::expect_length("destination", values.len(), self.len)?;
        self.on_default_stream(self.reading(), "copying from the device", |bytes| {
            // SAFETY: both sides have `bytes`, and the buffer holds valid values.
            unsafe { ffi::cuMemcpyDtoH_v2(values.as_mut_ptr().cast(), self.address, bytes) }
        })
    }

    /// Reads the buffer, after waiting for the work that writes it.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(self.len);
        self.copy_to_slice(&mut values)?;
        Ok(values)
    }

    /// Makes a blocking call on the whole buffer, and waits until it has taken effect.
    fn on_default_stream(
        &self,
        access: Use<'_>,
        step: &'static str,
        call: impl FnOnce(usize) -> ffi::Code,
    ) -> Result<()> {
        access.wait()?;
        let bytes = bytes_of::<T>(self.len);
        if bytes == 0 {
            return Ok(());
        }
        let _current = self.device().enter()?;
        call(bytes).during(step)?;
        // Such calls may return early, and our streams do not wait for the default one.
        // SAFETY: null is the default stream.
        unsafe { ffi::cuStreamSynchronize(ptr::null_mut()) }.during(step)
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
        self.usage.device()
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
        if let Some(memory) = self.memory.take() {
            let _current = self.usage.device().context().enter_to_release();
            self.usage.wait_before_release();
            drop(memory);
        }
    }
}
