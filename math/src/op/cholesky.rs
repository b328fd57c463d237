//! The operations that start from Cholesky factors, fresh or stored.

use super::{Op, Problem, Stored, stored_code};
use crate::careful::Definite;
use crate::checked::{self, Factored, blank, check_symmetry, cholesky, keep_doubtful};
use crate::group::Group;
use crate::linalg::Eliminate;
use crate::operand::{List, Operand, Order, Source, Storage};
use crate::rules::Outcome;
use crate::tile::{Line, WorkspaceOf};
use crate::{Lanes, Status, for_own};

/// Stored factors are the matrix, which residuals and the careful path need, and then its factors,
/// the scale factors, the pivots, and two numbers.
#[inline(always)]
const fn factors(n: usize) -> Operand {
    Operand { stride: 2 * n * n + 2 * n + 2, ..Operand::general(n, n) }
}

impl Source {
    /// The operand that gives an n x n matrix in this way.
    #[inline(always)]
    pub const fn operand(self, n: usize) -> Operand {
        match self {
            Self::Full => Operand::general(n, n),
            Self::Packed => Operand::symmetric(n, Storage::Packed),
            Self::Lower => Operand { order: Order::Lower, ..Operand::general(n, n) },
            Self::Upper => Operand { order: Order::Upper, ..Operand::general(n, n) },
            Self::Factors => factors(n),
        }
    }
}

#[inline(always)]
pub(super) const fn operands(n: usize, source: Source, wanted: Definite) -> List<Operand> {
    let (b, output) = match wanted {
        Definite::Factors => (Operand::NONE, factors(n)),
        Definite::Lower => (Operand::NONE, Operand::general(n, n)),
        Definite::Whitened { columns } | Definite::Solution { columns } => {
            (Operand::general(n, columns as usize), Operand::general(n, columns as usize))
        }
        Definite::Inverse { storage } => (Operand::NONE, Operand::symmetric(n, storage)),
        Definite::Determinant | Definite::LogDeterminant => (Operand::NONE, Operand::general(1, 1)),
    };
    [source.operand(n), b, Operand::NONE, output]
}

#[inline(always)]
pub(super) fn run<V: Lanes, I: Eliminate<Value = V>>(
    problem: Problem,
    tile: I,
    work: &mut WorkspaceOf<I>,
    [a, b, _, mut output]: List<Line<V>>,
) -> Outcome<V> {
    let (Op::Cholesky { source, .. } | Op::Expand { source }) = problem.op else { unreachable!() };
    let (n, limit, mut symmetry) = (tile.n(), problem.limit(), (Outcome::exact(), V::of(0.0)));
    if source == Source::Full || problem.op == (Op::Expand { source: Source::Factors }) {
        symmetry = check_symmetry(tile, a, &mut work.rows);
    }
    let Op::Cholesky { wanted, .. } = problem.op else {
        tile.expand((a, source), symmetry.0.is(Status::WrongKind), output);
        return symmetry.0;
    };
    let factored = if source == Source::Factors {
        load(tile, a, work)
    } else {
        tile.load_lower(&mut work.matrix, a, source);
        cholesky::factor(
            tile,
            work,
            symmetry,
            limit,
            #[inline(always)]
            |i, j| a[source.position(n, i, j)],
        )
    };
    // The input is in memory, and should not stay in registers beside its factors.
    crate::hint::forget_loads();

    match wanted {
        Definite::Factors => {
            tile.expand((a, source), V::never(), output);
            store(tile, work, factored, output.from(n * n));
            factored.outcome(V::of(1.0), limit)
        }
        Definite::Lower => {
            let outcome = cholesky::lower(tile, work, (factored, limit));
            tile.store_triangle(&mut work.matrix, output);
            blank(tile, outcome, output, n * n);
            outcome
        }
        Definite::Whitened { columns } => {
            cholesky::whiten(tile, work, (factored, limit), ([b, output], columns as usize))
        }
        Definite::Solution { columns } => checked::solve(
            tile,
            work,
            (factored, limit),
            ([a, b, output], columns as usize),
            Some(source),
            #[inline(always)]
            |work| cholesky::substitute(tile, work),
        ),
        Definite::Inverse { storage } => {
            let outcome = cholesky::invert(tile, work, (factored, limit));
            // A back end that copies out whole records needs something in each.
            let may_be_in_place = source == storage.into();
            let stores = outcome.is_ok() | V::always(!may_be_in_place && !I::IS_BLOCKED);
            tile.store_symmetric(&mut work.matrix, stores, (output, storage));
            if may_be_in_place {
                keep_doubtful(tile, outcome, [a, output], storage.len(n));
            }
            blank(tile, outcome, output, storage.len(n));
            outcome
        }
        Definite::Determinant | Definite::LogDeterminant => {
            let logarithm = wanted == Definite::LogDeterminant;
            let (value, outcome) = cholesky::determinant(
                tile,
                work,
                (factored, limit),
                logarithm,
                #[inline(always)]
                |i, j| a[source.position(n, i, j)],
            );
            if tile.group().leads() {
                output[0] = value;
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
    let stored = Stored::cholesky(record, tile.n());
    tile.load_factors(work, stored.factors);
    for_own!(tile, |i| {
        (work.rows[i], work.columns[i]) = (stored.rows[i], stored.columns[i]);
        work.scratch[2][i] = stored.steps[i];
    });
    stored.factored()
}

#[inline(always)]
fn store<V: Lanes, I: Eliminate<Value = V>>(
    tile: I,
    work: &WorkspaceOf<I>,
    Factored { code, bound, .. }: Factored<V>,
    factors: Line<V>,
) {
    let (n, mut rest) = (tile.n(), factors.from(tile.n() * tile.n()));
    tile.store_factors(work, factors);
    for_own!(tile, |i| (rest[i], rest[n + i]) = (work.rows[i], work.scratch[2][i]));
    if tile.group().leads() {
        (rest[2 * n], rest[2 * n + 1]) = (stored_code(code), bound);
    }
}
