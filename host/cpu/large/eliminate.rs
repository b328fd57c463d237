//! The tile's eliminations and substitutions.
//!
//! Its factors are L and U as LAPACK has them, but for the reciprocals of the pivots on the diagonal. Those
//! of a positive definite matrix are the same, without swaps.

use super::storage::{HeapMatrix, HeapVector};
use super::symmetric;
use super::tile::ByRows;
use crate::cpu::probe::Probes;
use crate::dense::lu::follow_swaps;
use crate::dense::{
    self, Rows, Triangle, cholesky, inverse, position, positions, single, size_of_lanes, trimmed,
};
use crate::simd::vector::{Vector, scalars, scalars_mut, with_features};
use batchmat_math::Real;
use batchmat_math::checked::largest_inverse;
use batchmat_math::linalg::{Eliminate, Goal, twin_rank};
use batchmat_math::operand::Storage;
use batchmat_math::tile::{Indexed, Line, Position, WorkspaceOf};
use std::slice;

/// Up to this n, the diagonal of a definite inverse costs less than an estimate of its size.
pub const MOST_EXACT: usize = 96;

impl<V: Vector> Eliminate for ByRows<V> {
    const IS_BLOCKED: bool = true;
    const MULTIPLIER_SIGN: f64 = 1.0;

    #[inline(always)]
    fn eliminate(self, work: &mut WorkspaceOf<Self>, goal: Goal) -> V::Scalar {
        let (a, [swaps, pivots]) = (&mut work.matrix, [&mut work.swaps.0, &mut work.scratch[2].0]);
        // SAFETY: see `Vector`. The matrices are padded.
        unsafe {
            a.lu.factor(a.own, &{ a.ahead }, a.has_threads);
            let growth = with_features!(V, size_of_upper::<V>(a.own, self.n()));
            invert_pivots::<V>(a.own, pivots, self.n());
            for (swap, &other) in scalars_mut(swaps).iter_mut().zip(&a.lu.swaps) {
                *swap = Real::from_index(other);
            }
            follow_swaps(&mut a.sources, a.lu.swaps.iter().copied());
            if goal == Goal::Inverse {
                inverse::of_factors::<V>(
                    (a.factors(), &a.sources),
                    [a.spare, a.own],
                    a.has_threads,
                );
            }
            growth
        }
    }

    #[inline(always)]
    fn factor_definite(self, work: &mut WorkspaceOf<Self>) {
        let (n, a, [_, diagonal, pivots]) = (self.n(), &mut work.matrix, &mut work.scratch);
        // SAFETY: see `Vector`. The matrix is padded.
        unsafe { cholesky::factor::<V>((a.own, n), &mut pivots.0, &{ a.ahead }, a.has_threads) };
        follow_swaps(&mut a.sources, 0..0);
        a.has_lower_inverse = false;
        if n > MOST_EXACT {
            let largest = largest_inverse(self, work);
            return work.scratch[1].0.fill(V::splat(largest));
        }
        invert_lower(a);
        for (w, diagonal) in diagonal.0.iter_mut().enumerate() {
            let mut sums = V::of(0.0);
            for i in w * V::LEN..n {
                let entries = a.spare.vector::<V>(i, w);
                sums = (entries * V::splat(a.own.get(i, i))).mul_add(entries, sums);
            }
            *diagonal = sums;
        }
    }

    #[inline(always)]
    fn multiply_out(self, a: &mut HeapMatrix<V>) {
        if !a.has_lower_inverse {
            invert_lower(a);
        }
        // SAFETY: see `Vector`. The spare matrix is padded.
        unsafe { inverse::of_symmetric::<V>(a.factors()[1], a.spare, a.has_threads) };
        a.current = a.spare;
    }

    #[inline(always)]
    fn load_factors(self, work: &mut WorkspaceOf<Self>, record: Line<V::Scalar>) {
        let (n, a) = (self.n(), &mut work.matrix);
        let swaps = scalars(&work.swaps.0)[..n].iter().enumerate();
        follow_swaps(&mut a.sources, swaps.map(|(k, &swap)| Position::new(k..n, swap).index()));
        (a.current, a.has_lower_inverse) = (self.rows(record), false);
        if !a.keeps_factors {
            // SAFETY: see `Vector`. The record lies apart.
            unsafe { dense::copy::<V>(a.current.entries(), a.own.entries(), [n; 2]) };
            a.current = a.own;
        }
    }

    #[inline(always)]
    fn substitute(self, lu: &HeapMatrix<V>, _: &HeapVector<V>, z: &mut HeapVector<V>) {
        for (i, &source) in lu.sources.iter().enumerate() {
            lu.reordered.set(0, i, z[source]);
        }
        take_reordered(lu, z);
        self.forward(lu, z);
        self.backward(lu, z);
    }

    #[inline(always)]
    fn forward(self, factors: &HeapMatrix<V>, z: &mut HeapVector<V>) {
        // SAFETY: see `Vector`. The factors are rows.
        unsafe { single::solve(factors.factors()[0], &mut z.0, factors.ahead_of_solve[0]) }
    }

    #[inline(always)]
    fn backward(self, factors: &HeapMatrix<V>, z: &mut HeapVector<V>) {
        // SAFETY: see `Vector`. The factors are rows.
        unsafe { single::solve(factors.factors()[1], &mut z.0, factors.ahead_of_solve[1]) }
    }

    #[inline(always)]
    fn substitute_transposed(
        self,
        lu: &HeapMatrix<V>,
        _: &HeapVector<V>,
        z: &mut HeapVector<V>,
        entry: impl Fn(usize, V::Scalar) -> V::Scalar,
    ) {
        z.0.fill(V::of(0.0));
        let [lower, upper] = lu.factors().map(Triangle::transposed);
        let (one, entry) = (V::Scalar::ONE, &entry);
        // SAFETY: see `Vector`. The rows of the factors are the columns of these.
        unsafe {
            single::by_columns::<V, false, 1>(
                upper,
                [&mut z.0],
                // Both entries are ready before the sum is.
                #[inline(always)]
                |k, sum| {
                    let entries = [V::splat(entry(k, -one)), V::splat(entry(k, one))];
                    sum + V::select(sum.less(V::of(0.0)), entries[0], entries[1])
                },
            );
            single::solve(lower, &mut z.0, lu.ahead_of_solve[0]);
        }
        for (i, &source) in lu.sources.iter().enumerate() {
            lu.reordered.set(0, source, z[i]);
        }
        take_reordered(lu, z);
    }

    #[inline(always)]
    fn probe(
        self,
        work: &mut WorkspaceOf<Self>,
        goal: Goal,
        input: impl Fn(usize, usize) -> V::Scalar,
        largest: V::Scalar,
    ) -> V::Scalar {
        let (n, a, factors) = (self.n(), &mut work.matrix, [&work.rows.0[..], &work.columns.0]);
        let input = a.input.unwrap_or_else(|| {
            // Only an inverse is made from a triangle, and it is done with its spare matrix.
            (0..n).for_each(|i| (0..n).for_each(|j| a.spare.set(i, j, input(i, j))));
            a.spare
        });
        // SAFETY: see `Vector`. The matrices are n x n.
        unsafe {
            match goal {
                Goal::Inverse => a.probes.of_inverse([input, a.own], factors, largest),
                Goal::Factors => {
                    let lu = (a.factors(), &a.sources[..]);
                    probe_factors(&mut a.probes, (input, lu), factors, largest)
                }
            }
        }
    }

    #[inline(always)]
    fn probe_definite(
        self,
        work: &mut WorkspaceOf<Self>,
        input: impl Fn(usize, usize) -> V::Scalar,
        largest: V::Scalar,
    ) -> V::Scalar {
        self.probe(work, Goal::Factors, input, largest)
    }

    #[inline(always)]
    fn store_twins(
        self,
        work: &mut WorkspaceOf<Self>,
        mask: bool,
        output: (Line<V::Scalar>, Storage),
    ) {
        let [ranks, ..] = &mut work.scratch;
        if mask {
            for (w, rank) in ranks.0.iter_mut().enumerate() {
                *rank = twin_rank(work.rows.0[w], work.columns.0[w]);
            }
            let entries = work.matrix.own_entries();
            // SAFETY: see `Vector`.
            unsafe { symmetric::choose_twins::<V>(self.n(), entries, scalars(&ranks.0)) };
            store_symmetric(&mut work.matrix, output);
        }
    }

    #[inline(always)]
    fn store_symmetric(
        self,
        x: &mut HeapMatrix<V>,
        mask: bool,
        output: (Line<V::Scalar>, Storage),
    ) {
        if mask {
            // SAFETY: see `Vector`.
            unsafe { symmetric::complete::<V>(self.n(), x.own_entries(), false) };
            store_symmetric(x, output);
        }
    }
}

#[inline(always)]
fn size_of_upper<V: Vector>(a: Rows<V::Scalar>, n: usize) -> V::Scalar {
    let mut sizes = [V::of(0.0); 4];
    for v in 0..n.div_ceil(V::LEN) {
        for w in v..n.div_ceil(V::LEN) {
            let (square, columns) = (a.square::<V>(v, w), positions::<V>(w));
            let (is_real, mut row) = (columns.less(position(n)), position::<V>(v * V::LEN));
            for lane in 0..V::LEN {
                let entries = V::select(is_real & !columns.less(row), square[lane], V::of(0.0));
                sizes[lane % 4] = sizes[lane % 4].or_size_of(entries);
                row += V::of(1.0);
            }
        }
    }
    size_of_lanes(sizes[0].larger_words(sizes[1]).larger_words(sizes[2].larger_words(sizes[3])))
}

/// Moves the pivots off the diagonal, and leaves their reciprocals there.
#[inline(always)]
fn invert_pivots<V: Vector>(a: Rows<V::Scalar>, pivots: &mut [V], n: usize) {
    for (v, pivots) in pivots.iter_mut().enumerate() {
        let (mut square, mut diagonal) = (a.square::<V>(v, v), V::of(0.0));
        let is_here = |lane: usize| positions::<V>(0).equals(position(lane));
        for lane in 0..V::LEN {
            diagonal = V::select(is_here(lane), square[lane], diagonal);
        }
        *pivots = trimmed(diagonal, v, n);
        let reciprocals = V::of(1.0) / diagonal;
        for lane in 0..V::LEN {
            square[lane] = V::blend(is_here(lane), reciprocals, square[lane]);
        }
        a.set_square(v, v, square);
    }
}

#[inline(always)]
fn take_reordered<V: Vector>(lu: &HeapMatrix<V>, z: &mut HeapVector<V>) {
    for (w, z) in z.0.iter_mut().enumerate() {
        *z = lu.reordered.vector(0, w);
    }
}

#[inline(always)]
fn invert_lower<V: Vector>(a: &mut HeapMatrix<V>) {
    // SAFETY: see `Vector`. The spare matrix is padded.
    unsafe { inverse::of_lower::<V>(a.factors()[0], (a.spare, false), a.has_threads) };
    a.has_lower_inverse = true;
}

/// L and U, and the row that the swaps have brought to each place.
type Factors<'a, T> = ([Triangle<T>; 2], &'a [usize]);

/// # Safety
/// As for [`Probes::error`], and the factors are rows.
#[inline(never)]
unsafe fn probe_factors<V: Vector>(
    probes: &mut Probes<V>,
    (input, lu): (Rows<V::Scalar>, Factors<'_, V::Scalar>),
    factors: [&[V]; 2],
    largest: V::Scalar,
) -> V::Scalar {
    // SAFETY: the caller's promise.
    unsafe { probes.error(input, factors, largest, |from, to| solve_both(lu, from, to)) }
}

/// Multiplies two rows by the inverse of what has these factors.
#[inline(never)]
unsafe fn solve_both<V: Vector>(
    ([lower, upper], sources): Factors<'_, V::Scalar>,
    from: [&mut [V]; 2],
    to: [&mut [V]; 2],
) {
    let [one, other] = from;
    // SAFETY: the caller vouches for the vectors and the factors.
    unsafe {
        with_features!(V, {
            single::by_columns::<V, false, 2>(upper.transposed(), [one, other], |_, sum| sum);
            single::by_columns::<V, true, 2>(lower.transposed(), [one, other], |_, sum| sum);
            for (from, to) in [one, other].into_iter().zip(to) {
                for (&source, &entry) in sources.iter().zip(scalars(from)) {
                    scalars_mut(to)[source] = entry;
                }
            }
        })
    }
}

#[inline(always)]
fn store_symmetric<V: Vector>(
    x: &mut HeapMatrix<V>,
    (output, storage): (Line<V::Scalar>, Storage),
) {
    let (n, (entries, stride)) = (x.n, x.own_entries());
    // SAFETY: the record has this length, and may be written.
    let record = unsafe { slice::from_raw_parts_mut(output.as_ptr(), storage.len(n)) };
    symmetric::store(n, (entries, stride), (record, storage));
}
