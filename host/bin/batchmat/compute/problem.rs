//! An operation and its inputs, with shapes that fit.

use crate::console::tuple;
use crate::npy::Reader;
use anyhow::{Result, bail};
use batchmat::{Batch, Engine, Real, Report};

/// What is computed for each matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Invert,
    InvertSymmetric,
    Solve,
    Determinant,
    LogDeterminant,
}

pub struct Problem {
    pub operation: Operation,
    pub a: Reader,
    b: Option<Reader>,
    /// The dimensions before those of a matrix, and their product.
    pub batch_shape: Vec<usize>,
    pub count: usize,
    pub n: usize,
    /// The columns of B, or 0 without it.
    k: usize,
}

impl Problem {
    pub fn new(operation: Operation, a: Reader, b: Option<Reader>) -> Result<Self> {
        let (name, shape) = (&a.name, tuple(&a.header.shape));
        let (batch_shape, n) = match a.header.shape[..] {
            [ref batch @ .., rows, columns] if rows == columns => (batch.to_vec(), rows),
            [.., rows, columns] => bail!(
                "{name} has the shape {shape}: its matrices are {rows}x{columns}, which is not \
                 square; the shape must be (..., n, n)"
            ),
            _ => bail!("{name} has the shape {shape}, but square matrices need (..., n, n)"),
        };
        let k = b.as_ref().map_or(Ok(0), |b| right_hand_sides(&a, b))?;
        Ok(Self { operation, a, b, count: batch_shape.iter().product(), batch_shape, n, k })
    }

    /// Whether it is computed in f32 and not in f64.
    pub fn is_single(&self) -> bool {
        [&self.a].into_iter().chain(&self.b).all(|input| input.header.element.is_single())
    }

    pub fn output_shape(&self) -> Vec<usize> {
        let result: &[usize] = match self.operation {
            Operation::Invert | Operation::InvertSymmetric => &[self.n, self.n],
            Operation::Solve => &[self.n, self.k],
            Operation::Determinant => &[],
            Operation::LogDeterminant => &[2],
        };
        [&self.batch_shape, result].concat()
    }

    /// The result for a 0 x 0 matrix, as in NumPy.
    pub fn result_without_entries<T: Real>(&self) -> Vec<T> {
        match self.operation {
            Operation::Invert | Operation::InvertSymmetric | Operation::Solve => vec![],
            Operation::Determinant => vec![T::ONE],
            Operation::LogDeterminant => vec![T::ONE, T::ZERO],
        }
    }

    /// The values that one matrix takes in each of the buffers of [`Self::apply`].
    pub fn record_lengths(&self) -> [usize; 3] {
        let (n, k) = (self.n, self.solved_columns());
        match self.operation {
            Operation::Invert | Operation::InvertSymmetric => [n * n, 0, 0],
            Operation::Solve => [n * n, n * k, n * k],
            Operation::Determinant => [n * n, 0, 1],
            Operation::LogDeterminant => [n * n, 0, 2],
        }
    }

    /// A B without columns is solved as one column of zeros, since A still gets a status.
    fn solved_columns(&self) -> usize {
        self.k.max(1)
    }

    /// Fills the input buffers with the next matrices.
    pub fn read<T: Real>(&mut self, a: &mut [T], b: &mut [T]) -> Result<()> {
        self.a.read(a)?;
        match &mut self.b {
            Some(reader) if self.k > 0 => reader.read(b),
            _ => Ok(()),
        }
    }

    /// Works on one chunk. The results are in `a` or in `x`.
    pub fn apply<'a, T: Real>(
        &self,
        engine: &Engine,
        a: &'a mut [T],
        b: &[T],
        x: &'a mut [T],
    ) -> Result<(Report, &'a [T])> {
        let (n, k) = (self.n, self.solved_columns());
        let mut a = Batch::new(a, n)?;
        Ok(match self.operation {
            Operation::Invert => (engine.invert_in_place(&mut a)?, a.into_data()),
            Operation::InvertSymmetric => {
                (engine.invert_symmetric_in_place(&mut a)?, a.into_data())
            }
            Operation::Solve => {
                let (b, mut x) = (Batch::rectangular(b, n, k)?, Batch::rectangular(x, n, k)?);
                (engine.solve(&a, &b, &mut x)?, if self.k == 0 { &[] } else { x.into_data() })
            }
            Operation::Determinant => (engine.determinant(&a, x)?, x),
            Operation::LogDeterminant => (engine.log_determinant(&a, x.as_chunks_mut().0)?, x),
        })
    }
}

fn right_hand_sides(a: &Reader, b: &Reader) -> Result<usize> {
    let leading = &a.header.shape[..a.header.shape.len() - 1];
    if let Some(&[k]) = b.header.shape.strip_prefix(leading) {
        return Ok(k);
    }
    let expected: String = leading.iter().map(|length| format!("{length}, ")).collect();
    let hint = if b.header.shape == leading { "; for vectors, save `b[..., None]`" } else { "" };
    bail!(
        "{} has the shape {}, but must have ({expected}k) to match the shape {} of {}{hint}",
        b.name,
        tuple(&b.header.shape),
        tuple(&a.header.shape),
        a.name
    )
}
