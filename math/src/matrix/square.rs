//! The diagonal of a square matrix.

use crate::{Lanes, Packable, SMatrix, SVector, SymMatrix};

macro_rules! square {
    ($($type:ty: $bound:path),*) => {$(
        impl<T: $bound, const N: usize> $type {
            /// `diagonal` on the diagonal and zeros elsewhere.
            #[inline(always)]
            pub fn from_diagonal(diagonal: &SVector<T, N>) -> Self {
                Self::from_fn(|i, j| if i == j { diagonal[i] } else { T::of(0.0) })
            }

            /// A copy of the diagonal.
            #[inline(always)]
            pub fn diagonal(&self) -> SVector<T, N> {
                SVector::from_fn(|i| self[(i, i)])
            }

            /// Replaces the diagonal.
            #[inline(always)]
            pub fn set_diagonal(&mut self, diagonal: &SVector<T, N>) {
                for i in 0..N {
                    self[(i, i)] = diagonal[i];
                }
            }

            /// The sum of the diagonal.
            #[inline(always)]
            pub fn trace(&self) -> T {
                self.diagonal().sum()
            }
        }
    )*};
}

square!(SMatrix<T, N, N>: Lanes, SymMatrix<T, N>: Packable);
