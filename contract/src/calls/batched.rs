//! The calls of an engine.

use std::ops::Range;

use batchmat::{Batch, Engine, Real, Result, Storage, SymmetricBatch};

use super::{Answer, Call, Output, row_major, with_sign};
use crate::Problem;

pub fn run<T: Real>(
    engine: &Engine,
    call: Call,
    problems: &[&Problem],
    columns: Range<usize>,
) -> Result<Vec<Answer>> {
    let (n, k) = (problems[0].n(), columns.len());
    let a = Vec::from_iter(problems.iter().flat_map(|p| row_major(&p.a, 0..n)).map(T::from_f64));
    let b = problems.iter().flat_map(|problem| row_major(&problem.b, columns.clone()));
    let b = Vec::from_iter(b.map(T::from_f64));
    let length = match call.output() {
        _ if call == Call::InvertPacked => n * (n + 1) / 2,
        _ if call == Call::LogDeterminantDefinite => 1,
        Output::Inverse | Output::Lower | Output::Similarity => n * n,
        Output::Solution | Output::Whitened => n * k,
        Output::Determinant => 1,
        Output::LogDeterminant => 2,
        Output::Factors => 0,
    };
    // An entry that the call fails to write must not pass for a zero.
    let mut x = vec![T::from_f64(-77.0); problems.len() * length];
    let matrices = Batch::new(&a, n)?;
    let report = match call {
        Call::Invert | Call::Blas2 => engine.invert(&matrices, &mut Batch::new(&mut x, n)?),
        Call::InvertInPlace | Call::Blas2InPlace => {
            x.copy_from_slice(&a);
            engine.invert_in_place(&mut Batch::new(&mut x, n)?)
        }
        Call::InvertFull => engine.invert_symmetric(
            &SymmetricBatch::new(&a, n, Storage::Full)?,
            &mut SymmetricBatch::new(&mut x, n, Storage::Full)?,
        ),
        Call::InvertPacked => {
            let lower = a.chunks(n).enumerate().flat_map(|(row, entries)| &entries[..=row % n]);
            engine.invert_symmetric(
                &SymmetricBatch::new(&Vec::from_iter(lower.copied()), n, Storage::Packed)?,
                &mut SymmetricBatch::new(&mut x, n, Storage::Packed)?,
            )
        }
        Call::Solve
        | Call::SolveFactored
        | Call::SolveSymmetric
        | Call::SolveDefinite
        | Call::Whiten => {
            let (b, mut x) = (Batch::rectangular(&b, n, k)?, Batch::rectangular(&mut x, n, k)?);
            match call {
                Call::Solve => engine.solve(&matrices, &b, &mut x),
                Call::SolveSymmetric => engine.solve_symmetric(&matrices, &b, &mut x),
                Call::SolveDefinite => engine.solve_definite(&matrices, &b, &mut x),
                Call::Whiten => engine.whiten(&matrices, &b, &mut x),
                _ => engine.solve_factored(&engine.factor(&matrices)?.0, &b, &mut x),
            }
        }
        Call::Factor => engine.factor(&matrices).map(|(_, report)| report),
        Call::Determinant => engine.determinant(&matrices, &mut x),
        Call::LogDeterminant => engine.log_determinant(&matrices, x.as_chunks_mut().0),
        Call::Cholesky => engine.cholesky(&matrices).map(|(_, report)| report),
        Call::Lower => engine.cholesky_lower(&matrices, &mut Batch::new(&mut x, n)?),
        Call::InvertDefinite => {
            x.copy_from_slice(&a);
            engine.invert_definite_in_place(&mut Batch::new(&mut x, n)?)
        }
        Call::DeterminantDefinite => engine.determinant_definite(&matrices, &mut x),
        Call::LogDeterminantDefinite => engine.log_determinant_definite(&matrices, &mut x),
        Call::Similarity => engine.similarity(
            &Batch::new(&vec![T::ZERO; a.len()], n)?,
            &SymmetricBatch::new(&a, n, Storage::Full)?,
            &mut SymmetricBatch::new(&mut x, n, Storage::Full)?,
        ),
        _ => unreachable!("{call} is a method"),
    }?;
    let answer = |index: usize| {
        let record = &x[index * length..][..length];
        let unpacked = |(i, j): (usize, usize)| record[i.max(j) * (i.max(j) + 1) / 2 + i.min(j)];
        let values = match call {
            Call::InvertPacked => (0..n * n).map(|at| unpacked((at / n, at % n))).collect(),
            Call::LogDeterminantDefinite => with_sign(record[0]),
            _ => record.to_vec(),
        };
        Answer {
            values: values.into_iter().map(T::to_f64).collect(),
            status: report.statuses()[index],
            estimate: report.error_estimates().map_or(f64::NAN, |all| all[index].into()),
        }
    };
    Ok((0..problems.len()).map(answer).collect())
}
