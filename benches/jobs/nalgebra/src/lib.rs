//! The jobs of `job-steps` in nalgebra. The benchmark links this crate, and loads a second build of it
//! that is compiled for the CPU at hand.

use bytemuck::{Pod, cast_slice, cast_slice_mut, from_bytes};
use nalgebra::{
    Matrix3, Matrix3x6, Matrix4, Matrix6, RealField, SMatrix, SVector, Vector3, Vector4, Vector6,
};

/// A job's operands, in full storage and column by column. A model or a mixture is its fields end to end.
pub type Operands<'a, T> = [&'a mut [T]; 4];

/// Does the job of this `name` on `f32`.
#[unsafe(no_mangle)]
pub fn run_f32(name: &str, operands: Operands<'_, f32>) {
    run(name, operands)
}

/// The same on `f64`.
#[unsafe(no_mangle)]
pub fn run_f64(name: &str, operands: Operands<'_, f64>) {
    run(name, operands)
}

fn run<T: RealField + Pod>(name: &str, [a, b, c, d]: Operands<'_, T>) {
    match name {
        "Kalman" => kalman(a, cast_slice_mut(b), cast_slice_mut(c), cast_slice(d)),
        "mixture" => log_likelihood(a, cast_slice(b), cast_slice(c), d),
        _ => fit::<T>(cast_slice(a), cast_slice(b), cast_slice(c), cast_slice_mut(d)),
    }
}

fn next<T: Pod, M: Pod>(fields: &mut &[T]) -> M {
    *from_bytes(cast_slice(fields.split_off(..size_of::<M>() / size_of::<T>()).expect("a field")))
}

fn kalman<T: RealField + Pod>(
    mut model: &[T],
    x: &mut [Vector6<T>],
    p: &mut [Matrix6<T>],
    z: &[Vector3<T>],
) {
    let (f, h): (Matrix6<T>, Matrix3x6<T>) = (next(&mut model), next(&mut model));
    let (q, r): (Matrix6<T>, Matrix3<T>) = (next(&mut model), next(&mut model));
    let (f_transposed, h_transposed) = (f.transpose(), h.transpose());
    for ((x, p), z) in x.iter_mut().zip(p).zip(z) {
        *x = f * *x;
        *p = f * *p * f_transposed + q;
        let seen = *p * h_transposed;
        let gain = seen * (h * seen + r).try_inverse().expect("a regular matrix");
        *x += gain * (z - h * *x);
        *p -= gain * seen.transpose();
    }
}

fn log_likelihood<T: RealField + Pod>(
    mut mixture: &[T],
    points: &[Vector4<T>],
    noises: &[Matrix4<T>],
    results: &mut [T],
) {
    let mixture: [(T, Vector4<T>, Matrix4<T>); 4] =
        std::array::from_fn(|_| (next(&mut mixture), next(&mut mixture), next(&mut mixture)));
    let (half, constant) = (nalgebra::convert::<f64, T>(0.5), (T::two_pi() * T::two_pi()).ln());
    for ((point, noise), result) in points.iter().zip(noises).zip(results) {
        let terms = mixture.map(|(log_weight, mean, covariance)| {
            let factors = (covariance + noise).cholesky().expect("a covariance");
            let (lower, mut white) = (factors.l_dirty(), point - mean);
            lower.solve_lower_triangular_unchecked_mut(&mut white);
            log_weight - white.norm_squared() * half - lower.diagonal().product().ln()
        });
        let top = terms.into_iter().reduce(T::max).expect("four terms");
        *result = top + Vector4::from(terms).map(|term| (term - top).exp()).sum().ln() - constant;
    }
}

fn fit<T: RealField + Pod>(
    a: &[SMatrix<T, 20, 4>],
    weights: &[SVector<T, 20>],
    b: &[SVector<T, 20>],
    x: &mut [Vector4<T>],
) {
    for (((a, weights), b), x) in a.iter().zip(weights).zip(b).zip(x) {
        let weighted = SMatrix::<T, 4, 20>::from_fn(|i, j| a[(j, i)] * weights[j]);
        *x = (weighted * a).cholesky().expect("full rank").solve(&(weighted * b));
    }
}
