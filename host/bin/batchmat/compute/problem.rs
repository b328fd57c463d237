//! An operation, and shapes that fit it.

use super::broadcast::{Stretch, common_shape};
use super::input::Input;
use super::operation::{Operation, determinant, invert, solve};
use crate::console::tuple;
use crate::npy::{Reader, fits_a_file};
use anyhow::{Result, anyhow, bail};
use batchmat::{Batch, Engine, Real, Report, Shared};

/// The least entries of A, counted for each B in a row that it serves, that are worth a call of their own.
const LEAST_SHARED_ENTRIES: usize = 1 << 16;

pub struct Problem {
    pub operation: Operation,
    /// The dimensions before those of a matrix: in A, in B, and in the results.
    a_batch: Vec<usize>,
    b_batch: Vec<usize>,
    pub batch_shape: Vec<usize>,
    pub count: usize,
    pub n: usize,
    /// The columns of B, unless it is a vector or there is none.
    k: Option<usize>,
    /// How many items in a row share one A and its factors. Without it, each gets a copy.
    pub shared_run: Option<usize>,
}

impl Problem {
    pub fn new(operation: Operation, a: &Reader, b: Option<&Reader>) -> Result<Self> {
        let (name, shape) = (&a.name, tuple(&a.header.shape));
        let (a_batch, n) = match a.header.shape[..] {
            [ref batch @ .., rows, columns] if rows == columns => (batch.to_vec(), rows),
            [.., rows, columns] => bail!(
                "{name} has the shape {shape}: its matrices are {rows}x{columns}, which is not \
                 square; the shape must be (..., n, n)"
            ),
            _ => bail!("{name} has the shape {shape}, but square matrices need (..., n, n)"),
        };
        let (b_batch, batch_shape, k) = match b {
            Some(b) => right_hand_sides((a, &a_batch, n), b)?,
            None => (vec![], a_batch.clone(), None),
        };
        let (count, run) =
            (batch_shape.iter().product(), Stretch::new(&a_batch, &batch_shape).run());
        let is_shared = run > 1
            && count > 0
            && (run == count || run.saturating_mul(n * n) >= LEAST_SHARED_ENTRIES);
        let shared_run = is_shared.then_some(run);
        Ok(Self { operation, a_batch, b_batch, batch_shape, count, n, k, shared_run })
    }

    /// The files of A and B as inputs, where they have any values.
    pub fn inputs<T: Real>(&self, a: Reader, b: Option<Reader>) -> Result<[Option<Input<T>>; 2]> {
        let input = |reader: Option<Reader>, len, own| {
            let reader = reader.filter(|_| len > 0 && self.count > 0);
            reader.map(|reader| Input::new(reader, len, own, &self.batch_shape)).transpose()
        };
        let (a_len, b_len) = (self.n * self.n, self.n * self.k.unwrap_or(1));
        Ok([input(Some(a), a_len, &self.a_batch)?, input(b, b_len, &self.b_batch)?])
    }

    pub fn output_shape(&self) -> Vec<usize> {
        let result: &[usize] = match self.operation {
            Operation::Invert(_) | Operation::Cholesky => &[self.n, self.n],
            Operation::Solve(_) => &[&[self.n], self.k.as_slice()].concat(),
            Operation::Determinant { log: false, .. } => &[],
            Operation::Determinant { log: true, .. } => &[2],
        };
        [&self.batch_shape, result].concat()
    }

    /// The result for a 0 x 0 matrix, as in NumPy.
    pub fn result_without_entries<T: Real>(&self) -> Vec<T> {
        match self.operation {
            Operation::Invert(_) | Operation::Solve(_) | Operation::Cholesky => vec![],
            Operation::Determinant { log: false, .. } => vec![T::ONE],
            Operation::Determinant { log: true, .. } => vec![T::ONE, T::ZERO],
        }
    }

    /// The values that one matrix takes in each of the buffers of [`Self::apply`].
    pub fn record_lengths(&self) -> [usize; 3] {
        let (n, k) = (self.n, self.solved_columns());
        match self.operation {
            Operation::Invert(_) => [n * n, 0, 0],
            Operation::Cholesky => [n * n, 0, n * n],
            Operation::Solve(_) => [n * n, n * k, n * k],
            Operation::Determinant { log: false, .. } => [n * n, 0, 1],
            Operation::Determinant { log: true, .. } => [n * n, 0, 2],
        }
    }

    /// A B without columns is solved as one column of zeros, since A still gets a status.
    fn solved_columns(&self) -> usize {
        self.k.unwrap_or(1).max(1)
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
            Operation::Invert(kind) => (invert(engine, kind, &mut a)?, a.into_data()),
            Operation::Solve(kind) => {
                let (b, mut x) = (Batch::rectangular(b, n, k)?, Batch::rectangular(x, n, k)?);
                let report = match self.shared_run {
                    Some(_) if b.shape().count > 0 => solve(engine, kind, &Shared(&a), &b, &mut x)?,
                    _ => solve(engine, kind, &a, &b, &mut x)?,
                };
                (report, if self.k == Some(0) { &[] } else { x.into_data() })
            }
            Operation::Determinant { log, definite } => {
                (determinant(engine, log, definite, &a, x)?, x)
            }
            Operation::Cholesky => (engine.cholesky_lower(&a, &mut Batch::new(&mut *x, n)?)?, x),
        })
    }
}

/// The dimensions of B and of X before those of a matrix, and their columns, by NumPy's rules.
fn right_hand_sides(
    (a, a_batch, n): (&Reader, &[usize], usize),
    b: &Reader,
) -> Result<(Vec<usize>, Vec<usize>, Option<usize>)> {
    let problem = |cause: &str| {
        let is_vectors = b.header.shape.len() > 1
            && a.header.shape.split_last().is_some_and(|(_, all)| all == b.header.shape);
        let hint = if is_vectors { "; for vectors, save `b[..., None]`" } else { "" };
        let (b_shape, a_shape) = (tuple(&b.header.shape), tuple(&a.header.shape));
        anyhow!(
            "{} has the shape {b_shape}, {cause} the shape {a_shape} of {}{hint}",
            b.name,
            a.name
        )
    };
    let (b_batch, k) = match b.header.shape[..] {
        [rows] if rows == n => (&[][..], None),
        [ref batch @ .., rows, k] if rows == n => (batch, Some(k)),
        _ => return Err(problem(&format!("but must have ({n},) or (..., {n}, k) to match"))),
    };
    let batch = common_shape(a_batch, b_batch)
        .ok_or_else(|| problem("whose leading dimensions do not broadcast with those of"))?;
    if !fits_a_file(&[&batch[..], &[n], k.as_slice()].concat()) {
        return Err(problem("which makes a result larger than any file with"));
    }
    Ok((b_batch.to_vec(), batch, k))
}
