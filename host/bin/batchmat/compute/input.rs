//! An input file, as the matrices that the items of the batch take in turn.

use super::allocate;
use super::broadcast::Stretch;
use crate::npy::Reader;
use anyhow::Result;
use batchmat::Field;
use std::ops::Range;

/// How much of an input that repeats stays in memory, unless one matrix is more.
const WINDOW_BYTES: usize = 4 << 20;

pub struct Input<'a, T> {
    reader: &'a mut Reader,
    stretch: Stretch,
    /// The values of one matrix, and the number of matrices in the file.
    len: usize,
    count: usize,
    window: Vec<T>,
    /// The matrices in the window.
    loaded: Range<usize>,
}

impl<'a, T: Field> Input<'a, T> {
    /// The file has matrices of `len` values, at least one, after the dimensions `own`.
    pub fn new(reader: &'a mut Reader, len: usize, own: &[usize], batch: &[usize]) -> Result<Self> {
        let (stretch, count) = (Stretch::new(own, batch), own.iter().product::<usize>());
        let room = (WINDOW_BYTES / size_of::<T>() / len).max(1).min(count);
        if stretch.goes_back() && room < count {
            reader.allow_seeking()?;
        }
        let window = allocate(if stretch.repeats() { room * len } else { 0 })?;
        Ok(Self { reader, stretch, len, count, window, loaded: 0..0 })
    }

    /// Fills `values` with the matrices of the items from `first` on. Calls go forward through the batch.
    pub fn read(&mut self, first: usize, values: &mut [T]) -> Result<()> {
        if !self.stretch.repeats() {
            return self.reader.read(values);
        }
        let len = self.len;
        for (to, matrix) in values.chunks_exact_mut(len).zip(self.stretch.matrices(first)) {
            if !self.loaded.contains(&matrix) {
                if matrix != self.loaded.end {
                    self.reader.seek(matrix * len)?;
                }
                self.loaded = matrix..self.count.min(matrix + self.window.len() / len);
                self.reader.read(&mut self.window[..self.loaded.len() * len])?;
            }
            to.copy_from_slice(&self.window[(matrix - self.loaded.start) * len..][..len]);
        }
        Ok(())
    }
}
