//! ndarray's arrays of the shape (..., rows, columns), with any strides.

use super::{copied, written_back};
use crate::batch::{Input, Output, batches, in_full_storage, shared};
use crate::cpu::AnySide;
use crate::{Batch, Complex, Error, Field, Result};
use ndarray::{ArrayBase, ArrayRef, Data, DataMut, Dimension};
use std::convert::identity;

batches! {
    impl[T: Field, D: Dimension] for ArrayRef<T, D>, of T, AnySide;
    read |array| input(array);
    write |array| output(array);
}

batches! {
    impl[T: Field, S: Data<Elem = T>, D: Dimension] for ArrayBase<S, D>, of T, AnySide, writable if S: DataMut;
    read |array| input(array);
    write |array| output(array);
}

in_full_storage!(T, [T: Field, D: Dimension] ArrayRef<T, D>, AnySide);
in_full_storage!(T, [T: Field, S: Data<Elem = T>, D: Dimension] ArrayBase<S, D>, AnySide);

// With any element, these would overlap with a shared `Matrix`, as far as the compiler can tell.
macro_rules! shared_arrays {
    ($($element:ty),*) => {$(
        shared!(either, $element, [S: Data<Elem = $element>, D: Dimension] ArrayBase<S, D>, identity);
        shared!(either, $element, [S: Data<Elem = $element>, D: Dimension] &ArrayBase<S, D>, identity);
    )*};
}
shared_arrays!(f32, f64, Complex<f32>, Complex<f64>);

/// The size of the matrices and, if they lie end to end, whether by columns.
fn arrangement<T, D: Dimension>(array: &ArrayRef<T, D>) -> Result<((usize, usize), Option<bool>)> {
    let &[.., rows, columns] = array.shape() else {
        return Err(Error::Dimensions(array.ndim()));
    };
    let mut transposed = array.view();
    transposed.swap_axes(array.ndim() - 2, array.ndim() - 1);
    let by_rows = array.is_standard_layout();
    Ok(((rows, columns), (by_rows || transposed.is_standard_layout()).then_some(!by_rows)))
}

fn input<T: Field, D: Dimension>(array: &ArrayRef<T, D>) -> Result<Input<'_, T>> {
    let (size @ (rows, columns), order) = arrangement(array)?;
    let Some(by_columns) = order else {
        // A broadcast array can be far larger than its memory.
        let mut elements = crate::memory::zeroed(array.len())?;
        array.iter().zip(&mut elements).for_each(|(&from, to)| *to = from);
        return copied(elements, size, false);
    };
    let elements = array.as_slice_memory_order().unwrap_or_default();
    Ok(Input::of(Batch::rectangular(elements, rows, columns)?, by_columns))
}

fn output<T: Field, D: Dimension>(array: &mut ArrayRef<T, D>) -> Result<Output<'_, T>> {
    let ((rows, columns), Some(by_columns)) = arrangement(array)? else {
        return written_back(array, |array, elements| {
            array.iter_mut().zip(elements).for_each(|(to, &from)| *to = from);
        });
    };
    let elements = array.as_slice_memory_order_mut().unwrap_or_default();
    Ok(Output::of(Batch::rectangular(elements, rows, columns)?, by_columns))
}
