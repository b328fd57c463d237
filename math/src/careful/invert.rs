//! Gauss-Jordan elimination in the wide type, and its residual.

use super::{Careful, elements, is_pair};
use crate::element::Element;
use crate::group::Group;
use crate::linalg::Determinant;
use crate::rules::{exponent, smallest_safe};
use crate::tile::{Line, index};
use crate::{Lanes, Mask};

/// Pairs pivot completely once an entry has grown to this. Until then, swapping only rows keeps more
/// of a sparse matrix's zeros.
const MOST_GROWTH: f64 = 1024.0;
const BOOST: f64 = (1u128 << 120) as f64;

impl<V: Lanes<Scalar = f64>, G: Group> Careful<V, G> {
    /// Inverts the scaled matrix. Returns the input's determinant, and the lanes with a zero pivot.
    #[inline(always)]
    pub(super) fn invert<W: Element<Real = V>>(self) -> (Determinant<V>, V::Mask) {
        let Self { group, n, real: [mut row_swaps, mut column_swaps, mut sizes, ..], .. } = self;
        let (mut y, mut multipliers) = (elements::<W>(self.inverse), elements::<W>(self.wide[0]));
        let (zero, one) = (W::from_real(V::of(0.0)), W::from_real(V::of(1.0)));
        let (mut determinant, mut singular) = (Determinant::<V>::one(), V::never());
        group.sync();
        for e in group.share(0..n * n) {
            y[e] = W::from_real(self.scaled[e]);
        }
        for k in 0..n {
            let mut column = index(k);
            if const { is_pair::<W>() } {
                for j in group.each(k..n) {
                    let mut size = V::of(0.0);
                    for i in k..n {
                        size = size.or_size_of(y[j * n + i].rounded());
                    }
                    sizes[j] = size;
                }
                let (size, widest) = self.search(k, sizes);
                column = V::select(size.less(V::of(MOST_GROWTH)), column, widest);
                self.swap(y, k, column, [n, 1]);
            }
            group.sync();
            let (size, row) = self.search(k, y.from(k * n));
            self.swap(y, k, row, [1, n]);
            // The boost keeps the reciprocal of a subnormal pivot, and so the determinant, in range.
            let boost = V::select(size.less(smallest_safe()), V::of(BOOST), V::of(1.0));
            let pivot = y[k * n + k].scaled(boost);
            let reciprocal = pivot.reciprocal();
            singular = singular | !V::of(0.0).less(size);
            let signed = V::select(row.equals(index(k)), pivot.rounded(), -pivot.rounded());
            determinant.multiply(V::select(column.equals(index(k)), signed, -signed));
            determinant.exponent = determinant.exponent - exponent(boost);
            determinant.exponent = determinant.exponent - (self.rows[k] + self.columns[k]);

            for i in group.each(0..n) {
                // The correction makes a quotient exact where it can be, so equal rows cancel.
                let entry = y[k * n + i].scaled(boost);
                let quotient = entry.times(reciprocal);
                multipliers[i] =
                    -(-quotient).times_plus(pivot, entry).times_plus(reciprocal, quotient);
                y[k * n + i] = zero;
                if i == k {
                    (multipliers[k], y[k * n + k], row_swaps[k], column_swaps[k]) =
                        (zero, one, row, column);
                }
            }
            for j in 0..n {
                let (mut column, top) = (y.from(j * n), y[j * n + k]);
                for i in group.share(0..n) {
                    // Other workers are reading the pivot row.
                    if group.workers() == 1 || i != k {
                        column[i] = multipliers[i].times_plus(top, column[i]);
                    }
                }
            }
            for j in group.each(0..n) {
                y[j * n + k] = y[j * n + k].times(reciprocal).scaled(boost);
            }
        }
        // Swaps of the input's rows are swaps of the inverse's columns, in reverse order.
        for k in (0..n).rev() {
            self.swap(y, k, row_swaps[k], [n, 1]);
            if const { is_pair::<W>() } {
                self.swap(y, k, column_swaps[k], [1, n]);
            }
        }
        (determinant, singular)
    }

    /// The largest magnitude of `line` from `first` on, and its first place.
    #[inline(always)]
    fn search<W: Element<Real = V>>(self, first: usize, line: Line<W>) -> (V, V) {
        let (mut size, mut place) = (line[first].rounded().abs(), index(first));
        for i in first + 1..self.n {
            let better = size.less(line[i].rounded().abs());
            size = V::select(better, line[i].rounded().abs(), size);
            place = V::select(better, index(i), place);
        }
        (size, place)
    }

    /// Swaps line `first` with the `other` of each lane. Lines and their entries have these strides.
    #[inline(always)]
    fn swap<W: Element<Real = V>>(
        self,
        mut y: Line<W>,
        first: usize,
        other: V,
        [across, along]: [usize; 2],
    ) {
        self.group.sync();
        for line in first + 1..self.n {
            let hit = other.equals(index(line));
            if hit.any() {
                for e in self.group.share(0..self.n) {
                    let (here, there) = (first * across + e * along, line * across + e * along);
                    (y[here], y[there]) =
                        (W::choose(hit, y[there], y[here]), W::choose(hit, y[here], y[there]));
                }
            }
        }
        self.group.sync();
    }

    /// Forms I - Y B.
    #[inline(always)]
    pub(super) fn form_residual<W: Element<Real = V>>(self) {
        let Self { group, n, scaled: b, mut residual, .. } = self;
        let sums = elements::<W>(self.wide[0]);
        for j in 0..n {
            self.multiply(
                sums,
                #[inline(always)]
                |i| W::from_real(V::of(f64::from(u8::from(i == j)))),
                (elements::<W>(self.inverse), core::convert::identity),
                #[inline(always)]
                |k| W::from_real(-b[j * n + k]),
            );
            for i in group.share(0..n) {
                residual[j * n + i] = sums[i].rounded();
            }
        }
    }

    /// Adds (I - Y B) Y to Y, which undoes what poor scaling has cost.
    #[inline(always)]
    pub(super) fn refine(self) {
        let Self { group, n, inverse: mut y, wide: [correction, _], .. } = self;
        for j in 0..n {
            self.multiply(
                correction,
                #[inline(always)]
                |_| V::of(0.0),
                (self.residual, core::convert::identity),
                #[inline(always)]
                |k| y[j * n + k],
            );
            for i in group.share(0..n) {
                y[j * n + i] = y[j * n + i] + correction[i];
            }
        }
    }
}
