//! The host memory that a device batch is copied from and to: general matrices, or packed ones.

use crate::batch::{Input, Matrices, Output};
use crate::math::SymMatrix;
use crate::{
    AsBatch, AsBatchMut, AsSymmetric, AsSymmetricMut, Field, Real, Result, Shape, Storage,
    SymmetricBatch,
};

/// Any [`AsBatch`], a [`SymmetricBatch`], or a slice, array or `Vec` of [`SymMatrix`].
///
/// `K` keeps the general kind apart from the symmetric one, and is always inferred.
pub trait HostBatch<T: Field, K> {
    #[doc(hidden)]
    fn stored_input(&self) -> Result<Input<'_, T>>;
}

/// A [`HostBatch`] that can be written.
pub trait HostBatchMut<T: Field, K> {
    #[doc(hidden)]
    fn stored_output(&mut self) -> Result<Output<'_, T>>;
}

pub enum General {}
pub enum Symmetric {}

impl<T: Field, B: AsBatch<T> + ?Sized> HostBatch<T, General> for B {
    fn stored_input(&self) -> Result<Input<'_, T>> {
        self.batch_input()
    }
}

impl<T: Field, B: AsBatchMut<T> + ?Sized> HostBatchMut<T, General> for B {
    fn stored_output(&mut self) -> Result<Output<'_, T>> {
        self.batch_output()
    }
}

/// Batches that are symmetric and not general.
pub trait OnlySymmetric {}

impl<T, D> OnlySymmetric for SymmetricBatch<T, D> {}
impl<T: Real, const N: usize> OnlySymmetric for [SymMatrix<T, N>] {}
impl<M, const K: usize> OnlySymmetric for [M; K] where [M]: OnlySymmetric {}
impl<M> OnlySymmetric for Vec<M> where [M]: OnlySymmetric {}
impl<B: OnlySymmetric + ?Sized> OnlySymmetric for Box<B> {}
impl<B: OnlySymmetric + ?Sized> OnlySymmetric for &B {}
impl<B: OnlySymmetric + ?Sized> OnlySymmetric for &mut B {}

impl<T: Field, B: OnlySymmetric + AsSymmetric<T> + ?Sized> HostBatch<T, Symmetric> for B {
    fn stored_input(&self) -> Result<Input<'_, T>> {
        self.symmetric_input().map(as_stored)
    }
}

impl<T: Field, B: OnlySymmetric + AsSymmetricMut<T> + ?Sized> HostBatchMut<T, Symmetric> for B {
    fn stored_output(&mut self) -> Result<Output<'_, T>> {
        self.symmetric_output().map(as_stored)
    }
}

/// On the device, a packed matrix is a column.
fn as_stored<D>(mut batch: Matrices<D>) -> Matrices<D> {
    if batch.storage == Storage::Packed {
        batch.shape =
            Shape { rows: batch.storage.len(batch.shape.rows), columns: 1, ..batch.shape };
    }
    batch
}
