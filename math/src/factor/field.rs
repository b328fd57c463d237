//! Runs a problem of [`field`](crate::field) on the matrix types.

use super::Checked;
use super::settle::{self, settle_by};
use crate::element::dispatch;
use crate::field::{Algorithm, Fixed, Kind, Problem, Room, RoomOf, careful};
use crate::operand::List;
use crate::rules::Outcome;
use crate::tile::Line;
use crate::{Complex, Entry, Item, Lanes, Number, SMatrix};

/// The outcome of the fast path on an M x N matrix, whose shorter side is K.
///
/// # Safety
/// The `records` are those of the `kind`, and its outputs may be written.
#[inline(always)]
pub(super) unsafe fn run<
    E: Entry,
    const ALGORITHM: usize,
    const M: usize,
    const N: usize,
    const K: usize,
>(
    kind: Kind,
    [a, b, c, x]: List<*const E::Part>,
) -> Outcome<E::Part> {
    const { assert!(M > 0 && N > 0, "the matrix is empty") };
    // SAFETY: the caller's promise.
    let records = unsafe { [Line::new(a), Line::new(b), Line::new(c), Line::new(x)] };
    let mut room = RoomOf::<E, M, N>::uninit();
    Problem::new(kind, M, N).run::<E::Part, E, ALGORITHM>(
        Fixed::<K>,
        records,
        Room::within(&mut room),
    )
}

/// The one output of a `kind`, by the fast path and then if need be by the careful one.
///
/// # Safety
/// `B` and `R` are exactly its second input and its output, and K is the smaller of M and N.
#[inline(always)]
pub(super) unsafe fn answer<
    T: Number,
    E: Entry<Part = T>,
    R: Item<T>,
    const ALGORITHM: usize,
    const M: usize,
    const N: usize,
    const K: usize,
>(
    kind: Kind,
    (a, b): (&SMatrix<E, M, N>, impl Item<T>),
) -> Checked<R, T> {
    debug_assert!(kind.algorithm() == Algorithm::ALL[ALGORITHM]);
    let fast = dispatch!(T, {
        let (mut value, second) = (R::zeroed(), (&raw const b).cast());
        let records =
            [(&raw const *a).cast(), second, second, (&raw mut value).cast_const().cast()];
        // SAFETY: the caller's promise.
        let outcome = unsafe { run::<E, ALGORITHM, M, N, K>(kind, records) };
        Checked { value, outcome }
    });
    // The real matrix that stands for a complex one has four times its entries.
    settle_by::<T, R, [settle::Room<K>; 4]>(
        fast,
        (a, b),
        // SAFETY: the arrays are one problem's records, and the room is enough for either kind of entry.
        #[inline(always)]
        move |[a, b, c, x], room| unsafe {
            let (problem, records) = (
                Problem::new(kind, M, N),
                [Line::new(a), Line::new(b), Line::new(c), Line::new(x)],
            );
            if const { E::PARTS == 1 } {
                careful::settle_apart::<<T as Lanes>::Scalar>(&problem, &records, room)
            } else {
                careful::settle_apart::<Complex<T::Scalar>>(&problem, &records, room)
            }
        },
    )
}
