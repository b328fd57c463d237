//! Arithmetic entry by entry.

use super::operator;
use crate::{Entry, Lanes, Packable, Real, SMatrix, SVector, SymMatrix};
use core::iter::Sum;
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

macro_rules! elementwise {
    ([$($sizes:tt)*] $type:ty, $bound:path, $wider:path) => {
        impl<T: $wider, $($sizes)*> $type {
            /// Zero in every entry.
            #[inline(always)]
            pub fn zeros() -> Self {
                Self::repeat(T::zeroed())
            }

            /// `combine` applied to each pair of corresponding entries.
            #[inline(always)]
            pub fn zip_map(&self, other: &Self, mut combine: impl FnMut(T, T) -> T) -> Self {
                let mut result = *self;
                for k in 0..Self::LEN {
                    result.as_mut_slice()[k] = combine(self.as_slice()[k], other.as_slice()[k]);
                }
                result
            }

            /// The products of corresponding entries.
            #[inline(always)]
            pub fn component_mul(&self, other: &Self) -> Self {
                self.zip_map(other, T::product)
            }
        }

        impl<T: $bound, $($sizes)*> $type {
            /// Whether no entry is infinite or NaN.
            #[inline(always)]
            pub fn is_finite(&self) -> T::Mask {
                let infinity = T::of(f64::INFINITY);
                let mut finite = infinity.equals(infinity);
                for k in 0..Self::LEN {
                    finite = finite & self.as_slice()[k].abs().less(infinity);
                }
                finite
            }
        }

        impl<T: $wider, $($sizes)*> Default for $type {
            #[inline(always)]
            fn default() -> Self {
                Self::zeros()
            }
        }

        impl<T: $wider, $($sizes)*> Neg for $type {
            type Output = Self;

            #[inline(always)]
            fn neg(self) -> Self {
                self.map(T::negated)
            }
        }

        impl<T: $wider, $($sizes)*> Sum for $type {
            #[inline(always)]
            fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
                terms.fold(Self::zeros(), Self::add)
            }
        }

        operator!([T: $wider, $($sizes)*] Add::add, AddAssign::add_assign,
            |a: $type, b: $type| a.zip_map(&b, T::plus));
        operator!([T: $wider, $($sizes)*] Sub::sub, SubAssign::sub_assign,
            |a: $type, b: $type| a.zip_map(&b, T::minus));
        operator!([T: $wider, $($sizes)*] Mul::mul, MulAssign::mul_assign,
            |a: $type, factor: T| a.map(|entry| entry.product(factor)));
        operator!([T: $bound, $($sizes)*] Div::div, DivAssign::div_assign,
            |a: $type, divisor: T| a.map(|entry| entry / divisor));

        // Coherence allows a scalar on the left only for named types.
        const _: () = {
            type T = f32;
            operator!([$($sizes)*] Mul::mul -> $type, |factor: T, a: $type| a * factor);
        };
        const _: () = {
            type T = f64;
            operator!([$($sizes)*] Mul::mul -> $type, |factor: T, a: $type| a * factor);
        };
    };
}

super::for_each_type!(elementwise);

operator!([T: Packable, const N: usize] Add::add, AddAssign::add_assign,
    |a: SMatrix<T, N, N>, b: SymMatrix<T, N>| a + b.to_matrix());
operator!([T: Packable, const N: usize] Sub::sub, SubAssign::sub_assign,
    |a: SMatrix<T, N, N>, b: SymMatrix<T, N>| a - b.to_matrix());
operator!([T: Packable, const N: usize] Add::add -> SMatrix<T, N, N>,
    |a: SymMatrix<T, N>, b: SMatrix<T, N, N>| a.to_matrix() + b);
operator!([T: Packable, const N: usize] Sub::sub -> SMatrix<T, N, N>,
    |a: SymMatrix<T, N>, b: SMatrix<T, N, N>| a.to_matrix() - b);

macro_rules! cast {
    ($($name:ident<$($size:ident),*>),*) => {$(
        impl<T: Real, $(const $size: usize),*> $name<T, $($size),*> {
            /// Each entry rounded to the type `U`.
            #[inline(always)]
            pub fn cast<U: Real>(&self) -> $name<U, $($size),*> {
                self.map(|entry| U::from_f64(entry.to_f64()))
            }
        }
    )*};
}

cast!(SVector<N>, SMatrix<R, C>, SymMatrix<N>);

impl<T: Lanes, const N: usize> SVector<T, N> {
    /// The sum of the entries, added in order.
    #[inline(always)]
    pub fn sum(&self) -> T {
        let mut sum = if N == 0 { T::of(0.0) } else { self[0] };
        for k in 1..N {
            sum = sum + self[k];
        }
        sum
    }
}
