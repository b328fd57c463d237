//! The operations that start from LU factors, fresh or stored.

use super::{Op, Problem};
use crate::checked::{self, Factored};
use crate::group::Group;
use crate::linalg::Eliminate;
use crate::operand::List;
use crate::rules::Outcome;
use crate::tile::{Indexed, Line, WorkspaceOf};
use crate::{Lanes, Status};

/// Stored factors are the matrix, which residuals and the careful path need, and then its LU factors,
/// the row factors, column factors and swaps, and three numbers.
#[inline(always)]
pub(super) const fn factors_len(n: usize) -> usize {
    2 * n * n + 3 * n + 3
}

/// Codes are stored as their distance from this one, so that zeroed memory is never ok.
const STORED_ZERO: f64 = Status::NonFinite as u8 as f64;

#[inline(always)]
pub(super) fn run<V: Lanes, I: Eliminate<Value = V>>(
    problem: Problem,
    tile: I,
    work: &mut WorkspaceOf<I>,
    records: List<Line<V>>,
) -> Outcome<V> {
    let (n, limit, [a, _, mut output]) = (tile.n(), problem.limit(), records);
    let is_stored = matches!(problem.op, Op::SolveFactored { .. });
    tile.load(&mut work.matrix, a.from(if is_stored { n * n } else { 0 }));
    let factored = if is_stored {
        load_rest(tile, a.from(2 * n * n), work)
    } else {
        checked::factor(tile, work, limit, |i, j| a[i * n + j])
    };
    // The input is in memory, and should not stay in registers beside its factors.
    crate::hint::forget_loads();

    match problem.op {
        Op::Solve { columns } | Op::SolveFactored { columns } => checked::solve(
            tile,
            work,
            (factored, limit),
            (records, columns as usize),
            #[inline(always)]
            |work| tile.substitute(&work.matrix, &work.swaps, &mut work.scratch[0]),
        ),
        Op::Factor => {
            for e in tile.group().share(0..n * n) {
                output[e] = a[e];
            }
            tile.store(&work.matrix, output.from(n * n));
            store_rest(tile, work, factored, output.from(2 * n * n));
            factored.outcome(V::of(1.0), limit)
        }
        _ => {
            let logarithm = problem.op == Op::LogDeterminant;
            let (values, outcome) =
                checked::determinant(tile, work, (factored, limit), logarithm, |i, j| a[i * n + j]);
            for _ in tile.each(0..1) {
                output[usize::from(logarithm)] = values[1];
                output[0] = values[0];
            }
            outcome
        }
    }
}

#[inline(always)]
fn load_rest<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    rest: Line<V>,
    work: &mut WorkspaceOf<I>,
) -> Factored<V> {
    let n = tile.n();
    for i in tile.each(0..n) {
        (work.rows[i], work.columns[i], work.swaps[i]) = (rest[i], rest[n + i], rest[2 * n + i]);
    }
    Factored {
        code: V::of(STORED_ZERO) - rest[3 * n],
        bound: rest[3 * n + 1],
        loss: rest[3 * n + 2],
    }
}

#[inline(always)]
fn store_rest<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    work: &WorkspaceOf<I>,
    Factored { code, bound, loss }: Factored<V>,
    mut rest: Line<V>,
) {
    let n = tile.n();
    for i in tile.each(0..n) {
        (rest[i], rest[n + i], rest[2 * n + i]) = (work.rows[i], work.columns[i], work.swaps[i]);
    }
    for _ in tile.each(0..1) {
        (rest[3 * n], rest[3 * n + 1], rest[3 * n + 2]) = (V::of(STORED_ZERO) - code, bound, loss);
    }
}
