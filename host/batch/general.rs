//! Batches of general matrices.

use super::{Input, Output, batches, forward, kernels};
use crate::Shape;
use crate::cpu::{AnySide, Side};
use crate::{Field, Result};
use batchmat_math::{SMatrix, SVector};
use bytemuck::{Pod, must_cast_slice, must_cast_slice_mut};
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

impl<T: Field, D: AsRef<[T]>> Batch<T, D> {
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
///
/// ```
/// # #[derive(Clone, Copy)]
/// #[repr(C)]
/// struct Plain([[f32; 3]; 3]);
/// # unsafe impl bytemuck::Zeroable for Plain {}
/// # unsafe impl bytemuck::Pod for Plain {}
///
/// impl batchmat::Matrix<f32> for Plain {
///     const ROWS: usize = 3;
///     const COLUMNS: usize = 3;
/// }
/// assert!(batchmat::invert_in_place(&mut [Plain([[1.0; 3]; 3]); 3]).is_ok());
/// ```
///
/// Its size must be that of `ROWS * COLUMNS` entries, or a batch of it does not build:
///
/// ```compile_fail,E0080
/// # #[derive(Clone, Copy)]
/// #[repr(C)]
/// struct Padded([[f32; 4]; 3]);
/// # unsafe impl bytemuck::Zeroable for Padded {}
/// # unsafe impl bytemuck::Pod for Padded {}
///
/// impl batchmat::Matrix<f32> for Padded {
///     const ROWS: usize = 3;
///     const COLUMNS: usize = 3;
/// }
/// let _ = batchmat::invert_in_place(&mut [Padded([[1.0; 4]; 3]); 3]);
/// ```
///
/// Nor may its alignment be less than an entry's:
///
/// ```compile_fail,E0080
/// # #[derive(Clone, Copy)]
/// #[repr(C, packed)]
/// struct Unaligned([[f32; 3]; 3]);
/// # unsafe impl bytemuck::Zeroable for Unaligned {}
/// # unsafe impl bytemuck::Pod for Unaligned {}
///
/// impl batchmat::Matrix<f32> for Unaligned {
///     const ROWS: usize = 3;
///     const COLUMNS: usize = 3;
/// }
/// let _ = batchmat::determinant(&[Unaligned([[1.0; 3]; 3])], &mut [0.0]);
/// ```
pub trait Matrix<T>: Pod {
    /// The number of rows.
    const ROWS: usize;
    /// The number of columns.
    const COLUMNS: usize;
    /// Whether the entries lie column by column, and not row by row.
    const BY_COLUMNS: bool = false;
}

pub(super) struct RowsOf<T, M>(PhantomData<(T, M)>);

impl<T, M: Matrix<T>> Side for RowsOf<T, M> {
    const N: usize = M::ROWS;
}

/// Stops the build unless a slice of `M` is its matrices' entries, end to end.
const fn expect_plain_entries<T, M: Matrix<T>>() {
    assert!(
        size_of::<M>() == M::ROWS * M::COLUMNS * size_of::<T>(),
        "a `Matrix` must have the size of ROWS * COLUMNS entries, without padding"
    );
    assert!(align_of::<M>() >= align_of::<T>(), "a `Matrix` must be aligned as its entries are");
}

impl<T: Field, const R: usize, const C: usize> Matrix<T> for [[T; C]; R] {
    const ROWS: usize = R;
    const COLUMNS: usize = C;
}

impl<T: Field, const N: usize> Matrix<T> for [T; N] {
    const ROWS: usize = N;
    const COLUMNS: usize = 1;
}

impl<T: Field, const R: usize, const C: usize> Matrix<T> for SMatrix<T, R, C> {
    const ROWS: usize = R;
    const COLUMNS: usize = C;
}

impl<T: Field, const N: usize> Matrix<T> for SVector<T, N> {
    const ROWS: usize = N;
    const COLUMNS: usize = 1;
}

/// Host memory that can be read as a batch: a [`Batch`], or a slice, array or `Vec` of matrices.
pub trait AsBatch<T: Field> {
    /// The batch, without a copy. It is an error if the memory is not row-major, though every
    /// operation takes such memory.
    fn as_batch(&self) -> Result<Batch<T, &[T]>>;

    #[doc(hidden)]
    fn batch_input(&self) -> Result<Input<'_, T>> {
        Ok(Input::of(self.as_batch()?, false))
    }

    kernels!(AsBatch, T, AnySide);
}

/// Host memory that can be written as a batch.
pub trait AsBatchMut<T: Field> {
    /// As [`AsBatch::as_batch`].
    fn as_batch_mut(&mut self) -> Result<Batch<T, &mut [T]>>;

    #[doc(hidden)]
    fn batch_output(&mut self) -> Result<Output<'_, T>> {
        Ok(Output::of(self.as_batch_mut()?, false))
    }

    kernels!(AsBatchMut, T, AnySide);
}

impl<T: Field, D: AsRef<[T]>> AsBatch<T> for Batch<T, D> {
    fn as_batch(&self) -> Result<Batch<T, &[T]>> {
        Batch::rectangular(self.data.as_ref(), self.shape.rows, self.shape.columns)
    }
}

impl<T: Field, D: AsMut<[T]>> AsBatchMut<T> for Batch<T, D> {
    fn as_batch_mut(&mut self) -> Result<Batch<T, &mut [T]>> {
        Batch::rectangular(self.data.as_mut(), self.shape.rows, self.shape.columns)
    }
}

batches! {
    impl[T: Field, M: Matrix<T>] for [M], of T, RowsOf<T, M>;
    read |all| {
        const { expect_plain_entries::<T, M>() };
        Ok(Input::of(Batch::rectangular(must_cast_slice(all), M::ROWS, M::COLUMNS)?, M::BY_COLUMNS))
    };
    write |all| {
        const { expect_plain_entries::<T, M>() };
        let entries = must_cast_slice_mut(all);
        Ok(Output::of(Batch::rectangular(entries, M::ROWS, M::COLUMNS)?, M::BY_COLUMNS))
    };
}

forward!(
    (AsBatch: as_batch(&Self) -> Batch<T, &[T]>, batch_input(&Self) -> Input<'_, T>),
    (AsBatchMut: as_batch_mut(&mut Self) -> Batch<T, &mut [T]>, batch_output(&mut Self) -> Output<'_, T>)
);
