use super::check_every_operation;
use glam::{DMat2, DMat3, DMat4, Mat2, Mat3, Mat3A, Mat4, Vec3, Vec3A};
use std::array::from_fn;

#[test]
fn every_matrix_type_gives_the_same_bits() {
    macro_rules! check {
        ($($type:ident $n:literal),*) => {$(
            check_every_operation(
                (21, $n),
                |at| Vec::from_iter((0..21).map(|m| $type::from_cols_array_2d(&from_fn(|j| from_fn(|i| at(m, i, j)))))),
                |all, m, i, j| all[m].row(i)[j],
            );
        )*};
    }
    check!(Mat2 2, Mat3 3, Mat3A 3, Mat4 4, DMat2 2, DMat3 3, DMat4 4);
}

#[test]
fn a_solve_undoes_glams_own_product() {
    let a = Mat3::from_cols_array(&[1.0, 0.0, 0.0, 2.0, 1.0, 0.0, 3.0, 4.0, 1.0]);
    let (v, mut x, mut padded) = (Vec3::new(1.0, 2.0, 3.0), [Vec3::ZERO], [Vec3A::ZERO]);
    batchmat::solve(&[a], &[a * v], &mut x).unwrap().all_ok().unwrap();
    batchmat::solve(&[a], &[Vec3A::from(a * v)], &mut padded).unwrap().all_ok().unwrap();
    assert_eq!((x, padded), ([v], [v.into()]));
}

#[test]
fn single_matrices_convert_entry_by_entry() {
    use batchmat::math::{SMatrix, SVector, SymMatrix};

    let theirs = Mat3::from_cols_array(&from_fn(|e| e as f32));
    let ours: SMatrix<f32, 3, 3> = theirs.into();
    assert_eq!(ours, SMatrix::new([[0.0, 3.0, 6.0], [1.0, 4.0, 7.0], [2.0, 5.0, 8.0]]));
    assert_eq!((Mat3::from(ours), Mat3A::from(ours)), (theirs, theirs.into()));
    let v = Vec3::new(1.0, 2.0, 4.0);
    assert_eq!(Vec3::from(ours * SVector::from(v)), theirs * v);
    let symmetric: DMat2 = SymMatrix::from_packed([1.0, 2.0, 3.0]).into();
    assert_eq!(symmetric.to_cols_array(), [1.0, 2.0, 2.0, 3.0]);
}
