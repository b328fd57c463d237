//! Complex products. Each sum is made of fused multiply-adds in order, and a term is added last.

use super::numbers::Measured;
use super::{Room, View, hermitian};
use crate::rules::{Outcome, is_finite};
use crate::{Entry, Lanes, Status};

/// The sum of the `len` products of the pairs that `factors` gives.
#[inline(always)]
pub fn dot<E: Entry>(len: usize, factors: impl Fn(usize) -> (E, E)) -> E {
    let mut sum = E::zero();
    for k in 0..len {
        let (left, right) = factors(k);
        sum = left.product_plus(right, sum);
    }
    sum.tidied()
}

/// Writes A B, plus any `term`, which may be where the result goes.
#[inline(always)]
pub fn multiply<V: Lanes, E: Entry<Part = V>>(
    [a, b, x]: [View<E>; 3],
    term: Option<View<E>>,
) -> Outcome<V> {
    let mut size = V::of(0.0);
    for i in 0..x.operand.rows {
        for j in 0..x.operand.columns {
            let mut sum = dot(
                a.operand.columns,
                #[inline(always)]
                |k| (a.get(i, k), b.get(k, j)),
            );
            if let Some(term) = term {
                sum = sum.plus(term.get(i, j));
            }
            x.set(i, j, sum);
            size = sum.widens(size);
        }
    }
    judge(Outcome::exact(), size, x)
}

/// Writes A S Aᴴ, plus any `term`, for a Hermitian S and term.
#[inline(always)]
pub fn similarity<V: Lanes, E: Entry<Part = V>>(
    [a, s, x]: [View<E>; 3],
    term: Option<View<E>>,
    mut room: Room<V>,
) -> Outcome<V> {
    let (m, n, mut size) = (a.operand.rows, a.operand.columns, V::of(0.0));
    let mut kind = hermitian::check(n, s, room).0;
    if let Some(term) = term {
        kind = hermitian::check(m, term, room).0.unless(kind.failed(), kind);
    }
    let mut row = room.line::<E>(n);
    for i in 0..m {
        for j in 0..n {
            row[j] = dot(
                n,
                #[inline(always)]
                |k| (a.get(i, k), s.get_any(k, j)),
            );
        }
        for j in 0..i + 1 {
            let mut sum = dot(
                n,
                #[inline(always)]
                |k| (row[k], a.get(j, k).conjugate()),
            );
            if let Some(term) = term {
                sum = sum.plus(term.get_any(i, j));
            }
            x.set_twins_where(!V::never(), i, j, sum);
            size = sum.widens(size);
        }
    }
    judge(kind, size, x)
}

/// An operand that is not finite always leaves a sum that is not.
#[inline(always)]
fn judge<V: Lanes, E: Entry<Part = V>>(kind: Outcome<V>, size: V, x: View<E>) -> Outcome<V> {
    let outcome = kind.failed_if(!is_finite(size), Status::NonFinite);
    x.blank(outcome);
    outcome
}
