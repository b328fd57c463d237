//! Eigenvalues and eigenvectors of a Hermitian matrix, by Jacobi rotations.

use super::jacobi::{self, Rotation};
use super::numbers::{Measured, Units, count, epsilon};
use super::verdict::judge_decomposition;
use super::{Room, Size, View, hermitian};
use crate::rules::Outcome;
use crate::{Entry, Lanes, Mask};

/// The values rise, and the vectors are in the columns.
#[inline(always)]
pub fn run<V: Lanes, E: Entry<Part = V>>(
    (size, limit): (impl Size, V),
    a: View<E>,
    (vectors, values): (Option<View<E>>, View<V>),
    mut room: Room<V>,
) -> Outcome<V> {
    let (n, zero) = (size.get(), V::of(0.0));
    let (mut upper, mut diagonal) = (room.grid::<E>(n, n), room.line::<V>(n));
    let kind = hermitian::check(n, a, Room(diagonal)).0;
    let (units, largest) = Units::of(
        #[inline(always)]
        |factor| a.size(0..n, factor),
    );
    let mut dropped = zero;
    size.each(
        #[inline(always)]
        |j| {
            for i in 0..j + 1 {
                let (own, twin) =
                    (units.apply(a.get_any(i, j)), units.apply(a.get_any(j, i)).conjugate());
                dropped = own.minus(twin).widens(dropped);
                upper[(i, j)] = own.plus(twin).times_real(V::of(0.5));
            }
            diagonal[j] = upper[(j, j)].real_part();
        },
    );
    let basis = room.grid::<E>(n, n);
    if vectors.is_some() {
        jacobi::set_identity(basis, n);
    }

    let negligible = epsilon::<V>() * epsilon() * V::of(1.0 / 16.0);
    let is_unsettled = jacobi::sweep::<V, _>(
        size,
        #[inline(always)]
        |p, q| {
            let needed = negligible.less(upper[(p, q)].squared());
            if !needed.any() {
                return needed;
            }
            let rotation = Rotation::new(needed, [diagonal[p], diagonal[q]], upper[(p, q)]);
            (diagonal[p], diagonal[q]) =
                (diagonal[p] - rotation.shift, diagonal[q] + rotation.shift);
            upper[(p, q)] = E::pick(needed, E::zero(), upper[(p, q)]);
            rotation.turn_columns((upper, p), p, q);
            for k in p + 1..q {
                let (x, y) = rotation.turn(upper[(p, k)].conjugate(), upper[(k, q)]);
                (upper[(p, k)], upper[(k, q)]) = (x.conjugate(), y);
            }
            for k in q + 1..n {
                let (x, y) = rotation.turn(upper[(p, k)].conjugate(), upper[(q, k)].conjugate());
                (upper[(p, k)], upper[(q, k)]) = (x.conjugate(), y.conjugate());
            }
            if vectors.is_some() {
                rotation.turn_columns((basis, n), p, q);
            }
            needed
        },
    );
    jacobi::sort(
        size,
        diagonal,
        #[inline(always)]
        |mask, p, q| {
            if vectors.is_some() && mask.any() {
                jacobi::swap_columns(mask, (basis, n), p, q);
            }
        },
    );

    let mut loss = zero;
    for i in 0..n {
        values.set(i, 0, units.remove(diagonal[i], &mut loss));
    }
    let so_far = Outcome::new(!is_unsettled, dropped * count(n)).unless(kind.failed(), kind);
    let outcome = judge_decomposition((n, n), [largest, loss, limit], so_far);
    values.blank(outcome);
    if let Some(vectors) = vectors {
        for j in 0..n {
            jacobi::fix_phase(basis.column(j), n);
            for i in 0..n {
                vectors.set(i, j, basis[(i, j)]);
            }
        }
        vectors.blank(outcome);
    }
    outcome
}
