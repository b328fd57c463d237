//! Decides the matrices that the fast path doubts, one at a time and in `f64` or pairs of it.
//!
//! A complex number a + bi stands for the real block [[a, -b], [b, a]], so one real algorithm serves both.

mod determinant;
mod exponents;
mod least_squares;
mod square;

use super::{Kind, Problem, Room, View};
use crate::element::dispatch;
use crate::operand::List;
use crate::rules::Outcome;
use crate::tile::Line;
use crate::{Entry, Field, Real};

/// The numbers that [`settle`] needs, for entries of so many `parts`.
#[inline(always)]
pub const fn room_len(problem: Problem, parts: usize) -> usize {
    let n = problem.steps() * parts;
    match problem.kind {
        Kind::LeastSquares { .. } => 2 * n * n + least_squares::VECTORS * n,
        _ => crate::careful::room_len(n, 1),
    }
}

/// Writes the result of a doubtful problem, whose inputs are finite, and returns its outcome.
///
/// # Safety
/// `room` has [`room_len`] numbers.
#[inline(always)]
pub unsafe fn settle<T: Real, E: Entry<Part = T>>(
    problem: Problem,
    records: List<Line<T>>,
    room: *mut f64,
) -> Outcome<f64> {
    let ([a, b, _, x], limit) = (problem.views::<E>(records), f64::from(problem.limit));
    // SAFETY: the caller's promise.
    let room = Room(unsafe { Line::new(room) });
    match problem.kind {
        Kind::Complex(op) if const { E::PARTS > 1 } => square::settle(op, [a, b, x], limit, room),
        _ => least_squares::settle([a, b, x], limit, room),
    }
}

/// [`settle`] as one cold function for each type.
///
/// # Safety
/// As for [`settle`].
#[cold]
#[inline(never)]
pub unsafe fn settle_apart<E: Field>(
    problem: &Problem,
    records: &List<Line<E::Part>>,
    room: *mut f64,
) -> Outcome<f64> {
    // SAFETY: the caller's promise.
    unsafe { dispatch!(f64, settle::<E::Part, E>(*problem, *records, room)) }
}

/// An entry of the real matrix that stands for a view.
#[inline(always)]
fn embedded<T: Real, E: Entry<Part = T>>(view: View<E>, i: usize, j: usize) -> f64 {
    let entry = view.get_any(i / E::PARTS, j / E::PARTS);
    match (i % E::PARTS, j % E::PARTS) {
        (1, 0) => entry.imaginary_part().to_f64(),
        (0, 1) => -entry.imaginary_part().to_f64(),
        _ => entry.real_part().to_f64(),
    }
}

/// Writes a part of column `j`. Its rows have the parts of each entry in turn.
#[inline(always)]
fn set_part<T: Real, E: Entry<Part = T>>(view: View<E>, i: usize, j: usize, value: f64) {
    view.set_part(i / E::PARTS, j, i % E::PARTS, T::narrowed(value));
}
