//! The outcome of a decomposition, which is ok at any rank.

use super::numbers::{count, epsilon, roundings};
use crate::rules::{Outcome, is_finite};
use crate::{Lanes, Status};

/// The residual and the loss of orthogonality are within this many eps for each row or column.
const BACKWARD_ERROR: f64 = 30.0;

/// That of a matrix with these `long` and `short` sides and this `size`, whose results have had this `loss` to
/// the type's range. `so_far` has any other error.
#[inline(always)]
pub fn judge_decomposition<V: Lanes>(
    (long, short): (usize, usize),
    [size, loss, limit]: [V; 3],
    so_far: Outcome<V>,
) -> Outcome<V> {
    let own = count::<V>(roundings(long).max(short)) * (V::of(BACKWARD_ERROR) * epsilon());
    let loss = loss * V::of(2.0);
    let error = own + so_far.error + loss;
    Outcome::new(so_far.is_ok() & error.less(limit), error)
        .failed_if(!loss.less(limit), Status::NonFinite)
        .unless(so_far.failed(), so_far)
        .failed_if(!is_finite(size), Status::NonFinite)
}
