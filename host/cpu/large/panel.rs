//! Applies the steps of a panel to the rest of the matrix, a slice of columns at a time.

use super::storage::{position, positions, size_of_lanes, trimmed};
use super::update::{PATCH_LINES, update};
use crate::simd::float_mode::DefaultFloatMode;
use crate::simd::vector::{MAX_LEN, Vector, scalars, scalars_mut, transpose, with_features};
use batchmat_math::tile::Line;
use batchmat_math::{Lanes, Real};
use rayon::prelude::*;
use std::ops::Range;

/// The columns that take a panel's swaps and then its steps while they are in the cache.
const SLICE: usize = 3 * MAX_LEN;
/// The entries from which the rest of a matrix is worth sharing among threads.
const LEAST_SHARED: usize = 1 << 17;

/// Every line is `pitch` vectors, of which those of `rows` change.
pub struct Panel<'a, V> {
    pub n: usize,
    pub pitch: usize,
    pub steps: Range<usize>,
    pub rows: Range<usize>,
    /// A line for each step.
    pub multipliers: &'a [V],
    /// The row that each step has swapped with its own.
    pub partners: &'a [usize],
}

impl<V: Vector> Panel<'_, V> {
    /// Updates the `columns` from `first` on, and returns the size of their pivot rows. `tops` is room for those.
    ///
    /// # Safety
    /// The CPU supports `V`.
    pub unsafe fn apply(
        &self,
        columns: &mut [V],
        first: usize,
        tops: &mut [V],
        has_threads: bool,
    ) -> V::Scalar {
        if first == self.n {
            return V::Scalar::ZERO;
        }
        let (columns, len) = (&mut columns[first * self.pitch..], SLICE * self.pitch);
        let apply = |tops: &mut [V], (index, slice)| {
            // SAFETY: the caller has checked the CPU.
            unsafe { with_features!(V, self.apply_to(slice, first + index * SLICE, tops)) }
        };
        if !has_threads || (self.n - first) * self.rows.len() * V::LEN < LEAST_SHARED {
            let sizes = columns.chunks_mut(len).enumerate().map(|slice| apply(tops, slice));
            return sizes.fold(V::Scalar::ZERO, Lanes::or_size_of);
        }
        let sizes = columns.par_chunks_mut(len).enumerate().map_init(
            || bytemuck::zeroed_vec(tops.len()),
            |tops, slice| {
                let _mode = DefaultFloatMode::enter();
                apply(tops, slice)
            },
        );
        sizes.reduce(|| V::Scalar::ZERO, Lanes::or_size_of)
    }

    #[inline(always)]
    fn apply_to(&self, slice: &mut [V], first: usize, tops: &mut [V]) -> V::Scalar {
        let (pitch, len) = (self.pitch, SLICE.min(self.n - first));
        self.gather_tops(slice, first..first + len, tops);
        let growth = self.finish_tops(tops, len);
        let targets = &mut slice[..len.next_multiple_of(PATCH_LINES) * pitch];
        let sources = &self.multipliers[..self.steps.len() * pitch];
        // SAFETY: see `Vector`.
        unsafe { update(targets, sources, scalars(tops), pitch, self.rows.clone()) };
        size_of_lanes(growth)
    }

    /// Makes the swaps in the `slice`, which holds these `columns`, and copies the pivot rows there.
    #[inline(always)]
    fn gather_tops(&self, slice: &mut [V], columns: Range<usize>, tops: &mut [V]) {
        let (pitch, stride, steps) = (self.pitch, self.pitch * V::LEN, &self.steps);
        // SAFETY: the rows are within each of these lines.
        let mut entries =
            unsafe { Line::new(scalars_mut(&mut slice[..columns.len() * pitch]).as_mut_ptr()) };
        for (k, &row) in steps.clone().zip(self.partners) {
            for j in 0..columns.len() {
                (entries[j * stride + k], entries[j * stride + row]) =
                    (entries[j * stride + row], entries[j * stride + k]);
            }
        }
        // The panel's own columns make way for those of the identity.
        for j in steps.start.max(columns.start)..steps.end.min(columns.end) {
            for (w, entries) in slice[(j - columns.start) * pitch..][..pitch].iter_mut().enumerate()
            {
                *entries = V::select(positions::<V>(w).equals(position(j)), V::of(1.0), V::of(0.0));
            }
        }
        for group in 0..columns.len().div_ceil(V::LEN) {
            let lines = &slice[group * V::LEN * pitch..][..V::LEN * pitch];
            for part in 0..steps.len().div_ceil(V::LEN) {
                let mut tile = [V::zeroed(); MAX_LEN];
                for j in 0..V::LEN {
                    tile[j] = lines[j * pitch + steps.start / V::LEN + part];
                }
                let tile = transpose(tile);
                for p in 0..V::LEN {
                    tops[(part * V::LEN + p) * pitch + group] = tile[p];
                }
            }
        }
    }

    /// Applies to each pivot row the panel's steps before its own, and returns the size of its `len` entries.
    #[inline(always)]
    fn finish_tops(&self, tops: &mut [V], len: usize) -> V {
        let (pitch, steps, vectors, mut growth) =
            (self.pitch, &self.steps, len.div_ceil(V::LEN), V::of(0.0));
        let multipliers = &scalars(self.multipliers)[steps.start..];
        for first in (0..steps.len()).step_by(PATCH_LINES) {
            let (done, rest) = tops.split_at_mut(first * pitch);
            let tile = &mut rest[..PATCH_LINES * pitch];
            if first > 0 {
                // SAFETY: see `Vector`.
                unsafe { update(tile, done, &multipliers[first..], pitch, 0..vectors) };
            }
            for w in 0..vectors {
                let mut tops: [V; PATCH_LINES] = std::array::from_fn(|q| tile[q * pitch + w]);
                for q in 0..PATCH_LINES {
                    let links = &multipliers[(first + q) * pitch * V::LEN + first..][..PATCH_LINES];
                    for i in q + 1..PATCH_LINES {
                        tops[i] = tops[q].mul_add(V::splat(links[i]), tops[i]);
                    }
                    tile[q * pitch + w] = tops[q];
                    if first + q < steps.len() {
                        growth = growth.or_size_of(trimmed(tops[q], w, len));
                    }
                }
            }
        }
        growth
    }
}
