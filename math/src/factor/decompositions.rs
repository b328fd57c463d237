//! Least squares, and the QR, eigenvalue and singular value decompositions.

use super::field::{answer, run};
use super::right_sides::columns;
use super::{Checked, RightSides};
use crate::element::dispatch;
use crate::field::{Algorithm, Kind};
use crate::operand::Source;
use crate::{Entry, Item, Number, SMatrix, SVector, SymMatrix};
use bytemuck::{Pod, Zeroable};

const QR: usize = Algorithm::Qr as usize;
const LEAST_SQUARES: usize = Algorithm::LeastSquares as usize;
const EIGEN: usize = Algorithm::Eigen as usize;
const SVD: usize = Algorithm::Svd as usize;

/// Defines results that are made of one kind of number.
macro_rules! results {
    ($($(#[$doc:meta])* $name:ident<$($size:ident),*> { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(C)]
        pub struct $name<E: Entry, $(const $size: usize),*> {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        // SAFETY: each field is an array of the same number, so the whole is one too.
        unsafe impl<E: Entry, $(const $size: usize),*> Zeroable for $name<E, $($size),*> {}
        // SAFETY: as above.
        unsafe impl<E: Entry, $(const $size: usize),*> Pod for $name<E, $($size),*> {}
        // SAFETY: as above.
        unsafe impl<T: Number, E: Entry<Part = T>, $(const $size: usize),*> Item<T> for $name<E, $($size),*> {}
    )*};
}

results! {
    /// A = Q R for an M x N matrix, whose shorter side is K.
    Qr<M, N, K> {
        /// Its columns are orthonormal.
        q: SMatrix<E, M, K>,
        /// It is upper triangular, and its diagonal is real and not negative.
        r: SMatrix<E, K, N>,
    }

    /// A V = V Λ for a symmetric or Hermitian matrix.
    Eigen<N> {
        /// The diagonal of Λ, which rises.
        values: SVector<E::Part, N>,
        /// Its columns are orthonormal. The first largest entry of each is real and positive.
        vectors: SMatrix<E, N, N>,
    }

    /// A = U Σ Vᴴ for an M x N matrix, whose shorter side is K.
    ///
    /// The first largest entry of each column of V, or of U where M < N, is real and positive.
    Svd<M, N, K> {
        /// Its columns are orthonormal.
        u: SMatrix<E, M, K>,
        /// The diagonal of Σ, which falls.
        values: SVector<E::Part, K>,
        /// Its rows are orthonormal.
        vh: SMatrix<E, K, N>,
    }
}

/// Evaluates to the checked `$result` of a `$kind` on the matrix at `$a`, whose outputs are these fields.
macro_rules! decompose {
    ($result:ty, <$($parameter:tt),*>($kind:expr, $a:expr), [$($field:ident),*]) => {
        dispatch!(T, {
            let mut value = <$result>::zeroed();
            let records = [$a.as_slice().as_ptr().cast(), $((&raw mut value.$field).cast_const().cast()),*];
            // SAFETY: the fields have the shapes of the kind's outputs.
            let outcome = unsafe { run::<$($parameter),*>($kind, records) };
            Checked { value, outcome }
        })
    };
}

/// These take real or complex entries, and have the bits of the batched calls. A decomposition is ok at any rank.
impl<T: Number, E: Entry<Part = T>, const M: usize, const N: usize> SMatrix<E, M, N> {
    /// The x that minimises ‖A x - `b`‖, for a vector or for each column of a matrix. Where M < N, it is the
    /// shortest with A x = `b`. A matrix without full rank is flagged.
    ///
    /// ```
    /// use batchmat_math::{SMatrix, SVector};
    ///
    /// let a = SMatrix::new([[1.0f64, 0.0], [1.0, 1.0], [1.0, 2.0]]);
    /// let line = a.least_squares(&SVector::new([1.0, 2.0, 6.0])).ok()?;
    /// assert!((line - SVector::new([0.5, 2.5])).norm() < 1e-14);
    /// # Ok::<(), batchmat_math::Status>(())
    /// ```
    #[inline(always)]
    pub fn least_squares<B: RightSides<E, M>>(&self, b: &B) -> Checked<B::With<N>, T> {
        let kind = Kind::LeastSquares { columns: columns::<E, M, B>() as u32 };
        // SAFETY: these are M and N rows of so many columns.
        unsafe {
            if const { M < N } {
                answer::<T, E, _, LEAST_SQUARES, M, N, M>(kind, (self, *b))
            } else {
                answer::<T, E, _, LEAST_SQUARES, M, N, N>(kind, (self, *b))
            }
        }
    }

    /// The QR factors, where M >= N.
    #[inline(always)]
    pub fn qr(&self) -> Checked<Qr<E, M, N, N>, T> {
        self.reflected()
    }

    /// The same where M <= N.
    #[inline(always)]
    pub fn wide_qr(&self) -> Checked<Qr<E, M, N, M>, T> {
        self.reflected()
    }

    /// The singular value decomposition, where M >= N.
    #[inline(always)]
    pub fn svd(&self) -> Checked<Svd<E, M, N, N>, T> {
        self.rotated(true)
    }

    /// The same where M <= N.
    #[inline(always)]
    pub fn wide_svd(&self) -> Checked<Svd<E, M, N, M>, T> {
        self.rotated(true)
    }

    /// The falling singular values, where M >= N. Those of a wide matrix are its adjoint's.
    #[inline(always)]
    pub fn singular_values(&self) -> Checked<SVector<T, N>, T> {
        let Checked { value, outcome } = self.rotated(false);
        Checked { value: value.values, outcome }
    }

    #[inline(always)]
    fn reflected<const K: usize>(&self) -> Checked<Qr<E, M, N, K>, T> {
        const { assert!(K <= M && K <= N, "`qr` takes M >= N, and `wide_qr` M <= N") };
        decompose!(Qr<E, M, N, K>, <E, QR, M, N, K>(Kind::Qr { vectors: true }, self), [q, q, r])
    }

    #[inline(always)]
    fn rotated<const K: usize>(&self, vectors: bool) -> Checked<Svd<E, M, N, K>, T> {
        const {
            assert!(
                K <= M && K <= N,
                "`svd` and `singular_values` take M >= N, and `wide_svd` M <= N"
            )
        };
        decompose!(Svd<E, M, N, K>, <E, SVD, M, N, K>(Kind::Svd { vectors }, self), [u, vh, values])
    }
}

macro_rules! eigen {
    ($([$($generics:tt)*] $type:ty, $entry:ident, $source:ident;)*) => {$(
        impl<$($generics)*, const N: usize> $type {
            /// The eigenvalues and eigenvectors. A matrix that is not symmetric or Hermitian is
            /// [`WrongKind`](crate::Status::WrongKind).
            #[inline(always)]
            pub fn eigen(&self) -> Checked<Eigen<$entry, N>, T> {
                self.diagonalised(true)
            }

            /// Only the eigenvalues, which rise.
            #[inline(always)]
            pub fn eigenvalues(&self) -> Checked<SVector<T, N>, T> {
                let Checked { value, outcome } = self.diagonalised(false);
                Checked { value: value.values, outcome }
            }

            #[inline(always)]
            fn diagonalised(&self, vectors: bool) -> Checked<Eigen<$entry, N>, T> {
                let kind = Kind::Eigen { source: Source::$source, vectors };
                decompose!(Eigen<$entry, N>, <$entry, EIGEN, N, N, N>(kind, self), [vectors, vectors, values])
            }
        }
    )*};
}

eigen! {
    [T: Number, E: Entry<Part = T>] SMatrix<E, N, N>, E, Full;
    [T: Number] SymMatrix<T, N>, T, Packed;
}
