//! Batches of matrices in host memory.

mod factors;
mod general;
mod matrices;
mod mixed;
mod shape;
mod soa;
mod symmetric;

pub use factors::LuFactors;
pub use general::{AsBatch, AsBatchMut, Batch, Matrix};
pub(crate) use matrices::{Input, Matrices, Output, Target, transpose_each};
pub use mixed::MixedSizes;
pub use shape::Shape;
pub use soa::SoaBatch;
pub use symmetric::{AsSymmetric, AsSymmetricMut, SymmetricBatch};
#[cfg(any(feature = "glam", feature = "nalgebra", feature = "ndarray"))]
pub(crate) use {matrices::WrittenBack, symmetric::in_full_storage};

/// Implements a pair of view traits for whatever owns or borrows something that has them.
macro_rules! forward {
    ($read:tt, $write:tt) => {
        forward!(@both $read, $write, [M] Vec<M> => [M]);
        forward!(@both $read, $write, [M] Box<[M]> => [M]);
        forward!(@both $read, $write, [M, const K: usize] [M; K] => [M]);
        forward!(@both $read, $write, [B: ?Sized] &mut B => B);
        forward!(@read $read, [B: ?Sized] &B => B);
    };
    (
        @read ($read:ident: $view:ident -> $batch:ident, $input:ident),
        [$($generics:tt)*] $owner:ty => $inner:ty
    ) => {
        impl<T: Real, $($generics)*> $read<T> for $owner
        where
            $inner: $read<T>,
        {
            fn $view(&self) -> Result<$batch<T, &[T]>> {
                <$inner>::$view(self)
            }

            fn $input(&self) -> Result<Input<'_, T>> {
                <$inner>::$input(self)
            }
        }
    };
    (
        @both $read:tt, ($write:ident: $view:ident -> $batch:ident, $output:ident),
        [$($generics:tt)*] $owner:ty => $inner:ty
    ) => {
        forward!(@read $read, [$($generics)*] $owner => $inner);

        impl<T: Real, $($generics)*> $write<T> for $owner
        where
            $inner: $write<T>,
        {
            fn $view(&mut self) -> Result<$batch<T, &mut [T]>> {
                <$inner>::$view(self)
            }

            fn $output(&mut self) -> Result<Output<'_, T>> {
                <$inner>::$output(self)
            }
        }
    };
}
use forward;
