//! Tiles whose entries any worker can index, so that one text of an algorithm serves them all.

use super::{Line, Pick, Tile};
use crate::group::Group;
use crate::rules::{Sizes, line_scale};
use crate::{Lanes, Mask};
use core::ops::{IndexMut, Range};

/// Storage for an n x n matrix and n-vectors, and the group that shares it.
///
/// Every worker runs the whole algorithm, and writes storage only in a loop over [`Indexed::each`].
/// A tile may replace the methods from [`Indexed::load`] on by fused or vectorised ones.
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

    /// As [`Group::each`].
    #[inline(always)]
    fn each(self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        self.group().each(indices)
    }

    /// Calls `step` for 0 to n - 1 in order, in every worker.
    #[inline(always)]
    fn steps(self, mut step: impl FnMut(usize)) {
        for k in 0..self.n() {
            step(k);
        }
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

    /// The reverse of [`Indexed::load`].
    #[inline(always)]
    fn store(self, a: &Self::Matrix, mut record: Line<Self::Value>) {
        for j in self.each(0..self.n()) {
            for i in 0..self.n() {
                record[i * self.n() + j] = a[(i, j)];
            }
        }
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
        mask.any()
    }

    #[inline(always)]
    fn visit_diagonal(self, work: &mut Self::Work, mut factor: impl FnMut(V) -> V) {
        for i in self.each(0..self.n()) {
            work.rows[i] = factor(work.matrix[(i, i)]);
            work.columns[i] = work.rows[i];
        }
    }

    #[inline(always)]
    fn visit_rows(self, work: &mut Self::Work, weighted: bool, mut factor: impl FnMut(V, V) -> V) {
        let [sizes, ..] = &mut work.scratch;
        self.row_sizes(&work.matrix, weighted.then_some(&work.columns), sizes);
        for i in self.each(0..self.n()) {
            work.rows[i] = factor(sizes[i], work.rows[i]);
        }
    }

    #[inline(always)]
    fn visit_factors(self, work: &Self::Work, mut visit: impl FnMut(V, V)) {
        for i in self.each(0..self.n()) {
            visit(work.rows[i], work.columns[i]);
        }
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

/// A matrix and the vectors that the algorithms need beside it.
#[derive(Clone, Copy, Debug)]
pub struct Workspace<M, V> {
    /// The input, and then its inverse or its factors.
    pub matrix: M,
    /// The scale factor of each row.
    pub rows: V,
    /// The scale factor of each column.
    pub columns: V,
    /// The row that each step swapped with its own.
    pub swaps: V,
    /// For the algorithms' own use. LU leaves its pivots in the last.
    pub scratch: [V; 3],
}

/// The [`Workspace`] of a tile.
pub type WorkspaceOf<I> = Workspace<<I as Indexed>::Matrix, <I as Indexed>::Vector>;

impl<M, V> Workspace<M, V> {
    /// The number of vectors in a workspace.
    pub const VECTORS: usize = 6;

    /// A workspace around `matrix`, with vectors from `vector`.
    #[inline(always)]
    pub fn new(matrix: M, mut vector: impl FnMut() -> V) -> Self {
        Self {
            matrix,
            rows: vector(),
            columns: vector(),
            swaps: vector(),
            scratch: [vector(), vector(), vector()],
        }
    }
}
