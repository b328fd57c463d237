//! The routines by which cuBLAS does each operation.

use crate::bench::operation::Operation;
use std::ops::Range;

/// A call on the arrays A, B and X.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// X = A⁻¹.
    Matinv,
    /// A becomes its LU factors.
    Getrf,
    /// X = A⁻¹, from the factors.
    Getri,
    /// B becomes A⁻¹ B, from the factors.
    Getrs,
    /// X = A B.
    Gemm,
    /// B = X Aᵀ.
    GemmTransposed,
}

#[derive(Debug)]
pub struct Route {
    pub name: &'static str,
    pub steps: &'static [Step],
    /// The steps before make the input, and those after make a result to check.
    pub timed: Range<usize>,
}

const MATINV_LARGEST: usize = 32;

pub fn routes(operation: Operation, n: usize) -> Vec<Route> {
    use Step::*;
    let route = |name, steps, timed| Route { name, steps, timed };
    let mut routes = match operation {
        Operation::Invert | Operation::InvertSymmetric => vec![
            route("cublas-matinv", &[Matinv], 0..1),
            route("cublas-getrf-getri", &[Getrf, Getri], 0..2),
        ],
        Operation::Solve | Operation::SolveMany => {
            vec![route("cublas-getrf-getrs", &[Getrf, Getrs], 0..2)]
        }
        Operation::Factor => vec![route("cublas-getrf", &[Getrf, Getrs], 0..1)],
        Operation::SolveFactored => vec![route("cublas-getrs", &[Getrf, Getrs], 1..2)],
        Operation::Det => vec![route("cublas-getrf", &[Getrf], 0..1)],
        Operation::Multiply => vec![route("cublas-gemm", &[Gemm], 0..1)],
        Operation::Similarity => vec![route("cublas-gemm-gemm", &[Gemm, GemmTransposed], 0..2)],
    };
    routes.retain(|route| n <= MATINV_LARGEST || route.steps != [Matinv]);
    routes
}
