//! The operations that start from LU factors, fresh or stored.

use super::{Op, Problem, Stored, stored_code};
use crate::checked::{self, Factored};
use crate::group::Group;
use crate::linalg::Eliminate;
use crate::operand::List;
use crate::rules::Outcome;
use crate::tile::{Line, Tile, WorkspaceOf};
use crate::{Lanes, for_own};

/// Stored factors are rows of n: the matrix, which residuals and the careful path need, and then its
/// LU factors, the row factors, column factors and swaps, and three numbers.
#[inline(always)]
pub(super) const fn factors_len(n: usize) -> usize {
    2 * n * n + 3 * n + if n < 3 { 3 } else { n }
}

#[inline(always)]
pub(super) fn run<V: Lanes, I: Eliminate<Value = V>>(
    problem: Problem,
    tile: I,
    work: &mut WorkspaceOf<I>,
    records: List<Line<V>>,
) -> Outcome<V> {
    let (n, pitch, limit, [a, b, _, mut output]) =
        (tile.n(), tile.pitch(), problem.limit(), records);
    let factored = if matches!(problem.op, Op::SolveFactored { .. }) {
        load(tile, a, work)
    } else {
        if problem.op == Op::Factor {
            tile.copy(a, output);
        }
        tile.load(&mut work.matrix, a);
        checked::factor(tile, work, limit, |i, j| a[i * pitch + j])
    };
    // The input is in memory, and should not stay in registers beside its factors.
    crate::hint::forget_loads();

    match problem.op {
        Op::Solve { columns } | Op::SolveFactored { columns } => checked::solve(
            tile,
            work,
            (factored, limit),
            ([a, b, output], columns as usize),
            None,
            #[inline(always)]
            |work| tile.substitute(&work.matrix, &work.swaps, &mut work.scratch[0]),
        ),
        Op::Factor => {
            store(tile, work, factored, output.from(n * pitch));
            factored.outcome(V::of(1.0), limit)
        }
        _ => {
            let logarithm = problem.op == Op::LogDeterminant;
            let (values, outcome) =
                checked::determinant(tile, work, (factored, limit), logarithm, |i, j| {
                    a[i * pitch + j]
                });
            if tile.writes() && tile.group().leads() {
                output[0] = values[0];
                if logarithm {
                    output[1] = values[1];
                }
            }
            outcome
        }
    }
}

#[inline(always)]
fn load<V: Lanes, I: Eliminate<Value = V>>(
    tile: I,
    record: Line<V>,
    work: &mut WorkspaceOf<I>,
) -> Factored<V> {
    let stored = Stored::lu(record, tile.n(), tile.pitch());
    for_own!(tile, |i| {
        (work.rows[i], work.columns[i]) = (stored.rows[i], stored.columns[i]);
        work.swaps[i] = stored.steps[i];
    });
    tile.load_factors(work, stored.factors);
    stored.factored()
}

#[inline(always)]
fn store<V: Lanes, I: Eliminate<Value = V>>(
    tile: I,
    work: &WorkspaceOf<I>,
    Factored { code, bound, loss }: Factored<V>,
    mut factors: Line<V>,
) {
    let (n, pitch, zero) = (tile.n(), tile.pitch(), V::of(0.0));
    let is_factored = tile.anywhere(code.equals(zero));
    if is_factored {
        tile.store_factors(work, factors);
    }
    if !tile.writes() {
        return;
    }
    // No part of the record may show what the memory held.
    for e in tile.group().share(0..if is_factored { 0 } else { n * pitch }) {
        factors[e] = zero;
    }
    let mut rest = factors.from(n * pitch);
    for_own!(tile, |i| {
        (rest[i], rest[pitch + i]) = (work.rows[i], work.columns[i]);
        rest[2 * pitch + i] = work.swaps[i];
        if i >= 3 {
            rest[3 * pitch + i] = zero;
        }
    });
    if tile.group().leads() {
        let mut numbers = rest.from(3 * pitch);
        (numbers[0], numbers[1], numbers[2]) = (stored_code(code), bound, loss);
    }
}
