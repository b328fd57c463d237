//! The true answers to a problem, and how well its input determines them.

mod cholesky;
mod dyadic;
mod eliminate;
mod magnitude;
mod sensitivity;
mod target;

pub(crate) use cholesky::Cholesky;
pub(crate) use dyadic::Dyadic;
pub use eliminate::Arithmetic;
pub(crate) use magnitude::Magnitude;
pub(crate) use target::Target;

use crate::{Matrix, Problem};
use eliminate::{Eliminated, eliminate};
use sensitivity::{Sizes, condition_in_best_units, is_nearly_singular, times, transpose};

/// What is true of a problem whose matrix is finite and not singular.
pub struct Reference {
    /// Row by row.
    pub(crate) inverse: Target,
    /// One for each column of B that is finite.
    pub(crate) solutions: Vec<Option<Target>>,
    pub(crate) determinant: Target,
    /// Whether the spectral radius of u |X| |A| is 1 or more.
    pub(crate) is_nearly_singular: bool,
    /// The condition number in the best units that a good problem may need.
    pub(crate) condition: f64,
}

fn rows<T>(matrix: &Matrix, convert: impl Fn(f64) -> T + Copy) -> Vec<Vec<T>> {
    matrix.row_iter().map(|row| row.iter().copied().map(convert).collect()).collect()
}

impl Reference {
    /// There is none if the matrix is singular or not finite.
    pub fn new(problem: &Problem, arithmetic: Arithmetic) -> Option<Self> {
        if !problem.a.iter().all(|entry| entry.is_finite()) {
            return None;
        }
        let Eliminated { numerators, denominator, determinant } =
            eliminate(rows(&problem.a, Dyadic::from), arithmetic)?;
        let divisor = denominator.magnitude();
        let sizes =
            |row: &Vec<Dyadic>| row.iter().map(|entry| entry.magnitude() / divisor).collect();
        let (a, x): (Sizes, Sizes) =
            (rows(&problem.a, Magnitude::of), numerators.iter().map(sizes).collect());
        let (roundoff, x_columns) = (Magnitude::of(problem.precision.roundoff()), transpose(&x));

        let solve = |b: Vec<f64>| {
            let dot =
                |row: &Vec<Dyadic>| row.iter().zip(&b).map(|(x, &b)| x * &Dyadic::from(b)).sum();
            Target::new(numerators.iter().map(dot).collect(), denominator.clone(), |solution| {
                let terms = times(&a, solution).into_iter().zip(&b);
                let terms = Vec::from_iter(terms.map(|(sum, &b)| sum + Magnitude::of(b)));
                roundoff * Magnitude::largest(times(&x, &terms))
            })
        };
        let solutions = problem.b.column_iter().map(|b| {
            b.iter().all(|entry| entry.is_finite()).then(|| solve(b.iter().copied().collect()))
        });
        let trace = a.iter().flatten().zip(x_columns.iter().flatten()).map(|(&a, &x)| a * x).sum();
        let moved = x_columns.iter().flat_map(|column| times(&x, &times(&a, column)));
        Some(Self {
            solutions: solutions.collect(),
            inverse: Target::new(numerators.into_iter().flatten().collect(), denominator, |_| {
                roundoff * Magnitude::largest(moved)
            }),
            determinant: Target::new(vec![determinant], 1.0.into(), |size| {
                roundoff * size[0] * trace
            }),
            is_nearly_singular: is_nearly_singular(&a, &x, problem.precision.roundoff()),
            condition: condition_in_best_units(&a, &x, problem.precision.widest_unit()),
        })
    }

    /// Whether rounding the input can make the matrix singular, going by u |X| |A|.
    pub fn is_nearly_singular(&self) -> bool {
        self.is_nearly_singular
    }

    /// How far the inverse, the determinant or a solution of `other` is from this one's.
    pub fn distance(&self, other: &Self) -> f64 {
        let solutions = self.solutions.iter().flatten().zip(other.solutions.iter().flatten());
        let others = [(&self.inverse, &other.inverse), (&self.determinant, &other.determinant)];
        solutions.chain(others).map(|(ours, theirs)| ours.distance(theirs)).fold(0.0, f64::max)
    }

    /// The error of a finite `x` as the inverse.
    pub fn error_of_inverse(&self, x: &Matrix) -> f64 {
        self.inverse.error(x.transpose().iter().copied())
    }
}
