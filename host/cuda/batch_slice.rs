//! What a plan sees of its arguments: borrowed matrices in device memory.

use super::{
    Argument, AsDeviceSlice, AsDeviceSliceMut, DeviceBuffer, DeviceSlice, DeviceSliceMut,
    HostBatchMut,
};
use crate::math::{SMatrix, SVector, SymMatrix};
use crate::range::within;
use crate::{Error, Field, Real, Result, Shape, Shared};
use batchmat_math::operand::SOA_TILE;
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Range, RangeBounds};

/// Matrices that a plan can read: a [`DeviceBatch`], a [`DeviceBuffer`] of a [`DeviceMatrix`] type,
/// a range of either, or a pointer to any of these.
///
/// One of them that has a single matrix serves the whole batch as `&Shared(&matrix)`. A shared A
/// is factored once. If all inputs are shared, the output sets the count.
///
/// `K` is the type of the stored factors, where a call takes those or a range of them.
///
/// ```
/// use batchmat::Storage;
/// use batchmat::cuda::{Device, DeviceBuffer, InvertPlan, Stream};
/// use batchmat::math::SymMatrix;
///
/// let device = Device::new(0)?;
/// let plan = InvertPlan::symmetric(&device, 2, 100, Storage::Packed)?;
/// let covariance = SymMatrix::<f32, 2>::from_packed([2.0, 0.0, 4.0]);
/// let mut tracks = DeviceBuffer::from_slice(&device, &[covariance; 100])?;
/// let mut statuses = DeviceBuffer::zeroed(&device, 100)?;
///
/// let (live, statuses) = (&mut tracks.slice_mut(..7)?, &mut statuses.slice_mut(..7)?);
/// plan.invert_in_place(&Stream::new(&device)?, live, statuses)?;
/// assert_eq!(tracks.to_vec()?[6..8], [SymMatrix::from_packed([0.5, 0.0, 0.25]), covariance]);
/// # Ok::<(), batchmat::Error>(())
/// ```
///
/// [`DeviceBatch`]: super::DeviceBatch
pub trait AsDeviceBatch<T, K = ()> {
    /// All the matrices.
    fn as_device_batch(&self) -> DeviceBatchSlice<'_, T, K>;
}

/// Matrices that a plan can write. They are of the types of [`AsDeviceBatch`], and not shared.
pub trait AsDeviceBatchMut<T, K = ()> {
    /// All the matrices.
    fn as_device_batch_mut(&mut self) -> DeviceBatchSliceMut<'_, T, K>;
}

/// A range of a batch or of stored factors, which is read.
#[derive(Debug)]
pub struct DeviceBatchSlice<'a, T, K = ()>(pub(super) Arranged<DeviceSlice<'a, T>>, PhantomData<K>);

/// A range of a batch or of stored factors, which is written.
#[derive(Debug)]
pub struct DeviceBatchSliceMut<'a, T, K = ()>(
    pub(super) Arranged<DeviceSliceMut<'a, T>>,
    PhantomData<K>,
);

/// Elements, and the matrices that they should make.
#[derive(Clone, Copy, Debug)]
pub(super) struct Arranged<E> {
    pub elements: E,
    pub shape: Shape,
    pub is_soa: bool,
    /// Whether it is one matrix for the whole batch.
    pub is_shared: bool,
}

impl<E> Arranged<E> {
    pub fn new(elements: E, shape: Shape, is_soa: bool) -> Self {
        Self { elements, shape, is_soa, is_shared: false }
    }

    pub fn expect_order(&self, name: &'static str, soa: bool) -> Result<()> {
        match (self.is_soa, soa) {
            (false, true) => Err(Error::NotSoa { name }),
            (true, false) => Err(Error::UnexpectedSoa { name }),
            _ => Ok(()),
        }
    }

    /// The elements that the first `count` matrices take.
    fn len_of(&self, count: usize) -> usize {
        let shape = Shape { count, ..self.shape };
        if self.is_soa { shape.in_whole_tiles().len() } else { shape.len() }
    }

    /// The matrices in `range`, whose elements `cut` takes out of all.
    fn part(
        self,
        range: impl RangeBounds<usize>,
        cut: impl FnOnce(E, Range<usize>) -> Result<E>,
    ) -> Result<Self> {
        let len = self.shape.count;
        let Range { start, end } = within("matrices", range, len)?;
        let divides_tile = |at: usize| at < len && !at.is_multiple_of(SOA_TILE);
        if self.is_soa && (divides_tile(start) || divides_tile(end)) {
            return Err(Error::ViewRange {
                name: "matrices in whole tiles of 32",
                start,
                end,
                len,
            });
        }
        let (elements, count) = (self.len_of(start)..self.len_of(end), end - start);
        let shape = Shape { count, ..self.shape };
        Ok(Self { elements: cut(self.elements, elements)?, shape, ..self })
    }
}

/// Writes what the slices that are read and those that are written both have.
macro_rules! both {
    ($batch:ident, $elements:ident, $slice:ident) => {
        impl<'a, T> Arranged<$elements<'a, T>> {
            pub fn $slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
                self.part(range, $elements::$slice)
            }

            /// The argument called `name`, if it has this shape and order and its elements fit them.
            pub fn checked(
                self,
                name: &'static str,
                shape: Shape,
                soa: bool,
            ) -> Result<Argument<'a>> {
                self.expect_order(name, soa)?;
                self.shape.expect(name, shape)?;
                Error::expect_length(name, self.elements.len(), self.len_of(shape.count))?;
                Ok(self.elements.into())
            }
        }

        impl<'a, T, K> $batch<'a, T, K> {
            pub(super) fn of(matrices: Arranged<$elements<'a, T>>) -> Self {
                Self(matrices, PhantomData)
            }

            /// The records of stored factors, as matrices.
            pub(super) fn revealed(self) -> $batch<'a, T> {
                $batch::of(self.0)
            }
        }

        impl<'a, T: Field> $batch<'a, T> {
            fn of_values<M: DeviceMatrix<T>>(values: $elements<'a, M>) -> Self {
                let shape = Shape { count: values.len(), rows: M::ROWS, columns: M::COLUMNS };
                Self::of(Arranged::new(values.flattened(), shape, false))
            }

            /// The number and size of the matrices.
            pub fn shape(&self) -> Shape {
                self.0.shape
            }
        }
    };
}

both!(DeviceBatchSlice, DeviceSlice, slice);
both!(DeviceBatchSliceMut, DeviceSliceMut, slice_mut);

impl<T: Field> DeviceBatchSlice<'_, T> {
    /// Copies row-major matrices to host memory, after waiting for the work that writes them.
    pub fn copy_to_host<K>(&self, batch: &mut (impl HostBatchMut<T, K> + ?Sized)) -> Result<()> {
        self.0.expect_order("source", false)?;
        let batch = batch.stored_output()?;
        batch.shape.expect("destination", self.shape())?;
        batch.fill_rows(|rows| self.0.elements.copy_to_slice(rows))
    }
}

impl<T, K> AsDeviceBatch<T, K> for DeviceBatchSlice<'_, T, K> {
    fn as_device_batch(&self) -> DeviceBatchSlice<'_, T, K> {
        DeviceBatchSlice::of(self.0)
    }
}

impl<T, K> AsDeviceBatch<T, K> for DeviceBatchSliceMut<'_, T, K> {
    fn as_device_batch(&self) -> DeviceBatchSlice<'_, T, K> {
        let Arranged { ref elements, shape, is_soa, .. } = self.0;
        DeviceBatchSlice::of(Arranged::new(elements.as_device_slice(), shape, is_soa))
    }
}

impl<T, K> AsDeviceBatchMut<T, K> for DeviceBatchSliceMut<'_, T, K> {
    fn as_device_batch_mut(&mut self) -> DeviceBatchSliceMut<'_, T, K> {
        let Arranged { ref mut elements, shape, is_soa, .. } = self.0;
        DeviceBatchSliceMut::of(Arranged::new(elements.as_device_slice_mut(), shape, is_soa))
    }
}

impl<T, K, B: AsDeviceBatch<T, K>> AsDeviceBatch<T, K> for Shared<B> {
    fn as_device_batch(&self) -> DeviceBatchSlice<'_, T, K> {
        DeviceBatchSlice::of(Arranged { is_shared: true, ..self.0.as_device_batch().0 })
    }
}

impl<T, K, P: Deref<Target: AsDeviceBatch<T, K>>> AsDeviceBatch<T, K> for P {
    fn as_device_batch(&self) -> DeviceBatchSlice<'_, T, K> {
        (**self).as_device_batch()
    }
}

impl<T, K, P: DerefMut<Target: AsDeviceBatchMut<T, K>>> AsDeviceBatchMut<T, K> for P {
    fn as_device_batch_mut(&mut self) -> DeviceBatchSliceMut<'_, T, K> {
        (**self).as_device_batch_mut()
    }
}

/// A type that is exactly the row-major entries of one matrix. A buffer of them is a batch.
///
/// A packed symmetric matrix is a column.
pub trait DeviceMatrix<T>: Pod {
    /// The number of rows.
    const ROWS: usize;
    /// The number of columns.
    const COLUMNS: usize;
}

macro_rules! device_matrices {
    ($([$($size:ident),*] $type:ty: $rows:expr, $columns:expr;)*) => {$(
        impl<T: Field, $(const $size: usize),*> DeviceMatrix<T> for $type {
            const ROWS: usize = $rows;
            const COLUMNS: usize = $columns;
        }
    )*};
}

device_matrices! {
    [R, C] [[T; C]; R]: R, C;
    [R, C] SMatrix<T, R, C>: R, C;
    [N] [T; N]: N, 1;
    [N] SVector<T, N>: N, 1;
}

impl<T: Real, const N: usize> DeviceMatrix<T> for SymMatrix<T, N> {
    const ROWS: usize = N * (N + 1) / 2;
    const COLUMNS: usize = 1;
}

macro_rules! batches_of_values {
    (read $($read:ty),*; write $($written:ty),*) => {
        $(impl<T: Field, M: DeviceMatrix<T>> AsDeviceBatch<T> for $read {
            fn as_device_batch(&self) -> DeviceBatchSlice<'_, T> {
                DeviceBatchSlice::of_values(self.as_device_slice())
            }
        })*
        $(impl<T: Field, M: DeviceMatrix<T>> AsDeviceBatchMut<T> for $written {
            fn as_device_batch_mut(&mut self) -> DeviceBatchSliceMut<'_, T> {
                DeviceBatchSliceMut::of_values(self.as_device_slice_mut())
            }
        })*
    };
}

batches_of_values! {
    read DeviceBuffer<M>, DeviceSlice<'_, M>, DeviceSliceMut<'_, M>;
    write DeviceBuffer<M>, DeviceSliceMut<'_, M>
}

/// Gives ranges to a type that wraps a `DeviceBatch` of records which only plans may touch.
macro_rules! opaque_batch {
    ($type:ident) => {
        const _: () = {
            use std::ops::RangeBounds;
            use $crate::cuda::{
                AsDeviceBatch, AsDeviceBatchMut, DeviceBatchSlice, DeviceBatchSliceMut,
            };
            use $crate::{Field, Result};

            impl<T: Field> $type<T> {
                /// The factors of the matrices in `range`, to read.
                pub fn slice(
                    &self,
                    range: impl RangeBounds<usize>,
                ) -> Result<DeviceBatchSlice<'_, T, Self>> {
                    Ok(DeviceBatchSlice::of(self.0.slice(range)?.0))
                }

                /// The same, to write.
                pub fn slice_mut(
                    &mut self,
                    range: impl RangeBounds<usize>,
                ) -> Result<DeviceBatchSliceMut<'_, T, Self>> {
                    Ok(DeviceBatchSliceMut::of(self.0.slice_mut(range)?.0))
                }
            }

            impl<T: Field> AsDeviceBatch<T, Self> for $type<T> {
                fn as_device_batch(&self) -> DeviceBatchSlice<'_, T, Self> {
                    DeviceBatchSlice::of(self.0.as_device_batch().0)
                }
            }

            impl<T: Field> AsDeviceBatchMut<T, Self> for $type<T> {
                fn as_device_batch_mut(&mut self) -> DeviceBatchSliceMut<'_, T, Self> {
                    DeviceBatchSliceMut::of(self.0.as_device_batch_mut().0)
                }
            }
        };
    };
}
pub(super) use opaque_batch;
