use super::check_every_operation;
use batchmat::{AsBatch, Shared};
use ndarray::{Array, Array3, Array4, ArrayRef3, ShapeBuilder, array, s};

#[test]
fn every_layout_gives_the_same_bits() {
    let layouts: [fn() -> Array3<f32>; 6] = [
        || Array::zeros((5, 3, 3)),
        || Array::zeros((5, 3, 3).f()),
        || Array::zeros((5, 3, 3)).permuted_axes([0, 2, 1]),
        || Array::zeros((5, 3, 3)).slice_move(s![..;-1, .., ..]),
        || Array::zeros((7, 3, 3)).slice_move(s![1..6, .., ..]),
        || Array::zeros((10, 4, 5)).slice_move(s![..;2, 1.., ..;-2]),
    ];
    for layout in layouts {
        let make = |at: &dyn Fn(usize, usize, usize) -> f32| {
            let mut array = layout();
            array.indexed_iter_mut().for_each(|((m, i, j), entry)| *entry = at(m, i, j));
            array
        };
        check_every_operation((5, 3), make, |array, m, i, j| array[[m, i, j]]);
    }
    for is_fortran in [false, true] {
        check_every_operation::<f64, _>(
            (6, 4),
            |at| {
                Array4::from_shape_fn((2, 3, 4, 4).set_f(is_fortran), |(p, q, i, j)| {
                    at(3 * p + q, i, j)
                })
                .into_dyn()
            },
            |array, m, i, j| array[[m / 3, m % 3, i, j]],
        );
    }
}

#[test]
fn views_are_borrowed_broadcast_and_kept_to_their_own_entries() {
    let mut all = Array3::from_elem((2, 3, 3), 7.0);
    assert_eq!(all.as_batch().unwrap().as_slice().as_ptr(), all.as_ptr());
    let one = array![[0.0, 2.0], [4.0, 0.0]];
    let corners: &mut ArrayRef3<f64> = &mut all.slice_mut(s![.., ..2, ..2]);
    batchmat::invert(&one.broadcast((2, 2, 2)).unwrap(), corners).unwrap().all_ok().unwrap();
    let expected = array![[0.0, 0.25, 7.0], [0.5, 0.0, 7.0], [7.0, 7.0, 7.0]];
    assert_eq!(all, expected.broadcast((2, 3, 3)).unwrap());

    let before = all.clone();
    let error = batchmat::invert_in_place(&mut all.slice_mut(s![.., .., ..2])).unwrap_err();
    assert!(error.to_string().contains("must be square") && all == before);
    let error = batchmat::invert_in_place(&mut array![1.0, 2.0]).unwrap_err();
    assert!(error.to_string().contains("(..., rows, columns)"));
    let empty = batchmat::invert_in_place(&mut Array3::<f32>::zeros((0, 2, 2))).unwrap();
    assert!(empty.statuses().is_empty());
}

#[test]
fn an_array_of_one_matrix_may_be_shared() {
    let (a, mut x) = (array![[0.0, 2.0], [4.0, 0.0]], Array3::<f64>::zeros((3, 2, 1)));
    let b = array![[[2.0], [4.0]], [[4.0], [8.0]], [[8.0], [0.0]]];
    batchmat::solve(&Shared(&a), &b, &mut x).unwrap().all_ok().unwrap();
    assert_eq!(x, array![[[1.0], [1.0]], [[2.0], [2.0]], [[0.0], [4.0]]]);
    batchmat::solve(&Shared(a.t()), &b, &mut x).unwrap().all_ok().unwrap();
    assert_eq!(x, array![[[2.0], [0.5]], [[4.0], [1.0]], [[0.0], [2.0]]]);
}
