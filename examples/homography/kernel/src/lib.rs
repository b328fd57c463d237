//! The homography that takes four points to four others, for the CPU and the GPU.
#![no_std]
#![forbid(unsafe_code)]

use batchmat_math::{Checked, Checks, Number, SMatrix, SVector, Status, map};

/// Four points of an image.
pub type Quad<T> = [[T; 2]; 4];
/// A map of homogeneous coordinates, up to a factor.
pub type Homography<T> = SMatrix<T, 3, 3>;

/// A fourth point whose barycentric weight is under this counts as in line with two others.
const MIN_WEIGHT: f64 = 1e-3;

map!(
    pub struct Homographies;

    /// The map that takes each point of `from` to that of `to`. It is flagged if three are in line.
    pub fn homography<T: Number>(from: &Quad<T>, to: &Quad<T>) -> Checked<Homography<T>, T> {
        let mut checks = Checks::new();
        let (from, to) = (basis(from, &mut checks), basis(to, &mut checks));
        let inverse = checks.take(from.inverse());
        checks.with(to * inverse)
    }
);

batchmat_kernels::map_kernel!(Homographies, f32);

/// The map that takes the three axes and (1, 1, 1) to the points.
#[inline(always)]
fn basis<T: Number>(quad: &Quad<T>, checks: &mut Checks<T>) -> Homography<T> {
    let [a, b, c, d] = quad.map(|[x, y]| SVector::new([x, y, T::of(1.0)]));
    let triangle = SMatrix::from_columns(&[a, b, c]);
    let weights = checks.take(triangle.solve(&d));
    for weight in &weights {
        checks.flag(weight.abs().less(T::of(MIN_WEIGHT)), Status::Singular);
    }
    triangle * SMatrix::from_diagonal(&weights)
}
