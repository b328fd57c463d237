//! Other libraries' matrices and arrays, as batches.

/// Makes batches of a type from the bodies that give its [`Input`] and [`Output`].
///
/// [`Input`]: crate::batch::Input
/// [`Output`]: crate::batch::Output
macro_rules! batches {
    (
        impl[$($generics:tt)*] for $type:ty, of $element:ty $(, writable if $bound:ident: $trait:path)?;
        read |$shared:ident| $input:expr;
        write |$unique:ident| $output:expr;
    ) => {
        impl<$($generics)*> $crate::AsBatch<$element> for $type {
            fn as_batch(&self) -> $crate::Result<$crate::Batch<$element, &[$element]>> {
                $crate::AsBatch::batch_input(self)?.into_batch()
            }

            fn batch_input(&self) -> $crate::Result<$crate::batch::Input<'_, $element>> {
                let $shared = self;
                $input
            }
        }

        impl<$($generics)*> $crate::AsBatchMut<$element> for $type $(where $bound: $trait)? {
            fn as_batch_mut(&mut self) -> $crate::Result<$crate::Batch<$element, &mut [$element]>> {
                $crate::AsBatchMut::batch_output(self)?.into_batch()
            }

            fn batch_output(&mut self) -> $crate::Result<$crate::batch::Output<'_, $element>> {
                let $unique = self;
                $output
            }
        }

        $crate::batch::in_full_storage!($element, [$($generics)*] $type);
    };
}

#[cfg(feature = "glam")]
mod glam;
#[cfg(feature = "nalgebra")]
mod nalgebra;
#[cfg(feature = "ndarray")]
mod ndarray;

use crate::batch::{Input, Matrices, Output, Target, WrittenBack};
use crate::{AsBatch, Real, Result, Shape};

/// A copy of an argument whose matrices do not lie end to end.
fn copied<'a, T: Real>(
    elements: Vec<T>,
    (rows, columns): (usize, usize),
    by_columns: bool,
) -> Result<Input<'a, T>> {
    let shape = Shape::dividing(elements.len(), rows, columns)?;
    Ok(Input::new(elements.into(), shape, by_columns))
}

/// Lends a copy of `batch` for writing. `write_back` gets the batch and the elements afterwards.
fn written_back<'a, T: Real, B: AsBatch<T> + ?Sized>(
    batch: &'a mut B,
    write_back: fn(&mut B, &[T]),
) -> Result<Output<'a, T>> {
    let Matrices { data, shape, by_columns, .. } = batch.batch_input()?;
    let elements = data.into_owned();
    let copy = WrittenBack { elements, write_back: Box::new(move |all| write_back(batch, all)) };
    Ok(Output::new(Target::Copied(copy), shape, by_columns))
}
