//! Device memory.

use super::ffi::During;
use super::slice::{Allocation, Memory};
use super::usage::{Usage, Use};
use super::{AsDeviceSlice, AsDeviceSliceMut, Device, DeviceSlice, DeviceSliceMut};
use crate::{Error, Result};
use bytemuck::{NoUninit, Zeroable};
use std::marker::PhantomData;
use std::ops::RangeBounds;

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
    memory: Memory,
    address: u64,
    len: usize,
    values: PhantomData<T>,
}

impl<T: DeviceValue> DeviceBuffer<T> {
    /// `len` values whose bytes are all zero.
    pub fn zeroed(device: &Device, len: usize) -> Result<Self> {
        // SAFETY: it is filled before it is returned.
        let mut buffer = unsafe { Self::uninitialized(device, len)? };
        buffer.as_device_slice_mut().clear()?;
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

    fn of(device: &Device, allocation: Option<Allocation>, address: u64, len: usize) -> Self {
        let (usage, device) = (Usage::new(device.context()), device.clone());
        Self { memory: Memory { allocation, usage, device }, address, len, values: PhantomData }
    }

    /// Overwrites the buffer, after waiting for the work that uses it.
    pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
        self.as_device_slice_mut().copy_from_slice(values)
    }

    /// Reads the buffer, after waiting for the work that writes it.
    pub fn copy_to_slice(&self, values: &mut [T]) -> Result<()> {
        self.as_device_slice().copy_to_slice(values)
    }

    /// Reads the buffer, after waiting for the work that writes it.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.as_device_slice().to_vec()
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
        &self.memory.device
    }

    /// The device address, a `CUdeviceptr`. The buffer knows nothing of work queued on that.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The values in `range`, to read.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<DeviceSlice<'_, T>> {
        self.as_device_slice().slice(range)
    }

    /// The values in `range`, to write.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<DeviceSliceMut<'_, T>> {
        self.as_device_slice_mut().slice_mut(range)
    }

    pub(in crate::cuda) fn reading(&self) -> Use<'_> {
        self.memory.usage.reading()
    }

    pub(in crate::cuda) fn writing(&self) -> Use<'_> {
        self.memory.usage.writing()
    }
}

impl<T> AsDeviceSlice<T> for DeviceBuffer<T> {
    fn as_device_slice(&self) -> DeviceSlice<'_, T> {
        // SAFETY: the buffer holds these values.
        unsafe { DeviceSlice::new(&self.memory, self.address, self.len) }
    }
}

impl<T> AsDeviceSliceMut<T> for DeviceBuffer<T> {
    fn as_device_slice_mut(&mut self) -> DeviceSliceMut<'_, T> {
        // SAFETY: the buffer stays borrowed exclusively.
        unsafe { DeviceSliceMut::new(Self::as_device_slice(self)) }
    }
}
