//! nalgebra's matrices, which are column-major.

use super::{copied, written_back};
use crate::batch::{Input, batches, in_full_storage, shared};
use crate::cpu::{AnySide, Exactly};
use crate::{Complex, Error, Field, Matrix, Result, Shape};
use nalgebra::{Dim, Dyn, SMatrix, Scalar, U1, VecStorage};
use std::slice::from_ref;

impl<T: Field + Scalar, const R: usize, const C: usize> Matrix<T> for SMatrix<T, R, C> {
    const ROWS: usize = R;
    const COLUMNS: usize = C;
    const BY_COLUMNS: bool = true;
}

in_full_storage!(T, [T: Field + Scalar, const N: usize] [SMatrix<T, N, N>], Exactly<N>);
shared!(symmetric, T, [T: Field + Scalar, const N: usize] SMatrix<T, N, N>, from_ref);

/// A `DMatrix` or a `DVector`.
type OnHeap<T, C> = nalgebra::Matrix<T, Dyn, C, VecStorage<T, Dyn, C>>;

/// Each has an allocation of its own, so they are copied.
fn copy<T: Field + Scalar, C: Dim>(all: &[OnHeap<T, C>]) -> Result<Input<'static, T>>
where
    VecStorage<T, Dyn, C>: nalgebra::RawStorage<T, Dyn, C>,
{
    // Empty batches have no size to tell, and must all agree.
    let first = all.first().map_or((1, 1), |matrix| matrix.shape());
    if let Some(other) = all.iter().find(|matrix| matrix.shape() != first) {
        let shape = |(rows, columns)| Shape { count: all.len(), rows, columns };
        let (found, expected) = (shape(other.shape()), shape(first));
        return Err(Error::Shape { name: "matrices of one batch", found, expected });
    }
    let parts: Vec<_> = all.iter().map(|matrix| &matrix.data.as_vec()[..]).collect();
    copied(parts.concat(), first, true)
}

macro_rules! on_heap {
    ($($element:ty, $columns:ty;)*) => {$(
        batches! {
            impl[] for [OnHeap<$element, $columns>], of $element, AnySide;
            read |all| copy(all);
            write |all| written_back(all, |all, elements| {
                let len = all.first().map_or(1, |matrix| matrix.len().max(1));
                for (matrix, entries) in all.iter_mut().zip(elements.chunks_exact(len)) {
                    matrix.as_mut_slice().copy_from_slice(entries);
                }
            });
        }
        in_full_storage!($element, [] [OnHeap<$element, $columns>], AnySide);
        shared!(either, $element, [] OnHeap<$element, $columns>, from_ref);
        shared!(either, $element, [] &OnHeap<$element, $columns>, from_ref::<OnHeap<$element, $columns>>);
    )*};
}

on_heap! {
    f32, Dyn;
    f64, Dyn;
    f32, U1;
    f64, U1;
    Complex<f32>, Dyn;
    Complex<f64>, Dyn;
    Complex<f32>, U1;
    Complex<f64>, U1;
}
