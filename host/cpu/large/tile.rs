//! The tile of one worker and one matrix on the heap.

use super::storage::{HeapMatrix, HeapVector, size_of_lanes, trimmed};
use super::{substitute, symmetric};
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{MAX_LEN, Vector, scalars, scalars_mut};
use batchmat_math::group::Solo;
use batchmat_math::operand::Source;
use batchmat_math::rules::{Sizes, line_scale};
use batchmat_math::tile::{Indexed, Line, Position, WorkspaceOf};
use batchmat_math::{Lanes, Real};
use std::marker::PhantomData;
use std::slice;

/// Every pass over the matrix runs down its columns, a vector at a time.
#[derive(Clone, Copy)]
pub struct ByColumns<V>(pub usize, pub PhantomData<V>);

impl<V: Vector> Indexed for ByColumns<V> {
    type Value = V::Scalar;
    type Group = Solo;
    type Matrix = HeapMatrix<V>;
    type Vector = HeapVector<V>;
    type Pick = Position;

    #[inline(always)]
    fn group(self) -> Solo {
        Solo
    }

    #[inline(always)]
    fn n(self) -> usize {
        self.0
    }

    #[inline(always)]
    fn pick(self, first: usize, index: V::Scalar) -> Position {
        Position::new(first..self.0, index)
    }

    #[inline(always)]
    fn load(self, a: &mut HeapMatrix<V>, record: Line<V::Scalar>) {
        let (n, stride) = (self.0, a.stride());
        // SAFETY: the record is an n x n matrix.
        let record = unsafe { slice::from_raw_parts(record.as_ptr(), n * n) };
        transpose::<V>(n, (record, n), (scalars_mut(&mut a.lines), stride));
    }

    #[inline(always)]
    fn load_lower(self, a: &mut HeapMatrix<V>, record: Line<V::Scalar>, source: Source) {
        assert!(matches!(source, Source::Full | Source::Factors));
        self.load(a, record);
    }

    #[inline(always)]
    fn lower(self, mut visit: impl FnMut(usize, usize)) {
        for j in 0..self.0 {
            for i in j..self.0 {
                visit(i, j);
            }
        }
    }

    #[inline(always)]
    fn asymmetry(self, a: Line<V::Scalar>, factors: [&HeapVector<V>; 2]) -> V::Scalar {
        // SAFETY: the record is an n x n matrix.
        let record = unsafe { slice::from_raw_parts(a.as_ptr(), self.0 * self.0) };
        symmetric::asymmetry(self.0, record, factors)
    }

    #[inline(always)]
    fn symmetric_products(
        self,
        (a, source): (Line<V::Scalar>, Source),
        x: &HeapVector<V>,
        visit: impl FnMut(usize, [V::Scalar; 2]),
    ) {
        assert!(matches!(source, Source::Full | Source::Factors));
        self.row_products(a, x, visit);
    }

    #[inline(always)]
    fn store(self, a: &HeapMatrix<V>, record: Line<V::Scalar>) {
        // SAFETY: the record is an n x n matrix that may be written.
        let record = unsafe { slice::from_raw_parts_mut(record.as_ptr(), self.0 * self.0) };
        transpose::<V>(self.0, (scalars(&a.lines), a.stride()), (record, self.0));
    }

    #[inline(always)]
    fn row_sizes(
        self,
        a: &Self::Matrix,
        weights: Option<&HeapVector<V>>,
        sizes: &mut HeapVector<V>,
    ) {
        let sizes = &mut sizes.0[..self.0.div_ceil(V::LEN)];
        sizes.fill(V::of(0.0));
        for j in 0..self.0 {
            let weight = V::splat(weights.map_or(V::Scalar::ONE, |weights| weights[j]));
            for (size, &entries) in sizes.iter_mut().zip(a.line(j)) {
                *size = if weights.is_some() {
                    size.larger(entries.binade() * weight)
                } else {
                    size.or_magnitude_of(entries)
                };
            }
        }
    }

    #[inline(always)]
    fn apply_factors(self, work: &mut WorkspaceOf<Self>, choose_columns: bool) {
        let n = self.0;
        for j in 0..n {
            let column = &mut work.matrix.line_mut(j)[..n.div_ceil(V::LEN)];
            let mut size = V::of(0.0);
            for (w, (entries, &factors)) in column.iter_mut().zip(&work.rows.0).enumerate() {
                *entries = trimmed(*entries * factors, w, n);
                size = size.larger_words(entries.binade());
            }
            if choose_columns {
                work.columns[j] = line_scale(V::Scalar::from_high_word(size.largest_word()));
            }
            let factor = V::splat(work.columns[j]);
            for entries in column {
                *entries *= factor;
            }
        }
    }

    #[inline(always)]
    fn remove_factors(self, work: &mut WorkspaceOf<Self>) -> Sizes<V::Scalar> {
        let (n, mut sizes) = (self.0, Sizes::<V>::none());
        for j in 0..n {
            let (factor, mut scaled, mut unscaled) =
                (V::splat(work.rows[j]), V::of(0.0), V::of(0.0));
            let column = &mut work.matrix.line_mut(j)[..n.div_ceil(V::LEN)];
            for (w, (entries, &factors)) in column.iter_mut().zip(&work.columns.0).enumerate() {
                scaled = scaled.or_size_of(trimmed(*entries, w, n));
                *entries = trimmed(*entries * factors * factor, w, n);
                unscaled = unscaled.or_size_of(*entries);
            }
            sizes.add_line(scaled, unscaled, factor);
        }
        let Sizes { scaled, half_scaled: [one, other], unscaled } = sizes;
        Sizes {
            scaled: size_of_lanes(scaled),
            half_scaled: [size_of_lanes(one), size_of_lanes(other)],
            unscaled: size_of_lanes(unscaled),
        }
    }

    /// The sums have one order, whatever the vector's width.
    #[inline(always)]
    fn row_product(self, row: Line<V::Scalar>, x: &HeapVector<V>) -> [V::Scalar; 2] {
        // SAFETY: the row has n entries.
        let (row, x) =
            (unsafe { slice::from_raw_parts(row.as_ptr(), self.0) }, &scalars(&x.0)[..self.0]);
        let ((rows, row_rest), (xs, x_rest)) =
            (row.as_chunks::<MAX_LEN>(), x.as_chunks::<MAX_LEN>());
        let [mut sums, mut sizes] = [[V::Scalar::ZERO; MAX_LEN]; 2];
        for (row, x) in rows.iter().zip(xs) {
            for q in 0..MAX_LEN {
                (sums[q], sizes[q]) =
                    (row[q].mul_add(x[q], sums[q]), row[q].abs().mul_add(x[q].abs(), sizes[q]));
            }
        }
        let (mut sum, mut size) = (substitute::total(&sums), substitute::total(&sizes));
        for (&entry, &x) in row_rest.iter().zip(x_rest) {
            (sum, size) = (entry.mul_add(x, sum), entry.abs().mul_add(x.abs(), size));
        }
        [sum, size]
    }
}

/// Writes the transpose of an n x n matrix. Each side comes with the distance between its rows.
#[inline(always)]
fn transpose<V: Vector>(n: usize, from: (&[V::Scalar], usize), to: (&mut [V::Scalar], usize)) {
    let (source, mut target) = (Strided::new(from.0, n, from.1, n), Strided::new(to.0, n, to.1, n));
    // The caller's matrix is the one that may not be in the cache, so it is walked along its rows.
    let is_output = to.1 == n;
    for outer in starts::<V>(n) {
        for inner in starts::<V>(n) {
            let (row, column) = if is_output { (inner, outer) } else { (outer, inner) };
            let square = source.load_transposed::<V>(row, column);
            for j in 0..V::LEN {
                if j < n {
                    target.store(column + j, row, square[j]);
                }
            }
        }
    }
}
