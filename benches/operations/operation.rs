//! Each operation's name and operands.

use crate::problem::Operation::{self, *};
use clap::ValueEnum;
use clap::builder::PossibleValue;

/// What the matrices of an input are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    General,
    Symmetric,
    Definite,
    Vector,
}

impl ValueEnum for Operation {
    fn value_variants<'a>() -> &'a [Self] {
        &[
            Invert,
            InvertPositive,
            InvertIndefinite,
            InvertDefinite,
            Cholesky,
            SolveDefinite,
            SolveSymmetric,
            Solve,
            SolveMany,
            Factor,
            SolveFactored,
            LogDeterminant,
            Multiply,
            Similarity,
            Getrf,
        ]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Invert => "invert",
            InvertPositive => "invert-positive",
            InvertIndefinite => "invert-indefinite",
            InvertDefinite => "invert-definite",
            Cholesky => "cholesky",
            SolveDefinite => "solve-definite",
            SolveSymmetric => "solve-symmetric",
            Solve => "solve",
            SolveMany => "solve-many",
            Factor => "factor",
            SolveFactored => "solve-factored",
            LogDeterminant => "log-det",
            Multiply => "multiply",
            Similarity => "similarity",
            Getrf => "getrf",
        }))
    }
}

impl Operation {
    pub fn inputs(self) -> (Kind, Option<Kind>) {
        match self {
            Invert | LogDeterminant | Getrf => (Kind::General, None),
            InvertPositive | InvertDefinite | Cholesky => (Kind::Definite, None),
            InvertIndefinite => (Kind::Symmetric, None),
            SolveDefinite => (Kind::Definite, Some(Kind::Vector)),
            SolveSymmetric => (Kind::Symmetric, Some(Kind::Vector)),
            // Stored factors are opaque, so a solve checks them.
            Solve | Factor | SolveFactored => (Kind::General, Some(Kind::Vector)),
            SolveMany | Multiply => (Kind::General, Some(Kind::General)),
            Similarity => (Kind::General, Some(Kind::Symmetric)),
        }
    }

    /// The rows and columns of one result.
    pub fn output(self, n: usize) -> (usize, usize) {
        match self {
            LogDeterminant => (2, 1),
            _ if self.inputs().1 == Some(Kind::Vector) => (n, 1),
            _ => (n, n),
        }
    }

    /// The operations by which a peer may get the same result.
    pub fn equivalents(self) -> Vec<Self> {
        match self {
            InvertPositive | InvertDefinite => vec![InvertDefinite, Invert],
            InvertIndefinite => vec![self, Invert],
            SolveDefinite | SolveSymmetric => vec![self, Solve],
            Factor => vec![Getrf],
            _ => vec![self],
        }
    }

    /// Whether a small one can run at the speed of a copy.
    pub fn is_light(self) -> bool {
        matches!(self, Multiply | Similarity | SolveFactored)
    }

    /// Whether it has no more arithmetic to do than the general inverse.
    pub fn is_within_inverse(self) -> bool {
        !matches!(self, Invert | SolveMany | Multiply | Similarity)
    }
}
