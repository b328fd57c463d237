//! Blocked elimination with row swaps, to an inverse or to LU factors.
//!
//! The steps of a narrow panel of columns are made in a copy, which leaves their multipliers. The
//! rest of the matrix then takes them all in one pass. Each entry still gets one fused update per
//! step, in order, so the bits depend neither on the panel's width nor on the vector's.

use super::storage::{HeapVector, add_multiple, position, positions, size_of_lanes, trimmed};
use super::tile::ByColumns;
use super::update::{PATCH_LINES, update};
use crate::simd::vector::{MAX_LEN, Vector, scalars, scalars_mut, transpose, with_features};
use batchmat_math::linalg::Goal;
use batchmat_math::tile::WorkspaceOf;
use batchmat_math::{Lanes, Real};
use std::ops::Range;

/// Panels start on a vector.
const WIDEST_PANEL: usize = 2 * MAX_LEN;

/// The columns that take a panel's swaps and then its steps while they are in the cache.
const SLICE: usize = 3 * MAX_LEN;

/// The steps of a panel. A wider one costs more itself, but saves passes over a large matrix.
pub fn panel_width(n: usize) -> usize {
    if n <= 192 { MAX_LEN } else { WIDEST_PANEL }
}

/// Every line is `pitch` vectors.
struct Elimination<'a, V: Vector> {
    goal: Goal,
    n: usize,
    pitch: usize,
    columns: &'a mut [V],
    /// For each step of the panel, its column and then its multipliers.
    multipliers: &'a mut [V],
    /// For each step of the panel, its pivot row.
    tops: &'a mut [V],
    swaps: &'a mut HeapVector<V>,
    pivots: &'a mut HeapVector<V>,
    /// The size of U so far. For an inverse it takes in entries of L⁻¹ too, which can only add to it.
    growth: V,
}

/// # Safety
/// The CPU supports `V`.
#[inline(never)]
pub unsafe fn run<V: Vector>(
    goal: Goal,
    n: usize,
    work: &mut WorkspaceOf<ByColumns<V>>,
) -> V::Scalar {
    let (columns, pitch) = (&mut work.matrix.lines, work.matrix.pitch);
    let (multipliers, tops) = work.matrix.spare.split_at_mut(panel_width(n) * pitch);
    let elimination = Elimination {
        goal,
        n,
        pitch,
        columns,
        multipliers,
        tops,
        swaps: &mut work.swaps,
        pivots: &mut work.scratch[2],
        growth: V::of(0.0),
    };
    // SAFETY: the caller has checked the CPU.
    unsafe { with_features!(V, elimination.run()) }
}

impl<V: Vector> Elimination<'_, V> {
    #[inline(always)]
    fn run(mut self) -> V::Scalar {
        let (n, pitch) = (self.n, self.pitch);
        for first in (0..n).step_by(panel_width(n)) {
            let steps = first..n.min(first + panel_width(n));
            // Factors leave the rows above the panel and the columns up to its end as they are.
            let (top, left) = match self.goal {
                Goal::Inverse => (0, 0),
                Goal::Factors => (steps.start, steps.end),
            };
            let rows = top / V::LEN..n.div_ceil(V::LEN);
            self.multipliers[..steps.len() * pitch]
                .copy_from_slice(&self.columns[first * pitch..steps.end * pitch]);
            for k in steps.clone() {
                self.step(k, steps.clone(), rows.clone());
                if (k + 1).is_multiple_of(PATCH_LINES) && k + 1 < steps.end {
                    self.catch_up(k + 1 - PATCH_LINES, steps.clone(), rows.clone());
                }
            }
            for start in (left..n).step_by(SLICE) {
                let slice = start..n.min(start + SLICE);
                self.gather_tops(steps.clone(), slice.clone());
                self.finish_tops(steps.clone(), slice.clone());
                let end = slice.end.next_multiple_of(PATCH_LINES);
                let targets = &mut self.columns[start * pitch..end * pitch];
                let sources = &self.multipliers[..steps.len() * pitch];
                // SAFETY: see `Vector`.
                unsafe { update(targets, sources, scalars(self.tops), pitch, rows.clone()) };
            }
        }
        if self.goal == Goal::Inverse {
            self.divide_and_unswap();
        }
        size_of_lanes(self.growth)
    }

    #[inline(always)]
    fn swapped_with(&self, k: usize) -> usize {
        self.swaps[k].to_f64() as u32 as usize
    }

    /// The first row from `k` on with the largest magnitude in the panel's column `p`.
    #[inline(always)]
    fn search(&self, p: usize, k: usize) -> V::Scalar {
        let (start, end) = (position::<V>(k), position::<V>(self.n));
        let (mut sizes, mut best) = (V::of(-1.0), start);
        for w in k / V::LEN..self.n.div_ceil(V::LEN) {
            let rows = positions::<V>(w);
            let size = self.multipliers[p * self.pitch + w].abs();
            let better = sizes.less(size) & !rows.less(start) & rows.less(end);
            (sizes, best) = (V::select(better, size, sizes), V::select(better, rows, best));
        }
        -V::select(sizes.equals(V::splat(sizes.largest())), -best, -end).largest()
    }

    /// Makes step `k` of the panel of `steps`, on the vectors `rows` of its columns. Those after
    /// its own tile only take the swap.
    #[inline(always)]
    fn step(&mut self, k: usize, steps: Range<usize>, rows: Range<usize>) {
        let (pitch, p, zero) = (self.pitch, k - steps.start, V::of(0.0));
        self.swaps[k] = self.search(p, k);
        let row = self.swapped_with(k);
        let pivot = scalars(self.multipliers)[p * pitch * V::LEN + row];
        (self.pivots[k], self.growth) = (pivot, self.growth.or_size_of(V::splat(pivot)));
        for q in 0..steps.len() {
            scalars_mut(&mut self.multipliers[q * pitch..]).swap(k, row);
        }

        let (here, end, reciprocal) =
            (position::<V>(k), position(self.n), V::splat(V::Scalar::ONE / pivot));
        for w in rows.clone() {
            let (indices, entries) = (positions::<V>(w), self.multipliers[p * pitch + w]);
            let (multipliers, mut idle) = (entries * -reciprocal, indices.equals(here));
            if self.goal == Goal::Factors {
                let kept = V::select(idle, reciprocal, entries);
                idle = !here.less(indices);
                self.columns[k * pitch + w] = V::select(idle, kept, multipliers);
            }
            self.multipliers[p * pitch + w] =
                V::select(idle | !indices.less(end), zero, multipliers);
        }
        let (done, later) = self.multipliers[..steps.len() * pitch].split_at_mut((p + 1) * pitch);
        let multipliers = &done[p * pitch..][rows.clone()];
        for q in 0..steps.len().min((p + 1).next_multiple_of(PATCH_LINES)) - p - 1 {
            let column = &mut later[q * pitch..];
            let top = scalars(column)[k];
            self.growth = self.growth.or_size_of(V::splat(top));
            add_multiple(&mut column[rows.start..], multipliers, top);
        }
    }

    /// Applies the tile of steps from `first` on to the panel's later columns.
    #[inline(always)]
    fn catch_up(&mut self, first: usize, steps: Range<usize>, rows: Range<usize>) {
        let (pitch, stride, p) = (self.pitch, self.pitch * V::LEN, first - steps.start);
        let lines =
            &mut self.multipliers[p * pitch..steps.len().next_multiple_of(PATCH_LINES) * pitch];
        let (done, later) = lines.split_at_mut(PATCH_LINES * pitch);
        let corner = |column: &[V]| -> [_; PATCH_LINES] {
            *scalars(column)[first..].first_chunk().expect("the tile's rows exist")
        };
        let links: [_; PATCH_LINES] = std::array::from_fn(|q| corner(&done[q * pitch..]));
        let (tops, mut growth) = (scalars_mut(self.tops), V::Scalar::ZERO);
        for j in 0..later.len() / pitch {
            let mut entries = corner(&later[j * pitch..]);
            for q in 0..PATCH_LINES {
                for i in q + 1..PATCH_LINES {
                    entries[i] = links[q][i].mul_add(entries[q], entries[i]);
                }
                tops[q * stride + j] = entries[q];
                if steps.start + p + PATCH_LINES + j < steps.end {
                    growth = growth.or_size_of(entries[q]);
                }
            }
        }
        self.growth = self.growth.or_size_of(V::splat(growth));
        // SAFETY: see `Vector`.
        unsafe { update(later, done, tops, pitch, rows) };
    }

    /// Makes the panel's swaps in a `slice` of columns, and copies the pivot rows there.
    #[inline(always)]
    fn gather_tops(&mut self, steps: Range<usize>, slice: Range<usize>) {
        let pitch = self.pitch;
        let mut rows = [0; WIDEST_PANEL];
        for (row, k) in rows.iter_mut().zip(steps.clone()) {
            *row = self.swapped_with(k);
        }
        for group in 0..slice.len().div_ceil(V::LEN) {
            let first = slice.start + group * V::LEN;
            let columns = &mut self.columns[first * pitch..][..V::LEN * pitch];
            for j in first..slice.end.min(first + V::LEN) {
                let column = scalars_mut(&mut columns[(j - first) * pitch..][..pitch]);
                if steps.contains(&j) {
                    // The panel's own columns make way for those of the identity.
                    column.fill(V::Scalar::ZERO);
                    column[j] = V::Scalar::ONE;
                } else {
                    for (k, &row) in steps.clone().zip(&rows) {
                        column.swap(k, row);
                    }
                }
            }
            for part in 0..steps.len().div_ceil(V::LEN) {
                let mut tile = [V::zeroed(); MAX_LEN];
                for j in 0..V::LEN {
                    tile[j] = columns[j * pitch + steps.start / V::LEN + part];
                }
                let tile = transpose(tile);
                for p in 0..V::LEN {
                    self.tops[(part * V::LEN + p) * pitch + group] = tile[p];
                }
            }
        }
    }

    /// Applies to each pivot row the panel's steps before its own.
    #[inline(always)]
    fn finish_tops(&mut self, steps: Range<usize>, slice: Range<usize>) {
        let (pitch, len) = (self.pitch, slice.len().div_ceil(V::LEN));
        let multipliers = &scalars(self.multipliers)[steps.start..];
        for first in (0..steps.len()).step_by(PATCH_LINES) {
            let (done, rest) = self.tops.split_at_mut(first * pitch);
            let tile = &mut rest[..PATCH_LINES * pitch];
            if first > 0 {
                // SAFETY: see `Vector`.
                unsafe { update(tile, done, &multipliers[first..], pitch, 0..len) };
            }
            for w in 0..len {
                let mut tops: [V; PATCH_LINES] = std::array::from_fn(|q| tile[q * pitch + w]);
                for q in 0..PATCH_LINES {
                    let links = &multipliers[(first + q) * pitch * V::LEN + first..][..PATCH_LINES];
                    for i in q + 1..PATCH_LINES {
                        tops[i] = tops[q].mul_add(V::splat(links[i]), tops[i]);
                    }
                    tile[q * pitch + w] = tops[q];
                    if first + q < steps.len() {
                        self.growth = self.growth.or_size_of(trimmed(tops[q], w, slice.len()));
                    }
                }
            }
        }
    }

    /// Divides each row by its pivot. Row swaps of the input are column swaps of the inverse.
    #[inline(always)]
    fn divide_and_unswap(&mut self) {
        let (n, pitch) = (self.n, self.pitch);
        for pivots in &mut self.pivots.0 {
            *pivots = V::of(1.0) / *pivots;
        }
        for column in self.columns.chunks_exact_mut(pitch).take(n) {
            for (entries, &reciprocals) in column.iter_mut().zip(&self.pivots.0) {
                *entries *= reciprocals;
            }
        }
        for k in (0..n).rev() {
            let other = self.swapped_with(k);
            if other > k {
                let (before, after) = self.columns.split_at_mut(other * pitch);
                before[k * pitch..][..pitch].swap_with_slice(&mut after[..pitch]);
            }
        }
    }
}
