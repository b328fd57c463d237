//! nalgebra's matrices of fixed sizes, and on the heap at the others.

use crate::problem::{Measure, Operation::*, Problem};
use nalgebra::{ComplexField, DMatrix, DVector, RealField, SMatrix, SVector};

/// Measures `$body` with `$a` as a matrix, and `$b` as a vector.
macro_rules! route {
    ($problem:ident, $measure:ident, [$(($m:literal, $n:literal))*], |$a:ident, $b:ident, $results:pat_param| $body:block) => {
        match ($problem.m, $problem.n) {
            $(($m, $n) => $measure("nalgebra", &mut |a, b, $results| {
                let ($a, $b) = (SMatrix::<T, $m, $n>::from_column_slice(a), SVector::<T, $m>::from_column_slice(b));
                $body
            }),)*
            (m, n) => $measure("nalgebra", &mut |a, b, $results| {
                let ($a, $b) = (DMatrix::from_column_slice(m, n, a), DVector::from_column_slice(b));
                $body
            }),
        }
    };
}

pub fn complex<T: ComplexField + Copy>(problem: Problem<'_, T>, measure: Measure<'_, T>) {
    match problem.operation {
        // `try_inverse` has no pivots up to 4x4.
        Invert => route!(problem, measure, [(2, 2)(4, 4)(8, 8)], |a, _b, [x, ..]| {
            x.copy_from_slice(a.lu().try_inverse().expect("it is regular").as_slice())
        }),
        _ => route!(problem, measure, [(2, 2)(4, 4)(8, 8)], |a, b, [x, ..]| {
            x.copy_from_slice(a.cholesky().expect("it is definite").solve(&b).as_slice())
        }),
    }
}

pub fn real<T: RealField + Copy>(problem: Problem<'_, T>, measure: Measure<'_, T>) {
    match problem.operation {
        LeastSquares => route!(problem, measure, [(6, 3)(20, 4)], |a, b, [x, ..]| {
            let (qr, mut b) = (a.qr(), b);
            qr.q_tr_mul(&mut b);
            let (r, mut head) = (qr.r(), b.rows_mut(0, x.len()));
            r.solve_upper_triangular_mut(&mut head);
            x.iter_mut().zip(&head).for_each(|(to, &from)| *to = from);
        }),
        Qr => route!(problem, measure, [(3, 3)(8, 8)], |a, _b, [x, vectors, _]| {
            let (q, r) = a.qr().unpack();
            x.copy_from_slice(r.as_slice());
            vectors.copy_from_slice(q.as_slice());
        }),
        Eigen => route!(problem, measure, [(2, 2)(3, 3)(8, 8)], |a, _b, [x, vectors, _]| {
            let eigen = a.symmetric_eigen();
            x.copy_from_slice(eigen.eigenvalues.as_slice());
            vectors.copy_from_slice(eigen.eigenvectors.as_slice());
        }),
        _ => route!(problem, measure, [(2, 2)(3, 3)(8, 8)], |a, _b, [x, u, vh]| {
            let svd = a.svd(true, true);
            x.copy_from_slice(svd.singular_values.as_slice());
            u.copy_from_slice(svd.u.expect("it was asked for").as_slice());
            vh.copy_from_slice(svd.v_t.expect("it was asked for").as_slice());
        }),
    }
}
