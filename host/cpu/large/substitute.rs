//! The tile's substitutions and probes, down the columns.

use super::eliminate::panel_width;
use super::storage::{HeapVector, position, positions};
use super::tile::ByColumns;
use super::triangle::Triangle;
use super::{cholesky, eliminate, symmetric};
use crate::simd::vector::{MAX_LEN, Vector, scalars, scalars_mut, with_features};
use batchmat_math::Real;
use batchmat_math::group::Solo;
use batchmat_math::linalg::{self, Eliminate, Goal, Probe, twin_rank};
use batchmat_math::operand::Storage;
use batchmat_math::rules::reciprocal_factor;
use batchmat_math::tile::{Indexed, Line, Position, Workspace, WorkspaceOf};
use std::ops::Range;
use std::slice;

impl<V: Vector> Eliminate for ByColumns<V> {
    const IS_BLOCKED: bool = true;

    #[inline(always)]
    fn eliminate(self, work: &mut WorkspaceOf<Self>, goal: Goal) -> V::Scalar {
        // SAFETY: see `Vector`.
        unsafe {
            eliminate::run(
                goal,
                self.n(),
                work.matrix.room(),
                [&mut work.swaps.0, &mut work.scratch[2].0],
            )
        }
    }

    #[inline(always)]
    fn store_twins(
        self,
        work: &mut WorkspaceOf<Self>,
        mask: bool,
        (output, storage): (Line<V::Scalar>, Storage),
    ) {
        let (n, stride, [ranks, ..]) = (self.n(), work.matrix.stride(), &mut work.scratch);
        if !mask {
            return;
        }
        for (rank, (&row, &column)) in
            ranks.0.iter_mut().zip(work.rows.0.iter().zip(&work.columns.0))
        {
            // The lines are the inverse's columns.
            *rank = -twin_rank(row, column);
        }
        let lines = scalars_mut(&mut work.matrix.lines);
        // SAFETY: see `Vector`. The record has this length, and may be written.
        unsafe {
            symmetric::choose_twins::<V>(n, (lines, stride), scalars(&ranks.0));
            symmetric::store(
                n,
                (lines, stride),
                (slice::from_raw_parts_mut(output.as_ptr(), storage.len(n)), storage),
            );
        }
    }

    #[inline(always)]
    fn store_symmetric(
        self,
        x: &mut Self::Matrix,
        mask: bool,
        (output, storage): (Line<V::Scalar>, Storage),
    ) {
        let (n, stride, lines) = (self.n(), x.stride(), scalars_mut(&mut x.lines));
        if mask {
            // SAFETY: see `Vector`. The record has this length, and may be written.
            unsafe {
                // The lines are columns, so they have the other triangle.
                symmetric::complete::<V>(n, (lines, stride), true);
                symmetric::store(
                    n,
                    (lines, stride),
                    (slice::from_raw_parts_mut(output.as_ptr(), storage.len(n)), storage),
                );
            }
        }
    }

    #[inline(always)]
    fn load_factors(self, work: &mut WorkspaceOf<Self>, record: Line<V::Scalar>) {
        self.load(&mut work.matrix, record);
        let (n, stride, lines) =
            (self.n(), work.matrix.stride(), scalars_mut(&mut work.matrix.lines));
        for k in 0..n {
            let other = swapped_with(scalars(&work.swaps.0), k, n);
            for j in k - k % panel_width(n)..if other > k { k } else { 0 } {
                lines.swap(j * stride + k, j * stride + other);
            }
        }
    }

    #[inline(always)]
    fn store_factors(self, work: &WorkspaceOf<Self>, record: Line<V::Scalar>) {
        let n = self.n();
        self.store(&work.matrix, record);
        // SAFETY: the record is an n x n matrix that may be written.
        let record = unsafe { slice::from_raw_parts_mut(record.as_ptr(), n * n) };
        for k in (0..n).rev() {
            let (other, earlier) =
                (swapped_with(scalars(&work.swaps.0), k, n), k - k % panel_width(n)..k);
            if other > k {
                let (before, after) = record.split_at_mut(other * n);
                before[k * n..][earlier.clone()].swap_with_slice(&mut after[earlier]);
            }
        }
    }

    #[inline(always)]
    fn substitute(self, lu: &Self::Matrix, swaps: &HeapVector<V>, z: &mut HeapVector<V>) {
        let (n, lines, pitch, swaps, z) =
            (self.n(), &lu.lines[..], lu.pitch, scalars(&swaps.0), &mut z.0[..]);
        // SAFETY: see `Vector`.
        unsafe {
            forward((n, lines, pitch), Some(swaps), z);
            backward((n, lines, pitch), z);
        }
    }

    #[inline(always)]
    fn substitute_transposed(
        self,
        lu: &Self::Matrix,
        swaps: &HeapVector<V>,
        z: &mut HeapVector<V>,
        entry: impl Fn(usize, V::Scalar) -> V::Scalar,
    ) {
        let (n, lines, pitch, z) = (self.n(), &lu.lines[..], lu.pitch, &mut z.0[..]);
        z.fill(V::of(0.0));
        let mut upper = Triangle::<V, true, false> { n, lines, pitch, negates: true, z };
        upper.pass(
            upper.vectors(),
            #[inline(always)]
            |k, sums| (sums + V::splat(entry(k, sums.lanes()[0]))) * V::splat(lu[(k, k)]),
        );
        // SAFETY: see `Vector`.
        unsafe { backward_transposed((n, lines, pitch), Some(scalars(&swaps.0)), z) }
    }

    #[inline(always)]
    fn probe(
        self,
        work: &mut WorkspaceOf<Self>,
        goal: Goal,
        input: impl Fn(usize, usize) -> V::Scalar,
        largest: V::Scalar,
    ) -> V::Scalar {
        let (n, Workspace { matrix, rows, columns, swaps, scratch: [first, second, weighted] }) =
            (self.n(), work);
        Probe { group: Solo, n, input, factors: [rows, columns], scratch: [first, second] }.error(
            largest,
            #[inline(always)]
            |from, to| {
                if goal == Goal::Factors {
                    return self.substitute_transposed(matrix, swaps, to, |k, _| from[k]);
                }
                for i in 0..n {
                    weighted[i] = from[i] * reciprocal_factor(columns[i]);
                }
                for j in 0..n {
                    to[j] = dot(matrix.line(j), &weighted.0, 0..n) * reciprocal_factor(rows[j]);
                }
            },
        )
    }

    #[inline(always)]
    fn factor_definite(self, work: &mut WorkspaceOf<Self>) {
        // SAFETY: see `Vector`.
        unsafe {
            let [_, diagonal, pivots] = &mut work.scratch;
            cholesky::factor(
                self.n(),
                work.matrix.room(),
                &mut diagonal.0,
                scalars_mut(&mut pivots.0),
            )
        }
    }

    #[inline(always)]
    fn forward(self, factors: &Self::Matrix, z: &mut HeapVector<V>) {
        // SAFETY: see `Vector`.
        unsafe { forward((self.n(), &factors.lines, factors.pitch), None, &mut z.0) }
    }

    #[inline(always)]
    fn backward(self, factors: &Self::Matrix, z: &mut HeapVector<V>) {
        for k in 0..self.n() {
            z[k] *= factors[(k, k)];
        }
        // SAFETY: see `Vector`.
        unsafe { backward_transposed((self.n(), &factors.lines, factors.pitch), None, &mut z.0) }
    }

    #[inline(always)]
    fn multiply_out(self, factors: &mut Self::Matrix) {
        // SAFETY: see `Vector`.
        unsafe { cholesky::multiply_out(self.n(), factors.room()) }
    }

    #[inline(always)]
    fn probe_definite(
        self,
        work: &mut WorkspaceOf<Self>,
        input: impl Fn(usize, usize) -> V::Scalar,
        largest: V::Scalar,
    ) -> V::Scalar {
        linalg::probe_definite(self, work, input, largest)
    }
}

/// n, the lines of the factors, and their pitch.
type Factors<'a, V> = (usize, &'a [V], usize);

#[inline(always)]
fn swapped_with<T: Real>(swaps: &[T], k: usize, n: usize) -> usize {
    Position::new(k..n, swaps[k]).index()
}

/// The steps of each panel, whose multipliers have had all its swaps.
#[inline(always)]
fn panels(n: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
    (0..n).step_by(panel_width(n)).map(move |first| first..n.min(first + panel_width(n)))
}

/// Applies the multipliers below the diagonal, with any `swaps`.
///
/// # Safety
/// The CPU supports `V`.
#[inline(never)]
unsafe fn forward<V: Vector>(
    (n, lines, pitch): Factors<'_, V>,
    swaps: Option<&[V::Scalar]>,
    z: &mut [V],
) {
    // SAFETY: the caller has checked the CPU.
    unsafe {
        with_features!(V, {
            let mut lower = Triangle::<V, false, false> { n, lines, pitch, negates: false, z };
            for steps in panels(n) {
                if let Some(swaps) = swaps {
                    for k in steps.clone() {
                        scalars_mut(lower.z).swap(k, swapped_with(swaps, k, n));
                    }
                }
                lower.pass(
                    steps.start / V::LEN..steps.end.div_ceil(V::LEN),
                    #[inline(always)]
                    |_, sums| sums,
                );
            }
        })
    }
}

/// Solves with U.
///
/// # Safety
/// The CPU supports `V`.
#[inline(never)]
unsafe fn backward<V: Vector>((n, lines, pitch): Factors<'_, V>, z: &mut [V]) {
    // SAFETY: the caller has checked the CPU.
    unsafe {
        with_features!(V, {
            let mut upper = Triangle::<V, false, true> { n, lines, pitch, negates: true, z };
            upper.pass(
                upper.vectors(),
                #[inline(always)]
                |k, sums| sums * V::splat(scalars(lines)[k * (pitch * V::LEN + 1)]),
            );
        })
    }
}

/// The transpose of [`forward`].
///
/// # Safety
/// The CPU supports `V`.
#[inline(never)]
unsafe fn backward_transposed<V: Vector>(
    (n, lines, pitch): Factors<'_, V>,
    swaps: Option<&[V::Scalar]>,
    z: &mut [V],
) {
    // SAFETY: the caller has checked the CPU.
    unsafe {
        with_features!(V, {
            let mut lower = Triangle::<V, true, true> { n, lines, pitch, negates: false, z };
            for steps in panels(n).rev() {
                let own = steps.start / V::LEN..steps.end.div_ceil(V::LEN);
                for from in (own.start..lower.vectors().end).rev() {
                    if own.contains(&from) {
                        lower.solve(
                            from,
                            #[inline(always)]
                            |_, sums| sums,
                        );
                    }
                    for to in own.start..own.end.min(from) {
                        lower.update(to, from);
                    }
                }
                if let Some(swaps) = swaps {
                    for k in steps.rev() {
                        scalars_mut(lower.z).swap(k, swapped_with(swaps, k, n));
                    }
                }
            }
        })
    }
}

/// The sum of the products in `rows`, in an order that does not depend on the vector's width.
#[inline(always)]
fn dot<V: Vector>(x: &[V], y: &[V], rows: Range<usize>) -> V::Scalar {
    let (start, end) = (position::<V>(rows.start), position(rows.end));
    let (mut sums, width) = ([V::of(0.0); MAX_LEN], MAX_LEN / V::LEN);
    for group in rows.start / MAX_LEN..rows.end.div_ceil(MAX_LEN) {
        for (part, sum) in sums[..width].iter_mut().enumerate() {
            let w = group * width + part;
            let mut next = x[w].mul_add(y[w], *sum);
            if w * V::LEN < rows.start || rows.end < (w + 1) * V::LEN {
                let here = positions::<V>(w);
                next = V::select(!here.less(start) & here.less(end), next, *sum);
            }
            *sum = next;
        }
    }
    total(scalars(&sums))
}

/// The sum of the first [`MAX_LEN`] partial sums.
#[inline(always)]
fn total<T: Real>(sums: &[T]) -> T {
    let quarter = |i: usize| (sums[i] + sums[i + 8]) + (sums[i + 4] + sums[i + 12]);
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3))
}
