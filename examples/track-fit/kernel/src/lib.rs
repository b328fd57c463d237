//! A Kalman fit of a charged track, for the CPU and the GPU.
//!
//! The track crosses evenly spaced planes along z at small angles. A uniform field along y bends it,
//! and each plane measures x and y and then scatters it. Lengths are in mm and momenta in GeV.
#![no_std]
#![forbid(unsafe_code)]

use batchmat_math::scalar::square;
use batchmat_math::{Checked, Checks, Number, SMatrix, SVector, SymMatrix, item, map};

/// The number of planes.
pub const PLANES: usize = 8;
/// The distance from one plane to the next.
pub const SPACING: f64 = 100.0;
/// The standard deviation of a measured coordinate.
pub const RESOLUTION: f64 = 0.02;
/// The standard deviation of a plane's scattering angle, at 1 GeV.
pub const SCATTERING: f64 = 1e-3;
/// The change of the slope along x per mm, at 1 GeV in 1 T.
pub const BENDING: f64 = 2.998e-4;

/// The x and y that each plane has measured.
pub type Hits<T> = [[T; 2]; PLANES];

item! {
    /// A track at the last plane that it has reached.
    #[derive(Debug, Default)]
    pub struct Track<T> {
        /// x, y, their slopes along z, and the charge over the momentum.
        pub state: SVector<T, 5>,
        /// The covariance of the state.
        pub covariance: SymMatrix<T, 5>,
        /// The sum of the hits' χ².
        pub chi2: T,
    }
}

map!(
    pub struct Fit;

    /// Fits a track to its hits.
    pub fn fit<T: Number>(hits: &Hits<T>) -> Checked<Track<T>, T> {
        let (mut track, mut checks) = (Track::seed(hits), Checks::new());
        let scattering = square(T::of(SCATTERING) * track.state[4]);
        for plane in 0..PLANES {
            if plane > 0 {
                track.predict(scattering);
            }
            track.update(hits[plane].into(), &mut checks);
        }
        checks.with(track)
    }
);

batchmat_kernels::map_kernel!(Fit, f32);

impl<T: Number> Track<T> {
    /// The parabola through three hits, with errors too wide to bias the fit.
    #[inline(always)]
    fn seed(hits: &Hits<T>) -> Self {
        const STEP: usize = (PLANES - 1) / 2;
        let ([x0, y0], [x1, y1], [x2, _]) = (hits[0], hits[STEP], hits[2 * STEP]);
        let dz = T::of(STEP as f64 * SPACING);
        let curvature = (x0 - x1 + (x2 - x1)) / square(dz);
        let slope_x = (x1 - x0) / dz - curvature * dz * T::of(0.5);
        let errors = SVector::new([1.0, 1.0, 0.02, 0.02, 0.3]);
        Self {
            state: SVector::new([x0, y0, slope_x, (y1 - y0) / dz, curvature / T::of(BENDING)]),
            covariance: SymMatrix::from_diagonal(&errors.map(square).map(T::of)),
            chi2: T::of(0.0),
        }
    }

    /// Scatters the track by an angle of this variance, and takes it to the next plane.
    #[inline(always)]
    fn predict(&mut self, scattering: T) {
        let turn = BENDING * SPACING;
        let step = SMatrix::new([
            [1.0, 0.0, SPACING, 0.0, turn * SPACING / 2.0],
            [0.0, 1.0, 0.0, SPACING, 0.0],
            [0.0, 0.0, 1.0, 0.0, turn],
            [0.0, 0.0, 0.0, 1.0, 0.0],
            [0.0, 0.0, 0.0, 0.0, 1.0],
        ])
        .map(T::of);
        self.covariance[(2, 2)] += scattering;
        self.covariance[(3, 3)] += scattering;
        self.covariance = self.covariance.similarity(&step);
        self.state = step * self.state;
    }

    /// Takes a hit into account.
    #[inline(always)]
    fn update(&mut self, hit: SVector<T, 2>, checks: &mut Checks<T>) {
        let projection = SMatrix::<T, 2, 5>::identity();
        let noise = SymMatrix::identity() * T::of(square(RESOLUTION));
        let residual = hit - self.state.segment(0);
        let weight = checks.take((self.covariance.diagonal_block::<2>(0) + noise).inverse());
        let gain = self.covariance.block::<5, 2>(0, 0) * weight;
        self.state += gain * residual;
        self.chi2 += weight.quadratic_form(&residual);
        // Joseph's form adds two covariances, where the short form subtracts and loses digits.
        let kept = SMatrix::identity() - gain * projection;
        self.covariance = self.covariance.similarity(&kept) + noise.similarity(&gain);
    }
}
