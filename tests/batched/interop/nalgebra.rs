use super::check_every_operation;
use crate::support::engines;
use approx::assert_relative_eq;
use batchmat::{AsBatch, Error, Shared, Transposed};
use nalgebra::{DMatrix, DVector, Matrix2, Matrix2x3, Matrix3x2, SMatrix, Vector2};

fn fixed<T: batchmat::Real + nalgebra::Scalar, const N: usize>(count: usize) {
    check_every_operation::<T, Vec<SMatrix<T, N, N>>>(
        (count, N),
        |at| (0..count).map(|m| SMatrix::from_fn(|i, j| at(m, i, j))).collect(),
        |all, m, i, j| all[m][(i, j)],
    );
}

#[test]
fn fixed_and_dynamic_matrices_give_the_same_bits() {
    fixed::<f32, 2>(1);
    fixed::<f32, 3>(37);
    fixed::<f64, 4>(0);
    fixed::<f64, 6>(19);
    fixed::<f32, 12>(3);
    fixed::<f32, 17>(19);
    fixed::<f64, 10>(11);
    check_every_operation::<f64, Vec<DMatrix<f64>>>(
        (2, 33),
        |at| (0..2).map(|m| DMatrix::from_fn(33, 33, |i, j| at(m, i, j))).collect(),
        |all, m, i, j| all[m][(i, j)],
    );
}

#[test]
fn many_blocks_and_threads_agree_with_nalgebra() {
    let a = Vec::from_iter((0..30_001).map(|k| Matrix2::new(1.0, f64::from(k), -1.0, 2.0)));
    let (b, mut inverses) =
        (vec![Matrix2x3::new(1.0, 2.0, 3.0, 4.0, 5.0, 7.0); a.len()], a.clone());
    let mut x = b.clone();
    batchmat::solve(&a, &b, &mut x).unwrap().all_ok().unwrap();
    batchmat::invert_in_place(&mut inverses).unwrap().all_ok().unwrap();
    for k in 0..a.len() {
        let (solution, inverse) = (a[k].lu().solve(&b[k]).unwrap(), a[k].try_inverse().unwrap());
        assert_relative_eq!(x[k].as_slice(), solution.as_slice(), max_relative = 1e-10);
        assert_relative_eq!(inverses[k].as_slice(), inverse.as_slice(), max_relative = 1e-10);
    }
}

#[test]
fn rectangles_and_vectors_keep_their_shapes() {
    let (a, b) = (Matrix3x2::new(1.0, 2.0, 3.0, 4.0, 5.0, 6.0), Matrix2::new(1.0, 2.0, 4.0, 0.0));
    for engine in engines() {
        let (mut product, mut x, mut dynamic) =
            ([a], [Vector2::zeros()], [DVector::<f64>::zeros(2)]);
        engine.multiply(&[a], &[b], &mut product).unwrap().all_ok().unwrap();
        engine.solve(&[b], &[Vector2::new(5.0, 4.0)], &mut x).unwrap().all_ok().unwrap();
        engine.solve(&[b], &[[[5.0], [4.0]]], &mut dynamic).unwrap().all_ok().unwrap();
        assert_eq!((product, x), ([a * b], [Vector2::new(1.0, 2.0)]));
        assert_eq!(dynamic[0].as_slice(), [1.0, 2.0]);
    }
}

#[test]
fn matrices_may_be_shared_and_transposed() {
    let f = Matrix3x2::new(1.0, 2.0, 3.0, 4.0, 5.0, 6.0);
    let on_heap = DMatrix::from_column_slice(3, 2, f.as_slice());
    let p = Vec::from_iter((0..40).map(|m| Matrix2::new(f64::from(m), 1.0, 1.0, 2.0)));
    let (x, q) = (Vec::from_iter(p.iter().map(|p| p * Vector2::x())), f * f.transpose());
    for engine in engines() {
        let (mut left, mut right) = ([f; 40], [f.transpose(); 40]);
        let (mut moved, mut y) = ([q; 40], [f * x[0]; 40]);
        let reports = [
            engine.multiply_add(&Shared(&on_heap), &p, &Shared(f), &mut left),
            engine.multiply(&p, &Transposed(Shared(f)), &mut right),
            engine.multiply(&Shared(f), &x, &mut y),
            engine.similarity_add(&Shared(f), &p, &Shared(q), &mut moved),
        ];
        reports.into_iter().for_each(|report| report.unwrap().all_ok().unwrap());
        for (m, p) in p.iter().enumerate() {
            assert_eq!((left[m], right[m]), (f * p + f, p * f.transpose()));
            assert_eq!((y[m], moved[m]), (f * x[m], f * p * f.transpose() + q));
        }
    }
}

#[test]
fn columns_are_never_passed_off_as_rows_and_sizes_must_agree() {
    assert!(matches!([Matrix2::<f32>::identity()].as_batch(), Err(Error::NotRowMajor)));
    let mut ragged = [DMatrix::<f32>::identity(2, 2), DMatrix::identity(3, 3)];
    let error = batchmat::invert_in_place(&mut ragged).unwrap_err().to_string();
    assert_eq!(error, "the matrices of one batch must have the shape (2, 2, 2), not (2, 3, 3)");
}

#[test]
fn single_matrices_convert_entry_by_entry() {
    use batchmat::math;

    let theirs = Matrix3x2::new(1.0, 2.0, 3.0, 4.0, 5.0, 6.0);
    let ours: math::SMatrix<f64, 3, 2> = theirs.into();
    assert_eq!(ours, math::SMatrix::new([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]));
    assert_eq!(Matrix3x2::from(ours), theirs);
    let v = Vector2::new(1.0, 8.0);
    assert_eq!(nalgebra::Vector3::from(ours * math::SVector::from(v)), theirs * v);
    let symmetric: Matrix2<f32> = math::SymMatrix::from_packed([1.0, 2.0, 3.0]).into();
    assert_eq!(symmetric, Matrix2::new(1.0, 2.0, 2.0, 3.0));
}
