//! Blocked Cholesky factors, laid out as in `linalg/cholesky.rs`, and the inverse from them.
//!
//! The steps of a panel of columns are made on it alone. The rest then takes them all in one pass.

use super::storage::{Room, position, positions, trimmed};
use super::update::{PATCH_LINES, update};
use crate::simd::prefetch::fetch;
use crate::simd::vector::{MAX_LEN, Vector, scalars, with_features};
use batchmat_math::Real;
use std::ops::Range;

/// The columns of a panel. They are whole vectors of any width.
const PANEL: usize = MAX_LEN;

/// Every line is `pitch` vectors.
struct Panel<'a, V> {
    n: usize,
    pitch: usize,
    steps: Range<usize>,
    /// The vectors of a line that hold the rows of those steps.
    corner: Range<usize>,
    columns: &'a mut [V],
    /// For each step, the column that others gain multiples of.
    sources: &'a mut [V],
    /// For each step, those multiples.
    factors: &'a mut [V],
}

/// # Safety
/// The CPU supports `V`.
#[inline(never)]
pub unsafe fn factor<V: Vector>(
    n: usize,
    mut matrix: Room<'_, V>,
    diagonal: &mut [V],
    pivots: &mut [V::Scalar],
) {
    // SAFETY: the caller has checked the CPU.
    unsafe {
        with_features!(V, {
            for first in (0..n).step_by(PANEL) {
                (first..n.min(first + PANEL)).for_each(|k| fetch(&matrix.ahead, k));
                let mut panel = Panel::new(&mut matrix, n, first);
                let links = panel.factor_corner(diagonal, pivots);
                panel.factor_rest(&links, diagonal);
                let (later, above) = (panel.steps.end..n, 0..panel.corner.end);
                panel.clear_corner_rows(later.clone());
                panel.add_to(later.clone(), above);
                panel.add_to_lower(later);
            }
        })
    }
}

/// # Safety
/// The CPU supports `V`.
#[inline(never)]
pub unsafe fn multiply_out<V: Vector>(n: usize, mut matrix: Room<'_, V>) {
    // SAFETY: the caller has checked the CPU.
    unsafe {
        with_features!(V, {
            for first in (0..n).step_by(PANEL) {
                let mut panel = Panel::new(&mut matrix, n, first);
                panel.take_inverse_columns();
                panel.clear_corner_rows(0..panel.steps.end);
                panel.add_to_lower(0..panel.steps.end);
            }
        })
    }
}

impl<'a, V: Vector> Panel<'a, V> {
    #[inline(always)]
    fn new(matrix: &'a mut Room<'_, V>, n: usize, first: usize) -> Self {
        let (pitch, steps) = (matrix.pitch, first..n.min(first + PANEL));
        let (sources, factors) = matrix.spare.split_at_mut(PANEL * pitch);
        let corner = first / V::LEN..steps.end.div_ceil(V::LEN);
        Self { n, pitch, steps, corner, columns: matrix.lines, sources, factors }
    }

    /// Makes the steps on their own rows. Returns each step's column there, from the reciprocal of its
    /// pivot on.
    #[inline(always)]
    fn factor_corner(
        &mut self,
        diagonal: &mut [V],
        pivots: &mut [V::Scalar],
    ) -> [[V::Scalar; PANEL]; PANEL] {
        let (pitch, Range { start, end }, zero) = (self.pitch, self.steps.clone(), V::of(0.0));
        let mut links = [[V::Scalar::ZERO; PANEL]; PANEL];
        for (p, k) in (start..end).enumerate() {
            links[p] =
                *scalars(&self.columns[k * pitch..])[start..].first_chunk().expect("padding");
            pivots[k] = links[p][p];
            links[p][p] = V::Scalar::ONE / pivots[k];
            let (reciprocal, here) = (V::splat(links[p][p]), position::<V>(k));
            for w in self.corner.clone() {
                let (is_pivot, is_below) =
                    (positions::<V>(w).equals(here), here.less(positions(w)));
                let given = trimmed(self.columns[k * pitch + w], w, self.n);
                let entry = V::select(is_pivot, V::of(1.0), given);
                let multiplier = entry * -reciprocal;
                let sum = (-multiplier).mul_add(entry, diagonal[w]);
                diagonal[w] = V::select(is_pivot | is_below, reciprocal, sum);
                let kept = V::select(is_pivot, reciprocal, entry);
                self.columns[k * pitch + w] = V::select(is_below, multiplier, kept);
                self.sources[p * pitch + w] = V::select(is_below, zero, multiplier);
                for j in k + 1..end {
                    let target = &mut self.columns[j * pitch + w];
                    let link = V::splat(links[p][j - start]);
                    *target = multiplier.mul_add(link, V::select(is_pivot, zero, *target));
                }
            }
        }
        links
    }

    /// Makes the steps on the panel's other rows.
    #[inline(always)]
    fn factor_rest(&mut self, links: &[[V::Scalar; PANEL]; PANEL], diagonal: &mut [V]) {
        let (pitch, start) = (self.pitch, self.steps.start);
        let columns = &mut self.columns[start * pitch..][..PANEL * pitch];
        for w in (0..self.corner.start).chain(self.corner.end..self.n.div_ceil(V::LEN)) {
            let (mut entries, is_above) = ([V::of(0.0); PANEL], w < self.corner.start);
            for p in 0..self.steps.len() {
                let mut entry = trimmed(columns[p * pitch + w], w, self.n);
                for q in 0..p {
                    entry = entries[q].mul_add(V::splat(links[q][p]), entry);
                }
                entries[p] = entry * -V::splat(links[p][p]);
                (self.sources[p * pitch + w], self.factors[p * pitch + w]) = (entries[p], entry);
                columns[p * pitch + w] = if is_above { entry } else { entries[p] };
                if is_above {
                    diagonal[w] = (-entries[p]).mul_add(entry, diagonal[w]);
                }
            }
        }
    }

    /// Copies the panel's columns of W, with ones on the diagonal, and divides a copy by the pivots.
    #[inline(always)]
    fn take_inverse_columns(&mut self) {
        let pitch = self.pitch;
        for (p, k) in self.steps.clone().enumerate() {
            let (column, here) = (&self.columns[k * pitch..][..pitch], position::<V>(k));
            let reciprocal = V::splat(scalars(column)[k]);
            for w in 0..(self.steps.start + PANEL) / V::LEN {
                let unit = V::select(positions::<V>(w).equals(here), V::of(1.0), V::of(0.0));
                let entry = V::select(positions::<V>(w).less(here), column[w], unit);
                self.sources[p * pitch + w] = entry * reciprocal;
                self.factors[p * pitch + w] = entry;
            }
        }
    }

    #[inline(always)]
    fn clear_corner_rows(&mut self, columns: Range<usize>) {
        for j in columns {
            self.columns[j * self.pitch..][self.steps.start / V::LEN..][..PANEL / V::LEN]
                .fill(V::of(0.0));
        }
    }

    /// Applies the steps to these `vectors` of `columns`, which start on a panel.
    #[inline(always)]
    fn add_to(&mut self, columns: Range<usize>, vectors: Range<usize>) {
        if !columns.is_empty() {
            let (pitch, end) = (self.pitch, columns.end.next_multiple_of(PATCH_LINES));
            let targets = &mut self.columns[columns.start * pitch..end * pitch];
            let sources = &self.sources[..self.steps.len() * pitch];
            // SAFETY: see `Vector`.
            unsafe {
                update(targets, sources, &scalars(self.factors)[columns.start..], pitch, vectors)
            };
        }
    }

    /// Applies the steps to the lower triangle of the square on these `indices`.
    #[inline(always)]
    fn add_to_lower(&mut self, indices: Range<usize>) {
        for first in indices.clone().step_by(PANEL) {
            let vectors = first / V::LEN..indices.end.div_ceil(V::LEN);
            self.add_to(first..indices.end.min(first + PANEL), vectors);
        }
    }
}
