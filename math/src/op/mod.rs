//! The batched operations. Back ends know them only by what this file says of each.
//!
//! A back end moves a matrix's records to where it can index them, and calls [`Problem::run`]. It then
//! gives the doubtful matrices to the careful path.

mod cholesky;
mod lu;
pub mod product;
mod stored;
mod symmetric;

pub use stored::Stored;

use crate::careful::{Definite, Question};
use crate::linalg::Eliminate;
use crate::operand::{INPUTS, List, Operand, Source, Storage};
use crate::rules::{LARGEST, Outcome};
use crate::tile::{Line, WorkspaceOf};
use crate::{Lanes, Real, Status};

/// The most elements that a matrix of right-hand sides, or any matrix of a product, may have.
pub const LARGEST_RECORD: usize = 1 << 30;

/// What is computed from the first operand A, which has n columns, and the others, B and C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, u32)]
#[expect(missing_docs, reason = "the fields are the sizes and the storage of the operands")]
pub enum Op {
    /// A⁻¹.
    Invert,
    /// A⁻¹, for a symmetric A.
    InvertSymmetric { storage: Storage },
    /// A with its LU factors, in a record that only [`Op::SolveFactored`] reads.
    Factor,
    /// A⁻¹ B.
    Solve { columns: u32 },
    /// The same from the output of [`Op::Factor`].
    SolveFactored { columns: u32 },
    /// The determinant of A.
    Determinant,
    /// Its sign, and the logarithm of its magnitude.
    LogDeterminant,
    /// What is wanted of a positive definite A.
    Cholesky { source: Source, wanted: Definite },
    /// A symmetric A as a general matrix. One of the wrong kind becomes zeros, which are singular.
    Expand { source: Source },
    /// A B, and C too if it `adds`. The records of A and B may hold their transposes.
    Multiply { rows: u32, columns: u32, transposed: [bool; 2], adds: bool },
    /// A B Aᵀ, and C too if it `adds`, for a symmetric B and C. The records of A may hold its transpose.
    Similarity { rows: u32, storage: Storage, transposed: bool, adds: bool },
}

/// What an operation starts from. Those of one algorithm share their compiled kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Algorithm {
    /// The inverse, which each back end has tuned tiles for.
    GaussJordan,
    /// Sums of products, which need no workspace.
    Product,
    /// LU factors.
    Lu,
    /// The symmetric sweep.
    Ldlt,
    /// Cholesky factors.
    Cholesky,
}

/// Calls `$define!(name, Variant)` for each [`Algorithm`] that runs through [`Problem::run`].
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_algorithm {
    ($define:ident) => {
        $define! { lu Lu, ldlt Ldlt, cholesky Cholesky }
    };
}

/// An operation at a size, with the limit on its errors. It is a kernel's parameter.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Problem {
    /// The operation.
    pub op: Op,
    /// The columns of the first operand.
    pub n: u32,
    /// The error from which a result is not ok.
    pub limit: f32,
    /// Whether each input is one record for the whole batch.
    pub shared: [bool; INPUTS],
}

impl Op {
    /// What an error message calls it, and the largest n that it takes.
    pub const fn name_and_largest(self) -> (&'static str, usize) {
        match self {
            Self::Invert => ("an inverse", LARGEST),
            Self::InvertSymmetric { .. } => ("a symmetric inverse", LARGEST),
            Self::Factor | Self::Solve { .. } | Self::SolveFactored { .. } => {
                ("an LU factorisation", LARGEST)
            }
            Self::Determinant | Self::LogDeterminant => ("a determinant", LARGEST),
            Self::Cholesky { .. } => ("a Cholesky factorisation", LARGEST),
            Self::Expand { .. } => ("a symmetric solve", LARGEST),
            Self::Multiply { .. } => ("a product", LARGEST_RECORD),
            Self::Similarity { .. } => ("a similarity", LARGEST),
        }
    }

    /// What it starts from.
    #[inline(always)]
    pub const fn algorithm(self) -> Algorithm {
        match self {
            Self::Invert => Algorithm::GaussJordan,
            Self::InvertSymmetric { .. } => Algorithm::Ldlt,
            Self::Factor | Self::Solve { .. } | Self::SolveFactored { .. } => Algorithm::Lu,
            Self::Determinant | Self::LogDeterminant => Algorithm::Lu,
            Self::Cholesky { .. } | Self::Expand { .. } => Algorithm::Cholesky,
            Self::Multiply { .. } | Self::Similarity { .. } => Algorithm::Product,
        }
    }

    /// An operation that stores the factors of A, and one that then gives this one's bits from them.
    /// A back end factors a shared A once by these.
    pub const fn through_factors(self) -> Option<[Self; 2]> {
        match self {
            Self::Solve { columns } => Some([Self::Factor, Self::SolveFactored { columns }]),
            Self::Cholesky { source: Source::Factors, .. } | Self::Expand { .. } => None,
            Self::Cholesky { source, wanted } if self.solves() => Some([
                Self::Cholesky { source, wanted: Definite::Factors },
                Self::Cholesky { source: Source::Factors, wanted },
            ]),
            Self::Invert | Self::InvertSymmetric { .. } | Self::Cholesky { .. } => None,
            Self::Factor | Self::SolveFactored { .. } => None,
            Self::Determinant | Self::LogDeterminant => None,
            Self::Multiply { .. } | Self::Similarity { .. } => None,
        }
    }

    /// Whether it turns right-hand sides into as many results.
    #[inline(always)]
    pub const fn solves(self) -> bool {
        matches!(
            self,
            Self::Solve { .. }
                | Self::SolveFactored { .. }
                | Self::Cholesky {
                    wanted: Definite::Solution { .. } | Definite::Whitened { .. },
                    ..
                }
        )
    }

    /// Whether its first operand is stored factors.
    #[inline(always)]
    pub const fn has_factors(self) -> bool {
        matches!(self, Self::SolveFactored { .. } | Self::Cholesky { source: Source::Factors, .. })
    }

    /// Whether it has a term to add.
    #[inline(always)]
    pub const fn adds(self) -> bool {
        matches!(self, Self::Multiply { adds: true, .. } | Self::Similarity { adds: true, .. })
    }

    /// What the careful path is asked, if a matrix can be doubtful.
    #[inline(always)]
    pub const fn question(self) -> Option<Question> {
        Some(match self {
            Self::Invert => Question::Inverse,
            Self::InvertSymmetric { .. } => Question::SymmetricInverse,
            Self::Factor => Question::Regularity,
            Self::Solve { columns } | Self::SolveFactored { columns } => {
                Question::Solution(columns as usize)
            }
            Self::Determinant => Question::Determinant,
            Self::LogDeterminant => Question::LogDeterminant,
            Self::Cholesky { wanted, .. } => Question::Definite(wanted),
            Self::Expand { .. } | Self::Multiply { .. } | Self::Similarity { .. } => return None,
        })
    }
}

impl Problem {
    /// One whose inputs are not shared.
    #[inline(always)]
    pub const fn new(op: Op, n: usize, limit: f32) -> Self {
        Self { op, n: n as u32, limit, shared: [false; INPUTS] }
    }

    /// The operands, in the order that the algorithms take. Each stride is the length of a record.
    #[inline(always)]
    pub const fn operands(self) -> List<Operand> {
        let (n, none) = (self.n as usize, Operand::NONE);
        let square = Operand::general(n, n);
        let factors = Operand { stride: lu::factors_len(n), ..square };
        match self.op {
            Op::Invert => [square, none, none, square],
            Op::InvertSymmetric { storage } => {
                [Operand::symmetric(n, storage), none, none, Operand::symmetric(n, storage)]
            }
            Op::Factor => [square, none, none, factors],
            Op::Solve { columns } | Op::SolveFactored { columns } => {
                let b = Operand::general(n, columns as usize);
                [if matches!(self.op, Op::Solve { .. }) { square } else { factors }, b, none, b]
            }
            Op::Determinant => [square, none, none, Operand::general(1, 1)],
            Op::LogDeterminant => [square, none, none, Operand::general(2, 1)],
            Op::Cholesky { source, wanted } => cholesky::operands(n, source, wanted),
            Op::Expand { source } => [source.operand(n), none, none, square],
            Op::Multiply { rows, columns, transposed, adds } => {
                let (rows, columns) = (rows as usize, columns as usize);
                let result = Operand::general(rows, columns);
                [
                    Operand::oriented(rows, n, transposed[0]),
                    Operand::oriented(n, columns, transposed[1]),
                    if adds { result } else { none },
                    result,
                ]
            }
            Op::Similarity { rows, storage, transposed, adds } => {
                let result = Operand::symmetric(rows as usize, storage);
                [
                    Operand::oriented(rows as usize, n, transposed),
                    Operand::symmetric(n, storage),
                    if adds { result } else { none },
                    result,
                ]
            }
        }
    }

    /// The `operands` as their batches lie: a shared input has a stride of zero.
    #[inline(always)]
    pub fn sharing(self, mut operands: List<Operand>) -> List<Operand> {
        for o in 0..INPUTS {
            operands[o].stride *= usize::from(!self.shared[o]);
        }
        operands
    }

    /// The limit in every lane.
    #[inline(always)]
    pub fn limit<V: Lanes>(self) -> V {
        V::splat(V::Scalar::from_f64(self.limit.into()))
    }

    /// Runs the fast path on the `records` of a matrix, whose output may be its first input.
    ///
    /// `algorithm` is the operation's, as a constant, so that a kernel holds no other.
    #[inline(always)]
    pub fn run<I: Eliminate>(
        self,
        algorithm: Algorithm,
        tile: I,
        work: &mut WorkspaceOf<I>,
        records: List<Line<I::Value>>,
    ) -> Outcome<I::Value> {
        match algorithm {
            Algorithm::Lu => lu::run(self, tile, work, records),
            Algorithm::Ldlt => symmetric::run(self, tile, work, records),
            Algorithm::Cholesky => cholesky::run(self, tile, work, records),
            Algorithm::GaussJordan | Algorithm::Product => unreachable!(),
        }
    }
}

/// Turns a status's code into what stored factors hold, and back. Zeroed memory is then never ok.
#[inline(always)]
pub(crate) fn stored_code<V: Lanes>(code: V) -> V {
    V::of(f64::from(Status::NonFinite as u8)) - code
}
