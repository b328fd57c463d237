//! What the user is told at the end: the back end, the rate and each status.

use super::operation::Operation;
use super::problem::Problem;
use crate::Outcome;
use crate::console::{counted, describe_cpu, duration, rounded, tuple};
use batchmat::{Backend, Engine, Field, Real, Report, Status};
use std::fmt;
use std::time::Duration;

/// The indices shown for each status.
const SHOWN: usize = 5;

pub struct Summary {
    headline: String,
    /// What a matrix of the wrong kind is called.
    wrong_kind: &'static str,
    batch_shape: Vec<usize>,
    count: usize,
    /// By status code, how many matrices are flagged so, and the first of them.
    flagged: [usize; Status::ALL.len()],
    first: [Vec<usize>; Status::ALL.len()],
    computing: Duration,
}

impl Summary {
    pub fn new<T: Field>(problem: &Problem, engine: &Engine) -> Self {
        let backend = engine.backend();
        let hardware = match backend {
            Backend::Cuda => batchmat::devices().into_iter().flatten().next().map(|gpu| gpu.name),
            _ => Some(describe_cpu(engine)),
        };
        let done = match problem.operation {
            Operation::Invert(_) => "Inverted",
            Operation::Solve(_) => "Solved with",
            Operation::Determinant { log: false, .. } => "Took determinants of",
            Operation::Cholesky | Operation::Qr { .. } => "Factored",
            Operation::LeastSquares => "Fitted with",
            Operation::Eigen { .. } | Operation::Svd { .. } => "Decomposed",
            Operation::Determinant { log: true, .. } => "Took log-determinants of",
        };
        let headline = format!(
            "{done} {} ({m}x{n}, {}{}) on {backend} ({})",
            counted(problem.count, "matrix", "matrices"),
            if T::PARTS > 1 { "complex " } else { "" },
            T::Part::NAME,
            hardware.unwrap_or_default(),
            m = problem.m,
            n = problem.n,
        );
        Self {
            headline,
            wrong_kind: match T::PARTS {
                _ if problem.operation.is_definite() => "not definite",
                1 => "not symmetric",
                _ => "not Hermitian",
            },
            batch_shape: problem.batch_shape.clone(),
            count: problem.count,
            flagged: [0; _],
            first: Default::default(),
            computing: Duration::ZERO,
        }
    }

    /// Counts a chunk whose first matrix has the index `start`.
    pub fn add(&mut self, start: usize, report: &Report, computing: Duration) {
        self.computing += computing;
        for (index, status) in report.flagged() {
            self.flagged[status as usize] += 1;
            let first = &mut self.first[status as usize];
            if first.len() < SHOWN {
                first.push(start + index);
            }
        }
    }

    pub fn outcome(&self) -> Outcome {
        if self.flagged == [0; _] { Outcome::AllOk } else { Outcome::Flagged }
    }

    /// The index that selects this matrix in NumPy.
    fn index(&self, mut flat: usize) -> String {
        if self.batch_shape.len() < 2 {
            return flat.to_string();
        }
        let mut index = self.batch_shape.clone();
        for place in index.iter_mut().rev() {
            (flat, *place) = (flat / *place, flat % *place);
        }
        tuple(&index)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline)?;
        let width = self.count.to_string().len();
        let ok = self.count - self.flagged.iter().sum::<usize>();
        for (status, first) in Status::ALL.into_iter().zip(&self.first) {
            let count = if status.is_ok() { ok } else { self.flagged[status as usize] };
            let name = match status {
                Status::WrongKind => self.wrong_kind.into(),
                _ => status.to_string(),
            };
            write!(f, "\n  {name:<15}  {count:>width$}")?;
            if !first.is_empty() {
                let indices: Vec<_> = first.iter().map(|&flat| self.index(flat)).collect();
                let more = if count > SHOWN { ", ..." } else { "" };
                write!(f, "  at index {}{more}", indices.join(", "))?;
            }
        }
        let seconds = self.computing.as_secs_f64();
        if seconds > 0.0 {
            let rate = match self.count as f64 / seconds {
                rate @ 1e6.. => format!("{} million", rounded(rate / 1e6)),
                rate => rounded(rate),
            };
            write!(f, "\nRate: {rate} matrices/s ({}, without the files)", duration(seconds))?;
        }
        Ok(())
    }
}
