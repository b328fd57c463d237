//! An operation, and shapes that fit it.

use super::broadcast::{Stretch, common_shape};
use super::input::Input;
use super::operation::{Operation, determinant, invert, solve};
use crate::console::tuple;
use crate::npy::{Reader, fits_a_file};
use anyhow::{Result, anyhow, bail};
use batchmat::{Batch, Engine, Field, Real, Report, Shared};
use batchmat_math::op::LARGEST_RECORD;
use bytemuck::{cast_slice, cast_slice_mut};

/// The least entries of A, counted for each B in a row that it serves, that are worth a call of their own.
const LEAST_SHARED_ENTRIES: usize = 1 << 16;

/// The values of some matrices: those of A, of B and of the results, and two sets of vectors.
pub type Chunk<'a, T> = [&'a mut [T]; 5];

pub struct Problem {
    pub operation: Operation,
    /// The dimensions before those of a matrix: in A, in B, and in the results.
    a_batch: Vec<usize>,
    b_batch: Vec<usize>,
    pub batch_shape: Vec<usize>,
    pub count: usize,
    /// The rows and the columns of A.
    pub m: usize,
    pub n: usize,
    /// The columns of B, unless it is a vector or there is none.
    k: Option<usize>,
    /// How many items in a row share one A and its factors. Without it, each gets a copy.
    pub shared_run: Option<usize>,
}

impl Problem {
    pub fn new(operation: Operation, a: &Reader, b: Option<&Reader>) -> Result<Self> {
        let (name, shape) = (&a.name, tuple(&a.header.shape));
        let (a_batch, m, n) = match a.header.shape[..] {
            [ref batch @ .., rows, columns] if rows == columns || operation.takes_any_shape() => {
                (batch.to_vec(), rows, columns)
            }
            [.., rows, columns] => bail!(
                "{name} has the shape {shape}: its matrices are {rows}x{columns}, which is not \
                 square; the shape must be (..., n, n)"
            ),
            _ if operation.takes_any_shape() => {
                bail!("{name} has the shape {shape}, but matrices need (..., m, n)")
            }
            _ => bail!("{name} has the shape {shape}, but square matrices need (..., n, n)"),
        };
        let (b_batch, batch_shape, k) = match b {
            Some(b) => right_hand_sides((a, &a_batch, [m, n]), b)?,
            None => (vec![], a_batch.clone(), None),
        };
        let (count, run) =
            (batch_shape.iter().product(), Stretch::new(&a_batch, &batch_shape).run());
        let is_shared = run > 1
            && count > 0
            && (run == count || run.saturating_mul(m * n) >= LEAST_SHARED_ENTRIES);
        let shared_run = is_shared.then_some(run);
        Ok(Self { operation, a_batch, b_batch, batch_shape, count, m, n, k, shared_run })
    }

    /// Whether A has no entries.
    pub fn is_empty(&self) -> bool {
        self.m.min(self.n) == 0
    }

    /// The files of A and B as inputs, where they have any values.
    pub fn inputs<'a, T: Field>(
        &self,
        a: &'a mut Reader,
        b: Option<&'a mut Reader>,
    ) -> Result<[Option<Input<'a, T>>; 2]> {
        let input = |reader: Option<&'a mut Reader>, len, own| {
            let reader = reader.filter(|_| len > 0 && self.count > 0);
            reader.map(|reader| Input::new(reader, len, own, &self.batch_shape)).transpose()
        };
        let (a_len, b_len) = (self.m * self.n, self.m * self.k.unwrap_or(1));
        Ok([input(Some(a), a_len, &self.a_batch)?, input(b, b_len, &self.b_batch)?])
    }

    /// The dimensions of one matrix's result.
    pub fn result_shape(&self) -> Vec<usize> {
        let (n, steps) = (self.n, self.m.min(self.n));
        match self.operation {
            Operation::Invert(_) | Operation::Cholesky | Operation::Qr { .. } => vec![steps, n],
            Operation::Solve(_) | Operation::LeastSquares => [&[n], self.k.as_slice()].concat(),
            Operation::Determinant { log: false, .. } => vec![],
            Operation::Determinant { log: true, .. } => vec![2],
            Operation::Eigen { .. } | Operation::Svd { .. } => vec![steps],
        }
    }

    /// Those of its two sets of vectors. One that is not computed is empty.
    pub fn vector_shapes(&self) -> [[usize; 2]; 2] {
        let (left, right) = ([self.m, self.m.min(self.n)], [self.m.min(self.n), self.n]);
        match self.operation {
            Operation::Qr { vectors: true } | Operation::Eigen { vectors: true } => [left, [0; 2]],
            Operation::Svd { vectors: true } => [left, right],
            _ => [[0; 2]; 2],
        }
    }

    /// All the results for matrices without entries, as in NumPy: so many copies of some values.
    pub fn results_without_entries<T: Field>(&self) -> (Vec<T>, usize) {
        let (zero, one) = (T::zeroed(), T::from_real(Real::ONE));
        match self.operation {
            Operation::Determinant { log: false, .. } => (vec![one], self.count),
            Operation::Determinant { log: true, .. } => (vec![one, zero], self.count),
            _ => (
                vec![zero],
                self.result_shape().iter().fold(self.count, |all, &len| all.saturating_mul(len)),
            ),
        }
    }

    /// The values that one matrix takes in each part of a [`Chunk`].
    pub fn record_lengths(&self) -> [usize; 5] {
        let (m, n, k) = (self.m, self.n, self.solved_columns());
        let [left, right] = self.vector_shapes().map(|[rows, columns]| rows * columns);
        match self.operation {
            Operation::Invert(_) => [n * n, 0, 0, 0, 0],
            Operation::Solve(_) | Operation::LeastSquares => [m * n, m * k, n * k, 0, 0],
            _ => [m * n, 0, self.result_shape().iter().product(), left, right],
        }
    }

    /// A B without columns is solved as one column of zeros, since A still gets a status.
    fn solved_columns(&self) -> usize {
        self.k.unwrap_or(1).max(1)
    }

    /// Works on one chunk, and returns the numbers of its results and its vectors.
    pub fn apply<'a, T: Field>(
        &self,
        engine: &Engine,
        [a, b, x, left, right]: Chunk<'a, T>,
    ) -> Result<Done<'a, T>> {
        let (m, n, k, steps) = (self.m, self.n, self.solved_columns(), self.m.min(self.n));
        let mut a = Batch::rectangular(a, m, n)?;
        let (mut u, mut vh) =
            (Batch::rectangular(&mut *left, m, steps)?, Batch::rectangular(&mut *right, steps, n)?);
        let real_len = x.len();
        let report = match self.operation {
            Operation::Invert(kind) => {
                return Ok((invert(engine, kind, &mut a)?, cast_slice(a.into_data()), [&[]; 2]));
            }
            Operation::Solve(_) | Operation::LeastSquares => {
                let (b, mut x) =
                    (Batch::rectangular(&*b, m, k)?, Batch::rectangular(&mut *x, n, k)?);
                match self.shared_run {
                    Some(_) if b.shape().count > 0 => {
                        solve(engine, self.operation, &Shared(&a), &b, &mut x)?
                    }
                    _ => solve(engine, self.operation, &a, &b, &mut x)?,
                }
            }
            Operation::Determinant { log, definite } => determinant(engine, log, definite, &a, x)?,
            Operation::Cholesky => engine.cholesky_lower(&a, &mut Batch::new(&mut *x, n)?)?,
            Operation::Qr { vectors } => {
                let mut r = Batch::rectangular(&mut *x, steps, n)?;
                if vectors {
                    engine.qr(&a, &mut u, &mut r)?
                } else {
                    engine.qr_upper(&a, &mut r)?
                }
            }
            Operation::Eigen { .. } | Operation::Svd { .. } => {
                let mut values =
                    Batch::<T::Part, _>::rectangular(&mut cast_slice_mut(x)[..real_len], steps, 1)?;
                match self.operation {
                    Operation::Eigen { vectors: true } => engine.eigen(&a, &mut values, &mut u)?,
                    Operation::Eigen { .. } => engine.eigenvalues(&a, &mut values)?,
                    Operation::Svd { vectors: true } => {
                        engine.svd(&a, &mut u, &mut values, &mut vh)?
                    }
                    _ => engine.singular_values(&a, &mut values)?,
                }
            }
        };
        let len = match self.operation {
            _ if self.k == Some(0) => 0,
            operation if operation.has_real_results() => real_len,
            _ => x.len() * T::PARTS,
        };
        Ok((report, &cast_slice(x)[..len], [left, right]))
    }
}

/// What [`Problem::apply`] returns.
type Done<'a, T> = (Report, &'a [<T as batchmat::math::Entry>::Part], [&'a [T]; 2]);

/// The dimensions of B and of X before those of a matrix, and their columns, by NumPy's rules.
fn right_hand_sides(
    (a, a_batch, [m, n]): (&Reader, &[usize], [usize; 2]),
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
        [rows] if rows == m => (&[][..], None),
        [ref batch @ .., rows, k] if rows == m => (batch, Some(k)),
        _ => return Err(problem(&format!("but must have ({m},) or (..., {m}, k) to match"))),
    };
    let batch = common_shape(a_batch, b_batch)
        .ok_or_else(|| problem("whose leading dimensions do not broadcast with those of"))?;
    // The library never sees matrices without entries.
    if m == 0 && n.saturating_mul(k.unwrap_or(1)) > LARGEST_RECORD {
        return Err(problem("which makes a solution of over 2^30 elements with"));
    }
    if !fits_a_file(&[&batch[..], &[n], k.as_slice()].concat()) {
        return Err(problem("which makes a result larger than any file with"));
    }
    Ok((b_batch.to_vec(), batch, k))
}
