//! Products of run-time sizes, rounded as those of the matrix types are.

use super::{Op, Problem};
use crate::checked::{blank, check_symmetry};
use crate::operand::{List, OUTPUT, Storage, lower};
use crate::rules::{Outcome, is_finite};
use crate::tile::{Indexed, Line, Tile};
use crate::{Lanes, Status};

/// `$left` times `$right` for `$k` = 0, then one fused multiply-add for each later `$k` below n.
macro_rules! sum_of_products {
    ($tile:expr, |$k:ident| $left:expr, $right:expr) => {{
        let $k = 0;
        let mut sum = $left * $right;
        for $k in 1..$tile.n() {
            sum = $left.mul_add($right, sum);
        }
        sum
    }};
}

/// Runs an operation of [`Algorithm::Product`](super::Algorithm::Product). `row` is scratch.
#[inline(always)]
pub fn run<V: Lanes, I: Indexed<Value = V>>(
    problem: Problem,
    tile: I,
    row: &mut I::Vector,
    [a, b, mut output]: List<Line<V>>,
) -> Outcome<V> {
    let (n, mut finite) = (tile.n(), !V::never());
    for step in 0..n {
        tile.progress(step);
    }
    match problem.op {
        Op::Multiply { rows, columns } => {
            for e in tile.each(0..rows as usize * columns as usize) {
                let (i, columns) = ((e as u32 / columns.max(1)) as usize, columns as usize);
                let sum =
                    sum_of_products!(tile, |k| a[i * n + k], b[k * columns + e - i * columns]);
                (output[e], finite) = (sum, finite & is_finite(sum));
            }
        }
        Op::Similarity { rows, storage } => {
            let rows = rows as usize;
            for i in 0..rows {
                for j in tile.each(0..n) {
                    row[j] = sum_of_products!(
                        tile,
                        |k| a[i * n + k],
                        b[storage.position(n, lower(k, j))]
                    );
                }
                for j in tile.each(0..i + 1) {
                    let sum = sum_of_products!(tile, |k| row[k], a[j * n + k]);
                    (output[storage.position(rows, (i, j))], finite) =
                        (sum, finite & is_finite(sum));
                    if storage == Storage::Full {
                        output[j * rows + i] = sum;
                    }
                }
            }
        }
        _ => unreachable!(),
    }
    let len = problem.operands()[OUTPUT].stride;
    judge(problem, tile, row, (b, finite), (output, len))
}

/// The outcome of a product with the second operand `b`, given whether this worker's sums are `finite`.
/// It blanks the first `len` elements of the output where there is none.
#[inline(always)]
pub fn judge<V: Lanes, I: Indexed<Value = V>>(
    problem: Problem,
    tile: I,
    scratch: &mut I::Vector,
    (b, finite): (Line<V>, V::Mask),
    (output, len): (Line<V>, usize),
) -> Outcome<V> {
    let outcome = match problem.op {
        Op::Similarity { storage: Storage::Full, .. } => check_symmetry(tile, b, scratch).0,
        _ => Outcome::exact(),
    };
    // An operand that is not finite always leaves a sum that is not.
    let outcome = outcome.failed_if(!tile.everywhere(finite), Status::NonFinite);
    blank(tile, outcome, output, len);
    outcome
}
