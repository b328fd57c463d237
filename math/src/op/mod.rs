//! The batched operations. Back ends know them only by what this file says of each.
//!
//! A back end moves a matrix's records to where it can index them, and calls [`Problem::run`]. It then
//! gives the doubtful matrices to the careful path.

mod lu;
mod product;
mod symmetric;

pub use product::{judge as judge_product, run as run_product};

use crate::careful::Question;
use crate::linalg::Eliminate;
use crate::operand::{List, Operand, Storage};
use crate::rules::{LARGEST, MEDIUM, Outcome};
use crate::tile::{Line, WorkspaceOf};
use crate::{Lanes, Real};

/// What is computed from the first operand A, which has n columns, and the second operand B.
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
    /// A B.
    Multiply { rows: u32, columns: u32 },
    /// A B Aᵀ, for a symmetric B.
    Similarity { rows: u32, storage: Storage },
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
}

/// Calls `$define!(name, Variant)` for each [`Algorithm`] that runs through [`Problem::run`].
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_algorithm {
    ($define:ident) => {
        $define! { lu Lu, ldlt Ldlt }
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
            Self::Multiply { .. } => ("a product", MEDIUM),
            Self::Similarity { .. } => ("a similarity", MEDIUM),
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
            Self::Multiply { .. } | Self::Similarity { .. } => Algorithm::Product,
        }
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
            Self::Multiply { .. } | Self::Similarity { .. } => return None,
        })
    }
}

impl Problem {
    /// The operands, in the row-major order that the algorithms take.
    #[inline(always)]
    pub const fn operands(self) -> List<Operand> {
        let (n, none) = (self.n as usize, Operand::NONE);
        let square = Operand::general(n, n);
        let factors = Operand { stride: lu::factors_len(n), ..square };
        match self.op {
            Op::Invert => [square, none, square],
            Op::InvertSymmetric { storage } => {
                [Operand::symmetric(n, storage), none, Operand::symmetric(n, storage)]
            }
            Op::Factor => [square, none, factors],
            Op::Solve { columns } | Op::SolveFactored { columns } => {
                let b = Operand::general(n, columns as usize);
                [if matches!(self.op, Op::Solve { .. }) { square } else { factors }, b, b]
            }
            Op::Determinant => [square, none, Operand::general(1, 1)],
            Op::LogDeterminant => [square, none, Operand::general(2, 1)],
            Op::Multiply { rows, columns } => {
                let (rows, columns) = (rows as usize, columns as usize);
                [
                    Operand::general(rows, n),
                    Operand::general(n, columns),
                    Operand::general(rows, columns),
                ]
            }
            Op::Similarity { rows, storage } => {
                let rows = rows as usize;
                [
                    Operand::general(rows, n),
                    Operand::symmetric(n, storage),
                    Operand::symmetric(rows, storage),
                ]
            }
        }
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
            Algorithm::GaussJordan | Algorithm::Product => unreachable!(),
        }
    }
}
