//! The methods of the matrix types.

use std::ops::Range;

use batchmat::Real;
use batchmat::math::{Checked, SMatrix, SymMatrix};

use super::{Answer, Call, MOST_COLUMNS, with_sign};
use crate::{Precision, Problem};

pub fn run(call: Call, problem: &Problem, columns: Range<usize>) -> Answer {
    match problem.precision {
        Precision::F32 => with_type::<f32>(call, problem, columns),
        Precision::F64 => with_type::<f64>(call, problem, columns),
    }
}

fn with_type<T: Real>(call: Call, problem: &Problem, columns: Range<usize>) -> Answer {
    const SIZES: [usize; 4] = Call::FIXED_SIZES;
    let by_size = [
        with_size::<T, { SIZES[0] }>,
        with_size::<T, { SIZES[1] }>,
        with_size::<T, { SIZES[2] }>,
        with_size::<T, { SIZES[3] }>,
    ];
    let index = SIZES.iter().position(|&n| n == problem.n()).expect("not a fixed size");
    by_size[index](call, problem, columns)
}

fn with_size<T: Real, const N: usize>(
    call: Call,
    problem: &Problem,
    columns: Range<usize>,
) -> Answer {
    let a = SMatrix::<T, N, N>::from_fn(|i, j| T::from_f64(problem.a[(i, j)]));
    let s = SymMatrix::from_lower(&a);
    // Repeating columns changes no verdict, and saves compiling each solve for several widths.
    let b = || {
        SMatrix::<T, N, MOST_COLUMNS>::from_fn(|i, j| {
            T::from_f64(problem.b[(i, columns.start + j % columns.len())])
        })
    };
    let solution = |x: SMatrix<T, N, MOST_COLUMNS>| {
        x.as_slice().chunks(MOST_COLUMNS).flat_map(|row| &row[..columns.len()]).copied().collect()
    };
    let square = |x: SMatrix<T, N, N>| x.as_slice().to_vec();
    let symmetric = |x: SymMatrix<T, N>| square(x.to_matrix());
    match call {
        Call::MatrixInverse => answer(|| a.inverse(), square),
        Call::MatrixSymmetricInverse => answer(|| a.symmetric_inverse(), symmetric),
        Call::SymMatrixInverse => answer(|| s.inverse(), symmetric),
        Call::MatrixSolve => answer(|| a.solve(&b()), solution),
        Call::MatrixDeterminant => answer(|| a.determinant(), |x| vec![x]),
        Call::MatrixLogDeterminant => answer(|| a.log_determinant(), |x| vec![x.sign, x.log_abs]),
        Call::LuSolve => answer(|| a.lu().solve(&b()), solution),
        Call::LuInverse => answer(|| a.lu().inverse(), square),
        Call::LuDeterminant => answer(|| a.lu().determinant(), |x| vec![x]),
        Call::CholeskySolve => answer(|| s.cholesky().solve(&b()), solution),
        Call::CholeskyInverse => answer(|| s.cholesky().inverse(), symmetric),
        Call::CholeskyLower => answer(|| s.cholesky().lower(), square),
        Call::CholeskyWhiten => answer(|| s.cholesky().whiten(&b()), solution),
        Call::CholeskyDeterminant => answer(|| s.cholesky().determinant(), |x| vec![x]),
        Call::CholeskyLogDeterminant => answer(|| s.cholesky().log_determinant(), with_sign),
        _ => unreachable!("{call} is not a method"),
    }
}

/// The methods are always inlined, and all of them in one function would be slow to compile.
#[inline(never)]
fn answer<R, T: Real>(
    method: impl FnOnce() -> Checked<R, T>,
    entries: impl FnOnce(R) -> Vec<T>,
) -> Answer {
    let checked = method();
    let estimate = checked.error_estimate().to_f64();
    let (result, status) = checked.into_parts();
    Answer { values: entries(result).into_iter().map(T::to_f64).collect(), status, estimate }
}
