//! The passes over a matrix that scaling makes, down the columns.

use super::storage::{HeapMatrix, HeapVector, position, positions};
use super::tile::ByColumns;
use crate::simd::vector::Vector;
use batchmat_math::Real;
use batchmat_math::rules::{Sizes, line_scale};
use batchmat_math::tile::WorkspaceOf;

/// Vector `w` of a column, with zeros from row n on.
#[inline(always)]
pub fn trimmed<V: Vector>(entries: V, w: usize, n: usize) -> V {
    if w < n / V::LEN {
        return entries;
    }
    V::select(positions::<V>(w).less(position(n)), entries, V::of(0.0))
}

#[inline(always)]
pub fn row_sizes<V: Vector>(
    n: usize,
    a: &HeapMatrix<V>,
    weights: Option<&HeapVector<V>>,
    sizes: &mut HeapVector<V>,
) {
    let sizes = &mut sizes.0[..n.div_ceil(V::LEN)];
    sizes.fill(V::of(0.0));
    for j in 0..n {
        let weight = V::splat(weights.map_or(V::Scalar::ONE, |weights| weights[j]));
        for (size, &entries) in sizes.iter_mut().zip(a.line(j)) {
            *size = if weights.is_some() {
                size.larger(entries.binade() * weight)
            } else {
                size.or_magnitude_of(entries)
            };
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
            work.columns[j] = line_scale(V::Scalar::from_high_word(size.largest_word()));
        }
        let factor = V::splat(work.columns[j]);
        for entries in column {
            *entries = *entries * factor;
        }
    }
}

#[inline(always)]
pub fn unscale<V: Vector>(n: usize, work: &mut WorkspaceOf<ByColumns<V>>) -> Sizes<V::Scalar> {
    let mut sizes = Sizes::<V>::none();
    for j in 0..n {
        let (factor, mut scaled, mut unscaled) = (V::splat(work.rows[j]), V::of(0.0), V::of(0.0));
        let column = &mut work.matrix.line_mut(j)[..n.div_ceil(V::LEN)];
        for (w, (entries, &factors)) in column.iter_mut().zip(&work.columns.0).enumerate() {
            scaled = scaled.or_size_of(trimmed(*entries, w, n));
            *entries = trimmed(*entries * factors * factor, w, n);
            unscaled = unscaled.or_size_of(*entries);
        }
        sizes.add_line(scaled, unscaled, factor);
    }
    let Sizes { scaled, half_scaled: [one, other], unscaled } = sizes;
    Sizes {
        scaled: size_of_lanes(scaled),
        half_scaled: [size_of_lanes(one), size_of_lanes(other)],
        unscaled: size_of_lanes(unscaled),
    }
}

/// The largest of the sizes in the lanes.
#[inline(always)]
pub fn size_of_lanes<V: Vector>(sizes: V) -> V::Scalar {
    Real::from_high_word(sizes.largest_word())
}
