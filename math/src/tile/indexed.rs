//! Tiles whose entries any worker can index, so that one text of an algorithm serves them all.

use super::{Line, Pick, Tile, WorkspaceOf};
use crate::group::{Group, Pod};
use crate::operand::{Source, Storage, lower};
use crate::rules::{Asymmetry, Sizes, line_scale};
use crate::{Lanes, Mask};
use core::ops::{IndexMut, Range};

/// Runs `$body` for each of a worker's own indices below n, in any tile.
#[doc(hidden)]
#[macro_export]
macro_rules! for_own {
    ($tile:expr, |$i:ident| $body:expr) => {
        for $i in $tile.each(0..$tile.n()) {
            if $tile.is_real($i) {
                $body
            }
        }
    };
}

/// Storage for an n x n matrix and n-vectors, and the group that shares it.
///
/// Every worker runs the whole algorithm, and writes storage only in a loop over [`Indexed::each`].
/// A tile may replace the provided methods by fused or vectorised ones. If it replaces them all,
/// and those of `Eliminate`, a worker need hold only the rows and the entries of its own indices.
pub trait Indexed: Copy {
    /// One entry.
    type Value: Lanes;
    /// The workers.
    type Group: Group;
    /// A matrix, indexed by row and column.
    type Matrix: IndexMut<(usize, usize), Output = Self::Value>;
    /// A vector.
    type Vector: IndexMut<usize, Output = Self::Value>;
    /// A position that depends on the data.
    type Pick: Pick<Self::Value>;

    /// Whether there is one worker whose loops are not unrolled. It then takes several
    /// columns at a time.
    const IN_BLOCKS: bool = false;

    /// The workers.
    fn group(self) -> Self::Group;

    /// The number of rows and of columns.
    fn n(self) -> usize;

    /// The position `index`, which is known to lie in `first..n`.
    fn pick(self, first: usize, index: Self::Value) -> Self::Pick;

    /// Whether this worker's group may write records. One that only repeats another, or only keeps
    /// in step with others, may not.
    #[inline(always)]
    fn writes(self) -> bool {
        true
    }

    /// The distance between the rows of a record that has n columns.
    #[inline(always)]
    fn pitch(self) -> usize {
        self.n()
    }

    /// As [`Group::each`].
    #[inline(always)]
    fn each(self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        self.group().each(indices)
    }

    /// Whether an index from [`Indexed::each`] is below n. A tile with rows in registers gives its
    /// padding too, since only a loop of a constant length is unrolled.
    #[inline(always)]
    fn is_real(self, _index: usize) -> bool {
        true
    }

    /// Calls `step` for 0 to n - 1 in order, in every worker.
    #[inline(always)]
    fn steps(self, mut step: impl FnMut(usize)) {
        for k in 0..self.n() {
            step(k);
        }
    }

    /// Calls `visit` on the lower triangle of this worker's rows.
    #[inline(always)]
    fn lower(self, mut visit: impl FnMut(usize, usize)) {
        for i in self.each(0..self.n()) {
            for j in 0..i + 1 {
                visit(i, j);
            }
        }
    }

    /// Applies `R` to the lower triangle, with a factor for each row and each column. What lies above the
    /// diagonal may change too.
    #[inline(always)]
    fn rescale_lower<R: Rescale>(self, a: &mut Self::Matrix, [rows, columns]: [&Self::Vector; 2]) {
        let column = self.spread(columns);
        self.lower(
            #[inline(always)]
            |i, j| a[(i, j)] = R::apply(a[(i, j)], rows[i], column(j)),
        );
    }

    /// Writes the lower triangle of `x` to a square record, with zeros above it.
    #[inline(always)]
    fn store_triangle(self, x: &mut Self::Matrix, mut record: Line<Self::Value>) {
        self.lower(
            #[inline(always)]
            |i, j| {
                record[j * self.n() + i] = Self::Value::of(0.0);
                record[i * self.n() + j] = x[(i, j)];
            },
        );
    }

    /// Gives every worker each entry of `vector`, until the next such call.
    #[inline(always)]
    fn spread(self, vector: &Self::Vector) -> impl Fn(usize) -> Self::Value {
        #[inline(always)]
        |i| vector[i]
    }

    /// Has `add` take in each entry of `vector`, in order up to n = 32. Above that, workers may each
    /// begin with `start` and `merge` what they have.
    #[inline(always)]
    fn accumulate<X: Pod>(
        self,
        vector: &Self::Vector,
        mut start: X,
        add: impl Fn(X, Self::Value) -> X,
        _merge: impl Fn(X, X) -> X,
    ) -> X {
        let entry = self.spread(vector);
        self.steps(
            #[inline(always)]
            |k| start = add(start, entry(k)),
        );
        start
    }

    /// The diagonal entry of one of this worker's rows.
    #[inline(always)]
    fn diagonal(self, a: &Self::Matrix, i: usize) -> Self::Value {
        a[(i, i)]
    }

    /// Changes what [`diagonal`](Self::diagonal) reads.
    #[inline(always)]
    fn set_diagonal(self, a: &mut Self::Matrix, i: usize, entry: Self::Value) {
        a[(i, i)] = entry;
    }

    /// Called as each of the n costly steps starts, so that a tile can spread its own work.
    #[inline(always)]
    fn progress(self, _step: usize) {}

    /// Fills the matrix from a row-major record.
    #[inline(always)]
    fn load(self, a: &mut Self::Matrix, record: Line<Self::Value>) {
        for j in self.each(0..self.n()) {
            for i in 0..self.n() {
                a[(i, j)] = record[i * self.n() + j];
            }
        }
    }

    /// Fills the matrix from the lower triangle of a record.
    #[inline(always)]
    fn load_symmetric(self, a: &mut Self::Matrix, record: Line<Self::Value>, storage: Storage) {
        for j in self.each(0..self.n()) {
            for i in 0..self.n() {
                a[(i, j)] = record[storage.position(self.n(), lower(i, j))];
            }
        }
    }

    /// Fills the lower triangle from a record.
    #[inline(always)]
    fn load_lower(self, a: &mut Self::Matrix, record: Line<Self::Value>, source: Source) {
        self.lower(
            #[inline(always)]
            |i, j| a[(i, j)] = record[source.position(self.n(), i, j)],
        );
    }

    /// The reverse of [`Indexed::load`].
    #[inline(always)]
    fn store(self, a: &Self::Matrix, mut record: Line<Self::Value>) {
        for j in self.each(0..self.n()) {
            for i in 0..self.n() {
                record[i * self.n() + j] = a[(i, j)];
            }
        }
    }

    /// Copies a square record.
    #[inline(always)]
    fn copy(self, from: Line<Self::Value>, mut to: Line<Self::Value>) {
        for e in self.group().share(0..self.n() * self.n()) {
            to[e] = from[e];
        }
    }

    /// Writes the whole of a symmetric matrix, or zeros in the lanes of `clears`.
    #[inline(always)]
    fn expand(
        self,
        (a, source): (Line<Self::Value>, Source),
        clears: MaskOf<Self>,
        mut to: Line<Self::Value>,
    ) {
        let (n, zero) = (self.n(), Self::Value::of(0.0));
        for_own!(self, |i| for j in 0..n {
            to[i * n + j] = Self::Value::select(clears, zero, a[source.position(n, i, j)]);
        });
    }

    /// The [`Asymmetry::size`] of the record `a`.
    #[inline(always)]
    fn asymmetry(self, a: Line<Self::Value>, [rows, columns]: [&Self::Vector; 2]) -> Self::Value {
        let (pitch, rows, mut found) = (self.pitch(), self.spread(rows), Asymmetry::none());
        self.lower(
            #[inline(always)]
            |i, j| {
                if j < i {
                    found.add(a[j * pitch + i] - a[i * pitch + j], rows(j), columns[i]);
                }
            },
        );
        self.largest(found.size())
    }

    /// Writes the sizes of [`Tile::visit_rows`].
    #[inline(always)]
    fn row_sizes(self, a: &Self::Matrix, weights: Option<&Self::Vector>, sizes: &mut Self::Vector) {
        for i in self.each(0..self.n()) {
            let mut size = Self::Value::of(0.0);
            for j in 0..self.n() {
                size = match weights {
                    Some(weights) => size.larger(a[(i, j)].binade() * weights[j]),
                    None => size.or_magnitude_of(a[(i, j)]),
                };
            }
            sizes[i] = size;
        }
    }

    /// Does [`Tile::scale`].
    #[inline(always)]
    fn apply_factors(self, work: &mut WorkspaceOf<Self>, choose_columns: MaskOf<Self>) {
        if choose_columns.any() {
            apply(self, work, Some(choose_columns));
        } else {
            apply(self, work, None);
        }
    }

    /// Does [`Tile::unscale`].
    #[inline(always)]
    fn remove_factors(self, work: &mut WorkspaceOf<Self>) -> Sizes<Self::Value> {
        let (a, zero, mut sizes) = (&mut work.matrix, Self::Value::of(0.0), Sizes::none());
        for i in self.each(0..self.n()) {
            let (mut scaled, mut unscaled) = (zero, zero);
            for j in 0..self.n() {
                scaled = scaled.or_size_of_number(a[(i, j)]);
                // Adding zero gives exact zeros one sign, whatever the tile.
                a[(i, j)] = (a[(i, j)] * work.columns[i]).mul_add(work.rows[j], zero);
                unscaled = unscaled.or_size_of(a[(i, j)]);
            }
            sizes.add_line(scaled, unscaled, work.columns[i]);
        }
        sizes
    }

    /// Shows `visit` the [`Indexed::row_product`] of each of this worker's rows of the record `a`.
    #[inline(always)]
    fn row_products(
        self,
        a: Line<Self::Value>,
        x: &Self::Vector,
        mut visit: impl FnMut(usize, [Self::Value; 2]),
    ) {
        for i in self.each(0..self.n()) {
            visit(i, self.row_product(a.from(i * self.n()), x));
        }
    }

    /// The same for a symmetric matrix.
    #[inline(always)]
    fn symmetric_products(
        self,
        (a, source): (Line<Self::Value>, Source),
        x: &Self::Vector,
        mut visit: impl FnMut(usize, [Self::Value; 2]),
    ) {
        for i in self.each(0..self.n()) {
            let [mut sum, mut size] = [Self::Value::of(0.0); 2];
            for j in 0..self.n() {
                let entry = a[source.position(self.n(), i, j)];
                (sum, size) = (entry.mul_add(x[j], sum), entry.abs().mul_add(x[j].abs(), size));
            }
            visit(i, [sum, size]);
        }
    }

    /// The sum of the products of `row` and `x`, and that of their magnitudes.
    #[inline(always)]
    fn row_product(self, row: Line<Self::Value>, x: &Self::Vector) -> [Self::Value; 2] {
        let [mut sum, mut size] = [Self::Value::of(0.0); 2];
        for j in 0..self.n() {
            (sum, size) = (row[j].mul_add(x[j], sum), row[j].abs().mul_add(x[j].abs(), size));
        }
        [sum, size]
    }
}

/// A change of units, which a tile may apply to vectors of entries.
pub trait Rescale {
    /// The new entry, given the factors of its row and its column.
    fn apply<V: Lanes>(entry: V, row: V, column: V) -> V;
}

/// The comparison result of a tile's entries.
pub type MaskOf<I> = <<I as Indexed>::Value as Lanes>::Mask;

#[inline(always)]
fn apply<I: Indexed>(tile: I, work: &mut WorkspaceOf<I>, choose_columns: Option<MaskOf<I>>) {
    let (n, a) = (tile.n(), &mut work.matrix);
    for j in tile.each(0..n) {
        let mut size = I::Value::of(0.0);
        for i in 0..n {
            a[(i, j)] = a[(i, j)] * work.rows[i];
            size = size.or_size_of_number(a[(i, j)]);
        }
        if let Some(choose) = choose_columns {
            work.columns[j] = I::Value::select(choose, line_scale(size), work.columns[j]);
        }
        for i in 0..n {
            a[(i, j)] = a[(i, j)] * work.columns[j];
        }
    }
}

impl<V: Lanes, I: Indexed<Value = V>> Tile for I {
    type Real = V;
    type Work = WorkspaceOf<I>;

    #[inline(always)]
    fn largest(self, own: V) -> V {
        self.group().largest(own)
    }

    #[inline(always)]
    fn everywhere(self, own: V::Mask) -> V::Mask {
        self.group().everywhere::<V>(own)
    }

    #[inline(always)]
    fn anywhere(self, mask: V::Mask) -> bool {
        self.group().anywhere(mask)
    }

    #[inline(always)]
    fn visit_diagonal(self, work: &mut Self::Work, mut factor: impl FnMut(V) -> V) {
        for_own!(self, |i| {
            work.rows[i] = factor(self.diagonal(&work.matrix, i));
            work.columns[i] = work.rows[i];
        });
    }

    #[inline(always)]
    fn visit_rows(self, work: &mut Self::Work, weighted: bool, mut factor: impl FnMut(V, V) -> V) {
        let [sizes, ..] = &mut work.scratch;
        self.row_sizes(&work.matrix, weighted.then_some(&work.columns), sizes);
        for_own!(self, |i| {
            work.rows[i] = factor(sizes[i], work.rows[i]);
        });
    }

    #[inline(always)]
    fn visit_factors(self, work: &Self::Work, mut visit: impl FnMut(V, V)) {
        for_own!(self, |i| {
            visit(work.rows[i], work.columns[i]);
        });
    }

    #[inline(always)]
    fn scale(self, work: &mut Self::Work, choose_columns: V::Mask) {
        self.apply_factors(work, choose_columns);
    }

    #[inline(always)]
    fn unscale(self, work: &mut Self::Work) -> Sizes<V> {
        self.remove_factors(work)
    }
}
