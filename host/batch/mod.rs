//! Batches of matrices in host memory.

mod factors;
mod general;
mod items;
mod matrices;
mod mixed;
mod shape;
mod shared;
mod soa;
mod symmetric;
mod transposed;
mod triangle;

pub use factors::{CholeskyFactors, Factors, LuFactors};
pub use general::{AsBatch, AsBatchMut, Batch, Matrix};
#[cfg(feature = "cuda")]
pub(crate) use items::Sealed;
pub(crate) use items::{Bound, HostItems, count_items};
pub use items::{MapOperand, MapOperands};
pub(crate) use matrices::{Input, Matrices, Output, Target, transpose_each};
#[cfg(feature = "cuda")]
pub(crate) use mixed::Lengths;
pub use mixed::MixedSizes;
pub(crate) use mixed::{Record, Section};
pub use shape::Shape;
pub use shared::Shared;
pub use soa::SoaBatch;
pub use symmetric::{AsSymmetric, AsSymmetricMut, SymmetricBatch};
pub use transposed::{Adjoint, Transposed};
pub use triangle::{Lower, Upper};
#[cfg(any(feature = "glam", feature = "nalgebra", feature = "ndarray"))]
pub(crate) use {matrices::WrittenBack, shared::shared, symmetric::in_full_storage};

/// Makes batches of a type from the bodies that give its [`Input`] and [`Output`].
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
    };
}
pub(crate) use batches;

/// Implements a trait of batches for whatever owns or borrows something that has it.
macro_rules! forward {
    ($read:tt, $write:tt) => {
        forward!($read for [B: ?Sized] &B => B);
        forward!($read);
        forward!($write);
    };
    ($trait:tt) => {
        forward!($trait for [B: ?Sized] &mut B => B);
        forward!($trait for [M] Vec<M> => [M]);
        forward!($trait for [M] Box<[M]> => [M]);
        forward!($trait for [M, const K: usize] [M; K] => [M]);
    };
    (
        ($trait:ident: $($method:ident($receiver:ty) -> $result:ty),*)
        for [$($generics:tt)*] $owner:ty => $inner:ty
    ) => {
        impl<T: Field, $($generics)*> $trait<T> for $owner
        where
            $inner: $trait<T>,
        {
            $(fn $method(self: $receiver) -> Result<$result> {
                <$inner>::$method(self)
            })*
        }
    };
}
use forward;
