//! Substitutions with single right-hand sides, whose unknowns lie along vectors.

use super::sums::chunk_vectors;
use super::{Diagonal, Rows, Triangle, position, positions, row_sums, trimmed};
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::unroll;
use crate::simd::vector::{MAX_LEN, Vector, transpose, with_features};

/// Replaces `z` by the solution for it, and fetches a part of what is `ahead` for each vector.
///
/// # Safety
/// The triangle's whole matrix exists, and its rows or its columns have adjacent entries.
#[inline(never)]
pub unsafe fn solve<V: Vector>(triangle: Triangle<V::Scalar>, z: &mut [V], ahead: Ahead) {
    // SAFETY: see `Vector`, and the caller's promise.
    unsafe {
        with_features!(V, {
            match (triangle.entries.column_stride == 1, triangle.is_upper) {
                (true, false) => System::<V, false, false>::new(triangle).by_rows(z, ahead),
                (true, true) => System::<V, false, true>::new(triangle).by_rows(z, ahead),
                (false, false) => by_columns::<V, false, 1>(triangle, [z], |_, sum| sum),
                (false, true) => by_columns::<V, true, 1>(triangle, [z], |_, sum| sum),
            }
        })
    }
}

/// Solves for several right-hand sides in step, as each waits for its own last unknown. `adjust` may
/// change the sum at an index, which is in every lane.
///
/// # Safety
/// The whole matrix exists, and its columns have adjacent entries. The triangle is upper if it goes `UP`.
#[inline(always)]
pub unsafe fn by_columns<V: Vector, const UP: bool, const K: usize>(
    triangle: Triangle<V::Scalar>,
    mut z: [&mut [V]; K],
    adjust: impl Fn(usize, V) -> V + Copy,
) {
    // SAFETY: the caller's promise.
    let system = unsafe { System::<V, true, UP>::new(triangle) };
    let vectors = system.n.div_ceil(V::LEN);
    for turn in 0..vectors {
        let w = if UP { vectors - 1 - turn } else { turn };
        system.solve(w, &mut z, adjust);
        for distance in 1..vectors - turn {
            system.update(if UP { w - distance } else { w + distance }, w, &mut z);
        }
    }
}

/// A triangle whose `lines` are its rows, or else its `COLUMNS`. The unknowns are found from the last
/// one on if it goes `UP`.
struct System<V: Vector, const COLUMNS: bool, const UP: bool> {
    lines: Rows<V::Scalar>,
    n: usize,
    diagonal: Diagonal,
}

/// Writes out a loop over the lanes of vector `$w` that are unknowns, in the order of the substitution.
macro_rules! each_lane {
    ($system:ident, $w:ident, |$lane:ident| $body:block) => {
        unroll!(TURN in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] if TURN < V::LEN, {
            let $lane = if UP { V::LEN - 1 - TURN } else { TURN };
            if $w * V::LEN + $lane < $system.n $body
        })
    };
}

impl<V: Vector, const COLUMNS: bool, const UP: bool> System<V, COLUMNS, UP> {
    #[inline(always)]
    unsafe fn new(Triangle { entries, n, diagonal, .. }: Triangle<V::Scalar>) -> Self {
        let stride = if COLUMNS { entries.column_stride } else { entries.row_stride };
        // SAFETY: the callers vouch for the matrix, which is only read.
        Self { lines: unsafe { Rows::new(entries.start, stride) }, n, diagonal }
    }

    /// For each unknown of vector `from`, its multiples in those of vector `to`.
    #[inline(always)]
    fn square(&self, to: usize, from: usize) -> [V; MAX_LEN] {
        if COLUMNS {
            self.lines.square_of(self.n, from, to)
        } else {
            transpose(self.lines.square_of(self.n, to, from))
        }
    }

    /// Finds the unknowns of vector `w`, which has had the updates of the others.
    #[inline(always)]
    fn solve<const K: usize>(
        &self,
        w: usize,
        z: &mut [&mut [V]; K],
        adjust: impl Fn(usize, V) -> V,
    ) {
        let (square, first) = (self.square(w, w), w * V::LEN);
        let (corner, [mut sums, mut known, mut found]) =
            (self.lines.from(first, first), [[V::of(0.0); K]; 3]);
        for s in 0..K {
            sums[s] = z[s][w];
        }
        each_lane!(self, w, |lane| {
            let last = if UP { lane + 1 } else { lane.wrapping_sub(1) };
            let is_done = if UP {
                position::<V>(lane).less(positions(0))
            } else {
                positions::<V>(0).less(position(lane))
            };
            for s in 0..K {
                // The sum leaves its lane before the last unknown is known, which shortens the wait.
                let mut sum = V::splat(sums[s].lanes()[lane]);
                if last < V::LEN && first + last < self.n {
                    let link =
                        if COLUMNS { corner.get(last, lane) } else { corner.get(lane, last) };
                    sum = (-V::splat(link)).mul_add(known[s], sum);
                    sums[s] = (-square[last % MAX_LEN]).mul_add(known[s], sums[s]);
                }
                known[s] = self.diagonal.finish(
                    adjust(first + lane, sum),
                    #[inline(always)]
                    || V::splat(corner.get(lane, lane)),
                );
                found[s] = V::select(is_done, found[s], known[s]);
            }
        });
        for s in 0..K {
            z[s][w] = trimmed(found[s], w, self.n);
        }
    }

    /// Gives vector `to` the updates of vector `from`, which is solved.
    #[inline(always)]
    fn update<const K: usize>(&self, to: usize, from: usize, z: &mut [&mut [V]; K]) {
        let square = self.square(to, from);
        for z in z {
            let (mut sums, known) = (z[to], z[from].lanes());
            each_lane!(self, from, |lane| {
                sums = (-square[lane]).mul_add(V::splat(known[lane]), sums);
            });
            z[to] = sums;
        }
    }

    /// Reads each row once, from end to end. Only the squares near the diagonal are transposed.
    #[inline(always)]
    fn by_rows(&self, z: &mut [V], ahead: Ahead) {
        let (vectors, parts, mut z) = (self.n.div_ceil(V::LEN), chunk_vectors::<V>(), [z]);
        for turn in 0..vectors {
            fetch(&[ahead], turn);
            let w = if UP { vectors - 1 - turn } else { turn };
            let chunk = w - w % parts..vectors.min(w - w % parts + parts);
            let earlier = if UP { chunk.end..vectors } else { 0..chunk.start };
            if !earlier.is_empty() {
                let sums = row_sums((self.lines, self.n), (w, earlier), z[0], |entries| entries);
                z[0][w] -= sums;
            }
            for near in 0..if UP { chunk.end - 1 - w } else { w - chunk.start } {
                self.update(w, if UP { chunk.end - 1 - near } else { chunk.start + near }, &mut z);
            }
            self.solve(w, &mut z, |_, sum| sum);
        }
    }
}
