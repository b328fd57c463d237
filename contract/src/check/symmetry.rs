//! How far a matrix is from symmetric, in terms that do not depend on the library's scaling.

use crate::exact::Magnitude;
use crate::{Matrix, Problem};

/// How far scaling by powers of two may move the line of √eps.
const MARGIN: f64 = 8.0;

pub struct Asymmetry {
    /// The largest difference between mirrored entries, relative to the larger of the two.
    pub entrywise: f64,
    /// Whether the matrix has status 4, if every sound scaling agrees.
    pub is_too_large: Option<bool>,
}

impl Asymmetry {
    pub fn of(problem: &Problem) -> Self {
        let (a, line) = (&problem.a, problem.precision.epsilon().sqrt());
        let entrywise = relative_to(a, |i, j| Magnitude::of(a[(i, j)].abs().max(a[(j, i)].abs())));
        let mean = |i, j| (Magnitude::of(a[(i, i)]) * Magnitude::of(a[(j, j)])).sqrt();
        let is_like_a_covariance = a.diagonal().min() >= problem.precision.smallest_normal()
            && pairs(a).all(|(i, j)| Magnitude::of(a[(i, j)]) <= mean(i, j));
        let (least, most) = if is_like_a_covariance {
            (relative_to(a, mean), relative_to(a, mean))
        } else {
            // Scaled factors are normal numbers, so a subnormal matrix stays small.
            let largest = Magnitude::of(a.amax().max(problem.precision.smallest_normal()));
            (relative_to(a, |_, _| largest), entrywise)
        };
        let is_clear = least > line * MARGIN || most < line / MARGIN;
        Self { entrywise, is_too_large: is_clear.then_some(least > line) }
    }
}

fn pairs(a: &Matrix) -> impl Iterator<Item = (usize, usize)> {
    let n = a.nrows();
    (0..n * n).map(move |at| (at / n, at % n))
}

fn relative_to(a: &Matrix, size: impl Fn(usize, usize) -> Magnitude) -> f64 {
    let difference = |i, j| (a[(i, j)] - a[(j, i)]).abs().min(f64::MAX);
    pairs(a).map(|(i, j)| Magnitude::of(difference(i, j)).over(size(i, j))).fold(0.0, f64::max)
}
