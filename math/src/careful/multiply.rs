//! The loops that take the careful path's time, with a few strips of rows in registers.

use super::Careful;
use super::wide::{Wide, spread, strips};
use crate::Lanes;
use crate::element::Element;
use crate::group::Group;
use crate::tile::Line;

/// The strips of a block, where they are SIMD vectors.
const BLOCK: usize = 4;

/// Runs `$body` on this worker's blocks, each of `$len` strips from `$first` on.
macro_rules! for_each_block {
    ($careful:ident, |$first:ident, $len:ident| $body:block) => {{
        let blocks =
            if const { size_of::<S>() > size_of::<f64>() } { $careful.strips / BLOCK } else { 0 };
        for block in 0..blocks {
            const $len: usize = BLOCK;
            let $first = block * BLOCK;
            $body
        }
        for $first in $careful.group.each(blocks * BLOCK..$careful.strips) {
            const $len: usize = 1;
            $body
        }
    }};
}

impl<V: Lanes<Scalar = f64>, S: Lanes<Scalar = f64>, G: Group> Careful<V, S, G> {
    /// Sets `COLUMNS` columns of `target` to a matrix times as many vectors, or `adds` that to them.
    ///
    /// `left` gives the matrix's strips, and `right` an entry of a vector.
    #[inline(always)]
    pub(super) fn multiply<W: Element<Real = V>, const COLUMNS: usize>(
        self,
        (target, adds): (Wide<W>, bool),
        left: impl Fn(usize) -> W::Over<S>,
        right: impl Fn(usize, usize) -> W,
    ) {
        let (target, pitch) = (target.strips::<S>(), self.strip_pitch());
        for_each_block!(self, |first, LEN| {
            let mut sums = [[W::Over::<S>::from_real(S::of(0.0)); LEN]; COLUMNS];
            for c in 0..if adds { COLUMNS } else { 0 } {
                for s in 0..LEN {
                    sums[c][s] = target.get(c * pitch + first + s);
                }
            }
            for k in 0..self.n {
                for c in 0..COLUMNS {
                    let factor = spread::<W, S>(right(k, c));
                    for s in 0..LEN {
                        sums[c][s] = left(k * pitch + first + s).times_plus(factor, sums[c][s]);
                    }
                }
            }
            for c in 0..COLUMNS {
                for s in 0..LEN {
                    target.set(c * pitch + first + s, sums[c][s]);
                }
            }
        });
    }

    /// Sets `target` to the magnitudes of `matrix` times those of `vector`.
    #[inline(always)]
    pub(super) fn multiply_magnitudes(self, target: Line<V>, matrix: Line<V>, vector: Line<V>) {
        self.afresh().multiply::<V, 1>(
            (Wide::new([target; 2]), false),
            #[inline(always)]
            |e| strips::<V, S>(matrix)[e].abs(),
            #[inline(always)]
            |k, _| vector[k].abs(),
        );
    }

    /// Sets `target` to the negated product of two matrices.
    #[inline(always)]
    pub(super) fn multiply_matrices(self, target: Line<V>, left: Line<V>, right: Line<V>) {
        let (left, pitch) = (strips::<V, S>(left), self.pitch);
        macro_rules! columns {
            ($count:literal, $first:expr) => {
                self.afresh().multiply::<V, $count>(
                    (Wide::new([target.from($first * pitch); 2]), false),
                    #[inline(always)]
                    |e| -left[e],
                    #[inline(always)]
                    |k, c| right[($first + c) * pitch + k],
                )
            };
        }
        // As many sums as fit the registers.
        let together = if const { size_of::<S>() >= 64 } { 4 } else { 2 };
        for first in (0..self.n / together).map(|turn| turn * together) {
            if const { size_of::<S>() >= 64 } { columns!(4, first) } else { columns!(2, first) }
        }
        for first in self.n - self.n % together..self.n {
            columns!(1, first);
        }
    }

    /// Adds the column `multipliers` times the row `tops` to `matrix`.
    #[inline(always)]
    pub(super) fn add_outer_product<W: Element<Real = V>>(
        self,
        matrix: Wide<W>,
        multipliers: Wide<W>,
        tops: Wide<W>,
    ) {
        let (matrix, multipliers, pitch) =
            (matrix.strips::<S>(), multipliers.strips::<S>(), self.strip_pitch());
        for_each_block!(self, |first, LEN| {
            let mut own = [multipliers.get(first); LEN];
            for s in 0..LEN {
                own[s] = multipliers.get(first + s);
            }
            for j in 0..self.n {
                let (column, top) = (matrix.from(j * pitch + first), spread::<W, S>(tops.get(j)));
                for s in 0..LEN {
                    column.set(s, own[s].times_plus(top, column.get(s)));
                }
            }
        });
    }
}
