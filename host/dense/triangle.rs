//! Substitutions with many right-hand sides.

use super::Rows;
use super::threads::share;
use super::tiles::{WIDEST_STRIP, difference, each_tile, strips, with_width};
use crate::Real;
use crate::simd::unroll;
use crate::simd::vector::{Vector, with_features};
use batchmat_math::blas::Entries;

/// The rows whose earlier unknowns are always subtracted in turn, as in the lanes.
const MOST_IN_TURN: usize = 32;

/// What stands on a triangle's diagonal.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Diagonal {
    /// Something else, in place of ones.
    Unit,
    Pivots,
    /// Those of the pivots.
    Reciprocals,
}

impl Diagonal {
    /// The unknown whose row has come to this `sum`. `entry` gives what stands on the diagonal.
    #[inline(always)]
    pub fn finish<V: Vector>(self, sum: V, entry: impl FnOnce() -> V) -> V {
        match self {
            Self::Unit => sum,
            Self::Pivots => sum / entry(),
            Self::Reciprocals => sum * entry(),
        }
    }
}

/// One half of an n x n matrix. What the other holds has no effect.
#[derive(Clone, Copy)]
pub struct Triangle<T> {
    pub entries: Entries<T>,
    pub n: usize,
    pub is_upper: bool,
    pub diagonal: Diagonal,
}

impl<T: Copy> Triangle<T> {
    /// L and U, from the matrix that has both.
    #[inline(always)]
    pub fn of_factors(entries: Entries<T>, n: usize, diagonal: Diagonal) -> [Self; 2] {
        let lower = Self { entries, n, is_upper: false, diagonal: Diagonal::Unit };
        [lower, Self { is_upper: true, diagonal, ..lower }]
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { entries: self.entries.transposed(), is_upper: !self.is_upper, ..self }
    }

    /// The part from row and column `first` on.
    #[inline(always)]
    pub fn from(self, first: usize) -> Self {
        Self { entries: self.entries.from(first, first), n: self.n - first, ..self }
    }

    /// The entries as those of a lower triangle, which numbers an upper one's unknowns backward.
    #[inline(always)]
    pub fn as_lower(self) -> Entries<T> {
        let turned = self.entries.upside_down(self.n).transposed().upside_down(self.n).transposed();
        if self.is_upper { turned } else { self.entries }
    }
}

impl<T: Real> Triangle<T> {
    /// Replaces the first `vectors` of n rows by the solution for them.
    ///
    /// # Safety
    /// The triangle exists, and lies apart from `z`.
    #[inline(always)]
    pub unsafe fn solve<V: Vector<Scalar = T>>(
        self,
        z: Rows<T>,
        vectors: usize,
        has_threads: bool,
    ) {
        // SAFETY: the caller's promise.
        unsafe { self.substitute::<V>(z, vectors, has_threads, false) }
    }

    /// The same with a smaller residual: a long row sums its terms first, since many equal ones would each round
    /// a large entry in the same direction.
    ///
    /// # Safety
    /// As for [`Triangle::solve`].
    #[inline(always)]
    pub unsafe fn solve_by_sums<V: Vector<Scalar = T>>(self, z: Rows<T>, vectors: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.substitute::<V>(z, vectors, false, true) }
    }

    #[inline(never)]
    unsafe fn substitute<V: Vector<Scalar = T>>(
        self,
        z: Rows<T>,
        vectors: usize,
        has_threads: bool,
        sums_first: bool,
    ) {
        let (lower, z) = (self.as_lower(), if self.is_upper { z.upside_down(self.n) } else { z });
        let size = if has_threads { WIDEST_STRIP } else { vectors.max(1) };
        share(has_threads, [vectors, size, self.n * self.n * V::LEN / 2], |part| {
            // SAFETY: see `Vector`. The strips are within `z`.
            unsafe {
                with_features!(V, {
                    for strip in strips(part.len()) {
                        let z = z.from(0, (part.start + strip.start) * V::LEN);
                        with_width!(strip.len(), |W| {
                            each_tile!(V, self.n, |top, live, R| {
                                solve_tile::<V, R, W>(
                                    (lower, self.diagonal, sums_first),
                                    z,
                                    top,
                                    live,
                                );
                            })
                        })
                    }
                })
            }
        })
    }
}

/// Finds the `live` unknowns from row `top` on.
#[inline(always)]
unsafe fn solve_tile<V: Vector, const R: usize, const W: usize>(
    (lower, diagonal, sums_first): (Entries<V::Scalar>, Diagonal, bool),
    z: Rows<V::Scalar>,
    top: usize,
    live: usize,
) {
    let (own, corner) = (z.from(top, 0), lower.from(top, top));
    let is_long = sums_first && top >= MOST_IN_TURN;
    let start = if is_long { [[V::of(0.0); W]; R] } else { own.tile([live, W * V::LEN]) };
    // SAFETY: the entries are in the triangle.
    let mut sums = unsafe { difference::<V, R, W>(start, (lower.from(top, 0), live), (z, top)) };
    unroll!(I in [0 1 2 3 4 5 6 7] if I < R, {
        if I < live {
            // SAFETY: as above.
            let entry = |k: usize| unsafe { corner.get(I % R, k) };
            for k in 0..I % R {
                let factor = -V::splat(entry(k));
                for w in 0..W {
                    sums[I % R][w] = factor.mul_add(sums[k][w], sums[I % R][w]);
                }
            }
            if is_long {
                for w in 0..W {
                    sums[I % R][w] += own.vector::<V>(I, w);
                }
            }
            if diagonal != Diagonal::Unit {
                let entry = V::splat(entry(I));
                for w in 0..W {
                    sums[I % R][w] = diagonal.finish(sums[I % R][w], || entry);
                }
            }
        }
    });
    own.set_tile([live, W * V::LEN], sums);
}
