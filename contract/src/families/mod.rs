//! Matrices that are made to get past an error estimate, or to be flagged without need.

mod classic;
mod graphs;
mod growth;
mod random;
mod sparse;

use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::StandardNormal;

use crate::{Matrix, Precision};

/// A kind of matrix.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    /// Its name in reports.
    pub name: &'static str,
    pub(crate) make: fn(&mut Draw) -> Matrix,
}

macro_rules! families {
    ($($module:ident::{$($name:ident),*}),* $(,)?) => {
        &[$($(Family { name: stringify!($name), make: $module::$name }),*),*]
    };
}

/// Every family.
pub const FAMILIES: &[Family] = families![
    classic::{triangular, bidiagonal, vandermonde, hilbert, kahan, saddle_point},
    graphs::{laplacian, grounded_laplacian, weakly_coupled, sparse_in_mixed_units},
    growth::{block_constant, lost_updates, hidden_growth, alternating_growth},
    random::{normal, low_rank, low_rank_plus_noise, covariance, nearly_symmetric},
    random::{edge_of_range, dead_or_not_finite},
    sparse::{advection, haar_layers, scattered},
];

/// What a family makes a member from.
pub(crate) struct Draw {
    pub n: usize,
    pub precision: Precision,
    /// From 0 to 1, which is usually past the limit.
    pub hardness: f64,
    /// From 0 to 1, with a meaning that is the family's own.
    pub shape: f64,
    pub rng: StdRng,
}

impl Draw {
    /// A distance from singularity, from 1 down to u / 16. It lingers where the statuses change.
    fn gap(&self) -> f64 {
        (self.precision.roundoff() / 16.0).powf(1.0 - (1.0 - self.hardness).powi(2))
    }

    /// A count from `least` to `most`, by the shape.
    fn count(&self, least: usize, most: usize) -> usize {
        (least + (self.shape * (most + 1).saturating_sub(least) as f64) as usize).min(most)
    }

    fn normal(&mut self) -> f64 {
        self.rng.sample(StandardNormal)
    }

    fn normals(&mut self, rows: usize, columns: usize) -> Matrix {
        Matrix::from_fn(rows, columns, |_, _| self.normal())
    }

    fn coin(&mut self) -> bool {
        self.rng.random()
    }

    fn identity(&self) -> Matrix {
        Matrix::identity(self.n, self.n)
    }

    /// Half of the time, the transpose.
    fn either_way(&mut self, matrix: Matrix) -> Matrix {
        if self.coin() { matrix.transpose() } else { matrix }
    }
}

/// The symmetric matrix with this lower triangle.
fn mirrored(mut matrix: Matrix) -> Matrix {
    matrix.fill_upper_triangle_with_lower_triangle();
    matrix
}

fn alternating(index: usize) -> f64 {
    if index.is_multiple_of(2) { 1.0 } else { -1.0 }
}
