//! The fast path's scaling and judging, once for every tile.
//!
//! It only accepts. A matrix whose generous bound misses the limit is doubtful, and goes to
//! [`careful`](crate::careful). Bounds are made of maxima, so every tile finds the same.

pub mod cholesky;
mod determinant;
mod factored;
mod inverse;
mod scale;
mod solve;
mod symmetry;

pub use determinant::{determinant, judge_determinant};
pub use factored::{Factored, factor, largest_inverse};
pub use inverse::{invert, invert_indexed, invert_record, judge_inverse, write_inverse};
pub use scale::{Scaled, scale, scale_lower};
pub use solve::{Column, SolveJudge, solve};
pub use symmetry::{check_symmetry, judge_symmetry};

use crate::group::Group;
use crate::rules::{MEDIUM, Outcome};
use crate::tile::{Indexed, Line, Tile};
use crate::{Lanes, Real};

/// The loss of accuracy from which mixed units go to the careful path, whatever the limit: the
/// scaling, and not the matrix, may be what costs those digits.
const MOST_LOSS: f64 = 4096.0;

/// Fills the first `len` elements of `output` with NaN, in the lanes that have no result.
#[inline(always)]
pub fn blank<I: Indexed>(
    tile: I,
    outcome: Outcome<I::Value>,
    mut output: Line<I::Value>,
    len: usize,
) {
    if tile.anywhere(outcome.failed()) {
        core::hint::cold_path();
        tile.group().sync();
        for e in tile.group().share(0..if tile.writes() { len } else { 0 }) {
            output.write_where(outcome.failed(), e, Lanes::splat(Real::NAN));
        }
    }
}

/// Copies the `len` elements of the input `a` to the `output`, in the doubtful lanes. A back end may
/// copy that over the input, which the careful path needs.
#[inline(always)]
pub fn keep_doubtful<I: Indexed>(
    tile: I,
    outcome: Outcome<I::Value>,
    [a, mut output]: [Line<I::Value>; 2],
    len: usize,
) {
    if a.as_ptr() != output.as_ptr() && tile.anywhere(outcome.is_doubtful()) {
        core::hint::cold_path();
        for e in tile.group().share(0..if tile.writes() { len } else { 0 }) {
            output.write_where(outcome.is_doubtful(), e, a[e]);
        }
    }
}

/// Whether the bound of an n x n matrix is so wide that measuring its error pays.
#[inline(always)]
fn probes<V: Lanes>(n: usize) -> bool {
    size_of::<V::Scalar>() == size_of::<f32>() && n > MEDIUM
}

/// What a probe has `seen`, but at least a share of the `bound`. That share is some roundings of the
/// largest entry of U, whose growth can ruin a direction that the probes lack.
#[inline(always)]
fn probed<V: Lanes>(n: usize, bound: V, seen: V) -> V {
    seen.size().or_size_of(bound / V::splat(V::Scalar::from_index(n * n)))
}

#[inline(always)]
fn infinity<V: Lanes>() -> V {
    V::splat(Real::INFINITY)
}
