//! The ways to form the entries of a product. All round as [`sum_of_products`] does.

use crate::{Lanes, Packable, SMatrix, SymMatrix};
use bytemuck::Zeroable;
use core::ops::Index;

/// The product of the first pair, then one fused multiply-add for each later pair below `len`.
#[inline(always)]
pub(super) fn sum_of_products<T: Lanes>(len: usize, pair: impl Fn(usize) -> (T, T)) -> T {
    let mut sum = if len == 0 { T::of(0.0) } else { pair(0).0 * pair(0).1 };
    for k in 1..len {
        let (a, b) = pair(k);
        sum = a.mul_add(b, sum);
    }
    sum
}

pub(super) trait Multiplier: Copy {
    /// Has `store` take each entry of an R x K matrix times a K x C one, or those of its lower triangle.
    fn multiply<T: Lanes, const R: usize, const K: usize, const C: usize>(
        self,
        factors: (impl Fn(usize, usize) -> T, impl Fn(usize, usize) -> T),
        is_lower: bool,
        store: impl FnMut(usize, usize, T),
    );

    /// `a * b`.
    #[inline(always)]
    fn product<T: Lanes, const R: usize, const K: usize, const C: usize>(
        self,
        a: &impl Entries<T>,
        b: &impl Entries<T>,
    ) -> SMatrix<T, R, C> {
        let mut product = SMatrix::zeroed();
        self.multiply::<T, R, K, C>(
            (
                #[inline(always)]
                |i, k| a[(i, k)],
                #[inline(always)]
                |k, j| b[(k, j)],
            ),
            false,
            #[inline(always)]
            |i, j, sum| product[(i, j)] = sum,
        );
        product
    }

    /// The lower triangle of `a` times the matrix whose entries `b` gives.
    #[inline(always)]
    fn lower_product<T: Packable, const N: usize, const K: usize>(
        self,
        a: &SMatrix<T, N, K>,
        b: impl Fn(usize, usize) -> T,
    ) -> SymMatrix<T, N> {
        let mut product = SymMatrix::zeroed();
        self.multiply::<T, N, K, N>(
            (
                #[inline(always)]
                |i, k| a[(i, k)],
                b,
            ),
            true,
            #[inline(always)]
            |i, j, sum| product[(i, j)] = sum,
        );
        product
    }
}

/// A general or a symmetric matrix.
pub(super) trait Entries<T>: Index<(usize, usize), Output = T> {}

impl<T, M: Index<(usize, usize), Output = T>> Entries<T> for M {}

#[derive(Clone, Copy)]
pub(super) struct EntryByEntry;

impl Multiplier for EntryByEntry {
    #[inline(always)]
    fn multiply<T: Lanes, const R: usize, const K: usize, const C: usize>(
        self,
        (left, right): (impl Fn(usize, usize) -> T, impl Fn(usize, usize) -> T),
        is_lower: bool,
        mut store: impl FnMut(usize, usize, T),
    ) {
        for i in 0..R {
            // A range of constant length unrolls before the outer loop does.
            for j in 0..C {
                if !is_lower || j <= i {
                    store(
                        i,
                        j,
                        sum_of_products(
                            K,
                            #[inline(always)]
                            |k| (left(i, k), right(k, j)),
                        ),
                    );
                }
            }
        }
    }
}
