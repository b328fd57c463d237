//! What is to be done to each matrix, in the form that both back ends take.

use crate::precision::Precision;
use crate::{Error, Real, Result, Storage, Strategy};
#[cfg(feature = "cuda")]
use batchmat_kernels::geometry::block;
use batchmat_math::recipe::{LARGEST, MEDIUM};
use batchmat_math::routine::{Family, Kind, Routine};

/// The most elements that a matrix of right-hand sides or of a product may have.
const LARGEST_RECORD: usize = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    /// The strategy is never `Auto`.
    Invert(Strategy),
    /// The inverse on whole tiles of a structure of arrays.
    InvertSoa,
    Routine(Routine),
}

/// An operation on matrices of a size that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Task {
    pub operation: Operation,
    pub n: usize,
    pub precision: Precision,
}

/// The bytes that one matrix has in each array of a job.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RecordBytes {
    pub first: usize,
    pub second: usize,
    pub output: usize,
}

impl Task {
    pub fn invert<T: Real>(n: usize, strategy: Strategy) -> Result<Self> {
        let operation = Operation::Invert(strategy.resolve(n)?);
        Ok(Self { operation, n, precision: Precision::of::<T>() })
    }

    pub fn invert_soa<T: Real>(n: usize) -> Result<Self> {
        Ok(Self { operation: Operation::InvertSoa, ..Self::invert::<T>(n, Strategy::Thread)? })
    }

    pub fn invert_symmetric<T: Real>(n: usize, storage: Storage) -> Result<Self> {
        let routine = routine(Kind::InvertSymmetric, "a symmetric inverse", n, [n, 1])?;
        Ok(Self::of::<T>(Routine { storage, ..routine }))
    }

    /// A solve with `columns` right-hand sides, a determinant, or stored factors.
    pub fn lu<T: Real>(kind: Kind, n: usize, columns: usize, factored: bool) -> Result<Self> {
        let routine = routine(kind, "an LU factorisation", n, [n, columns])?;
        Ok(Self::of::<T>(Routine { factored: factored.into(), ..routine }))
    }

    pub fn multiply<T: Real>(rows: usize, n: usize, columns: usize) -> Result<Self> {
        routine(Kind::Multiply, "a product", n, [rows, columns]).map(Self::of::<T>)
    }

    pub fn similarity<T: Real>(rows: usize, n: usize, storage: Storage) -> Result<Self> {
        let routine = routine(Kind::Similarity, "a similarity", n, [rows, rows])?;
        Ok(Self::of::<T>(Routine { storage, ..routine }))
    }

    fn of<T: Real>(routine: Routine) -> Self {
        let (operation, n) = (Operation::Routine(routine), routine.n as usize);
        Self { operation, n, precision: Precision::of::<T>() }
    }

    /// Whether each matrix gets a whole CPU thread or GPU block.
    pub fn is_large(self) -> bool {
        match self.operation {
            Operation::Invert(strategy) => strategy == Strategy::Block,
            Operation::InvertSoa | Operation::Routine(_) => self.n > MEDIUM,
        }
    }

    /// The routine of a task that is not a general inverse.
    #[inline(always)]
    pub fn routine(self) -> Routine {
        match self.operation {
            Operation::Routine(routine) => routine,
            _ => unreachable!("an inverse has kernels of its own"),
        }
    }

    /// The rows and columns of a record of the first operand, the second, and the output.
    pub fn records(self) -> [(usize, usize); 3] {
        let (square, none) = ((self.n, self.n), (0, 0));
        match self.operation {
            Operation::Invert(_) | Operation::InvertSoa => [square, none, square],
            Operation::Routine(routine) => routine.records(),
        }
    }

    /// A job may be divided only at multiples of this many matrices.
    #[cfg(feature = "cuda")]
    pub fn granule(self) -> usize {
        if self.operation == Operation::InvertSoa { batchmat_math::layout::SOA_TILE } else { 1 }
    }

    /// Whether a GPU block works on each matrix in memory, rather than in registers.
    #[cfg(feature = "cuda")]
    pub fn is_for_crews(self) -> bool {
        let is_inverse = matches!(self.operation, Operation::Invert(_));
        self.is_large() && !(is_inverse && self.n <= block::LARGEST)
    }

    pub fn record_bytes(self) -> RecordBytes {
        let [first, second, output] =
            self.records().map(|(rows, columns)| rows * columns * self.precision.bytes());
        RecordBytes { first, second, output }
    }
}

/// The routine of `kind`, if it takes these sizes. `operation` names it in an error.
fn routine(
    kind: Kind,
    operation: &'static str,
    n: usize,
    [rows, columns]: [usize; 2],
) -> Result<Routine> {
    let is_product = Routine::new(kind, 1).family() == Family::Product;
    let largest = if is_product { MEDIUM } else { LARGEST };
    if !(1..=largest).contains(&n) {
        return Err(Error::Size { operation, n, largest });
    }
    let operands = [(rows, n), (n, columns), (rows, columns)];
    for &(rows, columns) in &operands[usize::from(!is_product)..] {
        match rows.saturating_mul(columns) {
            0 => return Err(Error::EmptyMatrix { rows, columns }),
            1..=LARGEST_RECORD => {}
            _ => return Err(Error::HugeMatrix { rows, columns, largest: LARGEST_RECORD }),
        }
    }
    Ok(Routine { rows: rows as u32, columns: columns as u32, ..Routine::new(kind, n as u32) })
}
