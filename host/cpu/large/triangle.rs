//! Substitutions with a triangle of the factors or of their transpose, a square of vectors at a time.
//!
//! Each unknown gets one fused update from each earlier one, in order, whatever the vector's width.

use super::storage::{position, positions, trimmed};
use crate::simd::unroll;
use crate::simd::vector::{MAX_LEN, Vector, transpose};
use batchmat_math::tile::Line;
use std::ops::Range;

/// The unknowns `z`, and the columns of an n x n matrix or, if `TRANSPOSED`, its rows. The unknowns
/// are found from the last one on if it goes `UP`.
pub struct Triangle<'a, V, const TRANSPOSED: bool, const UP: bool> {
    pub n: usize,
    pub lines: &'a [V],
    pub pitch: usize,
    /// Whether the updates are subtracted.
    pub negates: bool,
    pub z: &'a mut [V],
}

/// Writes out a loop over the lanes of vector `$w` that are unknowns, in the order of the substitution.
macro_rules! each_lane {
    ($triangle:ident, $w:ident, |$lane:ident| $body:block) => {
        unroll!(TURN in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] if TURN < V::LEN, {
            let $lane = if UP { V::LEN - 1 - TURN } else { TURN };
            if $w * V::LEN + $lane < $triangle.n $body
        })
    };
}

impl<V: Vector, const TRANSPOSED: bool, const UP: bool> Triangle<'_, V, TRANSPOSED, UP> {
    /// The vectors of unknowns.
    #[inline(always)]
    pub fn vectors(&self) -> Range<usize> {
        0..self.n.div_ceil(V::LEN)
    }

    /// For each unknown of vector `from`, its multiples in those of vector `to`.
    #[inline(always)]
    fn square(&self, to: usize, from: usize) -> [V; MAX_LEN] {
        let (line, w) = if TRANSPOSED { (to, from) } else { (from, to) };
        let lines = &self.lines[line * V::LEN * self.pitch + w..][..(V::LEN - 1) * self.pitch + 1];
        // SAFETY: the indices are within that slice, which is only read.
        let (lines, mut square) = (unsafe { Line::new(lines.as_ptr()) }, [V::zeroed(); MAX_LEN]);
        for lane in 0..V::LEN {
            square[lane] = lines[lane * self.pitch];
        }
        if TRANSPOSED { transpose(square) } else { square }
    }

    #[inline(always)]
    fn updated(&self, entries: V, multiples: V, known: V) -> V {
        if self.negates {
            (-multiples).mul_add(known, entries)
        } else {
            multiples.mul_add(known, entries)
        }
    }

    /// Finds the unknowns of vector `w`, which has had the updates of the others. `finish` turns
    /// the sum at an index into its unknown.
    #[inline(always)]
    pub fn solve(&mut self, w: usize, finish: impl Fn(usize, V) -> V) {
        let (square, mut sums, mut found) = (self.square(w, w), self.z[w], V::of(0.0));
        each_lane!(self, w, |lane| {
            let known = finish(w * V::LEN + lane, V::splat(sums.lanes()[lane]));
            let is_done = if UP {
                position::<V>(lane).less(positions(0))
            } else {
                positions::<V>(0).less(position(lane))
            };
            found = V::select(is_done, found, known);
            sums = self.updated(sums, square[lane], known);
        });
        let _ = sums;
        // The next solve would be slow if the entries past n had shrunk to subnormals.
        self.z[w] = trimmed(found, w, self.n);
    }

    /// Gives vector `to` the updates of vector `from`, which is solved.
    #[inline(always)]
    pub fn update(&mut self, to: usize, from: usize) {
        let (square, mut sums) = (self.square(to, from), self.z[to]);
        let known = self.z[from].lanes();
        each_lane!(self, from, |lane| {
            sums = self.updated(sums, square[lane], V::splat(known[lane]));
        });
        self.z[to] = sums;
    }

    /// Finds the unknowns of these `vectors`, and gives all later ones their updates.
    #[inline(always)]
    pub fn pass(&mut self, vectors: Range<usize>, finish: impl Fn(usize, V) -> V + Copy) {
        for turn in 0..vectors.len() {
            let w = if UP { vectors.end - 1 - turn } else { vectors.start + turn };
            self.solve(w, finish);
            for distance in 1..if UP { w + 1 } else { self.vectors().end - w } {
                self.update(if UP { w - distance } else { w + distance }, w);
            }
        }
    }
}
