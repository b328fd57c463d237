//! Closed forms by cofactors, up to 4 by 4. They neither scale nor pivot.

use crate::{Lanes, Packable, Real, SMatrix, SVector, SymMatrix};

impl<T: Lanes> SMatrix<T, 0, 0> {
    /// One: the empty product.
    #[inline(always)]
    pub fn cofactor_determinant(&self) -> T {
        T::of(1.0)
    }
}

impl<T: Packable> SymMatrix<T, 0> {
    /// One: the empty product.
    #[inline(always)]
    pub fn cofactor_determinant(&self) -> T {
        T::of(1.0)
    }
}

macro_rules! inverses {
    ($($type:ty),*) => {$(
        impl<T: Real> $type {
            /// The adjugate over the determinant, or `None` if the determinant is not a normal number
            /// or the result is not finite.
            ///
            /// `Some` does not vouch for any digit: a singular matrix often has a rounded, nonzero
            /// determinant.
            #[inline(always)]
            pub fn cofactor_inverse(&self) -> Option<Self> {
                self.cofactor_inverse_with_determinant(self.cofactor_determinant())
            }

            /// [`Self::cofactor_inverse`] for a determinant that is already known.
            #[inline(always)]
            pub fn cofactor_inverse_with_determinant(&self, determinant: T) -> Option<Self> {
                let inverse = self.adjugate() * (T::ONE / determinant);
                let is_normal = (T::MIN_POSITIVE..=T::MAX).contains(&determinant.abs());
                (is_normal & inverse.is_finite()).then_some(inverse)
            }
        }
    )*};
}

/// The closed forms of size `$n`, from the determinant of the size below.
macro_rules! closed_forms {
    ($($n:literal)*) => {$(
        impl<T: Lanes> SMatrix<T, $n, $n> {
            #[inline(always)]
            fn cofactor(&self, row: usize, column: usize) -> T {
                let minor = SMatrix::<T, { $n - 1 }, { $n - 1 }>::from_fn(|i, j| {
                    self[(i + usize::from(i >= row), j + usize::from(j >= column))]
                });
                let determinant = minor.cofactor_determinant();
                if (row + column).is_multiple_of(2) { determinant } else { -determinant }
            }

            /// The determinant, expanded along the first row.
            ///
            /// It can lose every digit to cancellation, and its products can overflow or underflow.
            #[inline(always)]
            pub fn cofactor_determinant(&self) -> T {
                self.row(0).dot(&SVector::from_fn(#[inline(always)] |j| self.cofactor(0, j)))
            }

            /// The transposed matrix of cofactors: the inverse times the determinant.
            #[inline(always)]
            pub fn adjugate(&self) -> Self {
                Self::from_fn(#[inline(always)] |i, j| self.cofactor(j, i))
            }
        }

        impl<T: Packable> SymMatrix<T, $n> {
            /// The determinant, expanded along the first row.
            ///
            /// It can lose every digit to cancellation, and its products can overflow or underflow.
            #[inline(always)]
            pub fn cofactor_determinant(&self) -> T {
                self.to_matrix().cofactor_determinant()
            }

            /// The matrix of cofactors: the inverse times the determinant.
            #[inline(always)]
            pub fn adjugate(&self) -> Self {
                Self::from_lower(&self.to_matrix().adjugate())
            }
        }

        inverses!(SMatrix<T, $n, $n>, SymMatrix<T, $n>);
    )*};
}

closed_forms!(1 2 3 4);
