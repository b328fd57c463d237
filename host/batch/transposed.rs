//! Matrices that are read as their transposes or adjoints.

use super::{AsBatch, Batch, Input, kernels};
use crate::Shape;
use crate::{Field, Result};

/// An input whose matrices are each read as their transpose, without a copy of the batch.
///
/// It holds a batch or a reference to one, as in `&Transposed(&a)` and `&Transposed(Shared(h))`.
#[derive(Clone, Copy, Debug)]
pub struct Transposed<B>(pub B);

impl<T: Field, B: AsBatch<T>> AsBatch<T> for Transposed<B> {
    fn as_batch(&self) -> Result<Batch<T, &[T]>> {
        self.batch_input()?.into_batch()
    }

    fn batch_input(&self) -> Result<Input<'_, T>> {
        self.0.batch_input().map(transpose)
    }

    kernels!(AsBatch, T, like B, |this| &this.0);
}

/// As [`Transposed`], for the conjugate transposes Aᴴ. Those of real matrices are their transposes.
#[derive(Clone, Copy, Debug)]
pub struct Adjoint<B>(pub B);

impl<T: Field, B: AsBatch<T>> AsBatch<T> for Adjoint<B> {
    fn as_batch(&self) -> Result<Batch<T, &[T]>> {
        self.batch_input()?.into_batch()
    }

    fn batch_input(&self) -> Result<Input<'_, T>> {
        Ok(transpose(self.0.batch_input()?).conjugated_if(true))
    }

    kernels!(AsBatch, T, like B, |this| &this.0);
}

fn transpose<T: Field>(input: Input<'_, T>) -> Input<'_, T> {
    let Input { data, shape, by_columns, is_conjugated, is_shared, .. } = input;
    let shape = Shape { rows: shape.columns, columns: shape.rows, ..shape };
    Input { is_conjugated, is_shared, ..Input::new(data, shape, !by_columns) }
}
