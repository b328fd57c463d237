//! Blocked elimination with row swaps, to an inverse or to LU factors.
//!
//! The steps of a narrow panel of columns are made in a copy, which leaves their multipliers. The
//! rest of the matrix then takes them all in one pass. Each entry still gets one fused update per
//! step, in order, so the bits depend neither on the panel's width nor on the vector's.
//!
//! Unlike stored factors, a panel's multipliers end in the row order of its last step.

use super::panel::Panel;
use super::storage::{Room, position, positions, size_of_lanes};
use super::update::{PATCH_LINES, update};
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::unroll;
use crate::simd::vector::{MAX_LEN, Vector, scalars, scalars_mut, with_features};
use batchmat_math::linalg::Goal;
use batchmat_math::tile::Line;
use batchmat_math::{Lanes, Real};
use std::ops::Range;

/// Panels start on a vector.
const WIDEST_PANEL: usize = 2 * MAX_LEN;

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
    /// As a [`PivotKey`](batchmat_math::rules::PivotKey) for each row, with a `tag` that spans n.
    keys: &'a mut [V],
    tag: u32,
    swaps: &'a mut [V::Scalar],
    pivots: &'a mut [V],
    /// The row that each step of the panel has swapped with its own.
    partners: [usize; WIDEST_PANEL],
    ahead: [Ahead; 2],
    has_threads: bool,
    /// The size of U so far. For an inverse it takes in entries of L⁻¹ too, which can only add to it.
    growth: V,
}

/// # Safety
/// The CPU supports `V`.
#[inline(never)]
pub unsafe fn run<V: Vector>(
    goal: Goal,
    n: usize,
    room: Room<'_, V>,
    [swaps, pivots]: [&mut [V]; 2],
) -> V::Scalar {
    // SAFETY: the caller has checked the CPU.
    unsafe {
        with_features!(V, {
            let Room { lines: columns, pitch, spare, ahead, has_threads } = room;
            let (multipliers, rest) = spare.split_at_mut(panel_width(n) * pitch);
            let (tops, keys) = rest.split_at_mut(panel_width(n) * pitch);
            for (row, key) in scalars_mut(keys).iter_mut().enumerate() {
                *key = Real::from_high_word(if row < n { (u32::MAX >> 1) - row as u32 } else { 0 });
            }
            let (tag, swaps) = (n.next_power_of_two() as u32 - 1, scalars_mut(swaps));
            assert!(
                n <= pitch * V::LEN
                    && n.next_multiple_of(MAX_LEN) * pitch <= columns.len()
                    && pitch <= keys.len()
            );
            let (partners, growth) = ([0; _], V::of(0.0));
            Elimination {
                goal,
                n,
                pitch,
                columns,
                multipliers,
                tops,
                keys,
                tag,
                swaps,
                pivots,
                partners,
                ahead,
                has_threads,
                growth,
            }
            .run()
        })
    }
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
            for tile in steps.clone().step_by(PATCH_LINES) {
                let mut best = self.search(tile - first, tile);
                unroll!(S in [0 1 2 3] if S < PATCH_LINES, {
                    if tile + S < steps.end {
                        best = self.step::<S>(tile + S, best, steps.clone(), rows.clone());
                    }
                });
                if tile + PATCH_LINES < steps.end {
                    self.catch_up(tile, steps.clone(), rows.clone());
                }
            }
            if self.goal == Goal::Factors {
                self.keep_multipliers(steps.clone());
            }
            let (multipliers, partners) = (&self.multipliers[..], &self.partners[..steps.len()]);
            let panel = Panel { n, pitch, steps, rows, multipliers, partners };
            // SAFETY: see `Vector`.
            let growth = unsafe { panel.apply(self.columns, left, self.tops, self.has_threads) };
            self.growth = self.growth.or_size_of(V::splat(growth));
        }
        if self.goal == Goal::Inverse {
            self.divide_and_unswap();
        }
        size_of_lanes(self.growth)
    }

    /// What `entries` of vector `w` bid for the pivot of step `k`.
    #[inline(always)]
    fn candidates(&self, entries: V, w: usize, k: usize) -> V {
        let words =
            entries.or_bits(V::splat(Real::from_high_word(self.tag))).and_bits(self.keys[w]);
        V::select(positions::<V>(w).less(position(k)), V::of(0.0), words)
    }

    /// The best candidates for step `k` in the panel's column `p`.
    #[inline(always)]
    fn search(&self, p: usize, k: usize) -> V {
        let mut best = V::of(0.0);
        for w in k / V::LEN..self.n.div_ceil(V::LEN) {
            best = best.larger_words(self.candidates(self.multipliers[p * self.pitch + w], w, k));
        }
        best
    }

    /// Makes step `k` of the panel of `steps`, which is step `S` of its tile, on the vectors `rows`. The
    /// columns after that tile only take the swap. Returns the `best` candidates of the next step.
    #[inline(always)]
    fn step<const S: usize>(
        &mut self,
        k: usize,
        best: V,
        steps: Range<usize>,
        rows: Range<usize>,
    ) -> V {
        let (pitch, stride, p, zero) =
            (self.pitch, self.pitch * V::LEN, k - steps.start, V::of(0.0));
        let row = ((!best.largest_word() & self.tag) as usize).min(self.n - 1);
        fetch(&self.ahead, k);
        // SAFETY: the panel has whole tiles of lines, and the rows and vectors are within a line.
        let (mut panel, mut entries) = unsafe {
            let first = self.multipliers.as_mut_ptr();
            (Line::new(first).from(p * pitch), Line::new(first.cast::<V::Scalar>()))
        };
        let ([mut tops, mut displaced], pivot) =
            ([[zero; PATCH_LINES]; 2], entries[p * stride + row]);
        for q in 0..PATCH_LINES - S {
            (tops[q], displaced[q]) = (
                V::splat(entries[(p + q) * stride + row]),
                V::splat(entries[(p + q) * stride + k]),
            );
            if k + q < steps.end {
                self.growth = self.growth.or_size_of(tops[q]);
            }
        }
        (self.swaps[k], self.partners[p], scalars_mut(self.pivots)[k]) =
            (Real::from_index(row), row, pivot);
        let (here, there, reciprocal) =
            (position::<V>(k), position::<V>(row), V::splat(V::Scalar::ONE / pivot));
        if self.goal == Goal::Factors {
            for w in rows.start..k / V::LEN + 1 {
                self.columns[k * pitch + w] =
                    V::select(positions::<V>(w).equals(here), reciprocal, panel[w]);
            }
        }

        // Only an inverse has multipliers above the pivot.
        let (top, mut next) = (position::<V>(if self.goal == Goal::Factors { 0 } else { k }), zero);
        let mut indices = positions::<V>(rows.start);
        for w in rows {
            let (is_here, is_there) = (indices.equals(here), indices.equals(there));
            let is_active = indices.less(top) | here.less(indices) & indices.less(position(self.n));
            let multipliers = V::select(
                is_active,
                V::select(is_there, displaced[0], panel[w]) * -reciprocal,
                zero,
            );
            panel[w] = multipliers;
            for q in 1..PATCH_LINES - S {
                let swapped = V::select(
                    is_here,
                    tops[q],
                    V::select(is_there, displaced[q], panel[q * pitch + w]),
                );
                panel[q * pitch + w] = multipliers.mul_add(tops[q], swapped);
                if q == 1 {
                    next = next.larger_words(self.candidates(panel[pitch + w], w, k + 1));
                }
            }
            indices += position(V::LEN);
        }
        for q in (0..p).chain(p + PATCH_LINES - S..steps.len()) {
            (entries[q * stride + k], entries[q * stride + row]) =
                (entries[q * stride + row], entries[q * stride + k]);
        }
        next
    }

    /// Puts the panel's multipliers below the diagonal.
    #[inline(always)]
    fn keep_multipliers(&mut self, steps: Range<usize>) {
        let (pitch, end) = (self.pitch, self.n.div_ceil(V::LEN));
        for (p, k) in steps.enumerate() {
            let (column, multipliers) =
                (&mut self.columns[k * pitch..][..end], &self.multipliers[p * pitch..][..end]);
            for w in k / V::LEN..end {
                column[w] =
                    V::blend(position::<V>(k).less(positions(w)), multipliers[w], column[w]);
            }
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

    /// Divides each row by its pivot. Row swaps of the input are column swaps of the inverse.
    #[inline(always)]
    fn divide_and_unswap(&mut self) {
        let (n, pitch) = (self.n, self.pitch);
        for pivots in &mut *self.pivots {
            *pivots = V::of(1.0) / *pivots;
        }
        for column in self.columns.chunks_exact_mut(pitch).take(n) {
            for (entries, &reciprocals) in column.iter_mut().zip(&*self.pivots) {
                *entries *= reciprocals;
            }
        }
        for k in (0..n).rev() {
            let other = self.swaps[k].to_f64() as u32 as usize;
            if other > k {
                let (before, after) = self.columns.split_at_mut(other * pitch);
                before[k * pitch..][..pitch].swap_with_slice(&mut after[..pitch]);
            }
        }
    }
}
