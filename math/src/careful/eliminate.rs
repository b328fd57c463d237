//! Gauss-Jordan elimination in the wide type, and its residual.

use super::Careful;
use super::wide::{Wide, spread, strips};
use crate::Lanes;
use crate::element::Element;
use crate::group::Group;
use crate::linalg::Determinant;
use crate::rules::{exponent, smallest_safe};
use crate::tile::{Line, index};

/// Pairs pivot completely once an entry has grown to this. Until then, swapping only rows keeps more
/// of a sparse matrix's zeros.
const MOST_GROWTH: f64 = 1024.0;
const BOOST: f64 = (1u128 << 120) as f64;

impl<V: Lanes<Scalar = f64>, S: Lanes<Scalar = f64>, G: Group> Careful<V, S, G> {
    /// Inverts the scaled matrix. Returns the input's determinant, and the lanes with a zero pivot.
    #[inline(always)]
    pub(super) fn invert<W: Element<Real = V>>(self) -> (Determinant<V>, V::Mask) {
        let Self { group, n, pitch, real: [mut row_swaps, mut column_swaps, ..], .. } = self;
        let (y, mut determinant, mut singular) =
            (Wide::<W>::new(self.inverse), Determinant::<V>::one(), V::never());
        for s in group.each(0..self.strips) {
            for e in (0..n).map(|j| j * self.strip_pitch() + s) {
                y.strips::<S>().set(e, Element::from_real(strips(self.scaled)[e]));
            }
        }
        for k in 0..n {
            let mut column = index(k);
            if W::IS_PAIR {
                column = self.afresh().choose_column(k);
                self.afresh().swap(y, k, column, [pitch, 1]);
            }
            let (size, row) = self.search(k, y.high.from(k * pitch));
            self.afresh().swap(y, k, row, [1, pitch]);
            for _ in group.each(0..1) {
                (row_swaps[k], column_swaps[k]) = (row, column);
            }

            // The boost keeps the reciprocal of a subnormal pivot, and so the determinant, in range.
            let boost = V::select(size.less(smallest_safe()), V::of(BOOST), V::of(1.0));
            let pivot = y.get(k * pitch + k).scaled(boost);
            singular = singular | !V::of(0.0).less(size);
            let signed = V::select(row.equals(index(k)), pivot.rounded(), -pivot.rounded());
            determinant.multiply(V::select(column.equals(index(k)), signed, -signed));
            determinant.exponent =
                determinant.exponent - (self.rows[k] + self.columns[k] + exponent(boost));
            self.afresh().step(k, pivot, boost);
        }
        // Swaps of the input's rows are swaps of the inverse's columns, in reverse order.
        for k in (0..n).rev() {
            self.afresh().swap(y, k, row_swaps[k], [pitch, 1]);
            if W::IS_PAIR {
                self.afresh().swap(y, k, column_swaps[k], [1, pitch]);
            }
        }
        (determinant, singular)
    }

    /// Replaces column `k` by a column of the inverse, given its pivot times `boost`.
    #[inline(always)]
    fn step<W: Element<Real = V>>(self, k: usize, pivot: W, boost: V) {
        let (y, [multipliers, tops]) =
            (Wide::<W>::new(self.inverse), self.wide.map(Wide::<W>::new));
        let (reciprocal, column) = (pivot.reciprocal(), y.from(k * self.pitch).strips::<S>());
        for s in self.group.each(0..self.strips) {
            // The correction makes a quotient exact where it can be, so equal rows cancel.
            let (entry, reciprocal) =
                (column.get(s).scaled(spread::<V, S>(boost)), spread::<W, S>(reciprocal));
            let quotient = entry.times(reciprocal);
            let rest = (-quotient).times_plus(spread::<W, S>(pivot), entry);
            multipliers.strips::<S>().set(s, -rest.times_plus(reciprocal, quotient));
            column.set(s, Element::from_real(S::of(0.0)));
        }
        // The pivot row makes way, and comes back divided.
        for j in self.group.each(0..self.n) {
            tops.set(j, y.get(j * self.pitch + k));
            y.set(j * self.pitch + k, W::from_real(V::of(0.0)));
        }
        for _ in self.group.each(0..1) {
            tops.set(k, W::from_real(V::of(1.0)));
            multipliers.set(k, reciprocal.scaled(boost));
        }
        self.afresh().add_outer_product(y, multipliers, tops);
    }

    /// The column of step `k`: its own, unless another has grown too far.
    #[inline(always)]
    fn choose_column(self, k: usize) -> V {
        let [_, _, mut sizes, ..] = self.real;
        for j in self.group.each(k..self.n) {
            let (column, mut size) = (self.inverse[0].from(j * self.pitch), V::of(0.0));
            for i in k..self.n {
                size = size.or_size_of(column[i]);
            }
            sizes[j] = size;
        }
        let (size, widest) = self.search(k, sizes);
        V::select(size.less(V::of(MOST_GROWTH)), index(k), widest)
    }

    /// The largest magnitude of `line` from `first` on, and its first place.
    #[inline(always)]
    fn search(self, first: usize, line: Line<V>) -> (V, V) {
        let (mut size, mut place) = (line[first].abs(), index(first));
        for i in first + 1..self.n {
            place = V::select(size.less(line[i].abs()), index(i), place);
            size = V::select(size.less(line[i].abs()), line[i].abs(), size);
        }
        (size, place)
    }

    /// Swaps line `first` with the `other` of each lane. Lines and their entries have these strides.
    #[inline(always)]
    fn swap<W: Element<Real = V>>(
        self,
        y: Wide<W>,
        first: usize,
        other: V,
        [across, along]: [usize; 2],
    ) {
        let lanes: &[f64] = bytemuck::cast_slice(core::slice::from_ref(&other));
        self.group.sync();
        // Whichever are fewer are visited: the later lines, or the lanes.
        let by_lanes = lanes.len() < self.n - first;
        for turn in 0..if by_lanes { lanes.len() } else { self.n - first - 1 } {
            let line = if by_lanes {
                (lanes[turn] as u32 as usize).min(self.n - 1)
            } else {
                first + 1 + turn
            };
            let hit = if by_lanes {
                lane_indices::<V>().equals(index(turn))
            } else {
                other.equals(index(line))
            };
            for e in self.group.share(0..self.n) {
                let (here, there) = (first * across + e * along, line * across + e * along);
                let (one, other) = (y.get(here), y.get(there));
                y.set(here, W::choose(hit, other, one));
                y.set(there, W::choose(hit, one, other));
            }
        }
        self.group.sync();
    }

    /// Forms I - Y B.
    #[inline(always)]
    pub(super) fn form_residual<W: Element<Real = V>>(self) {
        let (Self { n, pitch, scaled: b, residual, .. }, y) = (self, Wide::<W>::new(self.inverse));
        if !W::IS_PAIR {
            self.afresh().multiply_matrices(residual, y.high, b);
        }
        for j in 0..n {
            let (column, one) = (
                Wide::<W>::new([residual.from(j * pitch), self.wide[0][1]]),
                W::from_real(V::of(1.0)),
            );
            if W::IS_PAIR {
                self.afresh().multiply::<W, 1>(
                    (column, false),
                    #[inline(always)]
                    |e| y.strips::<S>().get(e),
                    #[inline(always)]
                    |k, _| W::from_real(-b[j * pitch + k]),
                );
            }
            for _ in self.group.each(0..1) {
                column.set(j, one.times_plus(one, column.get(j)));
            }
        }
    }

    /// Adds (I - Y B) Y to Y in `f64`, which undoes what poor scaling has cost.
    #[inline(always)]
    pub(super) fn refine(self) {
        self.afresh().multiply_matrices(self.inverse[1], self.residual, self.inverse[0]);
        let [mut y, negated] = self.inverse.map(strips::<V, S>);
        for s in self.group.each(0..self.strips) {
            for e in (0..self.n).map(|j| j * self.strip_pitch() + s) {
                y[e] = y[e] - negated[e];
            }
        }
    }
}

/// Each lane's own index.
#[inline(always)]
fn lane_indices<V: Lanes<Scalar = f64>>() -> V {
    let mut indices = V::of(0.0);
    for (lane, index) in
        bytemuck::cast_slice_mut(core::slice::from_mut(&mut indices)).iter_mut().enumerate()
    {
        *index = lane as f64;
    }
    indices
}
