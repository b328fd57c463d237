//! What counts as a batch, and what a wrong one is told.

use crate::support::engines;
use batchmat::math::{SMatrix, SymMatrix};
use batchmat::{Backend, Batch, Engine, Error, Status, Strategy};

const A: [[f64; 2]; 2] = [[1.0, 2.0], [0.0, 4.0]];
const INVERSE: [[f64; 2]; 2] = [[1.0, -0.5], [0.0, 0.25]];

fn message<T: std::fmt::Debug>(result: batchmat::Result<T>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn slices_arrays_vectors_and_flat_data_are_batches() {
    let mut array = [[[0.0; 2]; 2]; 3];
    batchmat::invert(&vec![A; 3], &mut array).unwrap().all_ok().unwrap();
    assert_eq!(array, [INVERSE; 3]);

    let slice = &mut array[1..];
    batchmat::invert_in_place(slice).unwrap().all_ok().unwrap();
    assert_eq!(array, [INVERSE, A, A]);

    let mut typed = vec![SMatrix::new(INVERSE)];
    let flat = Batch::new(A.as_flattened(), 2).unwrap();
    batchmat::invert_in_place(&mut typed).unwrap().all_ok().unwrap();
    assert_eq!(typed, [SMatrix::new(A)]);
    batchmat::invert(&flat, &mut typed).unwrap().all_ok().unwrap();
    assert_eq!(typed, [SMatrix::new(INVERSE)]);
}

#[test]
fn wrong_shapes_are_named_and_nothing_is_written() {
    assert_eq!(
        message(Batch::new(vec![0.0f32; 10], 3)),
        "10 elements are not a whole number of 3x3 matrices"
    );
    assert!(matches!(Batch::new([0.0f32; 4], 0), Err(Error::EmptyMatrix { .. })));
    assert!(matches!(Batch::new([0.0f32; 4], usize::MAX), Err(Error::Length { .. })));
    for engine in engines() {
        let mut short = [[[7.0; 2]; 2]; 2];
        assert_eq!(
            message(engine.invert(&[A; 3], &mut short)),
            "the output must have the shape (3, 2, 2), not (2, 2, 2)"
        );
        assert_eq!(short, [[[7.0; 2]; 2]; 2]);

        let mut wide = [[[7.0; 3]; 2]];
        assert_eq!(
            message(engine.invert_in_place(&mut wide)),
            "the input's matrices must be square, but it has the shape (1, 2, 3)"
        );
        assert_eq!(wide, [[[7.0; 3]; 2]]);

        let nothing = engine.invert_in_place(&mut [[[0.0f32; 0]; 0]; 4]);
        assert!(matches!(nothing, Err(Error::EmptyMatrix { .. })));
        let mut packed = [SymMatrix::<f32, 0>::from_packed([]); 4];
        let nothing = engine.invert_symmetric_in_place(&mut packed);
        assert!(matches!(nothing, Err(Error::EmptyMatrix { .. })));
    }
}

#[test]
fn a_strategy_names_its_range() {
    let engine = Engine::builder().strategy(Strategy::Thread).build().unwrap();
    assert_eq!(
        message(engine.invert_in_place(&mut [[[1.0f32; 9]; 9]])),
        "the strategy `thread` takes n from 1 to 8, not 9"
    );
}

#[test]
fn a_report_counts_lists_and_becomes_an_error() {
    let report = batchmat::invert_in_place(&mut [A, [[0.0; 2]; 2], A, [[f64::NAN; 2]; 2]]).unwrap();
    assert_eq!((report.count(Status::Ok), report.backend()), (2, Backend::Cpu));
    assert!(report.flagged().eq([(1, Status::Singular), (3, Status::NonFinite)]));
    assert_eq!(report.error_estimates(), None);
    assert_eq!(
        message(report.all_ok()),
        "2 of 4 matrices are flagged; the first, at index 1, is singular"
    );
}
