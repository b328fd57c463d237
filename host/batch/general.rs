//! Batches of general matrices.

use super::{Input, Output, Shape, forward};
use crate::{Real, Result};
use batchmat_math::{SMatrix, SVector};
use bytemuck::Pod;
use std::marker::PhantomData;

/// Flat data, seen as row-major matrices that lie end to end.
///
/// `D` is a slice, a `Vec`, or a reference to one.
#[derive(Clone, Copy, Debug)]
pub struct Batch<T, D> {
    data: D,
    shape: Shape,
    element: PhantomData<T>,
}

impl<T: Real, D: AsRef<[T]>> Batch<T, D> {
    /// A batch of n x n matrices. The data must hold a whole number of them.
    pub fn new(data: D, n: usize) -> Result<Self> {
        Self::rectangular(data, n, n)
    }

    /// A batch of `rows` x `columns` matrices. The data must hold a whole number of them.
    pub fn rectangular(data: D, rows: usize, columns: usize) -> Result<Self> {
        let shape = Shape::dividing(data.as_ref().len(), rows, columns)?;
        Ok(Self { data, shape, element: PhantomData })
    }

    /// The number and size of the matrices.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Every element.
    pub fn as_slice(&self) -> &[T] {
        self.data.as_ref()
    }

    /// Gives the data back.
    pub fn into_data(self) -> D {
        self.data
    }
}

/// A type that is exactly the entries of one matrix. A slice of them is a batch.
pub trait Matrix<T>: Pod {
    /// The number of rows.
    const ROWS: usize;
    /// The number of columns.
    const COLUMNS: usize;
    /// Whether the entries lie column by column, and not row by row.
    const BY_COLUMNS: bool = false;
}

impl<T: Real, const R: usize, const C: usize> Matrix<T> for [[T; C]; R] {
    const ROWS: usize = R;
    const COLUMNS: usize = C;
}

impl<T: Real, const R: usize, const C: usize> Matrix<T> for SMatrix<T, R, C> {
    const ROWS: usize = R;
    const COLUMNS: usize = C;
}

impl<T: Real, const N: usize> Matrix<T> for SVector<T, N> {
    const ROWS: usize = N;
    const COLUMNS: usize = 1;
}

/// Host memory that can be read as a batch: a [`Batch`], or a slice, array or `Vec` of matrices.
pub trait AsBatch<T: Real> {
    /// The batch, without a copy. It is an error if the memory is not row-major, though every
    /// operation takes such memory.
    fn as_batch(&self) -> Result<Batch<T, &[T]>>;

    #[doc(hidden)]
    fn batch_input(&self) -> Result<Input<'_, T>> {
        Ok(Input::of(self.as_batch()?, false))
    }
}

/// Host memory that can be written as a batch.
pub trait AsBatchMut<T: Real> {
    /// As [`AsBatch::as_batch`].
    fn as_batch_mut(&mut self) -> Result<Batch<T, &mut [T]>>;

    #[doc(hidden)]
    fn batch_output(&mut self) -> Result<Output<'_, T>> {
        Ok(Output::of(self.as_batch_mut()?, false))
    }
}

impl<T: Real, D: AsRef<[T]>> AsBatch<T> for Batch<T, D> {
    fn as_batch(&self) -> Result<Batch<T, &[T]>> {
        Batch::rectangular(self.data.as_ref(), self.shape.rows, self.shape.columns)
    }
}

impl<T: Real, D: AsMut<[T]>> AsBatchMut<T> for Batch<T, D> {
    fn as_batch_mut(&mut self) -> Result<Batch<T, &mut [T]>> {
        Batch::rectangular(self.data.as_mut(), self.shape.rows, self.shape.columns)
    }
}

impl<T: Real, M: Matrix<T>> AsBatch<T> for [M] {
    fn as_batch(&self) -> Result<Batch<T, &[T]>> {
        self.batch_input()?.into_batch()
    }

    fn batch_input(&self) -> Result<Input<'_, T>> {
        // Only matrices without entries fail the cast, and `rectangular` names that fault.
        let data = bytemuck::try_cast_slice(self).unwrap_or_default();
        Ok(Input::of(Batch::rectangular(data, M::ROWS, M::COLUMNS)?, M::BY_COLUMNS))
    }
}

impl<T: Real, M: Matrix<T>> AsBatchMut<T> for [M] {
    fn as_batch_mut(&mut self) -> Result<Batch<T, &mut [T]>> {
        self.batch_output()?.into_batch()
    }

    fn batch_output(&mut self) -> Result<Output<'_, T>> {
        let data = bytemuck::try_cast_slice_mut(self).unwrap_or_default();
        Ok(Output::of(Batch::rectangular(data, M::ROWS, M::COLUMNS)?, M::BY_COLUMNS))
    }
}

forward!((AsBatch: as_batch -> Batch, batch_input), (AsBatchMut: as_batch_mut -> Batch, batch_output));
