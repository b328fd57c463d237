//! Page-locked host memory, which the device can copy while the host does something else.

use super::buffer::bytes_of;
use super::ffi::During;
use super::usage::{Usage, Use};
use super::{Device, DeviceValue};
use crate::Result;
use cust::memory::LockedBuffer;
use std::ptr::NonNull;
use std::slice;

/// An array in page-locked host memory. Access and dropping wait for the copies that use it.
#[derive(Debug)]
pub struct PinnedBuffer<T> {
    /// `None` when there are no bytes. All access goes through `values`.
    memory: Option<LockedBuffer<u8>>,
    values: NonNull<T>,
    len: usize,
    usage: Usage,
}

// SAFETY: it owns its values, as a `Vec` does.
unsafe impl<T: Send> Send for PinnedBuffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for PinnedBuffer<T> {}

impl<T: DeviceValue> PinnedBuffer<T> {
    /// `len` values whose bytes are all zero, for copies to and from `device`.
    pub fn zeroed(device: &Device, len: usize) -> Result<Self> {
        let mut buffer = Self {
            memory: None,
            values: NonNull::dangling(),
            len,
            usage: Usage::new(device.context()),
        };
        let bytes = bytes_of::<T>(len);
        if bytes > 0 {
            let _current = device.enter()?;
            // SAFETY: it is cleared below.
            let memory = unsafe { LockedBuffer::<u8>::uninitialized(bytes) };
            let memory = buffer.memory.insert(memory.during("allocating pinned memory")?);
            buffer.values = NonNull::from(memory.as_mut_slice()).cast();
            // SAFETY: the allocation has `len` values.
            unsafe { buffer.values.write_bytes(0, len) };
        }
        Ok(buffer)
    }

    /// A copy of `values`.
    pub fn from_slice(device: &Device, values: &[T]) -> Result<Self> {
        let mut buffer = Self::zeroed(device, values.len())?;
        buffer.as_mut_slice()?.copy_from_slice(values);
        Ok(buffer)
    }

    /// The values, after waiting for the copy that writes them.
    pub fn as_slice(&self) -> Result<&[T]> {
        self.reading().wait()?;
        // SAFETY: no copy is writing them, and another would need `&mut self`.
        Ok(unsafe { slice::from_raw_parts(self.values.as_ptr(), self.len) })
    }

    /// The values, after waiting for every copy that uses them.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.writing().wait()?;
        // SAFETY: no copy is using them, and another would need `&self`.
        Ok(unsafe { slice::from_raw_parts_mut(self.values.as_ptr(), self.len) })
    }
}

impl<T> PinnedBuffer<T> {
    /// The number of values.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(in crate::cuda) fn address(&self) -> *mut u8 {
        self.values.as_ptr().cast()
    }

    pub(in crate::cuda) fn reading(&self) -> Use<'_> {
        self.usage.reading()
    }

    pub(in crate::cuda) fn writing(&self) -> Use<'_> {
        self.usage.writing()
    }
}

impl<T> Drop for PinnedBuffer<T> {
    fn drop(&mut self) {
        self.usage.release(self.memory.take());
    }
}
