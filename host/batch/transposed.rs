//! Matrices that are read as their transposes.

use super::{AsBatch, Batch, Input, Shape};
use crate::{Real, Result};

/// An input whose matrices are each read as their transpose, without a copy of the batch.
///
/// It holds a batch or a reference to one, as in `&Transposed(&a)` and `&Transposed(Shared(h))`.
#[derive(Clone, Copy, Debug)]
pub struct Transposed<B>(pub B);

impl<T: Real, B: AsBatch<T>> AsBatch<T> for Transposed<B> {
    fn as_batch(&self) -> Result<Batch<T, &[T]>> {
        self.batch_input()?.into_batch()
    }

    fn batch_input(&self) -> Result<Input<'_, T>> {
        let Input { data, shape, by_columns, is_shared, .. } = self.0.batch_input()?;
        let shape = Shape { rows: shape.columns, columns: shape.rows, ..shape };
        Ok(Input { is_shared, ..Input::new(data, shape, !by_columns) })
    }
}
