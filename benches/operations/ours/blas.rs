//! The operations in terms of `Blas`. As with LAPACK, the time includes copying what is overwritten.

use crate::check::Order;
use crate::problem::{Operation::*, Problem};
use crate::timing::on_slice;
use anyhow::Result;
use batchmat::Real;
use batchmat::blas::{Blas, Layout, View};

pub fn time<T: Real>(problem: Problem<'_, T>) -> Result<Option<f64>> {
    let (Problem { operation, n, .. }, count, blas) = (problem, problem.count(), Blas::cpu());
    if !matches!(
        operation,
        Invert | Solve | SolveMany | SolveFactored | Multiply | Similarity | Getrf
    ) {
        return Ok(None);
    }
    let matrices = |columns| Layout::row_major(count, n, columns);
    let a = View::new(problem.a, matrices(n))?;
    let b = View::new(problem.b, matrices(problem.columns()))?;
    let (mut work, mut pivots, mut info) = (problem.a.to_vec(), vec![1; count * n], vec![1; count]);
    let mut work = View::new_mut(&mut work, matrices(n))?;
    let mut pivots = View::new_mut(&mut pivots, Layout::vectors(count, n))?;
    let mut info = View::new_mut(&mut info, Layout::vectors(count, 1))?;
    let mut column = vec![T::ONE; count * n];
    let mut column = View::new_mut(&mut column, Layout::vectors(count, n))?;
    if operation == SolveFactored {
        blas.getrf(&mut work, &mut pivots, &mut info)?;
    }
    let seconds = on_slice(problem, Order::Rows, |x| {
        let x = &mut View::new_mut(x, matrices(operation.output(n).1))?;
        match operation {
            Getrf => blas.getrf(x, &mut pivots, &mut info)?,
            Invert => {
                blas.copy(&a, x)?;
                blas.getrf(x, &mut pivots, &mut info)?;
                blas.getri(x, &pivots, &mut column, &mut info)?;
            }
            Multiply => blas.gemm(T::ONE, &a, &b, T::ZERO, x)?,
            Similarity => {
                blas.gemm(T::ONE, &a, &b, T::ZERO, &mut work)?;
                blas.gemm(T::ONE, &work, &a.as_view().transposed(), T::ZERO, x)?;
            }
            _ => {
                if operation != SolveFactored {
                    blas.copy(&a, &mut work)?;
                    blas.getrf(&mut work, &mut pivots, &mut info)?;
                }
                blas.copy(&b, x)?;
                blas.getrs(&work, &pivots, x)?;
            }
        }
        Ok(())
    });
    seconds.map(Some)
}
