//! What the benchmark knows of each operation.

use clap::ValueEnum;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Operation {
    Invert,
    InvertSymmetric,
    /// With one right-hand side
    Solve,
    /// With n right-hand sides
    SolveMany,
    /// Stored LU factors
    Factor,
    /// With one right-hand side, from stored factors
    SolveFactored,
    Det,
    Multiply,
    /// A S A^T, for a symmetric S
    Similarity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Absent,
    General,
    /// General, and scaled so that its determinant fits the type at any size.
    Scaled,
    /// In full storage.
    Symmetric,
    Vector,
    Scalar,
}

impl Operation {
    /// The inputs A and B, and the result X.
    pub fn operands(self) -> [Operand; 3] {
        use Operand::*;
        match self {
            Self::Invert => [General, Absent, General],
            Self::InvertSymmetric => [Symmetric, Absent, Symmetric],
            Self::Solve | Self::Factor | Self::SolveFactored => [General, Vector, Vector],
            Self::SolveMany | Self::Multiply => [General; 3],
            Self::Det => [Scaled, Absent, Scalar],
            Self::Similarity => [General, Symmetric, Symmetric],
        }
    }

    /// The untimed operation that makes its input.
    pub fn before(self) -> Option<Self> {
        (self == Self::SolveFactored).then_some(Self::Factor)
    }

    /// The untimed operation that turns its result into an X to check.
    pub fn after(self) -> Option<Self> {
        (self == Self::Factor).then_some(Self::SolveFactored)
    }

    /// The values that one matrix has in each operand.
    pub fn lens(self, n: usize) -> [usize; 3] {
        self.operands().map(|operand| operand.shape(n).iter().product())
    }

    /// The least values that it reads and writes for one matrix.
    pub fn traffic(self, n: usize) -> [usize; 2] {
        let [a, b, x] = self.lens(n);
        if self == Self::Factor { [a, a] } else { [a + b, x] }
    }

    /// Its name and `separator`, for a label. The inverse is the default, and has none.
    pub fn prefix(self, separator: &str) -> String {
        if self == Self::Invert { String::new() } else { format!("{self}{separator}") }
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("none is hidden").get_name())
    }
}

impl Operand {
    /// The rows and the columns.
    pub fn shape(self, n: usize) -> [usize; 2] {
        match self {
            Self::Absent => [n, 0],
            Self::General | Self::Scaled | Self::Symmetric => [n, n],
            Self::Vector => [n, 1],
            Self::Scalar => [1, 1],
        }
    }
}
