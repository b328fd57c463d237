//! The tile of one worker and one matrix on the heap.

use super::storage::{HeapMatrix, HeapVector};
use super::symmetric;
use crate::dense::{
    self, Rows, merge_rows, pieces, position, positions, row_sums, size_of_lanes, trimmed,
};
use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::vector::{MAX_LEN, Vector, scalars};
use batchmat_math::group::{Pod, Solo};
use batchmat_math::operand::{Source, Storage};
use batchmat_math::rules::{Sizes, line_scale};
use batchmat_math::tile::{Indexed, Line, Position, Rescale, WorkspaceOf};
use std::marker::PhantomData;
use std::ops::Range;
use std::slice;

/// The rows that a pass takes down each vector in turn, so that they stay in the cache.
const BAND: usize = 64;

/// Every pass over the matrix has its vectors along the rows.
#[derive(Clone, Copy)]
pub struct ByRows<V> {
    n: usize,
    /// What the residual's pass fetches.
    pub ahead: Ahead,
    vector: PhantomData<V>,
}

impl<V: Vector> ByRows<V> {
    #[inline(always)]
    pub fn new(n: usize) -> Self {
        Self { n, ahead: Ahead::NONE, vector: PhantomData }
    }

    /// Those of a row.
    #[inline(always)]
    pub(super) fn vectors(self) -> usize {
        self.n.div_ceil(V::LEN)
    }

    #[inline(always)]
    pub(super) fn rows(self, record: Line<V::Scalar>) -> Rows<V::Scalar> {
        // SAFETY: the record is an n x n matrix, which is written only if it is the output.
        unsafe { Rows::new(record.as_ptr(), self.n) }
    }

    /// Gives the matrix's own memory the entries under `change`, which also gets the factors of the row
    /// and the column. `part` gives the rows that are wanted of each vector.
    #[inline(always)]
    fn rewrite(
        self,
        (a, part): (&mut HeapMatrix<V>, impl Fn(usize) -> Range<usize>),
        [rows, columns]: [&HeapVector<V>; 2],
        change: impl Fn(V, V, V) -> V,
    ) {
        let (n, from, to) = (self.n, a.current, a.own);
        for band in pieces(n, BAND) {
            for (w, &columns) in columns.0.iter().enumerate() {
                for i in band.start.max(part(w).start)..band.end.min(part(w).end) {
                    let entries = from.part(i, w * V::LEN, n - w * V::LEN);
                    to.set_vector(i, w, change(entries, V::splat(rows[i]), columns));
                }
            }
        }
        a.current = to;
    }
}

impl<V: Vector> Indexed for ByRows<V> {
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
        self.n
    }

    #[inline(always)]
    fn pick(self, first: usize, index: V::Scalar) -> Position {
        Position::new(first..self.n, index)
    }

    /// Several chains hide each other's latency.
    #[inline(always)]
    fn accumulate<X: Pod>(
        self,
        vector: &HeapVector<V>,
        start: X,
        add: impl Fn(X, V::Scalar) -> X,
        merge: impl Fn(X, X) -> X,
    ) -> X {
        let ((quads, rest), mut sums) = (scalars(&vector.0)[..self.n].as_chunks::<4>(), [start; 4]);
        for quad in quads {
            for q in 0..4 {
                sums[q] = add(sums[q], quad[q]);
            }
        }
        for &entry in rest {
            sums[0] = add(sums[0], entry);
        }
        merge(merge(sums[0], sums[1]), merge(sums[2], sums[3]))
    }

    #[inline(always)]
    fn load(self, a: &mut HeapMatrix<V>, record: Line<V::Scalar>) {
        (a.current, a.input) = (self.rows(record), Some(self.rows(record)));
    }

    #[inline(always)]
    fn load_lower(self, a: &mut HeapMatrix<V>, record: Line<V::Scalar>, source: Source) {
        assert!(matches!(source, Source::Full | Source::Factors));
        self.load(a, record);
    }

    #[inline(always)]
    fn load_symmetric(self, a: &mut HeapMatrix<V>, record: Line<V::Scalar>, storage: Storage) {
        // SAFETY: see `Vector`. The record has this length.
        unsafe {
            let record = slice::from_raw_parts(record.as_ptr(), storage.len(self.n));
            symmetric::expand::<V>(self.n, (record, storage.into()), a.own_entries());
        }
        (a.current, a.input) = (a.own, (storage == Storage::Full).then(|| self.rows(record)));
    }

    #[inline(always)]
    fn store(self, a: &HeapMatrix<V>, record: Line<V::Scalar>) {
        // SAFETY: see `Vector`. The record may be written, and the matrix is elsewhere.
        unsafe { dense::copy::<V>(a.current.entries(), self.rows(record).entries(), [self.n; 2]) }
    }

    #[inline(always)]
    fn store_triangle(self, x: &mut HeapMatrix<V>, record: Line<V::Scalar>) {
        let (n, from, to) = (self.n, x.current, self.rows(record));
        for i in 0..n {
            let (last, mut j) = (n - V::LEN, 0);
            while j + V::LEN <= i {
                to.set_part(i, j, n, from.part::<V>(i, j, n));
                j += V::LEN;
            }
            for j in (j + V::LEN..n).step_by(V::LEN) {
                to.set_part(i, j.min(last), n, V::of(0.0));
            }
            let is_above = position::<V>(i).less(positions::<V>(0) + position(j.min(last)));
            let entries = V::select(is_above, V::of(0.0), from.part(i, j.min(last), n));
            to.set_part(i, j.min(last), n, entries);
        }
    }

    #[inline(always)]
    fn copy(self, from: Line<V::Scalar>, to: Line<V::Scalar>) {
        // SAFETY: both are n x n records, of which the second may be written.
        unsafe { from.as_ptr().copy_to(to.as_ptr(), self.n * self.n) }
    }

    #[inline(always)]
    fn expand(self, (a, source): (Line<V::Scalar>, Source), clears: bool, to: Line<V::Scalar>) {
        assert!(matches!(source, Source::Full | Source::Factors));
        if clears {
            // SAFETY: it is an n x n record that may be written.
            unsafe { to.as_ptr().write_bytes(0, self.n * self.n) }
        } else {
            self.copy(a, to)
        }
    }

    #[inline(always)]
    fn asymmetry(self, a: Line<V::Scalar>, factors: [&HeapVector<V>; 2]) -> V::Scalar {
        // SAFETY: see `Vector`. The record is an n x n matrix.
        unsafe {
            let record = slice::from_raw_parts(a.as_ptr(), self.n * self.n);
            symmetric::asymmetry::<V>(self.n, record, factors.map(|it| scalars(&it.0)))
        }
    }

    #[inline(always)]
    fn row_sizes(
        self,
        a: &HeapMatrix<V>,
        weights: Option<&HeapVector<V>>,
        sizes: &mut HeapVector<V>,
    ) {
        let (n, a) = (self.n, a.current);
        for (v, size) in sizes.0.iter_mut().enumerate() {
            let mut found = [V::of(0.0); MAX_LEN];
            for w in 0..self.vectors() {
                let square = a.square_of::<V>(n, v, w);
                let weights = weights.map(|weights| weights.0[w]);
                for lane in 0..V::LEN {
                    found[lane] = match weights {
                        Some(weights) => {
                            found[lane].larger(square[lane].binade() * trimmed(weights, w, n))
                        }
                        None => found[lane].or_magnitude_of(square[lane]),
                    };
                }
            }
            *size = merge_rows(found, V::LEN, V::or_magnitude_of);
        }
    }

    #[inline(always)]
    fn apply_factors(self, work: &mut WorkspaceOf<Self>, choose_columns: bool) {
        let (a, n) = (work.matrix.current, self.n);
        if choose_columns {
            let (rows, sizes) = (&work.rows, &mut work.columns.0);
            sizes.fill(V::of(0.0));
            for band in pieces(n, BAND) {
                for (w, size) in sizes.iter_mut().enumerate() {
                    let mut found = *size;
                    for i in band.clone() {
                        let entries = a.part::<V>(i, w * V::LEN, n - w * V::LEN);
                        found = found.or_size_of(entries * V::splat(rows[i]));
                    }
                    *size = found;
                }
            }
            sizes.iter_mut().for_each(|size| *size = line_scale(*size));
        }
        self.rewrite(
            (&mut work.matrix, |_| 0..n),
            [&work.rows, &work.columns],
            #[inline(always)]
            |entry, row, column| entry * row * column,
        );
    }

    /// While the matrix is in its record, the upper triangle stands for it: the factors are made from that.
    #[inline(always)]
    fn rescale_lower<R: Rescale>(self, a: &mut HeapMatrix<V>, factors: [&HeapVector<V>; 2]) {
        let is_upper = a.input.is_some_and(|input| input.at(0, 0) == a.current.at(0, 0));
        let part = |w: usize| if is_upper { 0..(w + 1) * V::LEN } else { w * V::LEN..self.n };
        self.rewrite((a, part), factors, R::apply);
    }

    #[inline(always)]
    fn remove_factors(self, work: &mut WorkspaceOf<Self>) -> Sizes<V::Scalar> {
        let (n, x, zero, mut sizes) = (self.n, work.matrix.own, V::of(0.0), Sizes::<V>::none());
        for (i, &factor) in scalars(&work.columns.0)[..n].iter().enumerate() {
            let (factor, mut scaled, mut unscaled) = (V::splat(factor), zero, zero);
            for (w, &factors) in work.rows.0.iter().enumerate() {
                let entries = trimmed(x.vector::<V>(i, w), w, n);
                // Adding zero gives exact zeros one sign, whatever the tile.
                let result = (entries * factor).mul_add(factors, zero);
                (scaled, unscaled) = (scaled.or_size_of(entries), unscaled.or_size_of(result));
                x.set_vector(i, w, result);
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

    /// A substitution has left zeros past the end of `x`.
    #[inline(always)]
    fn row_products(
        self,
        a: Line<V::Scalar>,
        x: &HeapVector<V>,
        mut visit: impl FnMut(usize, [V::Scalar; 2]),
    ) {
        let (n, a) = (self.n, (self.rows(a), self.n));
        for v in 0..self.vectors() {
            fetch(&[self.ahead], v);
            let sums = row_sums(a, (v, 0..self.vectors()), &x.0, |entries| entries);
            let sizes = row_sums(a, (v, 0..self.vectors()), &x.0, V::abs);
            for (i, (&sum, &size)) in (v * V::LEN..n).zip(sums.lanes().iter().zip(sizes.lanes())) {
                visit(i, [sum, size]);
            }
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
}
