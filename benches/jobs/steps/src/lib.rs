//! Whole jobs, each written for one item.
#![no_std]
#![forbid(unsafe_code)]

use batchmat_math::scalar::{exp, ln, max};
use batchmat_math::{Checked, Checks, Number, SMatrix, SVector, SymMatrix, item, map};

item! {
    /// A linear system with 6 states and 3 measurements.
    pub struct Model<T> {
        /// F.
        pub motion: SMatrix<T, 6, 6>,
        /// H.
        pub sensor: SMatrix<T, 3, 6>,
        /// Q.
        pub motion_noise: SymMatrix<T, 6>,
        /// R.
        pub sensor_noise: SymMatrix<T, 3>,
    }

    /// One Gaussian of a mixture.
    pub struct Component<T> {
        /// The logarithm of its share.
        pub log_weight: T,
        /// Its mean.
        pub mean: SVector<T, 4>,
        /// Its covariance.
        pub covariance: SymMatrix<T, 4>,
    }
}

map!(
    pub struct Kalman;

    /// Predicts a filter's state `x` and covariance `p`, and updates them with the measurement `z`.
    pub fn kalman<T: Number>(
        model: &Model<T>,
        x: &mut SVector<T, 6>,
        p: &mut SymMatrix<T, 6>,
        z: &SVector<T, 3>,
    ) -> Checks<T> {
        let mut checks = Checks::new();
        *x = model.motion * *x;
        *p = p.similarity(&model.motion) + model.motion_noise;
        let seen = model.sensor * *p;
        let spread = SymMatrix::from_product(&seen, &model.sensor.transpose()) + model.sensor_noise;
        let gain = seen.transpose() * checks.take(spread.inverse());
        *x += gain * (*z - model.sensor * *x);
        *p -= SymMatrix::from_product(&gain, &seen);
        checks
    }
);

map!(
    pub struct LogLikelihood;

    /// The logarithm of a mixture's density at a `point` that has a `noise` of its own.
    pub fn log_likelihood<T: Number>(
        mixture: &[Component<T>; 4],
        point: &SVector<T, 4>,
        noise: &SymMatrix<T, 4>,
    ) -> Checked<T, T> {
        let (mut checks, mut terms) = (Checks::new(), [T::of(0.0); 4]);
        for (term, component) in terms.iter_mut().zip(mixture) {
            let factors = (component.covariance + *noise).cholesky();
            let distance = checks.take(factors.whiten(&(*point - component.mean))).norm_squared();
            *term = component.log_weight
                - (distance + checks.take(factors.log_determinant())) * T::of(0.5);
        }
        let (top, mut sum) = (max(max(terms[0], terms[1]), max(terms[2], terms[3])), T::of(0.0));
        for term in terms {
            sum += exp(term - top);
        }
        checks.with(top + ln(sum) - T::of(2.0) * ln(T::of(core::f64::consts::TAU)))
    }
);

map!(
    pub struct Fit;

    /// The weighted least-squares solution of A x = b, by the normal equations.
    pub fn fit<T: Number>(
        a: &SMatrix<T, 20, 4>,
        weights: &SVector<T, 20>,
        b: &SVector<T, 20>,
    ) -> Checked<SVector<T, 4>, T> {
        let weighted = SMatrix::<T, 4, 20>::from_fn(|i, j| a[(j, i)] * weights[j]);
        SymMatrix::from_product(&weighted, a).cholesky().solve(&(weighted * *b))
    }
);
