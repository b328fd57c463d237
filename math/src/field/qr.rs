//! The reduced QR factors, with a real diagonal that is not negative.

use super::householder::Reflections;
use super::numbers::{Measured, Units, epsilon};
use super::verdict::judge_decomposition;
use super::{Room, Size, View};
use crate::rules::{Outcome, smallest_safe};
use crate::{Entry, Lanes, Real};

/// `steps` is the shorter side of `a`.
#[inline(always)]
pub fn run<V: Lanes, E: Entry<Part = V>>(
    (steps, limit): (impl Size, V),
    a: View<E>,
    (q, r): (Option<View<E>>, View<E>),
    mut room: Room<V>,
) -> Outcome<V> {
    let (rows, columns, zero) = (a.operand.rows, a.operand.columns, V::of(0.0));
    let (mut scaled, mut size) = (room.grid::<E>(rows, columns), zero);
    let (mut boosts, mut factors) = (room.line::<V>(columns), room.line::<V>(columns));
    for j in 0..columns {
        let (units, own) = Units::of(
            #[inline(always)]
            |factor| a.size(j..j + 1, factor),
        );
        (boosts[j], factors[j], size) = (units.boost, units.factor, size.larger_words(own));
        for i in 0..rows {
            scaled[(i, j)] = units.apply(a.get(i, j));
        }
    }
    let (reflections, mut loss) =
        (Reflections::new(scaled, [rows, columns], steps, &mut room), zero);
    steps.each(
        #[inline(always)]
        |k| {
            let (norm, phase) =
                (E::from_real(reflections.norms[k]), reflections.phases[k].conjugate());
            for j in 0..k {
                r.set(k, j, E::zero());
            }
            for j in k..columns {
                let entry = if j == k { norm } else { scaled[(k, j)].product(phase) };
                r.set(
                    k,
                    j,
                    Units { boost: boosts[j], factor: factors[j] }.remove(entry, &mut loss),
                );
            }
        },
    );
    // What a tiny column loses counts beside the whole matrix, and is under the least subnormal number.
    let least = V::splat(V::Scalar::MIN_POSITIVE) / size.smaller(smallest_safe()) * epsilon();
    let loss = V::select(size.less(smallest_safe()), loss.smaller(least), loss * zero);
    let outcome = judge_decomposition((rows, steps.get()), [size, loss, limit], Outcome::exact());
    r.blank(outcome);
    if let Some(q) = q {
        let column = room.line::<E>(rows);
        steps.each(
            #[inline(always)]
            |j| {
                reflections.form_column(j, column);
                for i in 0..rows {
                    q.set(i, j, column[i]);
                }
            },
        );
        q.blank(outcome);
    }
    outcome
}
