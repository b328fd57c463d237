//! Functions for `map`, which between them use each kind of operand and of checked step.

use batchmat_kernels::map_kernel;
use batchmat_math::scalar::{abs, atan2, clamp, exp, floor, hypot3, ln, max, min, sin, sqrt};
use batchmat_math::{
    Checked, Checks, LogDeterminant, Number, SMatrix, SVector, Status, SymMatrix, map, select,
};
pub use job_steps::{Kalman, Model, kalman};

map!(
    pub struct General;

    /// Replaces `a` by its inverse and `b` by a solution.
    pub fn general<T: Number>(
        a: &mut SMatrix<T, 3, 3>,
        b: &mut SMatrix<T, 3, 2>,
    ) -> Checked<LogDeterminant<T>, T> {
        let (mut checks, lu) = (Checks::new(), a.lu());
        let determinant = checks.take(lu.log_determinant());
        (*b, *a) = (checks.take(lu.solve(b)), checks.take(a.inverse()));
        checks.with(determinant)
    }
);

map!(
    pub struct Symmetric;

    /// Replaces `s` by its inverse. The result is L⁻¹ `b`, or else the solution for `b`.
    pub fn symmetric<T: Number>(
        s: &mut SymMatrix<T, 3>,
        b: &SVector<T, 3>,
    ) -> Checked<SVector<T, 3>, T> {
        let mut checks = Checks::new();
        let x = checks.take(s.cholesky().whiten(b).or(s.solve(b)));
        *s = checks.take(s.inverse());
        checks.with(x)
    }
);

map!(
    pub struct Scalars;

    /// Is of the wrong kind where `x` is 7.
    pub fn scalars<T: Number>(x: &T, y: &T, results: &mut [T; 12]) -> Checks<T> {
        let (x, y, mut checks) = (*x, *y, Checks::new());
        let [low, high] = select(y.less(x), [y, x], [x, y]);
        *results = [
            exp(x),
            ln(x),
            sin(x),
            atan2(x, y),
            floor(x),
            sqrt(x),
            min(x, y),
            max(x, y),
            clamp(x, -abs(y), abs(y)),
            hypot3(x, y, y),
            low,
            high,
        ];
        checks.flag(x.equals(T::of(7.0)), Status::WrongKind);
        checks
    }
);

map!(
    pub struct Long;

    /// Its `table` is too long for shared memory.
    pub fn long<T: Number>(table: &[SVector<T, 4>; 100], x: &mut SVector<T, 4>) -> Checks<T> {
        let mut sum = SVector::zeros();
        for row in &table[..batchmat_math::hint::opaque(100)] {
            sum += *row * row.dot(x);
        }
        *x = sum;
        Checks::new()
    }
);

map_kernel!(Kalman, f32, f64);
map_kernel!(General, f32, f64);
map_kernel!(Symmetric, f32, f64);
map_kernel!(Scalars, f32, f64);
map_kernel!(Long, f32);
