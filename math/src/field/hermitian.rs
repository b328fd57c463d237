//! The rule for when a matrix counts as Hermitian, which is that for a symmetric one.

use super::numbers::Measured;
use super::{Room, View};
use crate::checked::judge_symmetry;
use crate::rules::{Asymmetry, Outcome};
use crate::tile::{Line, RecordTile};
use crate::{Entry, Lanes};

/// Flags the lanes that are too far from their adjoint, and returns the scaled distance.
#[inline(always)]
pub fn check<V: Lanes, E: Entry<Part = V>>(
    n: usize,
    a: View<E>,
    mut room: Room<V>,
) -> (Outcome<V>, V) {
    if E::PARTS == 1 && !a.is_whole() {
        return (Outcome::exact(), V::of(0.0));
    }
    judge_symmetry(
        RecordTile::new(n),
        &mut room.line::<V>(n),
        // The sum of two parts could overflow.
        #[inline(always)]
        |i, j| match a.get_any(i, j) {
            entry if E::PARTS == 1 => entry.extent(),
            entry => entry.widens(V::of(0.0)),
        },
        #[inline(always)]
        |factors: &Line<V>| {
            let mut found = Asymmetry::none();
            for i in 0..n {
                for j in if a.is_whole() { 0 } else { i }..i + usize::from(E::PARTS > 1) {
                    let difference = a.get_any(j, i).conjugate().minus(a.get_any(i, j));
                    found.add(difference.extent(), factors[j], factors[i]);
                }
            }
            found.size()
        },
    )
}
