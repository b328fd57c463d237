//! Eigenvalues and eigenvectors of a Hermitian matrix, by Jacobi rotations.

use super::jacobi::{self, Rotation};
use super::numbers::{Measured, Units, count, epsilon};
use super::verdict::judge_decomposition;
use super::{Room, Size, View, hermitian};
use crate::rules::Outcome;
use crate::tile::{Grid, Line};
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
    let (units, largest, loaded) = load(size, a, upper, diagonal);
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
    let so_far = Outcome::new(!is_unsettled, loaded.error).unless(loaded.failed(), loaded);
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

/// Scales (A + Aᴴ)/2 into `upper` and `diagonal`. Returns the units, the size of A, and what the mean has dropped.
#[inline(always)]
fn load<V: Lanes, E: Entry<Part = V>>(
    size: impl Size,
    a: View<E>,
    mut upper: Grid<E>,
    mut diagonal: Line<V>,
) -> (Units<V>, V, Outcome<V>) {
    let (n, zero) = (size.get(), V::of(0.0));
    let mut is_hermitian = !V::never();
    size.each(
        #[inline(always)]
        |j| {
            for i in 0..j + 1 {
                upper[(i, j)] = a.get_lower(j, i).conjugate();
            }
            if E::PARTS > 1 {
                is_hermitian = is_hermitian & upper[(j, j)].imaginary_part().equals(zero);
            }
        },
    );
    if a.is_whole() {
        size.pairs(
            #[inline(always)]
            |i, j| is_hermitian = is_hermitian & a.get(i, j).minus(upper[(i, j)]).is_zero(),
        );
    }
    // The mean of equal twins is exact, so a lane has the same values either way.
    let takes_mean = (!is_hermitian).any();
    let (units, largest) = Units::of(
        #[inline(always)]
        |factor| {
            if takes_mean {
                return a.size(0..n, factor);
            }
            let mut largest = zero;
            size.each(
                #[inline(always)]
                |j| {
                    for i in 0..j + 1 {
                        let entry = upper[(i, j)];
                        largest = factor.map_or(entry, |it| entry.times_real(it)).widens(largest);
                    }
                },
            );
            largest
        },
    );
    let mut outcome = Outcome::exact();
    size.each(
        #[inline(always)]
        |j| {
            for i in 0..j + 1 {
                upper[(i, j)] = units.apply(upper[(i, j)]);
            }
        },
    );
    if takes_mean {
        let (kind, mut dropped) = (hermitian::check(n, a, Room(diagonal)).0, zero);
        size.each(
            #[inline(always)]
            |j| {
                for i in 0..j + 1 {
                    let (own, twin) = (units.apply(a.get_any(i, j)), upper[(i, j)]);
                    dropped = own.minus(twin).widens(dropped);
                    upper[(i, j)] = own.plus(twin).times_real(V::of(0.5));
                }
            },
        );
        outcome = Outcome::new(!V::never(), dropped * count(n)).unless(kind.failed(), kind);
    }
    for j in 0..n {
        diagonal[j] = upper[(j, j)].real_part();
    }
    (units, largest, outcome)
}
