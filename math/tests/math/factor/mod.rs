//! Inverses, LU and Cholesky. Each size is compiled once, in [`factor`], for all the tests.

mod accuracy;
mod determinant;
mod failures;
mod hard;

use crate::support::{Float, assert_bits, reference};
use batchmat_math::{Checked, SMatrix, SVector, Status, SymMatrix};
use nalgebra::DMatrix;
use rand::{RngExt, rngs::StdRng};

/// The sizes that [`factor`] takes.
const SIZES: [usize; 7] = [0, 1, 2, 3, 5, 8, 32];

#[derive(Debug)]
struct Outcome {
    value: DMatrix<f64>,
    status: Status,
}

/// What each routine makes of one matrix. The solves are for [`right_sides`].
struct Outcomes {
    inverse: Outcome,
    lu_inverse: Outcome,
    lu_solve: Outcome,
    /// For the first right-hand side, as a vector.
    lu_solve_vector: Outcome,
    determinant: Outcome,
    /// The sign above the logarithm.
    log_determinant: Outcome,
    symmetric_inverse: Outcome,
    /// This one and the rest see only the lower triangle.
    packed_inverse: Outcome,
    cholesky_lower: Outcome,
    cholesky_inverse: Outcome,
    cholesky_solve: Outcome,
    cholesky_whiten: Outcome,
    cholesky_log_determinant: Outcome,
}

impl Outcomes {
    fn general(&self) -> [&Outcome; 4] {
        [&self.inverse, &self.lu_inverse, &self.lu_solve, &self.lu_solve_vector]
    }

    fn symmetric(&self) -> [&Outcome; 2] {
        [&self.symmetric_inverse, &self.packed_inverse]
    }

    fn cholesky(&self) -> [&Outcome; 5] {
        [
            &self.cholesky_lower,
            &self.cholesky_inverse,
            &self.cholesky_solve,
            &self.cholesky_whiten,
            &self.cholesky_log_determinant,
        ]
    }
}

fn right_sides(n: usize) -> DMatrix<f64> {
    DMatrix::from_fn(n, 2, |i, j| [1.0, (i % 5) as f64 - 2.0][j])
}

/// Also checks that a result that has failed is the one NaN throughout.
fn outcome<T: Float, V: Copy, const R: usize, const C: usize>(
    checked: Checked<V, T>,
    to_matrix: impl Fn(V) -> SMatrix<T, R, C>,
) -> Outcome {
    let (value, status) = checked.into_parts();
    let value = to_matrix(value);
    if matches!(status, Status::Ok | Status::IllConditioned) {
        assert!(!value.iter().any(|x| x.to_f64().is_nan()), "{status}: {value}");
    } else {
        value.iter().for_each(|&x| assert_bits(x, f64::NAN, status));
    }
    kept_outcome(checked, to_matrix)
}

/// Checks what every `Checked` promises, a determinant's too.
fn kept_outcome<T: Float, V: Copy, const R: usize, const C: usize>(
    checked: Checked<V, T>,
    to_matrix: impl Fn(V) -> SMatrix<T, R, C>,
) -> Outcome {
    let ((value, status), estimate) = (checked.into_parts(), checked.error_estimate());
    assert_eq!(checked.status(), status);
    assert_eq!(checked.ok().err(), (!status.is_ok()).then_some(status));
    assert_eq!(checked.within(estimate).err(), checked.ok().err());
    let stricter = if status.is_ok() { Status::IllConditioned } else { status };
    assert_eq!(checked.within(estimate * T::of(0.5) - T::MIN_POSITIVE).err(), Some(stricter));
    assert_eq!(estimate < T::of(0.125), status.is_ok(), "{status} with the estimate {estimate}");
    assert!(estimate == T::INFINITY || matches!(status, Status::Ok | Status::IllConditioned));
    let value = to_matrix(value);
    Outcome { value: reference(value), status }
}

fn factor<T: Float>(a: &DMatrix<f64>) -> Outcomes {
    macro_rules! sized {
        ($($n:literal)*) => {
            match a.nrows() {
                $($n => factor_sized::<T, $n>(a),)*
                n => panic!("the size {n} is not compiled"),
            }
        };
    }
    sized!(0 1 2 3 5 8 32)
}

fn factor_sized<T: Float, const N: usize>(a: &DMatrix<f64>) -> Outcomes {
    let (a, b) = (SMatrix::<T, N, N>::from_fn(|i, j| T::of(a[(i, j)])), right_sides(N));
    let b = SMatrix::<T, N, 2>::from_fn(|i, j| T::of(b[(i, j)]));
    let packed = SymMatrix::from_lower(&a);
    let (lu, cholesky) = (a.lu(), packed.cholesky());
    let outcomes = Outcomes {
        inverse: outcome(a.inverse(), |x| x),
        lu_inverse: outcome(lu.inverse(), |x| x),
        lu_solve: outcome(lu.solve(&b), |x| x),
        lu_solve_vector: outcome(lu.solve(&b.column(0)), |x| x.to_column()),
        determinant: kept_outcome(lu.determinant(), |x| SMatrix::new([[x]])),
        log_determinant: kept_outcome(lu.log_determinant(), |x| {
            SVector::new([x.sign, x.log_abs]).to_column()
        }),
        symmetric_inverse: outcome(a.symmetric_inverse(), Into::<SMatrix<T, N, N>>::into),
        packed_inverse: outcome(packed.inverse(), Into::<SMatrix<T, N, N>>::into),
        cholesky_lower: outcome(cholesky.lower(), |x| x),
        cholesky_inverse: outcome(cholesky.inverse(), Into::<SMatrix<T, N, N>>::into),
        cholesky_solve: outcome(cholesky.solve(&b), |x| x),
        cholesky_whiten: outcome(cholesky.whiten(&b), |x| x),
        cholesky_log_determinant: kept_outcome(cholesky.log_determinant(), |x| SMatrix::new([[x]])),
    };
    for value in outcomes.determinant.value.iter().chain(&outcomes.log_determinant.value) {
        assert_eq!(value.is_nan(), !a.is_finite());
    }
    for (status, estimate, result) in [
        (lu.status(), lu.error_estimate(), &outcomes.lu_solve),
        (cholesky.status(), cholesky.error_estimate(), &outcomes.cholesky_solve),
    ] {
        // A solve can only add faults of its own.
        assert!(status.is_ok() || !result.status.is_ok(), "{status}");
        assert_eq!(estimate < T::of(0.125), status.is_ok());
    }
    outcomes
}

/// Entries in (-1, 1) that are exact in `f32`.
fn dense(n: usize, rng: &mut StdRng) -> DMatrix<f64> {
    DMatrix::from_fn(n, n, |_, _| rng.random_range(-1.0..1.0_f32).into())
}

/// A positive definite matrix that is exact in `f32`.
fn definite(n: usize, rng: &mut StdRng) -> DMatrix<f64> {
    let root = dense(n, rng);
    (&root * root.transpose() + DMatrix::identity(n, n)).map(|x| (x as f32).into())
}

fn rows<const N: usize>(entries: [[f64; N]; N]) -> DMatrix<f64> {
    DMatrix::from_fn(N, N, |i, j| entries[i][j])
}

#[track_caller]
fn assert_statuses<const K: usize>(outcomes: [&Outcome; K], expected: Status) {
    assert_eq!(outcomes.map(|outcome| outcome.status), [expected; K]);
}
