//! Borrowed batches of matrices, in host or device memory.

use super::Layout;
use super::region::{Place, Region};
use crate::range::within;
use crate::{Result, Shape};
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::RangeBounds;

/// The access of a [`View`] that only reads. Such views are `Copy`, and may overlap.
#[derive(Clone, Copy, Debug)]
pub enum Shared {}

/// The access of a [`ViewMut`], which is the only way to its entries while it lives.
#[derive(Debug)]
pub enum Exclusive {}

/// A batch of matrices that lies in a host slice or a device buffer.
///
/// Transposes and parts are views of the same memory. A vector is a view with one row or one
/// column. A view stays on the thread that made it.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct View<'a, T, Access = Shared> {
    region: Region<'a>,
    borrow: PhantomData<(&'a [T], Access)>,
}

/// A [`View`] that can be written.
///
/// Its parts consume it, so an output never overlaps another argument. Split it to get several:
///
/// ```
/// use batchmat::blas::{Blas, Layout, View};
///
/// let mut data = [1.0, 2.0, 10.0, 20.0];
/// let (top, mut bottom) = View::new_mut(&mut data, Layout::row_major(1, 2, 2))?.split_rows(1)?;
/// Blas::cpu().add_in_place(&mut bottom, &top)?;
/// assert_eq!(data, [1.0, 2.0, 11.0, 22.0]);
/// # Ok::<(), batchmat::Error>(())
/// ```
///
/// ```compile_fail,E0502
/// # use batchmat::blas::{Blas, Layout, View};
/// # let mut data = [1.0, 2.0, 10.0, 20.0];
/// let mut a = View::new_mut(&mut data, Layout::row_major(1, 2, 2))?;
/// Blas::cpu().copy(&a.as_view().transposed(), &mut a)?;
/// # Ok::<(), batchmat::Error>(())
/// ```
pub type ViewMut<'a, T> = View<'a, T, Exclusive>;

/// What a view can be made of: a `DeviceBuffer`, or a slice, array, `Vec` or the like.
#[expect(private_bounds, reason = "views trust what their memory says of itself")]
pub trait Memory<T>: Extent<T> {}

impl<T, S: Extent<T> + ?Sized> Memory<T> for S {}

/// Memory's start and length.
pub(crate) trait Extent<T> {
    fn for_reading(&self) -> (Place<'_>, usize);
    fn for_writing(&mut self) -> (Place<'_>, usize);
}

impl<T: Pod, S: AsRef<[T]> + AsMut<[T]> + ?Sized> Extent<T> for S {
    fn for_reading(&self) -> (Place<'_>, usize) {
        let values = self.as_ref();
        (Place::reading(values), values.len())
    }

    fn for_writing(&mut self) -> (Place<'_>, usize) {
        let values = self.as_mut();
        let len = values.len();
        (Place::writing(values), len)
    }
}

impl<'a, T: Pod> View<'a, T> {
    /// Sees `memory` as a batch. Every entry must lie within it.
    pub fn new(memory: &'a (impl Memory<T> + ?Sized), layout: Layout) -> Result<Self> {
        Self::checked(memory.for_reading(), layout)
    }
}

impl<'a, T: Pod> ViewMut<'a, T> {
    /// Sees `memory` as a batch. Every entry must lie within it, and have a place of its own.
    pub fn new_mut(memory: &'a mut (impl Memory<T> + ?Sized), layout: Layout) -> Result<Self> {
        layout.expect_distinct()?;
        Self::checked(memory.for_writing(), layout)
    }

    /// The same view for a shorter time, so that taking a part leaves this one usable afterwards.
    pub fn reborrow(&mut self) -> ViewMut<'_, T> {
        View::of(self.region)
    }
}

impl<'a, T: Pod, A> View<'a, T, A> {
    pub(super) fn of(region: Region<'a>) -> Self {
        Self { region, borrow: PhantomData }
    }

    fn checked((place, len): (Place<'a>, usize), layout: Layout) -> Result<Self> {
        const { assert!(size_of::<T>() > 0 && align_of::<T>() >= 4, "entries are whole words") };
        layout.expect_within(len)?;
        Ok(Self::of(Region::new(place, size_of::<T>(), layout)))
    }

    pub(crate) fn region(&self) -> Region<'_> {
        self.region
    }

    /// The number and size of the matrices.
    pub fn shape(&self) -> Shape {
        self.region.shape()
    }

    /// The same entries, for reading.
    pub fn as_view(&self) -> View<'_, T> {
        View::of(self.region)
    }

    /// The transpose of each matrix.
    pub fn transposed(self) -> Self {
        Self::of(self.region.transposed())
    }

    /// The diagonal of each matrix, as a column.
    pub fn diagonal(self) -> Self {
        Self::of(self.region.diagonal())
    }

    /// Some of the matrices.
    pub fn matrices(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self::of(self.region.matrices(within("matrices", range, self.shape().count)?)))
    }

    /// Some rows of each matrix.
    pub fn rows(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self::of(self.region.rows(within("rows", range, self.shape().rows)?)))
    }

    /// Some columns of each matrix.
    pub fn columns(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self::of(self.region.columns(within("columns", range, self.shape().columns)?)))
    }

    /// One row of each matrix.
    pub fn row(self, index: usize) -> Result<Self> {
        self.rows(index..=index)
    }

    /// One column of each matrix.
    pub fn column(self, index: usize) -> Result<Self> {
        self.columns(index..=index)
    }

    /// The rows before `index`, and the rest.
    pub fn split_rows(self, index: usize) -> Result<(Self, Self)> {
        Ok((Self::of(self.region).rows(..index)?, self.rows(index..)?))
    }

    /// The columns before `index`, and the rest.
    pub fn split_columns(self, index: usize) -> Result<(Self, Self)> {
        Ok((Self::of(self.region).columns(..index)?, self.columns(index..)?))
    }
}
