//! Batches of matrices in device memory.

use super::batch_slice::Arranged;
use super::host_batch::{HostBatch, HostBatchMut};
use super::{
    AsDeviceBatch, AsDeviceBatchMut, AsDeviceSlice, AsDeviceSliceMut, Device, DeviceBatchSlice,
    DeviceBatchSliceMut, DeviceBuffer,
};
use crate::{Error, Field, Real, Result, Shape, SoaBatch};
use std::ops::RangeBounds;

/// Matrices in a [`DeviceBuffer`]: row-major and end to end, or a structure of arrays.
///
/// A call that takes one order gives an error for the other.
///
/// ```
/// use batchmat::SoaBatch;
/// use batchmat::cuda::{Device, DeviceBatch, DeviceBuffer, InvertPlan, Stream};
///
/// let device = Device::new(0)?;
/// let mut soa = SoaBatch::from_batch(&[[[2.0f32, 0.0], [0.0, 4.0]]; 100])?;
/// let mut a = DeviceBatch::from_soa(&device, &soa)?;
/// let mut statuses = DeviceBuffer::zeroed(&device, 128)?; // whole tiles of 32
///
/// let plan = InvertPlan::soa(&device, 2, 100)?;
/// plan.invert_in_place(&Stream::new(&device)?, &mut a, &mut statuses)?;
/// a.copy_to_soa(&mut soa)?;
/// assert_eq!(soa[(99, 1, 1)], 0.25);
/// # Ok::<(), batchmat::Error>(())
/// ```
#[derive(Debug)]
pub struct DeviceBatch<T> {
    buffer: DeviceBuffer<T>,
    shape: Shape,
    is_soa: bool,
}

impl<T: Field> DeviceBatch<T> {
    /// Sees `buffer` as row-major `rows` x `columns` matrices. It must hold a whole number of them.
    pub fn new(buffer: DeviceBuffer<T>, rows: usize, columns: usize) -> Result<Self> {
        Ok(Self { shape: Shape::dividing(buffer.len(), rows, columns)?, buffer, is_soa: false })
    }

    /// A row-major batch of zeros.
    pub fn zeroed(device: &Device, shape: Shape) -> Result<Self> {
        Self::new(DeviceBuffer::zeroed(device, shape.len())?, shape.rows, shape.columns)
    }

    /// A row-major copy of a batch in host memory. A packed symmetric matrix becomes a column.
    pub fn from_host<K>(device: &Device, batch: &(impl HostBatch<T, K> + ?Sized)) -> Result<Self> {
        let batch = batch.stored_input()?;
        let Shape { rows, columns, .. } = batch.shape;
        Self::new(DeviceBuffer::from_slice(device, &batch.into_rows()?)?, rows, columns)
    }

    /// Copies a row-major batch to host memory, after waiting for the work that writes it.
    pub fn copy_to_host<K>(&self, batch: &mut (impl HostBatchMut<T, K> + ?Sized)) -> Result<()> {
        self.as_device_batch().copy_to_host(batch)
    }

    /// Whether it is a structure of arrays, and not row-major.
    pub fn is_soa(&self) -> bool {
        self.is_soa
    }

    /// The number and size of the matrices, without any padding.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The elements.
    pub fn buffer(&self) -> &DeviceBuffer<T> {
        &self.buffer
    }

    /// The elements, for a copy or a kernel to write.
    pub fn buffer_mut(&mut self) -> &mut DeviceBuffer<T> {
        &mut self.buffer
    }

    /// Gives the buffer back.
    pub fn into_buffer(self) -> DeviceBuffer<T> {
        self.buffer
    }

    /// The matrices in `range`, to read. In a structure of arrays they must be whole tiles.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<DeviceBatchSlice<'_, T>> {
        self.as_device_batch().0.slice(range).map(DeviceBatchSlice::of)
    }

    /// The same, to write.
    pub fn slice_mut(
        &mut self,
        range: impl RangeBounds<usize>,
    ) -> Result<DeviceBatchSliceMut<'_, T>> {
        self.as_device_batch_mut().0.slice_mut(range).map(DeviceBatchSliceMut::of)
    }
}

impl<T: Real> DeviceBatch<T> {
    /// Sees `buffer` as `count` n x n matrices in the order of a [`SoaBatch`].
    ///
    /// It must hold whole tiles: the elements of `count` matrices, rounded up to a multiple of 32.
    pub fn new_soa(buffer: DeviceBuffer<T>, n: usize, count: usize) -> Result<Self> {
        if n == 0 {
            return Err(Error::EmptyMatrix { rows: n, columns: n });
        }
        let shape = Shape::square(count, n);
        Error::expect_length("buffer", buffer.len(), shape.in_whole_tiles().len())?;
        Ok(Self { buffer, shape, is_soa: true })
    }

    /// A structure of arrays of `count` n x n matrices, which are zeros, as is the padding.
    pub fn zeroed_soa(device: &Device, n: usize, count: usize) -> Result<Self> {
        let len = Shape::square(count, n).in_whole_tiles().len();
        Self::new_soa(DeviceBuffer::zeroed(device, len)?, n, count)
    }

    /// A copy of a structure of arrays in host memory.
    pub fn from_soa(device: &Device, batch: &SoaBatch<T>) -> Result<Self> {
        let buffer = DeviceBuffer::from_slice(device, batch.as_slice())?;
        Ok(Self { buffer, shape: batch.shape(), is_soa: true })
    }

    /// Copies a structure of arrays to host memory, after waiting for the work that writes it.
    pub fn copy_to_soa(&self, batch: &mut SoaBatch<T>) -> Result<()> {
        self.as_device_batch().0.expect_order("source", true)?;
        batch.shape().expect("destination", self.shape)?;
        self.buffer.copy_to_slice(batch.as_mut_slice())
    }
}

impl<T: Field> AsDeviceBatch<T> for DeviceBatch<T> {
    fn as_device_batch(&self) -> DeviceBatchSlice<'_, T> {
        let elements = self.buffer.as_device_slice();
        DeviceBatchSlice::of(Arranged::new(elements, self.shape, self.is_soa))
    }
}

impl<T: Field> AsDeviceBatchMut<T> for DeviceBatch<T> {
    fn as_device_batch_mut(&mut self) -> DeviceBatchSliceMut<'_, T> {
        let elements = self.buffer.as_device_slice_mut();
        DeviceBatchSliceMut::of(Arranged::new(elements, self.shape, self.is_soa))
    }
}
