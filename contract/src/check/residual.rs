//! The residual of a solution, beside that of plain partial pivoting.

use crate::exact::{Dyadic, Magnitude};
use crate::{Matrix, Precision, Problem};

pub struct Residuals<'a> {
    problem: &'a Problem,
    /// For each column of B, unless the plain solve fails and so sets no standard.
    plain: Vec<Option<Magnitude>>,
}

impl<'a> Residuals<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let (a, b) = (&problem.a, &problem.b);
        let x = match problem.precision {
            Precision::F32 => {
                a.clone().cast::<f32>().lu().solve(&b.clone().cast()).map(|x| x.cast())
            }
            Precision::F64 => a.clone().lu().solve(b),
        };
        let x: Matrix = x.unwrap_or_else(|| b * f64::NAN);
        let plain = x.column_iter().enumerate().map(|(j, x)| {
            let is_finite = x.iter().chain(&b.column(j)).all(|entry| entry.is_finite());
            is_finite.then(|| residual(problem, j, x.as_slice()))
        });
        Self { problem, plain: plain.collect() }
    }

    /// The residual of `x` over the larger of the plain one and u max(|A| |x|).
    pub fn ratio(&self, column: usize, x: &[f64]) -> f64 {
        let Some(plain) = self.plain[column] else { return 0.0 };
        let precision = self.problem.precision;
        // Below the normal range a rounding stops shrinking, and the nearest x must pass too.
        let size = |x: f64| Magnitude::of(x.abs().max(precision.smallest_normal()));
        let sums = (self.problem.a.row_iter())
            .map(|row| row.iter().zip(x).map(|(&a, &x)| Magnitude::of(a) * size(x)).sum());
        let rounding = Magnitude::of(precision.roundoff()) * Magnitude::largest(sums);
        residual(self.problem, column, x).over(Magnitude::largest([plain, rounding]))
    }
}

/// max|b - A x|, without rounding.
fn residual(problem: &Problem, column: usize, x: &[f64]) -> Magnitude {
    let x = Vec::from_iter(x.iter().copied().map(Dyadic::from));
    Magnitude::largest(problem.a.row_iter().zip(&problem.b.column(column)).map(|(row, &b)| {
        (Dyadic::from(b) - row.iter().zip(&x).map(|(&a, x)| &Dyadic::from(a) * x).sum()).magnitude()
    }))
}
