//! The tile's substitutions and probes, down the columns.

use super::storage::{HeapVector, add_multiple, position, positions, trimmed};
use super::tile::ByColumns;
use super::{cholesky, eliminate};
use crate::simd::vector::{MAX_LEN, Vector, scalars};
use batchmat_math::Real;
use batchmat_math::group::Solo;
use batchmat_math::linalg::{self, Eliminate, Goal, Probe};
use batchmat_math::rules::reciprocal_factor;
use batchmat_math::tile::{Indexed, Pick, Workspace, WorkspaceOf};
use std::ops::Range;

impl<V: Vector> Eliminate for ByColumns<V> {
    const IS_BLOCKED: bool = true;

    #[inline(always)]
    fn eliminate(self, work: &mut WorkspaceOf<Self>, goal: Goal) -> V::Scalar {
        // SAFETY: see `Vector`.
        unsafe { eliminate::run(goal, self.n(), work) }
    }

    #[inline(always)]
    fn substitute(self, lu: &Self::Matrix, swaps: &HeapVector<V>, z: &mut HeapVector<V>) {
        let (n, end) = (self.n(), self.n().div_ceil(V::LEN));
        for k in 0..n {
            self.pick(k, swaps[k]).swap(z, |i| i);
            forward_step(&mut z.0[..end], lu.line(k), k);
        }
        for k in (0..n).rev() {
            let (w, column, known) = (k / V::LEN, lu.line(k), z[k] * lu[(k, k)]);
            let (rows, here) = (positions::<V>(w), position(k));
            let rest = V::select(rows.equals(here), V::splat(known), z.0[w]);
            z.0[w] = V::select(rows.less(here), column[w].mul_add(V::splat(-known), rest), rest);
            add_multiple(&mut z.0[..w], column, -known);
        }
        clear_padding(z, n);
    }

    #[inline(always)]
    fn substitute_transposed(
        self,
        lu: &Self::Matrix,
        swaps: &HeapVector<V>,
        z: &mut HeapVector<V>,
        entry: impl Fn(usize, V::Scalar) -> V::Scalar,
    ) {
        let n = self.n();
        for k in 0..n {
            let sum = -dot(lu.line(k), &z.0, 0..k);
            z[k] = (sum + entry(k, sum)) * lu[(k, k)];
        }
        for k in (0..n).rev() {
            z[k] = z[k] + dot(lu.line(k), &z.0, k + 1..n);
            self.pick(k, swaps[k]).swap(z, |i| i);
        }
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
        unsafe { cholesky::factor(self.n(), work) }
    }

    #[inline(always)]
    fn forward(self, factors: &Self::Matrix, z: &mut HeapVector<V>) {
        for k in 0..self.n() {
            forward_step(&mut z.0[..self.n().div_ceil(V::LEN)], factors.line(k), k);
        }
        clear_padding(z, self.n());
    }

    #[inline(always)]
    fn backward(self, factors: &Self::Matrix, z: &mut HeapVector<V>) {
        for k in (0..self.n()).rev() {
            z[k] = z[k] * factors[(k, k)] + dot(factors.line(k), &z.0, k + 1..self.n());
        }
    }

    #[inline(always)]
    fn multiply_out(self, factors: &mut Self::Matrix) {
        // SAFETY: see `Vector`.
        unsafe { cholesky::multiply_out(self.n(), factors) }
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

/// Adds entry `k` of `z`, times the `column`, to the entries after it.
#[inline(always)]
fn forward_step<V: Vector>(z: &mut [V], column: &[V], k: usize) {
    let (w, top) = (k / V::LEN, scalars(z)[k]);
    let below = position::<V>(k).less(positions(w));
    z[w] = V::select(below, column[w].mul_add(V::splat(top), z[w]), z[w]);
    add_multiple(&mut z[w + 1..], &column[w + 1..], top);
}

/// The next solve would be slow if the entries past n had shrunk to subnormals.
#[inline(always)]
fn clear_padding<V: Vector>(z: &mut HeapVector<V>, n: usize) {
    let last = (n - 1) / V::LEN;
    z.0[last] = trimmed(z.0[last], last, n);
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
pub fn total<T: Real>(sums: &[T]) -> T {
    let quarter = |i: usize| (sums[i] + sums[i + 8]) + (sums[i + 4] + sums[i + 12]);
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3))
}
