//! The fast path's choice of factors, in exponents, which no range limits.

use super::{Careful, Records};
use crate::Lanes;
use crate::group::Group;
use crate::rules::{diagonal_scale, exponent, is_positive_normal, times_power_of_two};

/// The exponent of zero.
pub(super) const NONE: f64 = -1e6;

/// The exponent of an entry, or [`NONE`].
#[inline(always)]
pub(super) fn exponent_or_none<V: Lanes>(entry: V) -> V {
    V::select(entry.equals(V::of(0.0)), V::of(NONE), exponent(entry))
}

impl<V: Lanes<Scalar = f64>, G: Group> Careful<V, G> {
    /// Loads and scales the matrix, and returns the lanes that have no zero column.
    #[inline(always)]
    pub(super) fn load(self, records: &impl Records<V>) -> V::Mask {
        let Self {
            group, n, scaled: mut b, mut rows, mut columns, real: [mut diagonal, ..], ..
        } = self;
        let (mut fits, mut nonzero) = (!V::never(), !V::never());
        for i in group.each(0..n) {
            let mut size = V::of(0.0);
            for j in 0..n {
                b[j * n + i] = records.get(0, i, j);
                size = size.or_size_of(b[j * n + i]);
            }
            (rows[i], diagonal[i]) =
                (-exponent(size), exponent(diagonal_scale(b[i * n + i].abs())));
            fits = fits & is_positive_normal(b[i * n + i]);
        }
        for j in group.each(0..n) {
            let [mut by_rows, mut by_diagonal] = [V::of(NONE); 2];
            for i in 0..n {
                let own = exponent_or_none(b[j * n + i]);
                by_rows = by_rows.larger(own + rows[i]);
                by_diagonal = by_diagonal.larger(own + diagonal[i]);
            }
            let has_entry = V::of(NONE / 2.0).less(by_rows);
            columns[j] = V::select(has_entry, -by_rows, V::of(0.0));
            nonzero = nonzero & has_entry;
            fits = fits & (by_diagonal + diagonal[j]).less(V::of(1.0));
        }
        let fits = group.everywhere::<V>(fits);
        for i in group.each(0..n) {
            rows[i] = V::blend(fits, diagonal[i], rows[i]);
            columns[i] = V::blend(fits, diagonal[i], columns[i]);
        }
        for j in 0..n {
            let column = columns[j];
            for i in group.share(0..n) {
                b[j * n + i] = times_power_of_two(b[j * n + i], rows[i] + column);
            }
        }
        group.everywhere::<V>(nonzero)
    }
}
