//! Borrowed ranges of device memory, and the copies between them and the host.

use super::Device;
use super::ffi::{self, CUstream, During};
use super::usage::{Usage, Use};
use crate::range::within;
use crate::{Error, Result};
use bytemuck::{NoUninit, Pod, Zeroable};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, RangeBounds};
use std::ptr;

pub(super) type Allocation = cust::memory::DeviceBuffer<u8>;

/// What the ranges of a buffer share. Work on one of them is ordered as if it used all.
#[derive(Debug)]
pub(super) struct Memory {
    /// `None` if it is borrowed.
    pub allocation: Option<Allocation>,
    pub usage: Usage,
    pub device: Device,
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.usage.release(self.allocation.take());
    }
}

/// A range of a [`DeviceBuffer`](super::DeviceBuffer) that is read.
///
/// It may start at any value, though plans move data fastest from a multiple of 16 bytes.
#[derive(Debug)]
pub struct DeviceSlice<'a, T> {
    memory: &'a Memory,
    address: u64,
    len: usize,
    values: PhantomData<&'a T>,
}

impl<T> Clone for DeviceSlice<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DeviceSlice<'_, T> {}

/// A range of a [`DeviceBuffer`](super::DeviceBuffer) that is written.
#[derive(Debug)]
pub struct DeviceSliceMut<'a, T>(DeviceSlice<'a, T>, PhantomData<&'a mut T>);

/// Values in device memory that can be read: a buffer, a range of one, or a pointer to either.
pub trait AsDeviceSlice<T> {
    /// All the values.
    fn as_device_slice(&self) -> DeviceSlice<'_, T>;
}

/// Values in device memory that can be written.
pub trait AsDeviceSliceMut<T> {
    /// All the values.
    fn as_device_slice_mut(&mut self) -> DeviceSliceMut<'_, T>;
}

impl<'a, T> DeviceSlice<'a, T> {
    /// # Safety
    /// `memory` has `len` values of `T` at `address`.
    pub(super) unsafe fn new(memory: &'a Memory, address: u64, len: usize) -> Self {
        Self { memory, address, len, values: PhantomData }
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device address of the first value.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The values in `range`.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        let range = within("values", range, self.len)?;
        let address = self.address + (range.start * size_of::<T>()) as u64;
        Ok(Self { address, len: range.len(), ..self })
    }

    /// The same memory, as the entries that each value consists of.
    pub(crate) fn flattened<E: Pod>(self) -> DeviceSlice<'a, E>
    where
        T: Pod,
    {
        const { assert!(size_of::<T>().is_multiple_of(size_of::<E>())) };
        const { assert!(align_of::<T>() >= align_of::<E>()) };
        let len = self.len * (size_of::<T>() / size_of::<E>());
        // SAFETY: they are the same bytes, and any are valid for both types.
        unsafe { DeviceSlice::new(self.memory, self.address, len) }
    }

    pub(super) fn reading(&self) -> Use<'a> {
        self.memory.usage.reading()
    }

    /// Has `call` queue work on these bytes, and waits until that is done.
    fn transfer(
        &self,
        access: Use<'_>,
        step: &'static str,
        call: impl FnOnce(usize, CUstream) -> ffi::Code,
    ) -> Result<()> {
        access.wait()?;
        let (bytes, Memory { allocation, device, .. }) = (self.len * size_of::<T>(), self.memory);
        if bytes == 0 {
            return Ok(());
        }
        // The owner of borrowed memory may count on the default stream to order its own work.
        let stream = if allocation.is_none() { ptr::null_mut() } else { device.transfers().raw() };
        let _current = device.enter()?;
        call(bytes, stream).during(step)?;
        // SAFETY: the device keeps its stream alive, and null is the default stream.
        unsafe { ffi::cuStreamSynchronize(stream) }.during(step)
    }
}

impl<T: NoUninit + Zeroable> DeviceSlice<'_, T> {
    /// Reads the values, after waiting for the work that writes their buffer.
    pub fn copy_to_slice(&self, values: &mut [T]) -> Result<()> {
        Error::expect_length("destination", values.len(), self.len)?;
        self.transfer(self.reading(), "copying from the device", |bytes, on| {
            // SAFETY: both sides have `bytes`, and the buffer holds valid values.
            unsafe {
                ffi::cuMemcpyDtoHAsync_v2(values.as_mut_ptr().cast(), self.address, bytes, on)
            }
        })
    }

    /// Reads the values, after waiting for the work that writes their buffer.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(self.len);
        self.copy_to_slice(&mut values)?;
        Ok(values)
    }
}

impl<'a, T> DeviceSliceMut<'a, T> {
    /// # Safety
    /// The buffer of `slice` is borrowed exclusively for `'a`.
    pub(super) unsafe fn new(slice: DeviceSlice<'a, T>) -> Self {
        Self(slice, PhantomData)
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The device address of the first value.
    pub fn address(&self) -> u64 {
        self.0.address
    }

    /// The values in `range`.
    pub fn slice_mut(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self(self.0.slice(range)?, PhantomData))
    }

    /// As [`DeviceSlice::flattened`].
    pub(crate) fn flattened<E: Pod>(self) -> DeviceSliceMut<'a, E>
    where
        T: Pod,
    {
        DeviceSliceMut(self.0.flattened(), PhantomData)
    }

    pub(super) fn writing(&self) -> Use<'a> {
        self.0.memory.usage.writing()
    }
}

impl<T: NoUninit + Zeroable> DeviceSliceMut<'_, T> {
    /// Overwrites the values, after waiting for the work that uses their buffer.
    pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
        Error::expect_length("source", values.len(), self.len())?;
        self.0.transfer(self.writing(), "copying to the device", |bytes, on| {
            // SAFETY: both sides have `bytes`.
            unsafe { ffi::cuMemcpyHtoDAsync_v2(self.address(), values.as_ptr().cast(), bytes, on) }
        })
    }

    pub(super) fn clear(&mut self) -> Result<()> {
        self.0.transfer(self.writing(), "clearing device memory", |bytes, on| {
            // SAFETY: the slice has `bytes`, and zeros are valid.
            unsafe { ffi::cuMemsetD8Async(self.address(), 0, bytes, on) }
        })
    }
}

impl<T> AsDeviceSlice<T> for DeviceSlice<'_, T> {
    fn as_device_slice(&self) -> DeviceSlice<'_, T> {
        *self
    }
}

impl<T> AsDeviceSlice<T> for DeviceSliceMut<'_, T> {
    fn as_device_slice(&self) -> DeviceSlice<'_, T> {
        self.0
    }
}

impl<T> AsDeviceSliceMut<T> for DeviceSliceMut<'_, T> {
    fn as_device_slice_mut(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut(self.0, PhantomData)
    }
}

impl<T, P: Deref<Target: AsDeviceSlice<T>>> AsDeviceSlice<T> for P {
    fn as_device_slice(&self) -> DeviceSlice<'_, T> {
        (**self).as_device_slice()
    }
}

impl<T, P: DerefMut<Target: AsDeviceSliceMut<T>>> AsDeviceSliceMut<T> for P {
    fn as_device_slice_mut(&mut self) -> DeviceSliceMut<'_, T> {
        (**self).as_device_slice_mut()
    }
}
