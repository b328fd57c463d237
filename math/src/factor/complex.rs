//! Inverses, solves and determinants of complex matrices.

use super::field::answer;
use super::right_sides::columns;
use super::{Checked, RightSides};
use crate::careful::Definite;
use crate::field::{Algorithm, Kind};
use crate::op::Op;
use crate::operand::{Source, Storage};
use crate::{Complex, Number, SMatrix};

const INVERSE: usize = Algorithm::Inverse as usize;
const GENERAL: usize = Algorithm::General as usize;
const DEFINITE: usize = Algorithm::Definite as usize;

/// The operations of a square complex matrix, with the bits of the batched ones.
///
/// They are in a trait so that a real matrix needs no annotation to find its own.
///
/// ```
/// use batchmat_math::{Complex, ComplexSquare, SMatrix};
///
/// let a = SMatrix::new([[Complex::new(0.0f32, 2.0)]]);
/// assert_eq!(a.inverse().ok(), Ok(SMatrix::new([[Complex::new(0.0, -0.5)]])));
/// ```
pub trait ComplexSquare<T: Number, const N: usize>: Sized {
    /// The inverse.
    fn inverse(&self) -> Checked<Self, T>;
    /// The x with A x = `b`, for a vector or for each column of a matrix.
    fn solve<B: RightSides<Complex<T>, N>>(&self, b: &B) -> Checked<B, T>;
    /// The determinant.
    fn determinant(&self) -> Checked<Complex<T>, T>;
    /// The determinant's phase, and the logarithm of its magnitude as a real part.
    fn log_determinant(&self) -> Checked<[Complex<T>; 2], T>;
    /// The inverse of a Hermitian matrix, which is Hermitian bit for bit.
    fn hermitian_inverse(&self) -> Checked<Self, T>;
    /// The L with L Lᴴ = A, for a positive definite matrix.
    fn cholesky_lower(&self) -> Checked<Self, T>;
    /// As [`Self::solve`], for a positive definite matrix.
    fn solve_definite<B: RightSides<Complex<T>, N>>(&self, b: &B) -> Checked<B, T>;
    /// L⁻¹ `b`, for a positive definite matrix.
    fn whiten<B: RightSides<Complex<T>, N>>(&self, b: &B) -> Checked<B, T>;
}

/// Evaluates to the result of an `$op` on `$a` and `$b`.
macro_rules! answer {
    ($algorithm:ident, $op:expr, $a:expr, $b:expr) => {
        // SAFETY: each signature has the shapes of its operation.
        unsafe { answer::<T, _, _, $algorithm, N, N, N>(Kind::Complex($op), ($a, $b)) }
    };
}

#[inline(always)]
fn definite(wanted: Definite) -> Op {
    Op::Cholesky { source: Source::Full, wanted }
}

impl<T: Number, const N: usize> ComplexSquare<T, N> for SMatrix<Complex<T>, N, N> {
    #[inline(always)]
    fn inverse(&self) -> Checked<Self, T> {
        answer!(INVERSE, Op::Invert, self, ())
    }

    #[inline(always)]
    fn solve<B: RightSides<Complex<T>, N>>(&self, b: &B) -> Checked<B, T> {
        let columns = columns::<_, N, B>() as u32;
        answer!(GENERAL, Op::Solve { columns }, self, *b)
    }

    #[inline(always)]
    fn determinant(&self) -> Checked<Complex<T>, T> {
        answer!(GENERAL, Op::Determinant, self, ())
    }

    #[inline(always)]
    fn log_determinant(&self) -> Checked<[Complex<T>; 2], T> {
        answer!(GENERAL, Op::LogDeterminant, self, ())
    }

    #[inline(always)]
    fn hermitian_inverse(&self) -> Checked<Self, T> {
        answer!(GENERAL, Op::InvertSymmetric { storage: Storage::Full }, self, ())
    }

    #[inline(always)]
    fn cholesky_lower(&self) -> Checked<Self, T> {
        answer!(DEFINITE, definite(Definite::Lower), self, ())
    }

    #[inline(always)]
    fn solve_definite<B: RightSides<Complex<T>, N>>(&self, b: &B) -> Checked<B, T> {
        let columns = columns::<_, N, B>() as u32;
        answer!(DEFINITE, definite(Definite::Solution { columns }), self, *b)
    }

    #[inline(always)]
    fn whiten<B: RightSides<Complex<T>, N>>(&self, b: &B) -> Checked<B, T> {
        let columns = columns::<_, N, B>() as u32;
        answer!(DEFINITE, definite(Definite::Whitened { columns }), self, *b)
    }
}
