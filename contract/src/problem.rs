//! A matrix with its right-hand sides, and a text form that keeps every bit.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use crate::Precision;

/// A matrix of any size.
pub type Matrix = nalgebra::DMatrix<f64>;

/// The input of every call.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    /// The name of the family that it started from.
    pub family: String,
    /// The type of `a` and `b`.
    pub precision: Precision,
    /// The square matrix.
    pub a: Matrix,
    /// A right-hand side in each column.
    pub b: Matrix,
}

impl Problem {
    /// The size of the matrix.
    pub fn n(&self) -> usize {
        self.a.nrows()
    }

    /// Whether mirrored entries are equal, or both NaN.
    pub fn is_symmetric(&self) -> bool {
        let mirrored = self.a.transpose();
        self.a.iter().zip(&mirrored).all(|(a, twin)| a == twin || a.is_nan() && twin.is_nan())
    }

    /// The problem with each number rounded to its type.
    pub fn rounded(self) -> Self {
        let round = |value| self.precision.round(value);
        Self { a: self.a.map(round), b: self.b.map(round), ..self }
    }
}

/// A line with the type and the family, then the rows of A | B.
impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {}", self.precision, self.family)?;
        let row = |matrix: &Matrix, i| {
            Vec::from_iter(matrix.row(i).iter().map(|value| format!("{value:?}"))).join(" ")
        };
        (0..self.n()).try_for_each(|i| writeln!(f, "{} | {}", row(&self.a, i), row(&self.b, i)))
    }
}

impl FromStr for Problem {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (heading, rows) = text.trim().split_once('\n').context("there are no rows")?;
        let (name, family) = heading.split_once(' ').context("there is no family")?;
        let precision = Precision::ALL.into_iter().find(|each| each.to_string() == name);
        let precision = precision.context("the type is neither f32 nor f64")?;
        let halves = rows.lines().map(|row| row.split_once('|').context("a row has no |"));
        let (a, b): (Vec<_>, Vec<_>) = halves.collect::<Result<_>>()?;
        let (a, b) = (parse_rows(&a)?, parse_rows(&b)?);
        ensure!(a.is_square(), "the matrix is not square");
        Ok(Self { family: family.to_owned(), precision, a, b }.rounded())
    }
}

fn parse_rows(rows: &[&str]) -> Result<Matrix> {
    let columns = rows[0].split_whitespace().count();
    let is_whole = |row: &&str| row.split_whitespace().count() == columns;
    ensure!(columns > 0 && rows.iter().all(is_whole), "the rows are empty or differ in length");
    let entries = rows.iter().flat_map(|row| row.split_whitespace()).map(str::parse);
    Ok(Matrix::from_row_slice(rows.len(), columns, &entries.collect::<Result<Vec<_>, _>>()?))
}
