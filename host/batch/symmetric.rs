//! Batches of symmetric matrices, in full or packed storage.

use super::{Batch, Input, Matrices, Output, Target, forward, kernels};
use crate::Shape;
use crate::cpu::{AnySide, Exactly};
use crate::{Error, Field, Real, Result, Storage};
use batchmat_math::operand::Source;
use batchmat_math::{SMatrix, SymMatrix};
use std::marker::PhantomData;

/// Flat data, seen as symmetric matrices that lie end to end.
#[derive(Clone, Copy, Debug)]
pub struct SymmetricBatch<T, D> {
    data: D,
    shape: Shape,
    storage: Storage,
    element: PhantomData<T>,
}

impl<T: Field, D: AsRef<[T]>> SymmetricBatch<T, D> {
    /// A batch of n x n matrices. Packed storage is the lower triangle, row by row.
    pub fn new(data: D, n: usize, storage: Storage) -> Result<Self> {
        let len = data.as_ref().len();
        let each = n.checked_mul(n.saturating_add(1)).map(|_| storage.len(n));
        let count = match each {
            Some(0) => return Err(Error::EmptyMatrix { rows: n, columns: n }),
            Some(each) if len.is_multiple_of(each) => len / each,
            _ if storage == Storage::Packed => return Err(Error::PackedLength { len, n }),
            _ => return Err(Error::Length { len, rows: n, columns: n }),
        };
        Ok(Self { data, shape: Shape::square(count, n), storage, element: PhantomData })
    }

    /// The number and size of the matrices.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Which entries are stored.
    pub fn storage(&self) -> Storage {
        self.storage
    }

    /// Every stored element.
    pub fn as_slice(&self) -> &[T] {
        self.data.as_ref()
    }

    /// Gives the data back.
    pub fn into_data(self) -> D {
        self.data
    }

    pub(crate) fn full(batch: Batch<T, D>) -> Result<Self> {
        let n = batch.shape().n()?;
        Self::new(batch.into_data(), n, Storage::Full)
    }
}

/// Host memory that can be read as symmetric matrices.
///
/// Batches of square matrices are in full storage, and those of [`SymMatrix`] are packed.
pub trait AsSymmetric<T: Field> {
    /// As [`AsBatch::as_batch`](super::AsBatch::as_batch).
    fn as_symmetric(&self) -> Result<SymmetricBatch<T, &[T]>>;

    #[doc(hidden)]
    fn symmetric_input(&self) -> Result<Input<'_, T>> {
        let SymmetricBatch { data, shape, storage, .. } = self.as_symmetric()?;
        Ok(Matrices { storage, ..Matrices::new(data.into(), shape, false) })
    }

    /// The same without a copy, for the operations that take every source.
    #[doc(hidden)]
    fn source_input(&self) -> Result<(Input<'_, T>, Source)> {
        let input = self.symmetric_input()?;
        let source = input.storage.into();
        Ok((input, source))
    }

    kernels!(AsSymmetric, T, AnySide);
}

/// Host memory that can be written as symmetric matrices.
pub trait AsSymmetricMut<T: Field> {
    /// As [`AsBatch::as_batch`](super::AsBatch::as_batch).
    fn as_symmetric_mut(&mut self) -> Result<SymmetricBatch<T, &mut [T]>>;

    #[doc(hidden)]
    fn symmetric_output(&mut self) -> Result<Output<'_, T>> {
        let SymmetricBatch { data, shape, storage, .. } = self.as_symmetric_mut()?;
        Ok(Matrices { storage, ..Matrices::new(Target::Direct(data), shape, false) })
    }

    kernels!(AsSymmetricMut, T, AnySide);
}

impl<T: Field, D: AsRef<[T]>> AsSymmetric<T> for SymmetricBatch<T, D> {
    fn as_symmetric(&self) -> Result<SymmetricBatch<T, &[T]>> {
        SymmetricBatch::new(self.data.as_ref(), self.shape.rows, self.storage)
    }
}

impl<T: Field, D: AsMut<[T]>> AsSymmetricMut<T> for SymmetricBatch<T, D> {
    fn as_symmetric_mut(&mut self) -> Result<SymmetricBatch<T, &mut [T]>> {
        SymmetricBatch::new(self.data.as_mut(), self.shape.rows, self.storage)
    }
}

impl<T: Real, const N: usize> AsSymmetric<T> for [SymMatrix<T, N>] {
    fn as_symmetric(&self) -> Result<SymmetricBatch<T, &[T]>> {
        SymmetricBatch::new(bytemuck::must_cast_slice(self), N, Storage::Packed)
    }

    kernels!(AsSymmetric, T, Exactly<N>);
}

impl<T: Real, const N: usize> AsSymmetricMut<T> for [SymMatrix<T, N>] {
    fn as_symmetric_mut(&mut self) -> Result<SymmetricBatch<T, &mut [T]>> {
        SymmetricBatch::new(bytemuck::must_cast_slice_mut(self), N, Storage::Packed)
    }

    kernels!(AsSymmetricMut, T, Exactly<N>);
}

/// Sees a batch of square matrices as symmetric ones in full storage.
macro_rules! in_full_storage {
    ($element:ty, [$($generics:tt)*] $type:ty, $side:ty) => {
        const _: () = {
            use $crate::batch::{Input, Output};
            use $crate::{AsBatch, AsBatchMut, AsSymmetric, AsSymmetricMut, Result, SymmetricBatch};

            impl<$($generics)*> AsSymmetric<$element> for $type
            where
                Self: AsBatch<$element>,
            {
                fn as_symmetric(&self) -> Result<SymmetricBatch<$element, &[$element]>> {
                    SymmetricBatch::full(self.as_batch()?)
                }

                fn symmetric_input(&self) -> Result<Input<'_, $element>> {
                    self.batch_input()
                }

                $crate::batch::kernels!(AsSymmetric, $element, $side);
            }

            impl<$($generics)*> AsSymmetricMut<$element> for $type
            where
                Self: AsBatchMut<$element>,
            {
                fn as_symmetric_mut(&mut self) -> Result<SymmetricBatch<$element, &mut [$element]>> {
                    SymmetricBatch::full(self.as_batch_mut()?)
                }

                fn symmetric_output(&mut self) -> Result<Output<'_, $element>> {
                    self.batch_output()
                }

                $crate::batch::kernels!(AsSymmetricMut, $element, $side);
            }
        };
    };
}
#[cfg(any(feature = "glam", feature = "nalgebra", feature = "ndarray"))]
pub(crate) use in_full_storage;

in_full_storage!(T, [T: Field, D] Batch<T, D>, AnySide);
in_full_storage!(T, [T: Field, const N: usize] [[[T; N]; N]], Exactly<N>);
in_full_storage!(T, [T: Field, const N: usize] [SMatrix<T, N, N>], Exactly<N>);

forward!(
    (AsSymmetric:
        as_symmetric(&Self) -> SymmetricBatch<T, &[T]>,
        symmetric_input(&Self) -> Input<'_, T>,
        source_input(&Self) -> (Input<'_, T>, Source)),
    (AsSymmetricMut:
        as_symmetric_mut(&mut Self) -> SymmetricBatch<T, &mut [T]>,
        symmetric_output(&mut Self) -> Output<'_, T>)
);
