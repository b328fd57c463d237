//! The types that hold batches, behind traits so that each call is compiled once.

use crate::check::Order;
use batchmat::{AsBatch, AsBatchMut, AsSymmetric, AsSymmetricMut, Batch, Real};
use nalgebra::{DMatrix, DVector, Dim, Matrix, RawStorage, SMatrix, SVector, Scalar};
use ndarray::Array3;

pub trait General<T: Real>: AsBatch<T> + AsBatchMut<T> {
    fn entries(&self) -> Vec<T>;
}

pub trait Square<T: Real>: General<T> + AsSymmetric<T> + AsSymmetricMut<T> {}
impl<T: Real, B: General<T> + AsSymmetric<T> + AsSymmetricMut<T>> Square<T> for B {}

/// How a library's batches are made from their entries and n.
pub struct Types<T> {
    pub order: Order,
    pub squares: fn(&[T], usize) -> Box<dyn Square<T>>,
    pub vectors: fn(&[T], usize) -> Box<dyn General<T>>,
}

pub trait Float: Real + Scalar + npyz::AutoSerialize + npyz::Deserialize {
    /// `DMatrix` and `DVector`, which are batches only for these two elements.
    fn on_heap() -> Types<Self>;
}

macro_rules! floats {
    ($($element:ty),*) => {$(
        impl Float for $element {
            fn on_heap() -> Types<Self> {
                Types {
                    order: Order::Columns,
                    squares: |all, n| split(all, n * n, |one| DMatrix::from_column_slice(n, n, one)),
                    vectors: |all, n| split(all, n, DVector::from_column_slice),
                }
            }
        }
    )*};
}

floats!(f32, f64);

pub fn flat<T: Real>() -> Types<T> {
    Types {
        order: Order::Rows,
        squares: |all, n| Box::new(Batch::new(all.to_vec(), n).expect("whole matrices")),
        vectors: |all, n| Box::new(Batch::rectangular(all.to_vec(), n, 1).expect("whole vectors")),
    }
}

pub fn arrays<T: Real>() -> Types<T> {
    fn array<T: Real>(all: &[T], rows: usize, columns: usize) -> Box<Array3<T>> {
        let shape = (all.len() / (rows * columns), rows, columns);
        Box::new(Array3::from_shape_vec(shape, all.to_vec()).expect("whole matrices"))
    }
    Types {
        order: Order::Rows,
        squares: |all, n| array(all, n, n),
        vectors: |all, n| array(all, n, 1),
    }
}

pub fn fixed<T: Float>(n: usize) -> Option<Types<T>> {
    macro_rules! sizes {
        ($($n:literal)*) => {
            match n {
                $($n => Some(Types {
                    order: Order::Columns,
                    squares: |all, n| split(all, n * n, SMatrix::<T, $n, $n>::from_column_slice),
                    vectors: |all, n| split(all, n, SVector::<T, $n>::from_column_slice),
                }),)*
                _ => None,
            }
        };
    }
    sizes!(2 3 4 5 6 7 8 12 16 24 32)
}

#[expect(clippy::box_collection, reason = "it becomes a trait object")]
fn split<T, M>(all: &[T], len: usize, matrix: impl Fn(&[T]) -> M) -> Box<Vec<M>> {
    Box::new(all.chunks(len).map(matrix).collect())
}

impl<T: Real> General<T> for Batch<T, Vec<T>> {
    fn entries(&self) -> Vec<T> {
        self.as_slice().to_vec()
    }
}

impl<T: Real> General<T> for Array3<T> {
    fn entries(&self) -> Vec<T> {
        self.iter().copied().collect()
    }
}

impl<T: Real, R: Dim, C: Dim, S: RawStorage<T, R, C>> General<T> for Vec<Matrix<T, R, C, S>>
where
    Self: AsBatch<T> + AsBatchMut<T>,
{
    fn entries(&self) -> Vec<T> {
        self.iter().flat_map(Matrix::iter).copied().collect()
    }
}
