//! The fast path's choice of factors, in exponents, which no range limits.

use super::wide::{largest_row, spread, strips};
use super::{Careful, Records};
use crate::Lanes;
use crate::group::Group;
use crate::rules::{diagonal_scale, exponent, is_positive_normal, times_power_of_two};
use crate::tile::Line;

/// The exponent of zero.
pub(super) const NONE: f64 = -1e6;

/// The exponent of an entry, or [`NONE`].
#[inline(always)]
pub(super) fn exponent_or_none<V: Lanes>(entry: V) -> V {
    V::select(entry.equals(V::of(0.0)), V::of(NONE), exponent(entry))
}

impl<V: Lanes<Scalar = f64>, S: Lanes<Scalar = f64>, G: Group> Careful<V, S, G> {
    /// Loads and scales the matrix, and returns the lanes that have no zero column.
    #[inline(always)]
    pub(super) fn load(self, records: &impl Records<V>) -> V::Mask {
        let Self { group, n, pitch, scaled: mut b, mut rows, mut columns, .. } = self;
        let ([mut diagonal, ..], mut fits, mut nonzero) = (self.real, !V::never(), !V::never());
        for i in group.each(0..n) {
            for j in 0..n {
                b[j * pitch + i] = records.get(0, i, j);
            }
            diagonal[i] = exponent(diagonal_scale(b[i * pitch + i].abs()));
            fits = fits & is_positive_normal(b[i * pitch + i]);
        }
        // The padding of a strip gets zeros, which are harmless exponents.
        self.afresh().row_sizes(b, rows);
        for i in group.each(0..n) {
            rows[i] = -exponent(rows[i]);
        }
        for j in group.each(0..n) {
            let (column, [mut by_rows, mut by_diagonal]) =
                (strips::<V, S>(b.from(j * pitch)), [S::of(NONE); 2]);
            for s in 0..self.strips {
                let own = exponent_or_none(column[s]);
                by_rows = by_rows.larger(own + strips(rows)[s]);
                by_diagonal = by_diagonal.larger(S::select(
                    own.equals(S::of(NONE)),
                    own,
                    own + strips(diagonal)[s],
                ));
            }
            let by_rows = largest_row::<V, S>(by_rows);
            let has_entry = V::of(NONE / 2.0).less(by_rows);
            columns[j] = V::select(has_entry, -by_rows, V::of(0.0));
            nonzero = nonzero & has_entry;
            fits = fits & (largest_row::<V, S>(by_diagonal) + diagonal[j]).less(V::of(1.0));
        }
        let fits = group.everywhere::<V>(fits);
        for i in group.each(0..n) {
            rows[i] = V::blend(fits, diagonal[i], rows[i]);
            columns[i] = V::blend(fits, diagonal[i], columns[i]);
        }
        self.afresh().rescale(b, [rows, columns], b);
        group.everywhere::<V>(nonzero)
    }

    /// Writes `from` to `to`, times 2 to the powers of its rows and of its columns.
    #[inline(always)]
    pub(super) fn rescale(self, from: Line<V>, [rows, columns]: [Line<V>; 2], to: Line<V>) {
        let (from, mut to) = (strips::<V, S>(from), strips::<V, S>(to));
        for s in self.group.each(0..self.strips) {
            let row = strips::<V, S>(rows)[s];
            for j in 0..self.n {
                let e = j * self.strip_pitch() + s;
                to[e] = times_power_of_two(from[e], row + spread::<V, S>(columns[j]));
            }
        }
    }

    /// Writes the size of each row of `matrix`.
    #[inline(always)]
    pub(super) fn row_sizes(self, matrix: Line<V>, sizes: Line<V>) {
        for s in self.group.each(0..self.strips) {
            let mut size = S::of(0.0);
            for j in 0..self.n {
                size = size.or_size_of(strips(matrix)[j * self.strip_pitch() + s]);
            }
            strips(sizes)[s] = size;
        }
    }
}
