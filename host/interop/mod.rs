//! Other libraries' matrices and arrays, as batches.

#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;

use crate::batch::{Input, Matrices, Output, Target, WrittenBack};
use crate::{AsBatch, Field, Result, Shape};

/// A copy of an argument whose matrices do not lie end to end.
fn copied<'a, T: Field>(
    elements: Vec<T>,
    (rows, columns): (usize, usize),
    by_columns: bool,
) -> Result<Input<'a, T>> {
    let shape = Shape::dividing(elements.len(), rows, columns)?;
    Ok(Input::new(elements.into(), shape, by_columns))
}

/// Lends a copy of `batch` for writing. `write_back` gets the batch and the elements afterwards.
fn written_back<'a, T: Field, B: AsBatch<T> + ?Sized>(
    batch: &'a mut B,
    write_back: fn(&mut B, &[T]),
) -> Result<Output<'a, T>> {
    let Matrices { data, shape, by_columns, .. } = batch.batch_input()?;
    let elements = data.into_owned();
    let copy = WrittenBack { elements, write_back: Box::new(move |all| write_back(batch, all)) };
    Ok(Output::new(Target::Copied(copy), shape, by_columns))
}
