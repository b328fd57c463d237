//! Inverses, solves, determinants and decompositions of the matrix types, each with its status.

mod checked;
mod cholesky;
mod complex;
mod decompositions;
mod field;
mod inverse;
mod lu;
mod right_sides;
mod settle;

pub use checked::{Checked, Checks};
pub use cholesky::Cholesky;
pub use complex::ComplexSquare;
pub use decompositions::{Eigen, Qr, Svd};
pub use lu::{LogDeterminant, Lu};
pub use right_sides::RightSides;

use settle::settle;
