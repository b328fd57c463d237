//! Checks a few of a route's results, so that a wrong call cannot pass for a fast one.

use crate::problem::{Operation::*, Problem, sign_and_log};
use anyhow::{Result, ensure};
use batchmat::Real;
use nalgebra::{DMatrix, DVector};

/// How a route stores the entries of all of its matrices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Rows,
    Columns,
}

/// The last, the first and the middle result must hold. Of a symmetric one, the lower triangle counts.
pub fn check<T: Real>(problem: Problem<'_, T>, order: Order, x: &[T]) -> Result<()> {
    let count = problem.count();
    for index in [count - 1, 0, count / 2] {
        let matrix = |all: &[T], rows: usize| {
            let len = all.len() / count;
            let entries = all[index * len..][..len].iter().map(|entry| entry.to_f64());
            match order {
                Order::Rows => DMatrix::from_row_iterator(rows, len / rows, entries),
                Order::Columns => DMatrix::from_iterator(rows, len / rows, entries),
            }
        };
        let x = matrix(x, problem.operation.output(problem.n).0);
        let holds = holds(problem, matrix(problem.a, problem.n), matrix(problem.b, problem.n), x);
        ensure!(holds, "result {index} is wrong");
    }
    Ok(())
}

fn holds<T: Real>(
    problem: Problem<'_, T>,
    a: DMatrix<f64>,
    b: DMatrix<f64>,
    mut x: DMatrix<f64>,
) -> bool {
    let (operation, n, epsilon) = (problem.operation, problem.n, T::EPSILON.to_f64());
    if matches!(operation, InvertPositive | InvertIndefinite | InvertDefinite | Similarity) {
        x.fill_upper_triangle_with_lower_triangle();
    }
    // Both sides of the equation are applied to this, which takes n² steps.
    let v = &DVector::from_fn(x.ncols(), |i, _| (1.0 + i as f64).sin());
    let (left, right, scale) = match operation {
        Invert | InvertPositive | InvertIndefinite | InvertDefinite => {
            (&a * (&x * v), v.clone(), a.norm() * x.norm())
        }
        Solve | SolveMany | SolveDefinite | SolveSymmetric | Factor | SolveFactored => {
            (&a * (&x * v), &b * v, a.norm() * x.norm())
        }
        Cholesky => {
            let l = x.lower_triangle();
            (&l * l.tr_mul(v), &a * v, a.norm())
        }
        Multiply => (&x * v, &a * (&b * v), x.norm()),
        Similarity => (&x * v, &a * (&b * a.tr_mul(v)), x.norm()),
        Getrf => {
            let (mut l, u) = (x.lower_triangle(), x.upper_triangle());
            l.fill_diagonal(1.0);
            // Sorting undoes the row swaps.
            let (mut left, mut right) = (&l * (&u * v), &a * v);
            left.as_mut_slice().sort_by(f64::total_cmp);
            right.as_mut_slice().sort_by(f64::total_cmp);
            (left, right, l.norm() * u.norm())
        }
        LogDeterminant => {
            let lu = a.lu();
            let [sign, log] =
                sign_and_log(lu.p().len() % 2 == 1, lu.u().diagonal().iter().copied());
            return x[0] == sign && (x[1] - log).abs() < 0.02 + n as f64 * epsilon.sqrt();
        }
    };
    (left - right).norm() < 1000.0 * epsilon * scale * v.norm()
}
