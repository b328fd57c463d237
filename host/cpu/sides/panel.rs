//! Solves and judges a few vectors of columns at a time, in tiles of the product's kernel.

use super::triangles::Triangles;
use crate::blas::cpu::gemm::{read_row, tile, write_row};
use crate::simd::vector::{Vector, with_features};
use crate::{Real, Result, Status, memory};
use batchmat_math::checked::{Column, Factored, SolveJudge};
use batchmat_math::group::Solo;
use batchmat_math::op::Stored;
use batchmat_math::rules::Outcome;
use batchmat_math::tile::{InMemory, Line};
use std::ops::Range;

/// The most vectors across a panel.
pub const WIDEST: usize = 4;
/// The rows of a tile.
const ROWS: usize = 6;

/// One matrix's problem. B and X are row-major, with `width` columns.
pub struct Sides<'a, T> {
    pub triangles: &'a Triangles<T>,
    pub stored: Stored<T>,
    pub b: *const T,
    pub x: *mut T,
    pub width: usize,
    pub limit: T,
}

// SAFETY: only X is written, and `solve` asks for columns of its own.
unsafe impl<T: Real> Sync for Sides<'_, T> {}

/// The outcome of two sets of columns.
pub fn of_both<T: Real>(one: Outcome<T>, other: Outcome<T>) -> Outcome<T> {
    one.and(other)
        .failed_if(one.is(Status::NonFinite) | other.is(Status::NonFinite), Status::NonFinite)
}

impl<T: Real> Sides<'_, T> {
    /// # Safety
    /// The CPU supports `V`, the records exist, and nothing else uses these `columns` of X.
    pub unsafe fn solve<V: Vector<Scalar = T>>(
        &self,
        columns: Range<usize>,
        room: &mut Vec<V>,
    ) -> Result<Outcome<T>> {
        let n = self.triangles.n();
        if room.is_empty() {
            *room = memory::zeroed(3 * WIDEST * n)?;
        }
        // SAFETY: the caller's promise.
        let outcome = unsafe { with_features!(V, self.solve_panels(columns, room)) };
        let lanes = outcome.code.lanes().iter().zip(outcome.error.lanes());
        Ok(lanes.map(|(&code, &error)| Outcome { code, error }).fold(Outcome::exact(), of_both))
    }

    #[inline(always)]
    unsafe fn solve_panels<V: Vector<Scalar = T>>(
        &self,
        mut columns: Range<usize>,
        room: &mut [V],
    ) -> Outcome<V> {
        let (stored, whole) = (self.stored, InMemory::<T, Solo>::new(Solo, self.triangles.n()));
        let mut judge = SolveJudge::<V>::across(SolveJudge::new(
            whole,
            [&stored.rows, &stored.columns],
            stored.factored(),
        ));
        while !columns.is_empty() {
            // SAFETY: the caller's promise.
            columns.start += unsafe {
                match columns.len().div_ceil(V::LEN) {
                    1 => self.solve_panel::<V, 1>(columns.clone(), room, &mut judge),
                    4 | 7.. if const { V::REGISTERS >= 32 && V::LEN > 1 } => {
                        self.solve_panel::<V, 4>(columns.clone(), room, &mut judge)
                    }
                    3 | 5 | 6 if const { V::REGISTERS >= 32 && V::LEN > 1 } => {
                        self.solve_panel::<V, 3>(columns.clone(), room, &mut judge)
                    }
                    _ => self.solve_panel::<V, 2>(columns.clone(), room, &mut judge),
                }
            };
        }
        let Factored { code, bound, loss } = stored.factored();
        judge.outcome(
            Factored { code: V::splat(code), bound: V::splat(bound), loss: V::splat(loss) },
            V::splat(self.limit),
        )
    }

    /// Takes the first `W` vectors of `columns`, and returns how many columns those are.
    #[inline(always)]
    unsafe fn solve_panel<V: Vector<Scalar = T>, const W: usize>(
        &self,
        columns: Range<usize>,
        room: &mut [V],
        judge: &mut SolveJudge<V>,
    ) -> usize {
        let (n, stored, zero) = (self.triangles.n(), self.stored, V::of(0.0));
        let (b, rest) = room.as_chunks_mut::<W>().0.split_at_mut(n);
        let (z, rest) = rest.split_at_mut(n);
        let (sizes, len) = (&mut rest[..n], columns.len().min(W * V::LEN));
        let mut found = [Column {
            given: zero,
            scaled: zero,
            unscaled: zero,
            residual: zero,
            size: zero,
            is_exact: !V::never(),
        }; W];
        for i in 0..n {
            // SAFETY: the entries are within B.
            b[i] = unsafe { read_row(self.b.add(i * self.width + columns.start), len) };
            for w in 0..W {
                found[w].given = found[w].given.or_size_of(b[i][w]);
            }
        }
        for w in 0..W {
            judge.note_given(found[w].given);
        }
        if !stored.factored().outcome(T::ONE, self.limit).is_ok() {
            return len;
        }

        for (z, &source) in z.iter_mut().zip(&self.triangles.sources) {
            *z = times(b[source], stored.rows[source]);
        }
        // SAFETY: both have n x n entries, and are only read.
        let (entries, magnitudes) = unsafe {
            (
                Line::new(self.triangles.entries.as_ptr()),
                Line::new(self.triangles.magnitudes.as_ptr()),
            )
        };
        forward(entries, z);
        backward(entries, z, self.triangles.divides_first);
        for i in 0..n {
            let x = times(z[i], stored.columns[i]);
            for (w, found) in found.iter_mut().enumerate() {
                found.scaled = found.scaled.or_size_of_number(z[i][w]);
                found.unscaled = found.unscaled.or_size_of(x[w]);
                found.is_exact = found.is_exact & b[i][w].equals(zero) & x[w].equals(zero);
                sizes[i][w] = x[w].abs();
            }
            z[i] = x;
            // SAFETY: the entries are within X, and are the caller's own.
            unsafe { write_row(self.x.add(i * self.width + columns.start), len, x) };
        }
        for rows in tiles(n) {
            let sums = tile(
                [[zero; W]; ROWS],
                #[inline(always)]
                |i, k| stored.matrix[i * n + k],
                rows.clone(),
                0,
                z.iter().copied(),
            );
            for r in 0..ROWS {
                for w in 0..W {
                    found[w].residual = found[w]
                        .residual
                        .or_size_of(b[(rows.start + r).min(n - 1)][w] - sums[r][w]);
                }
            }
        }
        for rows in tiles(n) {
            let sums = tile(
                [[zero; W]; ROWS],
                #[inline(always)]
                |i, k| magnitudes[i * n + k],
                rows,
                0,
                sizes.iter().copied(),
            );
            for r in 0..ROWS {
                for w in 0..W {
                    found[w].size = found[w].size.or_size_of(sums[r][w]);
                }
            }
        }
        for w in 0..W {
            judge.include(found[w]);
        }
        len
    }
}

#[inline(always)]
fn tiles(n: usize) -> impl Iterator<Item = Range<usize>> {
    (0..n).step_by(ROWS).map(move |first| first..n.min(first + ROWS))
}

#[inline(always)]
fn forward<V: Vector, const W: usize>(entries: Line<V::Scalar>, z: &mut [[V; W]]) {
    let n = z.len();
    substitute(
        z,
        #[inline(always)]
        |i| i,
        #[inline(always)]
        |i, k| entries[i * n + k],
        [false; 2],
    );
}

/// The same from the last row up.
#[inline(always)]
fn backward<V: Vector, const W: usize>(
    entries: Line<V::Scalar>,
    z: &mut [[V; W]],
    divides_first: bool,
) {
    let n = z.len();
    substitute(
        z,
        #[inline(always)]
        |i| n - 1 - i,
        #[inline(always)]
        |i, k| entries[n * n - 1 - i * n - k],
        [divides_first, !divides_first],
    );
}

/// Adds to each unknown its multiples of the earlier ones. It may take its diagonal entry as a factor,
/// before or after that.
#[inline(always)]
fn substitute<V: Vector, const W: usize>(
    z: &mut [[V; W]],
    place: impl Fn(usize) -> usize,
    entry: impl Fn(usize, usize) -> V::Scalar + Copy,
    [before, after]: [bool; 2],
) {
    // SAFETY: every place is within `z`.
    let (n, mut z) = (z.len(), unsafe { Line::new(z.as_mut_ptr()) });
    for rows in tiles(n) {
        let (row, mut sums) = (|r: usize| (rows.start + r).min(n - 1), [[V::zeroed(); W]; ROWS]);
        for r in 0..ROWS {
            sums[r] = z[place(row(r))];
            if before {
                sums[r] = times(sums[r], entry(row(r), row(r)));
            }
        }
        sums = tile(
            sums,
            entry,
            rows.clone(),
            0,
            (0..rows.start).map(
                #[inline(always)]
                |k| z[place(k)],
            ),
        );
        crate::simd::unroll!(R in [0 1 2 3 4 5] if R < ROWS, {
            if R < rows.len() {
                let i = rows.start + R;
                for earlier in 0..i - rows.start {
                    let factor = V::splat(entry(i, rows.start + earlier));
                    for w in 0..W {
                        sums[R][w] = factor.mul_add(sums[earlier][w], sums[R][w]);
                    }
                }
                if after {
                    sums[R] = times(sums[R], entry(i, i));
                }
                z[place(i)] = sums[R];
            }
        });
    }
}

#[inline(always)]
fn times<V: Vector, const W: usize>(mut row: [V; W], factor: V::Scalar) -> [V; W] {
    for w in 0..W {
        row[w] *= V::splat(factor);
    }
    row
}
