//! Conversions to and from other libraries' matrices. Each keeps entry (i, j) at (i, j).

#[cfg(feature = "nalgebra")]
mod with_nalgebra {
    use crate::{Lanes, Packable, SMatrix, SVector, SymMatrix};
    use nalgebra::ArrayStorage;

    type Theirs<T, const R: usize, const C: usize> = nalgebra::SMatrix<T, R, C>;

    impl<T: Lanes, const R: usize, const C: usize> From<Theirs<T, R, C>> for SMatrix<T, R, C> {
        #[inline]
        fn from(matrix: Theirs<T, R, C>) -> Self {
            SMatrix::new(matrix.data.0).transpose()
        }
    }

    impl<T: Lanes, const R: usize, const C: usize> From<SMatrix<T, R, C>> for Theirs<T, R, C> {
        #[inline]
        fn from(matrix: SMatrix<T, R, C>) -> Self {
            Self::from_array_storage(ArrayStorage(matrix.transpose().into()))
        }
    }

    impl<T: Lanes, const N: usize> From<Theirs<T, N, 1>> for SVector<T, N> {
        #[inline]
        fn from(vector: Theirs<T, N, 1>) -> Self {
            vector.data.0[0].into()
        }
    }

    impl<T: Lanes, const N: usize> From<SVector<T, N>> for Theirs<T, N, 1> {
        #[inline]
        fn from(vector: SVector<T, N>) -> Self {
            Self::from_array_storage(ArrayStorage([vector.into()]))
        }
    }

    /// The way back must choose a triangle, as [`SymMatrix::from_lower`] does.
    impl<T: Packable, const N: usize> From<SymMatrix<T, N>> for Theirs<T, N, N> {
        #[inline]
        fn from(matrix: SymMatrix<T, N>) -> Self {
            matrix.to_matrix().into()
        }
    }
}

#[cfg(feature = "glam")]
mod with_glam {
    use crate::{SMatrix, SVector, SymMatrix};

    macro_rules! conversions {
        ($($element:ty, $n:literal: $matrix:ident, $vector:ident;)*) => {$(
            impl From<glam::$matrix> for SMatrix<$element, $n, $n> {
                #[inline]
                fn from(matrix: glam::$matrix) -> Self {
                    Self::new(matrix.to_cols_array_2d()).transpose()
                }
            }

            impl From<SMatrix<$element, $n, $n>> for glam::$matrix {
                #[inline]
                fn from(matrix: SMatrix<$element, $n, $n>) -> Self {
                    Self::from_cols_array_2d(matrix.transpose().as_array())
                }
            }

            impl From<SymMatrix<$element, $n>> for glam::$matrix {
                #[inline]
                fn from(matrix: SymMatrix<$element, $n>) -> Self {
                    matrix.to_matrix().into()
                }
            }

            impl From<glam::$vector> for SVector<$element, $n> {
                #[inline]
                fn from(vector: glam::$vector) -> Self {
                    vector.to_array().into()
                }
            }

            impl From<SVector<$element, $n>> for glam::$vector {
                #[inline]
                fn from(vector: SVector<$element, $n>) -> Self {
                    Self::from_array(vector.into())
                }
            }
        )*};
    }

    conversions! {
        f32, 2: Mat2, Vec2;
        f32, 3: Mat3, Vec3;
        f32, 3: Mat3A, Vec3A;
        f32, 4: Mat4, Vec4;
        f64, 2: DMat2, DVec2;
        f64, 3: DMat3, DVec3;
        f64, 4: DMat4, DVec4;
    }
}
