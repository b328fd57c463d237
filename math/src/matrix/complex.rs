//! Products of complex matrices.

use super::operator;
use crate::element::dispatch;
use crate::field::dot;
use crate::{Complex, Lanes, SMatrix, SVector};
use core::ops::Mul;

operator!([T: Lanes, const R: usize, const K: usize, const C: usize] Mul::mul -> SMatrix<Complex<T>, R, C>,
|a: SMatrix<Complex<T>, R, K>, b: SMatrix<Complex<T>, K, C>| dispatch!(T, SMatrix::from_fn(
    #[inline(always)]
    |i, j| dot(K, #[inline(always)] |k| (a[(i, k)], b[(k, j)]))
)));
operator!([T: Lanes, const R: usize, const C: usize] Mul::mul -> SVector<Complex<T>, R>,
    |a: SMatrix<Complex<T>, R, C>, v: SVector<Complex<T>, C>| (a * v.to_column()).column(0));
