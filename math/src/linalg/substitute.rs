//! Forward and back substitution with the factors of the scaled matrix B.

use crate::Lanes;
use crate::tile::{Indexed, Pick};

/// Replaces `z` by B⁻¹ z.
#[inline(always)]
pub(super) fn solve<I: Indexed>(tile: I, lu: &I::Matrix, swaps: &I::Vector, z: &mut I::Vector) {
    let n = tile.n();
    tile.steps(
        #[inline(always)]
        |k| {
            let pick = tile.pick(k, swaps[k]);
            let (displaced, top) = (z[k], pick.read(z, |i| i));
            for i in tile.each(k..n) {
                let below = lu[(i, k)].mul_add(top, I::Value::select(pick.is(i), displaced, z[i]));
                z[i] = if i == k { top } else { below };
            }
        },
    );
    tile.steps(
        #[inline(always)]
        |done| {
            let k = n - 1 - done;
            let known = z[k] * lu[(k, k)];
            for i in tile.each(0..k + 1) {
                z[i] = if i == k { known } else { (-lu[(i, k)]).mul_add(known, z[i]) };
            }
        },
    );
}

/// Sets `z` to B⁻ᵀ e. `entry` gives e at an index, and may look at the sum that it is added to.
#[inline(always)]
pub(super) fn solve_transposed<I: Indexed>(
    tile: I,
    lu: &I::Matrix,
    swaps: &I::Vector,
    z: &mut I::Vector,
    entry: impl Fn(usize, I::Value) -> I::Value,
) {
    let (n, zero) = (tile.n(), I::Value::of(0.0));
    for i in tile.each(0..n) {
        z[i] = zero;
    }
    tile.steps(
        #[inline(always)]
        |k| {
            let known = (z[k] + entry(k, z[k])) * lu[(k, k)];
            for j in tile.each(k..n) {
                z[j] = if j == k { known } else { (-lu[(k, j)]).mul_add(known, z[j]) };
            }
        },
    );
    tile.steps(
        #[inline(always)]
        |done| {
            let k = n - 1 - done;
            let mut sum = z[k];
            // From the bottom, so that the entry that the last step changed is needed last.
            for i in (k + 1..n).rev() {
                sum = lu[(i, k)].mul_add(z[i], sum);
            }
            let pick = tile.pick(k, swaps[k]);
            for _ in tile.each(0..1) {
                z[k] = sum;
                pick.swap(z, |i| i);
            }
        },
    );
}
