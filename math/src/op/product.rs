//! What every layout of a product shares: the added term, and the checks.
//!
//! A layout forms each sum as the matrix types do: a product, and then fused multiply-adds in order.

use super::{Op, Problem};
use crate::checked::{blank, check_symmetry};
use crate::group::Group;
use crate::operand::{List, Storage};
use crate::rules::{Outcome, is_finite};
use crate::tile::{Indexed, Line, Tile};
use crate::{Lanes, Status};

/// The outcome of the `term`, whose size the tile has.
#[inline(always)]
pub fn check_term<V: Lanes, I: Indexed<Value = V>>(
    problem: Problem,
    tile: I,
    scratch: &mut I::Vector,
    term: Line<V>,
) -> Outcome<V> {
    match problem.op {
        Op::Similarity { storage: Storage::Full, adds: true, .. } => {
            check_symmetry(tile, term, scratch).0
        }
        _ => Outcome::exact(),
    }
}

/// Adds the term to the `len` sums in the output, and returns this worker's size of the result.
#[inline(always)]
pub fn add_term<V: Lanes>(
    problem: Problem,
    group: impl Group,
    [_, _, term, mut output]: List<Line<V>>,
    len: usize,
) -> V {
    let mut size = V::of(0.0);
    if let Op::Similarity { rows, storage: Storage::Full, .. } = problem.op {
        let rows = rows as usize;
        for i in group.each(0..rows) {
            for j in 0..i + 1 {
                let sum = output[i * rows + j] + term[i * rows + j];
                (output[i * rows + j], output[j * rows + i]) = (sum, sum);
                size = size.or_size_of(sum);
            }
        }
    } else {
        for e in group.each(0..len) {
            let sum = output[e] + term[e];
            (output[e], size) = (sum, size.or_size_of(sum));
        }
    }
    size
}

/// The outcome of a product with the second operand `b`, given that of its term and this worker's
/// `size` of the result. It blanks the first `len` elements of the output where there is none.
#[inline(always)]
pub fn judge<V: Lanes, I: Indexed<Value = V>>(
    problem: Problem,
    tile: I,
    scratch: &mut I::Vector,
    (b, term, size): (Line<V>, Outcome<V>, V),
    (output, len): (Line<V>, usize),
) -> Outcome<V> {
    let outcome = match problem.op {
        Op::Similarity { storage: Storage::Full, .. } => {
            let own = check_symmetry(tile, b, scratch).0;
            term.unless(own.failed(), own)
        }
        _ => Outcome::exact(),
    };
    // An operand that is not finite always leaves a sum that is not.
    let outcome = outcome.failed_if(!tile.everywhere(is_finite(size)), Status::NonFinite);
    blank(tile, outcome, output, len);
    outcome
}
