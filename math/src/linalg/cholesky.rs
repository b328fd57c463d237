//! Cholesky factorisation without its roots: the scaled matrix B is U D Uᵀ, with ones on U's diagonal.
//!
//! The matrix ends with -U below the diagonal and the reciprocals of the pivots D on it. Above it is
//! W = U⁻ᵀ, which the same steps make from the identity. B⁻¹ is then W D⁻¹ Wᵀ.

use crate::Lanes;
use crate::tile::{Indexed, WorkspaceOf};

#[inline(always)]
pub(super) fn factor<I: Indexed>(tile: I, work: &mut WorkspaceOf<I>) {
    tile.steps(
        #[inline(always)]
        |k| eliminate_column(tile, work, k),
    );
}

#[inline(always)]
fn eliminate_column<I: Indexed>(tile: I, work: &mut WorkspaceOf<I>, k: usize) {
    let (n, a, [column, diagonal, pivots]) = (tile.n(), &mut work.matrix, &mut work.scratch);
    tile.progress(k);
    for i in tile.each(k..n) {
        column[i] = a[(i, k)];
    }
    let reciprocal = I::Value::of(1.0) / column[k];
    for i in tile.each(k + 1..n) {
        let multiplier = column[i] * -reciprocal;
        (a[(i, k)], a[(k, i)]) = (multiplier, multiplier);
        for j in k + 1..i + 1 {
            a[(i, j)] = multiplier.mul_add(column[j], a[(i, j)]);
        }
    }
    for i in tile.each(0..k) {
        let multiplier = a[(i, k)] * -reciprocal;
        diagonal[i] = (-multiplier).mul_add(a[(i, k)], diagonal[i]);
        for j in k + 1..n {
            a[(i, j)] = multiplier.mul_add(column[j], a[(i, j)]);
        }
    }
    for _ in tile.each(0..1) {
        (a[(k, k)], diagonal[k], pivots[k]) = (reciprocal, reciprocal, column[k]);
    }
}

#[inline(always)]
pub(super) fn forward<I: Indexed>(tile: I, a: &I::Matrix, z: &mut I::Vector) {
    tile.steps(
        #[inline(always)]
        |k| {
            for i in tile.each(k + 1..tile.n()) {
                z[i] = a[(i, k)].mul_add(z[k], z[i]);
            }
        },
    );
}

#[inline(always)]
pub(super) fn backward<I: Indexed>(tile: I, a: &I::Matrix, z: &mut I::Vector) {
    for i in tile.each(0..tile.n()) {
        z[i] = z[i] * a[(i, i)];
    }
    tile.steps(
        #[inline(always)]
        |done| {
            let k = tile.n() - 1 - done;
            for i in tile.each(0..k) {
                z[i] = a[(k, i)].mul_add(z[k], z[i]);
            }
        },
    );
}

#[inline(always)]
pub(super) fn multiply_out<I: Indexed>(tile: I, a: &mut I::Matrix) {
    tile.steps(
        #[inline(always)]
        |k| {
            for i in tile.each(0..k) {
                let factor = a[(i, k)] * a[(k, k)];
                a[(k, i)] = factor;
                for j in 0..i + 1 {
                    a[(i, j)] = factor.mul_add(a[(j, k)], a[(i, j)]);
                }
            }
        },
    );
}
