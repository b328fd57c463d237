//! Batches of matrices in device memory.

use super::{Device, DeviceBuffer};
use crate::{AsBatch, AsBatchMut, Real, Result, Shape};

/// Row-major matrices that lie end to end in a [`DeviceBuffer`].
#[derive(Debug)]
pub struct DeviceBatch<T> {
    buffer: DeviceBuffer<T>,
    shape: Shape,
}

impl<T: Real> DeviceBatch<T> {
    /// Sees `buffer` as `rows` x `columns` matrices. It must hold a whole number of them.
    pub fn new(buffer: DeviceBuffer<T>, rows: usize, columns: usize) -> Result<Self> {
        Ok(Self { shape: Shape::dividing(buffer.len(), rows, columns)?, buffer })
    }

    /// A batch of zeros.
    pub fn zeroed(device: &Device, shape: Shape) -> Result<Self> {
        Self::new(DeviceBuffer::zeroed(device, shape.len())?, shape.rows, shape.columns)
    }

    /// A copy of a batch in host memory.
    pub fn from_host(device: &Device, batch: &(impl AsBatch<T> + ?Sized)) -> Result<Self> {
        let batch = batch.batch_input()?;
        Ok(Self {
            shape: batch.shape,
            buffer: DeviceBuffer::from_slice(device, &batch.into_rows()?)?,
        })
    }

    /// Copies the batch to host memory, after waiting for the work that writes it.
    pub fn copy_to_host(&self, batch: &mut (impl AsBatchMut<T> + ?Sized)) -> Result<()> {
        let batch = batch.batch_output()?;
        batch.shape.expect("destination", self.shape)?;
        batch.fill_rows(|rows| self.buffer.copy_to_slice(rows))
    }

    /// The number and size of the matrices.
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

    /// Checks the shape of the argument called `name`, and that its buffer is still that long.
    pub(super) fn expect(&self, name: &'static str, expected: Shape) -> Result<()> {
        self.shape.expect(name, expected)?;
        crate::Error::expect_length(name, self.buffer.len(), expected.len())
    }
}
