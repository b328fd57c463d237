//! The passes over a matrix that scaling makes, down the columns.

use super::layout::ByColumns;
use super::storage::{Grid, Line, position, positions};
use crate::simd::vector::Vector;
use batchmat_math::dense::{Unscaled, WorkspaceOf};
use batchmat_math::recipe::unit_scale;
use batchmat_math::{Mask, Real};

/// Vector `w` of a column, with zeros from row n on.
#[inline(always)]
fn trimmed<V: Vector>(entries: V, w: usize, n: usize) -> V {
    if w < n / V::LEN {
        return entries;
    }
    V::select(positions::<V>(w).less(position(n)), entries, V::of(0.0))
}

#[inline(always)]
pub fn row_sizes<V: Vector>(
    n: usize,
    a: &Grid<V, true>,
    weights: Option<&Line<V>>,
    sizes: &mut Line<V>,
) {
    let sizes = &mut sizes.0[..n.div_ceil(V::LEN)];
    sizes.fill(V::of(0.0));
    for j in 0..n {
        let weight = V::splat(weights.map_or(V::Scalar::ONE, |weights| weights[j]));
        for (size, &entries) in sizes.iter_mut().zip(a.line(j)) {
            *size = size.larger((entries * weight).binade());
        }
    }
}

#[inline(always)]
pub fn apply<V: Vector>(n: usize, work: &mut WorkspaceOf<ByColumns<V>>, choose_columns: bool) {
    for j in 0..n {
        let column = &mut work.matrix.line_mut(j)[..n.div_ceil(V::LEN)];
        let mut size = V::of(0.0);
        for (w, (entries, &factors)) in column.iter_mut().zip(&work.rows.0).enumerate() {
            *entries = trimmed(*entries * factors, w, n);
            size = size.larger_words(entries.binade());
        }
        if choose_columns {
            work.columns[j] = unit_scale(V::Scalar::from_high_word(size.largest_word()));
        }
        let factor = V::splat(work.columns[j]);
        for entries in column {
            *entries = *entries * factor;
        }
    }
}

#[inline(always)]
pub fn unscale<V: Vector>(n: usize, work: &mut WorkspaceOf<ByColumns<V>>) -> Unscaled<V::Scalar> {
    let zero = V::of(0.0);
    let (mut largest, mut probe) = (zero, zero);
    for j in 0..n {
        let factor = V::splat(work.rows[j]);
        let column = &mut work.matrix.line_mut(j)[..n.div_ceil(V::LEN)];
        for (w, (entries, &factors)) in column.iter_mut().zip(&work.columns.0).enumerate() {
            largest = largest.larger(trimmed(entries.abs(), w, n));
            *entries = trimmed(*entries * factors * factor, w, n);
            // Zero times an infinity or a NaN is NaN, which a maximum could drop.
            probe = probe.or_bits(*entries * zero);
        }
    }
    Unscaled { largest: largest.largest(), finite: !(!probe.equals(zero)).any() }
}
