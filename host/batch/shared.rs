//! One matrix that serves a whole batch.

use super::general::RowsOf;
use super::{AsBatch, Batch, Input, Matrix, SymmetricBatch, kernels};
use crate::{Field, Real, Result};
use batchmat_math::{SMatrix, SymMatrix};
use bytemuck::Pod;
use std::convert::identity;
use std::slice::from_ref;

/// An input that is the same for every item of a batch.
///
/// Any input of a batched call can be one. It holds a [`Matrix`] or a [`SymMatrix`], or else a
/// [`Batch`], a [`SymmetricBatch`] or another library's array that is one matrix, or a reference to
/// one of those three. A plain batch of one is never shared: its count must match, like any other.
///
/// Each item gets the bits and the status that it would get from a copy of the matrix, but none is
/// made, and a shared A is factored once. If all inputs are shared, the output sets the count.
///
/// ```
/// use batchmat::Shared;
///
/// let (b, mut x) = ([[[2.0], [4.0]], [[6.0], [8.0]]], [[[0.0]; 2]; 2]);
/// batchmat::solve(&Shared([[2.0, 0.0], [0.0, 4.0]]), &b, &mut x)?.all_ok()?;
/// assert_eq!(x, [[[1.0], [1.0]], [[3.0], [2.0]]]);
/// # Ok::<(), batchmat::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Shared<M>(pub M);

// `Pod` is implied, but shows the compiler that this does not overlap with a shared batch.
impl<T: Field, M: Matrix<T> + Pod> AsBatch<T> for Shared<M> {
    fn as_batch(&self) -> Result<Batch<T, &[T]>> {
        from_ref(&self.0).as_batch()
    }

    fn batch_input(&self) -> Result<Input<'_, T>> {
        Ok(Input { is_shared: true, ..from_ref(&self.0).batch_input()? })
    }

    kernels!(AsBatch, T, RowsOf<T, M>);
}

/// Lets a type be shared as a general or a symmetric matrix. `$batch` makes a batch of a reference to it.
macro_rules! shared {
    (general, $($rest:tt)*) => {
        shared!(@ AsBatch, Batch, as_batch, batch_input, $($rest)*);
    };
    (symmetric, $($rest:tt)*) => {
        shared!(@ AsSymmetric, SymmetricBatch, as_symmetric, symmetric_input, $($rest)*);
    };
    (either, $($rest:tt)*) => {
        shared!(general, $($rest)*);
        shared!(symmetric, $($rest)*);
    };
    (
        @ $trait:ident, $view:ident, $as_view:ident, $input:ident,
        $element:ty, [$($generics:tt)*] $type:ty, $batch:expr
    ) => {
        impl<$($generics)*> $crate::$trait<$element> for $crate::Shared<$type> {
            fn $as_view(&self) -> $crate::Result<$crate::$view<$element, &[$element]>> {
                $crate::$trait::$as_view($batch(&self.0))
            }

            fn $input(&self) -> $crate::Result<$crate::batch::Input<'_, $element>> {
                let input = $crate::$trait::$input($batch(&self.0))?;
                Ok($crate::batch::Input { is_shared: true, ..input })
            }

            $crate::batch::kernels!($trait, $element, like _, |this| $batch(&this.0));
        }
    };
}
#[cfg(any(feature = "glam", feature = "nalgebra", feature = "ndarray"))]
pub(crate) use shared;

shared!(either, T, [T: Field, D: AsRef<[T]>] Batch<T, D>, identity);
shared!(either, T, [T: Field, D: AsRef<[T]>] &Batch<T, D>, identity);
shared!(symmetric, T, [T: Field, D: AsRef<[T]>] SymmetricBatch<T, D>, identity);
shared!(symmetric, T, [T: Field, D: AsRef<[T]>] &SymmetricBatch<T, D>, identity);
shared!(symmetric, T, [T: Real, const N: usize] SymMatrix<T, N>, from_ref);
shared!(symmetric, T, [T: Field, const N: usize] SMatrix<T, N, N>, from_ref);
shared!(symmetric, T, [T: Field, const N: usize] [[T; N]; N], from_ref);
