//! Cholesky factorisation of the scaled matrix: D A D = L Lᵀ.

use crate::Lanes;
use crate::tile::{Indexed, WorkspaceOf};

/// Replaces the lower triangle by L. Returns the lanes whose pivots were all positive, and the size
/// of the inverse.
#[inline(always)]
pub fn factor<V: Lanes, I: Indexed<Value = V>>(tile: I, work: &mut WorkspaceOf<I>) -> (V::Mask, V) {
    let (n, zero) = (tile.n(), V::of(0.0));
    let (a, [column, ..]) = (&mut work.matrix, &mut work.scratch);
    let mut positive = !V::never();
    for k in 0..n {
        positive = positive & zero.less(a[(k, k)]);
        let root = a[(k, k)].sqrt();
        for i in tile.each(k..n) {
            a[(i, k)] = if i == k { root } else { a[(i, k)] / root };
        }
        for i in tile.each(k + 1..n) {
            for j in k + 1..i + 1 {
                a[(i, j)] = (-a[(i, k)]).mul_add(a[(j, k)], a[(i, j)]);
            }
        }
    }

    // The inverse is largest on its diagonal, which holds the squared norms of L⁻¹'s columns.
    let mut largest = zero;
    for j in 0..n {
        for i in tile.each(j..n) {
            column[i] = V::of(f64::from(i == j));
        }
        forward(tile, a, column, j);
        let mut squares = zero;
        for i in j..n {
            squares = column[i].mul_add(column[i], squares);
        }
        largest = largest.or_size_of(squares);
    }
    (positive, largest)
}

/// Replaces `x` by (L Lᵀ)⁻¹ x.
#[inline(always)]
pub fn substitute<I: Indexed>(tile: I, a: &I::Matrix, x: &mut I::Vector) {
    forward(tile, a, x, 0);
    for k in (0..tile.n()).rev() {
        let known = x[k] / a[(k, k)];
        for i in tile.each(0..k + 1) {
            x[i] = if i == k { known } else { (-a[(k, i)]).mul_add(known, x[i]) };
        }
    }
}

/// Replaces `x` by L⁻¹ x. Its entries before `first` count as zero.
#[inline(always)]
fn forward<I: Indexed>(tile: I, factor: &I::Matrix, x: &mut I::Vector, first: usize) {
    for k in first..tile.n() {
        let known = x[k] / factor[(k, k)];
        for i in tile.each(k..tile.n()) {
            x[i] = if i == k { known } else { (-factor[(i, k)]).mul_add(known, x[i]) };
        }
    }
}
