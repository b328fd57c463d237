//! One row of the table, as the benchmark and its peers both see it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Invert,
    SolveDefinite,
    LeastSquares,
    Qr,
    Eigen,
    Svd,
}

/// Column-major m x n matrices, where m >= n, and a vector for each.
#[derive(Clone, Copy)]
pub struct Problem<'a, T> {
    pub operation: Operation,
    pub m: usize,
    pub n: usize,
    pub a: &'a [T],
    pub b: &'a [T],
}

/// The inverse, the solution, R or the values, and then the one or two sets of vectors.
pub type Results<'a, T> = [&'a mut [T]; 3];

/// Takes a route's name, and the work that turns one item's A and b into its results.
pub type Measure<'a, T> = &'a mut dyn FnMut(&str, &mut dyn FnMut(&[T], &[T], Results<'_, T>));
