//! Batches of matrices in host memory.

mod factors;
mod general;
mod items;
mod matrices;
mod shared;
mod soa;
mod symmetric;
mod transposed;
mod triangle;

pub use factors::{CholeskyFactors, Factors, LuFactors};
pub use general::{AsBatch, AsBatchMut, Batch, Matrix};
#[cfg(feature = "cuda")]
pub(crate) use items::Sealed;
pub(crate) use items::count_items;
pub use items::{MapOperand, MapOperands};
pub(crate) use matrices::{Input, Matrices, Output, Target};
pub use shared::Shared;
pub use soa::SoaBatch;
pub use symmetric::{AsSymmetric, AsSymmetricMut, SymmetricBatch};
pub use transposed::{Adjoint, Transposed};
pub use triangle::{Lower, Upper};
#[cfg(any(feature = "glam", feature = "nalgebra", feature = "ndarray"))]
pub(crate) use {matrices::WrittenBack, shared::shared, symmetric::in_full_storage};

/// Defines the methods by which a batch gives the kernels for the `$side` that its type has.
///
/// There is one for each algorithm, since a generic method would not allow `dyn`.
macro_rules! kernels {
    (AsBatch, $($rest:tt)*) => { $crate::batch::kernels!(AsBatch [inverse_kernels INVERSE, lu_kernels LU], $($rest)*); };
    (AsBatchMut, $($rest:tt)*) => { $crate::batch::kernels!(AsBatchMut [inverse_in_place_kernels INVERSE], $($rest)*); };
    (AsSymmetric, $($rest:tt)*) => {
        $crate::batch::kernels!(AsSymmetric [ldlt_kernels LDLT, cholesky_kernels CHOLESKY, expanded_lu_kernels LU], $($rest)*);
    };
    (AsSymmetricMut, $($rest:tt)*) => {
        $crate::batch::kernels!(AsSymmetricMut [ldlt_in_place_kernels LDLT, cholesky_in_place_kernels CHOLESKY], $($rest)*);
    };
    ($trait:ident [$($method:ident $algorithm:ident),*], $element:ty, like $inner:ty, |$this:ident| $part:expr) => {$(
        #[inline(always)]
        fn $method(&self) -> $crate::cpu::Kernels {
            let $this = self;
            <$inner as $crate::$trait<$element>>::$method($part)
        }
    )*};
    ($trait:ident [$($method:ident $algorithm:ident),*], $element:ty, $side:ty) => {$(
        #[doc(hidden)]
        #[inline(always)]
        fn $method(&self) -> $crate::cpu::Kernels {
            $crate::cpu::Kernels::of::<$element, { $crate::cpu::$algorithm }, $side>()
        }
    )*};
}
pub(crate) use kernels;

/// Makes batches of a type from the bodies that give its [`Input`] and [`Output`].
macro_rules! batches {
    (
        impl[$($generics:tt)*] for $type:ty, of $element:ty, $side:ty $(, writable if $bound:ident: $trait:path)?;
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

            $crate::batch::kernels!(AsBatch, $element, $side);
        }

        impl<$($generics)*> $crate::AsBatchMut<$element> for $type $(where $bound: $trait)? {
            fn as_batch_mut(&mut self) -> $crate::Result<$crate::Batch<$element, &mut [$element]>> {
                $crate::AsBatchMut::batch_output(self)?.into_batch()
            }

            fn batch_output(&mut self) -> $crate::Result<$crate::batch::Output<'_, $element>> {
                let $unique = self;
                $output
            }

            $crate::batch::kernels!(AsBatchMut, $element, $side);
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

            $crate::batch::kernels!($trait, T, like $inner, |this| this);
        }
    };
}
use forward;
