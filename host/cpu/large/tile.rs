//! The tile of one worker and one matrix on the heap.

use super::storage::{HeapMatrix, HeapVector, position, positions, size_of_lanes, trimmed};
use super::symmetric;
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{MAX_LEN, Vector, scalars, scalars_mut, transpose as transposed};
use batchmat_math::group::Solo;
use batchmat_math::operand::{Source, Storage};
use batchmat_math::rules::{Sizes, line_scale};
use batchmat_math::tile::{Indexed, Line, Position, Rescale, WorkspaceOf};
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
    fn load_symmetric(self, a: &mut HeapMatrix<V>, record: Line<V::Scalar>, storage: Storage) {
        let (n, stride) = (self.0, a.stride());
        // SAFETY: see `Vector`. The record has this length.
        unsafe {
            let record = slice::from_raw_parts(record.as_ptr(), storage.len(n));
            symmetric::expand::<V>(
                n,
                (record, storage.into()),
                (scalars_mut(&mut a.lines), stride),
            );
        }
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
    fn rescale_lower<R: Rescale>(
        self,
        a: &mut HeapMatrix<V>,
        [rows, columns]: [&HeapVector<V>; 2],
    ) {
        let (n, end) = (self.0, self.0.div_ceil(V::LEN));
        for j in 0..n {
            let (line, rows, column) =
                (&mut a.line_mut(j)[..end], &rows.0[..end], V::splat(columns[j]));
            for w in j / V::LEN..end {
                line[w] = R::apply(trimmed(line[w], w, n), rows[w], column);
            }
        }
    }

    #[inline(always)]
    fn store_triangle(self, x: &mut HeapMatrix<V>, record: Line<V::Scalar>) {
        for j in 0..self.0 {
            for (w, entries) in x.line_mut(j)[..j / V::LEN + 1].iter_mut().enumerate() {
                *entries = V::blend(positions::<V>(w).less(position(j)), V::of(0.0), *entries);
            }
        }
        self.store(x, record);
    }

    #[inline(always)]
    fn asymmetry(self, a: Line<V::Scalar>, factors: [&HeapVector<V>; 2]) -> V::Scalar {
        // SAFETY: the record is an n x n matrix.
        let record = unsafe { slice::from_raw_parts(a.as_ptr(), self.0 * self.0) };
        // SAFETY: see `Vector`.
        unsafe {
            symmetric::asymmetry::<V>(
                self.0,
                record,
                [scalars(&factors[0].0), scalars(&factors[1].0)],
            )
        }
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
        let (n, lines) = (self.0, a.unchecked());
        for (w, size) in sizes.0[..n.div_ceil(V::LEN)].iter_mut().enumerate() {
            let mut found = V::of(0.0);
            match weights {
                Some(weights) => {
                    for (j, &weight) in scalars(&weights.0)[..n].iter().enumerate() {
                        found = found.larger(lines[j * a.pitch + w].binade() * V::splat(weight));
                    }
                }
                None => {
                    for j in 0..n {
                        found = found.or_magnitude_of(lines[j * a.pitch + w]);
                    }
                }
            }
            *size = found;
        }
    }

    #[inline(always)]
    fn apply_factors(self, work: &mut WorkspaceOf<Self>, choose_columns: bool) {
        let (n, pitch, vectors) = (self.0, work.matrix.pitch, self.0.div_ceil(V::LEN));
        for (group, columns) in
            work.matrix.lines.chunks_exact_mut(V::LEN * pitch).take(vectors).enumerate()
        {
            // SAFETY: the group has these lines, and each line these vectors.
            let (mut columns, mut sizes) =
                (unsafe { Line::new(columns.as_mut_ptr()) }, [V::of(0.0); MAX_LEN]);
            let is_real = |j: usize| group * V::LEN + j < n;
            for w in 0..vectors {
                let (factors, is_inside) = (work.rows.0[w], positions::<V>(w).less(position(n)));
                for j in 0..V::LEN {
                    let entries = V::select(
                        is_inside & V::always(is_real(j)),
                        columns[j * pitch + w] * factors,
                        V::of(0.0),
                    );
                    (columns[j * pitch + w], sizes[j]) = (entries, sizes[j].or_size_of(entries));
                }
            }
            if choose_columns {
                let (sizes, mut size) = (transposed(sizes), V::of(0.0));
                for lane in 0..V::LEN {
                    size = size.larger_words(sizes[lane]);
                }
                work.columns.0[group] = line_scale(size);
            }
            let factors = work.columns.0[group];
            for w in 0..vectors {
                for j in 0..V::LEN {
                    columns[j * pitch + w] *= V::splat(factors.lanes()[j]);
                }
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

    #[inline(always)]
    fn row_products(
        self,
        a: Line<V::Scalar>,
        x: &HeapVector<V>,
        mut visit: impl FnMut(usize, [V::Scalar; 2]),
    ) {
        // SAFETY: the record is an n x n matrix.
        let (n, record) = (self.0, unsafe { slice::from_raw_parts(a.as_ptr(), self.0 * self.0) });
        let (record, x) = (Strided::new(record, n, n, n), Strided::new(scalars(&x.0), 1, n, n));
        for first in (0..n).step_by(V::LEN) {
            let (mut sums, mut sizes, mut done) = (V::of(0.0), V::of(0.0), 0);
            for start in starts::<V>(n) {
                let (square, x) =
                    (record.load_transposed::<V>(first, start), x.load::<V>(0, start));
                // The last square overlaps the one before it.
                let is_done = (positions::<V>(0) + position(start)).less(position(done));
                let x = V::select(is_done, V::of(0.0), x);
                for j in 0..V::LEN {
                    sums = square[j].mul_add(V::splat(x.lanes()[j]), sums);
                    sizes = square[j].abs().mul_add(V::splat(x.abs().lanes()[j]), sizes);
                }
                done = start + V::LEN;
            }
            for (i, (&sum, &size)) in (first..n).zip(sums.lanes().iter().zip(sizes.lanes())) {
                visit(i, [sum, size]);
            }
        }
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
