//! What is to be done to each matrix, in the form that both back ends take.

use crate::precision::{Element, Precision};
use crate::{Error, Field, Real, Result, Strategy};
use batchmat_math::field::{self, Kind, LARGEST_SIDE};
use batchmat_math::op::{Algorithm, LARGEST_RECORD, Op, Problem};
use batchmat_math::operand::{INPUTS, List, Operand, Order};
use batchmat_math::rules::{LIMIT, MEDIUM};

/// The most elements that the records of a product may have together, to go one to a SIMD lane.
const LARGEST_PRODUCT_IN_LANES: usize = 1 << 13;

/// An operation on matrices of a size that it takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Task {
    pub problem: Problem,
    pub precision: Precision,
    /// The real numbers in an entry. With two, it runs as its [`Task::field_problem`].
    pub parts: usize,
    /// Whether each input stands for its conjugates.
    pub conjugated: [bool; INPUTS],
    /// Never `Auto` for a real general inverse, and always for any other operation.
    pub strategy: Strategy,
    /// Whether the operands are whole tiles of a structure of arrays.
    pub is_soa: bool,
    /// Whether the CPU may share one matrix among the threads of rayon's current pool.
    pub has_threads: bool,
}

/// The limit of a [`Problem`] whose results must have errors under `tolerance`.
pub(crate) fn limit(tolerance: f64) -> Result<f32> {
    if !(tolerance > 0.0 && tolerance <= LIMIT) {
        return Err(Error::Tolerance(tolerance));
    }
    // Two steps down, so that no estimate under it rounds up to the tolerance in a report.
    let lowered = (tolerance as f32).next_down().next_down().max(0.0);
    Ok(if tolerance == LIMIT { LIMIT as f32 } else { lowered })
}

/// A size as an [`Op`] holds it. One that does not fit is refused with the operand that has it.
pub(crate) fn dimension(size: usize) -> u32 {
    size.try_into().unwrap_or(u32::MAX)
}

/// Checks that a matrix is neither empty nor huge.
#[inline]
pub(crate) fn expect_record(rows: usize, columns: usize) -> Result<()> {
    match rows.saturating_mul(columns) {
        0 => Err(Error::EmptyMatrix { rows, columns }),
        1..=LARGEST_RECORD => Ok(()),
        _ => Err(Error::HugeMatrix { rows, columns, largest: LARGEST_RECORD }),
    }
}

impl Task {
    #[inline]
    pub fn new<T: Field>(op: Op, n: usize) -> Result<Self> {
        let (operation, largest) = match T::PARTS == 1 || matches!(op, Op::Multiply { .. }) {
            true => op.name_and_largest(),
            false => ("this operation on complex matrices", LARGEST_SIDE),
        };
        if !(1..=largest).contains(&n) {
            return Err(Error::Size { operation, n, largest });
        }
        let problem = Problem::new(op, n, LIMIT as f32);
        let is_product = op.algorithm() == Algorithm::Product;
        for Operand { rows, columns, .. } in problem.operands() {
            if rows != columns || rows != 0 && (rows != n || is_product) {
                expect_record(rows, columns)?;
            }
        }
        let precision = Precision::of::<T>();
        Ok(Self {
            problem,
            precision,
            parts: T::PARTS,
            conjugated: [false; _],
            strategy: Strategy::Auto,
            is_soa: false,
            has_threads: false,
        })
    }

    #[inline]
    pub fn invert<T: Field>(n: usize, strategy: Strategy) -> Result<Self> {
        let strategy = if T::PARTS == 1 { strategy.resolve(n)? } else { Strategy::Auto };
        Ok(Self { strategy, ..Self::new::<T>(Op::Invert, n)? })
    }

    pub fn invert_soa<T: Real>(n: usize) -> Result<Self> {
        Ok(Self { is_soa: true, ..Self::invert::<T>(n, Strategy::Thread)? })
    }

    #[inline(always)]
    pub fn n(self) -> usize {
        self.problem.n as usize
    }

    /// Whether each matrix gets a whole CPU thread or GPU block.
    pub fn is_large(self) -> bool {
        if self.problem.op.algorithm() == Algorithm::Product {
            let elements: usize = self.operands().iter().map(|operand| operand.stride).sum();
            return elements > LARGEST_PRODUCT_IN_LANES;
        }
        self.strategy == Strategy::Block || self.strategy == Strategy::Auto && self.n() > MEDIUM
    }

    /// The operands, row-major or as a structure of arrays.
    #[inline]
    pub fn operands(self) -> List<Operand> {
        let interleaved = |operand| Operand { order: Order::Interleaved, ..operand };
        self.problem
            .operands()
            .map(|operand| if self.is_soa { interleaved(operand) } else { operand })
    }

    /// Whether operand `o` is one record for the whole batch.
    #[inline(always)]
    pub fn is_shared(self, o: usize) -> bool {
        self.problem.shared.get(o) == Some(&true)
    }

    /// The bytes that one matrix has in each operand.
    pub fn record_bytes(self) -> List<usize> {
        self.operands().map(|operand| operand.stride * self.parts * self.precision.bytes())
    }

    pub fn element(self) -> Element {
        Element { precision: self.precision, parts: self.parts }
    }

    /// What a complex task is to the back ends.
    pub fn field_problem(self) -> field::Problem {
        let Problem { op, limit, shared, .. } = self.problem;
        // Stored factors have taken in the conjugation of their matrices.
        let [a, b, c] = self.conjugated;
        let conjugated = [a && !op.has_factors(), b, c];
        field::Problem {
            limit,
            conjugated,
            shared,
            ..field::Problem::new(Kind::Complex(op), self.n(), self.n())
        }
    }

    /// A job may be divided only at multiples of this many matrices.
    #[cfg(feature = "cuda")]
    pub fn granule(self) -> usize {
        if self.is_soa { batchmat_math::operand::SOA_TILE } else { 1 }
    }
}
