//! The reduced singular value decomposition, by Jacobi rotations of the columns.
//!
//! They end as U Σ. Reflections take U from them, so that it is orthonormal at any rank.

use super::householder::Reflections;
use super::jacobi::{self, Rotation};
use super::numbers::{Measured, Units, count, epsilon, roundings, sum};
use super::verdict::judge_decomposition;
use super::{Room, Size, View};
use crate::rules::{Outcome, unit_scale};
use crate::tile::Line;
use crate::{Entry, Lanes, Mask};

/// `size` is the shorter side of `a`, and the `vectors` are U and Vᴴ. The values fall.
#[inline(always)]
pub fn run<V: Lanes, E: Entry<Part = V>>(
    (size, limit): (impl Size, V),
    mut a: View<E>,
    (mut vectors, values): (Option<[View<E>; 2]>, View<V>),
    mut room: Room<V>,
) -> Outcome<V> {
    if a.operand.rows < a.operand.columns {
        a = a.adjoint();
        if let Some([u, vh]) = vectors {
            vectors = Some([vh.adjoint(), u.adjoint()]);
        }
    }
    let (rows, n, zero) = (a.operand.rows, size.get(), V::of(0.0));
    let (units, largest) = Units::of(
        #[inline(always)]
        |factor| a.size(0..n, factor),
    );
    let (mut columns, mut squares) = (room.grid::<E>(rows, n), room.line::<V>(n));
    for j in 0..n {
        for i in 0..rows {
            columns[(i, j)] = units.apply(a.get(i, j));
        }
        squares[j] = squared_norm(columns.column(j), rows);
    }
    let basis = room.grid::<E>(n, n);
    if vectors.is_some() {
        jacobi::set_identity(basis, n);
    }

    let negligible = epsilon::<V>() * epsilon() * count(roundings(rows) + 2);
    let is_unsettled = jacobi::sweep::<V, _>(
        size,
        #[inline(always)]
        |p, q| {
            let (x, y) = (columns.column(p), columns.column(q));
            let overlap = sum(
                0..rows,
                #[inline(always)]
                |i, sum| x[i].conjugate().product_plus(y[i], sum),
            );
            // The shorter column reaches along the longer by no more than a rounding of the whole matrix.
            let longer = squares[p].larger(squares[q]);
            let needed = (negligible * longer * longer.larger(V::of(1.0))).less(overlap.squared())
                & (negligible * V::of(0.25)).less(longer);
            if needed.any() {
                let rotation = Rotation::new(needed, [squares[p], squares[q]], overlap);
                rotation.turn_columns((columns, rows), p, q);
                (squares[p], squares[q]) = (squared_norm(x, rows), squared_norm(y, rows));
                if vectors.is_some() {
                    rotation.turn_columns((basis, n), p, q);
                }
            }
            needed
        },
    );

    let mut negated = squares;
    for j in 0..n {
        let mut own = zero;
        for i in 0..rows {
            own = columns[(i, j)].widens(own);
        }
        // Each column gets units of its own, in which its square cannot underflow.
        for i in 0..rows {
            columns[(i, j)] = columns[(i, j)].times_real(unit_scale(own));
        }
        negated[j] = -squared_norm(columns.column(j), rows).sqrt() / unit_scale(own);
    }
    jacobi::sort(
        size,
        negated,
        #[inline(always)]
        |mask, p, q| {
            if vectors.is_some() && mask.any() {
                jacobi::swap_columns(mask, (columns, rows), p, q);
                jacobi::swap_columns(mask, (basis, n), p, q);
            }
        },
    );
    let mut loss = zero;
    for j in 0..n {
        values.set(j, 0, units.remove(-negated[j], &mut loss));
    }
    let outcome =
        judge_decomposition((rows, n), [largest, loss, limit], Outcome::new(!is_unsettled, zero));
    values.blank(outcome);

    if let Some([u, vh]) = vectors {
        let reflections = Reflections::new(columns, [rows, n], size, &mut room);
        let column = room.line::<E>(rows);
        size.each(
            #[inline(always)]
            |j| {
                let phase = jacobi::fix_phase(basis.column(j), n);
                reflections.form_column(j, column);
                for i in 0..rows {
                    u.set(i, j, column[i].product(phase));
                }
                for i in 0..n {
                    vh.set(j, i, basis[(i, j)].conjugate());
                }
            },
        );
        u.blank(outcome);
        vh.blank(outcome);
    }
    outcome
}

#[inline(always)]
fn squared_norm<E: Entry>(x: Line<E>, len: usize) -> E::Part {
    sum(
        0..len,
        #[inline(always)]
        |i, sum| x[i].squared_plus(sum),
    )
}
