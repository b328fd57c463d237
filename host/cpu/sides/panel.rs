//! Solves and judges a few vectors of columns at a time.

use super::triangles::Triangles;
use crate::dense::{Padded, Rows, WIDEST_STRIP, subtract_product};
use crate::simd::vector::{Vector, with_features};
use crate::{Real, Result, Status};
use batchmat_math::Mask;
use batchmat_math::checked::{Column, Factored, SolveJudge};
use batchmat_math::group::Solo;
use batchmat_math::op::Stored;
use batchmat_math::rules::Outcome;
use batchmat_math::tile::InMemory;
use std::ops::Range;

/// The most vectors across a panel.
const WIDEST: usize = 4 * WIDEST_STRIP + 1;
/// The rows of |A| |x| that are formed at a time. The first few nearly always decide a column.
const SAMPLE: usize = 4;

/// One matrix's problem.
pub struct Sides<'a, T> {
    pub triangles: &'a Triangles<T>,
    pub stored: Stored<T>,
    pub b: Rows<T>,
    pub x: Rows<T>,
    pub limit: T,
}

// SAFETY: only X is written, and `solve` asks for columns of its own.
unsafe impl<T: Real> Sync for Sides<'_, T> {}

/// A thread's memory for panels.
pub struct Room<V> {
    /// The usual vectors across a panel. The last may have one more.
    width: usize,
    /// X, and A X.
    panels: [Padded<V>; 2],
    /// Some rows of |A|, and of |A| |X|.
    samples: [Padded<V>; 2],
}

impl<V: Vector> Room<V> {
    pub fn new(n: usize) -> Result<Self> {
        let width = if n <= 8 { WIDEST - 1 } else { WIDEST_STRIP };
        let panel = |rows| Padded::new(rows, (width + 1) * V::LEN);
        let samples = [Padded::new(SAMPLE, n)?, panel(SAMPLE)?];
        Ok(Self { width, panels: [panel(n)?, panel(n)?], samples })
    }
}

/// The outcome of two sets of columns.
pub fn of_both<T: Real>(one: Outcome<T>, other: Outcome<T>) -> Outcome<T> {
    one.and(other)
        .failed_if(one.is(Status::NonFinite) | other.is(Status::NonFinite), Status::NonFinite)
}

impl<T: Real> Sides<'_, T> {
    /// # Safety
    /// The CPU supports `V`, the room is for this n, and nothing else uses these `columns` of X.
    pub unsafe fn solve<V: Vector<Scalar = T>>(
        &self,
        columns: Range<usize>,
        room: &mut Room<V>,
    ) -> Outcome<T> {
        // SAFETY: the caller's promise.
        let outcome = unsafe { with_features!(V, self.solve_panels(columns, room)) };
        let lanes = outcome.code.lanes().iter().zip(outcome.error.lanes());
        lanes.map(|(&code, &error)| Outcome { code, error }).fold(Outcome::exact(), of_both)
    }

    #[inline(always)]
    unsafe fn solve_panels<V: Vector<Scalar = T>>(
        &self,
        mut columns: Range<usize>,
        room: &mut Room<V>,
    ) -> Outcome<V> {
        let (stored, whole) = (self.stored, InMemory::<T, Solo>::new(Solo, self.triangles.n()));
        let mut judge = SolveJudge::<V>::across(SolveJudge::new(
            whole,
            [&stored.rows, &stored.columns],
            stored.factored(),
        ));
        while !columns.is_empty() {
            let is_last = columns.len() <= (room.width + 1) * V::LEN;
            let end = if is_last { columns.end } else { columns.start + room.width * V::LEN };
            // SAFETY: the caller's promise.
            unsafe { self.solve_panel(columns.start..end, room, &mut judge) };
            columns.start = end;
        }
        let Factored { code, bound, loss } = stored.factored();
        judge.outcome(
            Factored { code: V::splat(code), bound: V::splat(bound), loss: V::splat(loss) },
            V::splat(self.limit),
        )
    }

    #[inline(always)]
    unsafe fn solve_panel<V: Vector<Scalar = T>>(
        &self,
        columns: Range<usize>,
        room: &mut Room<V>,
        judge: &mut SolveJudge<V>,
    ) {
        let (n, stored, zero) = (self.triangles.n(), self.stored, V::of(0.0));
        let vectors = columns.len().div_ceil(V::LEN);
        let span = |w: usize| (columns.start + w * V::LEN, columns.len() - w * V::LEN);
        // SAFETY: each panel has n rows of these vectors, and the matrix is n x n.
        let ([z, sums], a) = unsafe {
            (room.panels.each_mut().map(|it| it.rows()), Rows::new(stored.matrix.as_ptr(), n))
        };
        let mut found = [Column {
            given: zero,
            scaled: zero,
            unscaled: zero,
            residual: zero,
            size: zero,
            is_exact: !V::never(),
        }; WIDEST];
        let found = &mut found[..vectors];
        let given = |i: usize, w: usize| self.b.part::<V>(i, span(w).0, span(w).1);
        if !stored.factored().outcome(T::ONE, self.limit).is_ok() {
            for w in 0..vectors {
                (0..n).for_each(|i| judge.note_given(given(i, w).size()));
            }
            return;
        }
        for (i, &source) in self.triangles.sources.iter().enumerate() {
            let factor = V::splat(stored.rows[source]);
            for w in 0..vectors {
                z.set_vector(i, w, given(source, w) * factor);
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.substitute::<V>(z, vectors) };
        for (w, found) in found.iter_mut().enumerate() {
            let (mut scaled, mut unscaled) = (zero, zero);
            for i in 0..n {
                let entries = z.vector::<V>(i, w);
                let x = entries * V::splat(stored.columns[i]);
                (scaled, unscaled) = (scaled.or_size_of_number(entries), unscaled.or_size_of(x));
                z.set_vector(i, w, x);
                sums.set_vector(i, w, zero);
            }
            (found.scaled, found.unscaled) = (scaled, unscaled);
        }
        // SAFETY: the panels lie apart.
        unsafe { subtract_product::<V>((sums, false), (a.entries(), z), [n, n, vectors], false) };
        for (w, found) in found.iter_mut().enumerate() {
            let mut column = *found;
            for i in 0..n {
                let (b, x) = (given(i, w), z.vector::<V>(i, w));
                column.given = column.given.or_size_of(b);
                column.residual = column.residual.or_size_of(b + sums.vector(i, w));
                column.is_exact = column.is_exact & b.equals(zero) & x.equals(zero);
                self.x.set_part(i, span(w).0, span(w).1, x);
                z.set_vector(i, w, x.abs());
            }
            judge.note_given(column.given);
            *found = column;
        }
        for first in (0..n).step_by(SAMPLE) {
            // SAFETY: the caller's promise.
            unsafe { add_sizes(found, (a.from(first, 0), [SAMPLE.min(n - first), n]), z, room) };
            let mut is_decided = !V::never();
            for &found in &*found {
                is_decided = is_decided & judge.is_decided(found);
            }
            if !(!is_decided).any() {
                break;
            }
        }
        for &found in &*found {
            judge.include(found);
        }
    }

    #[inline(always)]
    unsafe fn substitute<V: Vector<Scalar = T>>(&self, z: Rows<T>, vectors: usize) {
        let [lower, upper] = self.triangles.both();
        // SAFETY: the caller vouches for the vectors and for `z`.
        unsafe { lower.solve_by_sums::<V>(z, vectors) };
        for i in 0..if self.triangles.divides_first { lower.n } else { 0 } {
            for w in 0..vectors {
                z.set_vector(
                    i,
                    w,
                    z.vector::<V>(i, w) * V::splat(self.triangles.factors.get(i, i)),
                );
            }
        }
        // SAFETY: as above.
        unsafe { upper.solve_by_sums::<V>(z, vectors) };
    }
}

/// Takes into each column's size some rows of |A| |x|, given those of A, and |x|.
#[inline(always)]
unsafe fn add_sizes<V: Vector>(
    found: &mut [Column<V>],
    (a, [rows, n]): (Rows<V::Scalar>, [usize; 2]),
    x: Rows<V::Scalar>,
    room: &mut Room<V>,
) {
    // SAFETY: they have these rows.
    let [magnitudes, sums] = unsafe { room.samples.each_mut().map(|it| it.rows()) };
    for i in 0..rows {
        for w in 0..n.div_ceil(V::LEN) {
            magnitudes.set_vector(i, w, a.part::<V>(i, w * V::LEN, n - w * V::LEN).abs());
        }
        for w in 0..found.len() {
            sums.set_vector(i, w, V::of(0.0));
        }
    }
    let (factors, size) = ((magnitudes.entries(), x), [rows, n, found.len()]);
    // SAFETY: the caller vouches for the vectors and for `x`.
    unsafe { subtract_product::<V>((sums, false), factors, size, false) };
    for (w, found) in found.iter_mut().enumerate() {
        for i in 0..rows {
            found.size = found.size.or_size_of(sums.vector(i, w));
        }
    }
}
