//! The operations on files, and the library's call for each kind of matrix.

use crate::args::Kind;
use batchmat::{AsBatch, AsSymmetric, Batch, Engine, Field, Real, Report, Result};

/// What is computed for each matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Invert(Kind),
    Solve(Kind),
    Determinant { log: bool, definite: bool },
    Cholesky,
    LeastSquares,
    Qr { vectors: bool },
    Eigen { vectors: bool },
    Svd { vectors: bool },
}

impl Operation {
    /// Whether it takes only positive definite matrices.
    pub fn is_definite(self) -> bool {
        match self {
            Self::Invert(kind) | Self::Solve(kind) => kind == Kind::Definite,
            Self::Determinant { definite, .. } => definite,
            _ => self == Self::Cholesky,
        }
    }

    /// Whether it takes matrices that are not square.
    pub fn takes_any_shape(self) -> bool {
        matches!(self, Self::LeastSquares | Self::Qr { .. } | Self::Svd { .. })
    }

    /// Whether its results are real even for complex matrices.
    pub fn has_real_results(self) -> bool {
        matches!(self, Self::Eigen { .. } | Self::Svd { .. })
    }
}

pub fn invert<T: Field>(engine: &Engine, kind: Kind, a: &mut Batch<T, &mut [T]>) -> Result<Report> {
    match kind {
        Kind::General => engine.invert_in_place(a),
        Kind::Symmetric => engine.invert_symmetric_in_place(a),
        Kind::Definite => engine.invert_definite_in_place(a),
    }
}

pub fn solve<T: Field>(
    engine: &Engine,
    operation: Operation,
    a: &(impl AsBatch<T> + AsSymmetric<T>),
    b: &Batch<T, &[T]>,
    x: &mut Batch<T, &mut [T]>,
) -> Result<Report> {
    match operation {
        Operation::Solve(Kind::General) => engine.solve(a, b, x),
        Operation::Solve(Kind::Symmetric) => engine.solve_symmetric(a, b, x),
        Operation::Solve(Kind::Definite) => engine.solve_definite(a, b, x),
        _ => engine.least_squares(a, b, x),
    }
}

/// With `log`, each result is a sign and a logarithm.
pub fn determinant<T: Field>(
    engine: &Engine,
    log: bool,
    definite: bool,
    a: &Batch<T, &mut [T]>,
    results: &mut [T],
) -> Result<Report> {
    match (log, definite) {
        (false, false) => engine.determinant(a, results),
        (false, true) => engine.determinant_definite(a, results),
        (true, false) => engine.log_determinant(a, results.as_chunks_mut().0),
        (true, true) => {
            let count = a.shape().count;
            let report = engine.log_determinant_definite(a, &mut results[..count])?;
            // From the end, so that no pair covers a logarithm that is yet to move.
            for index in (0..count).rev() {
                let logarithm = results[index];
                let sign = if logarithm.real_part().to_f64().is_nan() {
                    logarithm
                } else {
                    T::from_real(Real::ONE)
                };
                results[2 * index..][..2].copy_from_slice(&[sign, logarithm]);
            }
            Ok(report)
        }
    }
}
