//! The statuses of a function's steps.

use crate::support::{Float, matrix, packed, vector};
use batchmat_math::{Checks, SMatrix, Status, select};

for_both_types!(the_first_failure_stays, a_doubt_keeps_the_value, choices_take_whole_items);

fn the_first_failure_stays<T: Float>() {
    let mut checks = Checks::new();
    let good = checks.take(matrix::<T, 2, 2>([[2, 0], [0, 4]]).inverse());
    checks.flag(false, Status::WrongKind);
    checks.flag(true, Status::Ok);
    assert!(checks.error_estimate() > T::ZERO);
    assert_eq!(checks.with(good * T::of(4.0)).ok(), Ok(matrix([[2, 0], [0, 1]])));

    let blank = checks.take(SMatrix::<T, 2, 2>::zeros().inverse());
    assert_eq!(blank.inverse().status(), Status::NonFinite);
    checks.take(blank.inverse());
    let (value, status) = checks.with(good).into_parts();
    assert!(status == Status::Singular && value.iter().all(|&entry| !entry.equals(entry)));
}

fn a_doubt_keeps_the_value<T: Float>() {
    let mut checks = Checks::<T>::new();
    checks.flag(true, Status::IllConditioned);
    checks.take(matrix::<T, 1, 1>([[2]]).inverse());
    assert_eq!(checks.with(T::ONE).into_parts(), (T::ONE, Status::IllConditioned));
    checks.flag(true, Status::WrongKind);
    assert_eq!(checks.status(), Status::WrongKind);
}

fn choices_take_whole_items<T: Float>() {
    let (one, other) = ([vector::<T, 2>([1, 2]); 3], [vector([3, 4]); 3]);
    assert_eq!([true, false].map(|mask| select::<T, _>(mask, one, other)), [one, other]);

    let (s, b) = (packed::<T, 2>(&[0, 1, 0]), vector([3, 5]));
    let (refused, solved) = (s.cholesky().solve(&b), s.solve(&b));
    assert_eq!([refused.or(solved).ok(), solved.or(refused).ok()], [Ok(vector([5, 3])); 2]);
    assert_eq!(refused.or(refused).status(), Status::WrongKind);
}
