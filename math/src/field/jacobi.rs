//! What eigenvectors and the SVD share: rotations, sweeps, and the order and signs of the results.
//!
//! A lane that needs no rotation keeps its bits, so no matrix depends on how long its neighbours take.

use super::Size;
use super::numbers::{MaskOf, Measured, count};
use crate::tile::{Grid, Line};
use crate::{Entry, Lanes, Mask};

/// The rotation that makes a Hermitian 2x2 matrix diagonal, by the smaller angle.
#[derive(Clone, Copy)]
pub struct Rotation<E: Entry> {
    cosine: E::Part,
    sine: E,
    /// What the second diagonal entry gains, and the first loses.
    pub shift: E::Part,
}

impl<V: Lanes, E: Entry<Part = V>> Rotation<E> {
    /// That of the matrix with this `diagonal` and this entry above it, or none where it is not `needed`.
    #[inline(always)]
    pub fn new(needed: V::Mask, diagonal: [V; 2], above: E) -> Self {
        let (zero, one, squared) = (V::of(0.0), V::of(1.0), above.squared());
        let half_gap = (diagonal[1] - diagonal[0]) * V::of(0.5);
        let radius = half_gap.mul_add(half_gap, squared).sqrt();
        let (adjacent, diameter) = (half_gap.abs() + radius, radius + radius);
        let scale = one / (diameter * adjacent).sqrt();
        let signed = V::select(needed, V::select(half_gap.less(zero), -scale, scale), zero);
        Self {
            cosine: V::select(needed, adjacent * scale, one),
            sine: above.times_real(signed),
            shift: squared * diameter * signed * signed.abs(),
        }
    }

    /// Turns the entries that a row has in the two columns.
    #[inline(always)]
    pub fn turn(self, x: E, y: E) -> (E, E) {
        let first = self.sine.conjugate().negated().product_plus(y, x.times_real(self.cosine));
        (first, self.sine.product_plus(x, y.times_real(self.cosine)))
    }

    /// Turns two columns.
    #[inline(always)]
    pub fn turn_columns(self, (a, rows): (Grid<E>, usize), p: usize, q: usize) {
        let (mut x, mut y) = (a.column(p), a.column(q));
        for i in 0..rows {
            (x[i], y[i]) = self.turn(x[i], y[i]);
        }
    }
}

/// Shows `rotate` each pair of indices, until it finds no lane that needs it. Returns the lanes that still do.
#[inline(always)]
pub fn sweep<V: Lanes, S: Size>(n: S, mut rotate: impl FnMut(usize, usize) -> V::Mask) -> V::Mask {
    let (mut has_moved, mut sweeps) = (!V::never(), crate::hint::opaque(S::MOST_SWEEPS) as u32);
    while has_moved.any() && sweeps > 0 {
        (has_moved, sweeps) = (V::never(), sweeps - 1);
        n.pairs(
            #[inline(always)]
            |p, q| has_moved = has_moved | rotate(p, q),
        );
    }
    has_moved
}

#[inline(always)]
pub fn set_identity<E: Entry>(mut a: Grid<E>, n: usize) {
    for j in 0..n {
        for i in 0..n {
            a[(i, j)] = if i == j { E::one() } else { E::zero() };
        }
    }
}

/// Sorts the `values` upward, and has `swap` exchange two columns in the lanes where they change places.
#[inline(always)]
pub fn sort<V: Lanes>(
    n: impl Size,
    mut values: Line<V>,
    mut swap: impl FnMut(V::Mask, usize, usize),
) {
    n.pairs(
        #[inline(always)]
        |p, q| {
            let (first, second) = (values[p], values[q]);
            let swaps = second.less(first);
            (values[p], values[q]) =
                (V::blend(swaps, second, first), V::blend(swaps, first, second));
            swap(swaps, p, q);
        },
    );
}

#[inline(always)]
pub fn swap_columns<E: Entry>(mask: MaskOf<E>, (a, rows): (Grid<E>, usize), p: usize, q: usize) {
    let (mut x, mut y) = (a.column(p), a.column(q));
    for i in 0..rows {
        (x[i], y[i]) = (E::pick(mask, y[i], x[i]), E::pick(mask, x[i], y[i]));
    }
}

/// Makes the first largest entry of a unit vector real and positive. Returns the factor that does so.
#[inline(always)]
pub fn fix_phase<V: Lanes, E: Entry<Part = V>>(mut x: Line<E>, n: usize) -> E {
    let (mut largest, mut place) = (x[0], V::of(0.0));
    for i in 1..n {
        let is_larger = largest.squared().less(x[i].squared());
        (largest, place) =
            (E::pick(is_larger, x[i], largest), V::select(is_larger, count(i), place));
    }
    let (magnitude, phase) = largest.polar();
    for i in 0..n {
        x[i] = x[i].product(phase.conjugate());
        if E::PARTS > 1 {
            x[i] = E::pick(place.equals(count(i)), E::from_real(magnitude), x[i]);
        }
    }
    phase.conjugate()
}
