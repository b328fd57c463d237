//! Products and norms.

use super::multiplier::{EntryByEntry, Multiplier, sum_of_products};
use super::operator;
use crate::element::dispatch;
use crate::{Lanes, Packable, SMatrix, SVector, SymMatrix};
use core::ops::{Mul, MulAssign};

/// Evaluates `$work` on the operands with the best [`Multiplier`] for `T` and for these three sizes.
macro_rules! with_multiplier {
    ($sizes:expr, ($left:expr, $right:expr), |$by:ident, $a:ident, $b:ident| $work:expr) => {{
        let ($a, $b) = ($left, $right);
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if const { super::by_rows::takes::<T>($sizes) } {
            return super::by_rows::run::<T, _, _, _>(
                ($a, $b),
                #[inline(always)]
                |$by, $a, $b| $work,
                #[inline(always)]
                |$a, $b| {
                    let $by = EntryByEntry;
                    $work
                },
            );
        }
        let $by = EntryByEntry;
        dispatch!(T, $work)
    }};
}

#[inline(always)]
fn dot<T: Lanes>(a: &[T], b: &[T]) -> T {
    sum_of_products(
        a.len(),
        #[inline(always)]
        |k| (a[k], b[k]),
    )
}

macro_rules! norms {
    ([$($sizes:tt)*] $type:ty, $bound:path, $wider:path) => {
        impl<T: $bound, $($sizes)*> $type {
            /// The sum of the squares of all entries, in both triangles of a symmetric matrix.
            #[inline(always)]
            pub fn norm_squared(&self) -> T {
                self.dot(self)
            }

            /// The Euclidean or Frobenius norm: the root of [`Self::norm_squared`], which can
            /// overflow or underflow.
            #[inline(always)]
            pub fn norm(&self) -> T {
                self.norm_squared().sqrt()
            }
        }
    };
}

super::for_each_type!(norms);

impl<T: Lanes, const N: usize> SVector<T, N> {
    /// The inner product.
    #[inline(always)]
    pub fn dot(&self, other: &Self) -> T {
        dispatch!(T, dot(self.as_slice(), other.as_slice()))
    }

    /// The vector divided by its norm. The zero vector gives NaN.
    #[inline(always)]
    pub fn normalize(&self) -> Self {
        *self / self.norm()
    }

    /// The outer product, `self otherᵀ`.
    #[inline(always)]
    pub fn outer<const M: usize>(&self, other: &SVector<T, M>) -> SMatrix<T, N, M> {
        self.to_column() * other.transpose()
    }
}

impl<T: Lanes> SVector<T, 3> {
    /// The cross product.
    #[inline(always)]
    pub fn cross(&self, other: &Self) -> Self {
        dispatch!(
            T,
            Self::from_fn(
                #[inline(always)]
                |i| {
                    let (j, k) = ((i + 1) % 3, (i + 2) % 3);
                    dot(&[self[j], -self[k]], &[other[k], other[j]])
                }
            )
        )
    }
}

impl<T: Lanes, const R: usize, const C: usize> SMatrix<T, R, C> {
    /// The sum of the products of corresponding entries.
    #[inline(always)]
    pub fn dot(&self, other: &Self) -> T {
        dispatch!(T, dot(self.as_slice(), other.as_slice()))
    }
}

impl<T: Packable, const N: usize> SymMatrix<T, N> {
    /// The sum of the products of corresponding entries, in both triangles.
    #[inline(always)]
    pub fn dot(&self, other: &Self) -> T {
        self.to_matrix().dot(&other.to_matrix())
    }

    /// The lower triangle of `a * b`, for a product that is known to be symmetric.
    #[inline(always)]
    pub fn from_product<const K: usize>(a: &SMatrix<T, N, K>, b: &SMatrix<T, K, N>) -> Self {
        with_multiplier!([N, K, N], (a, b), |by, a, b| by.lower_product(
            a,
            #[inline(always)]
            |k, j| b[(k, j)]
        ))
    }

    /// `A S Aᵀ`, where `S` is `self`: the lower triangle of `(A S) Aᵀ`.
    #[inline(always)]
    pub fn similarity<const M: usize>(&self, a: &SMatrix<T, M, N>) -> SymMatrix<T, M> {
        with_multiplier!([M, N, M], (a, self), |by, a, s| by.lower_product(
            &by.product::<T, M, N, N>(a, s),
            #[inline(always)]
            |k, j| a[(j, k)]
        ))
    }

    /// `vᵀ S v`, where `S` is `self`.
    #[inline(always)]
    pub fn quadratic_form(&self, v: &SVector<T, N>) -> T {
        (*self * *v).dot(v)
    }
}

impl<T: Lanes, const R: usize, const K: usize, const C: usize> Mul<SMatrix<T, K, C>>
    for SMatrix<T, R, K>
{
    type Output = SMatrix<T, R, C>;

    #[inline(always)]
    fn mul(self, other: SMatrix<T, K, C>) -> Self::Output {
        with_multiplier!([R, K, C], (&self, &other), |by, a, b| by.product::<T, R, K, C>(a, b))
    }
}

impl<T: Lanes, const R: usize, const N: usize> MulAssign<SMatrix<T, N, N>> for SMatrix<T, R, N> {
    #[inline(always)]
    fn mul_assign(&mut self, other: SMatrix<T, N, N>) {
        *self = *self * other;
    }
}

operator!([T: Lanes, const R: usize, const C: usize] Mul::mul -> SVector<T, R>,
    |a: SMatrix<T, R, C>, v: SVector<T, C>| (a * v.to_column()).column(0));
operator!([T: Packable, const R: usize, const N: usize] Mul::mul, MulAssign::mul_assign,
    |a: SMatrix<T, R, N>, b: SymMatrix<T, N>| with_multiplier!([R, N, N], (&a, &b), |by, a, b| by.product::<T, R, N, N>(a, b)));
operator!([T: Packable, const N: usize, const C: usize] Mul::mul -> SMatrix<T, N, C>,
    |a: SymMatrix<T, N>, b: SMatrix<T, N, C>| with_multiplier!([N, N, C], (&a, &b), |by, a, b| by.product::<T, N, N, C>(a, b)));
operator!([T: Packable, const N: usize] Mul::mul -> SMatrix<T, N, N>,
    |a: SymMatrix<T, N>, b: SymMatrix<T, N>| a.to_matrix() * b.to_matrix());
operator!([T: Packable, const N: usize] Mul::mul -> SVector<T, N>,
    |a: SymMatrix<T, N>, v: SVector<T, N>| (a * v.to_column()).column(0));
