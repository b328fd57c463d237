//! The tile of factors from n = 9 to 32, in loops of any length.
//!
//! It has the bits of [`Lanewise`], but keeps its sums in registers and fuses its passes.

mod cholesky;
mod lu;
mod substitute;

use crate::simd::prefetch::Ahead;
use crate::simd::vector::Vector;
use batchmat_math::group::Solo;
use batchmat_math::impl_index;
use batchmat_math::linalg::{Eliminate, Goal};
use batchmat_math::operand::Source;
use batchmat_math::rules::{MEDIUM, line_scale};
use batchmat_math::tile::{Grid, Indexed, Lanewise, Line, Rescale, Workspace, WorkspaceOf};

/// The columns that a pass takes at a time.
const BLOCK: usize = 4;

#[derive(Clone, Copy)]
pub struct Medium<V> {
    pub lanewise: Lanewise<V, MEDIUM>,
    /// The next pack's records. The elimination fetches them, or else the first substitution does.
    pub ahead: [Ahead; 2],
    /// Whether the factors are stored ones that are only read.
    pub keeps_factors: bool,
}

pub struct Matrix<V> {
    /// Where the matrix is now. It stays in its record until a pass changes it.
    current: Grid<V>,
    own: Grid<V>,
    _memory: Vec<V>,
}

impl_index!([V] Matrix<V>, (usize, usize) => V, |a, at| &a.current[at], &mut a.own[at]);

#[inline(always)]
pub fn workspace<V: Vector>(n: usize) -> WorkspaceOf<Medium<V>> {
    // An odd pitch spreads a column over the cache's sets.
    let lines = n.next_multiple_of(BLOCK);
    let mut memory = bytemuck::zeroed_vec::<V>(lines * (lines + 1 + Workspace::<(), ()>::VECTORS));
    // SAFETY: the matrix keeps the memory, and the tile stays within whole blocks.
    let all = unsafe { Line::new(memory.as_mut_ptr()) };
    let (own, mut vectors) = (all.grid(lines + 1, 1), all.from(lines * (lines + 1)));
    Workspace::new(Matrix { current: own, own, _memory: memory }, || {
        let rest = vectors.from(lines);
        std::mem::replace(&mut vectors, rest)
    })
}

impl<V: Vector> Medium<V> {
    /// What a substitution fetches.
    #[inline(always)]
    fn ahead_of_solve(self) -> [Ahead; 2] {
        if self.keeps_factors { self.ahead } else { [Ahead::NONE; 2] }
    }
}

impl<V: Vector> Indexed for Medium<V> {
    type Value = V;
    type Group = Solo;
    type Matrix = Matrix<V>;
    type Vector = Line<V>;
    type Pick = <Lanewise<V, MEDIUM> as Indexed>::Pick;

    #[inline(always)]
    fn group(self) -> Solo {
        Solo
    }

    #[inline(always)]
    fn n(self) -> usize {
        self.lanewise.n()
    }

    #[inline(always)]
    fn pick(self, first: usize, index: V) -> Self::Pick {
        self.lanewise.pick(first, index)
    }

    #[inline(always)]
    fn load(self, a: &mut Matrix<V>, record: Line<V>) {
        a.current = record.grid(self.n(), 1);
    }

    #[inline(always)]
    fn load_lower(self, a: &mut Matrix<V>, record: Line<V>, source: Source) {
        a.current = match source {
            Source::Full | Source::Lower | Source::Factors => record.grid(self.n(), 1),
            Source::Upper => record.grid(1, self.n()),
            Source::Packed => {
                self.lower(
                    #[inline(always)]
                    |i, j| a.own[(i, j)] = record[source.position(0, i, j)],
                );
                a.own
            }
        };
    }

    #[inline(always)]
    fn rescale_lower<R: Rescale>(self, a: &mut Matrix<V>, [&rows, &columns]: [&Line<V>; 2]) {
        let (from, mut to) = (a.current, a.own);
        for i in 0..self.n() {
            let factor = rows[i];
            for j in 0..i + 1 {
                to[(i, j)] = R::apply(from[(i, j)], factor, columns[j]);
            }
        }
        a.current = to;
    }

    #[inline(always)]
    fn store(self, a: &Matrix<V>, record: Line<V>) {
        copy(self.n(), a.current, record.grid(self.n(), 1));
    }

    #[inline(always)]
    fn apply_factors(self, work: &mut WorkspaceOf<Self>, choose_columns: V::Mask) {
        let (n, from, mut to) = (self.n(), work.matrix.current, work.matrix.own);
        let (rows, mut columns) = (work.rows, work.columns);
        // The last block overlaps the one before it.
        for first in (0..n.div_ceil(BLOCK)).map(|block| (block * BLOCK).min(n - BLOCK)) {
            let mut factors = [V::of(0.0); BLOCK];
            for i in 0..n {
                for j in 0..BLOCK {
                    factors[j] = factors[j].or_size_of_number(from[(i, first + j)] * rows[i]);
                }
            }
            for j in 0..BLOCK {
                factors[j] = V::select(choose_columns, line_scale(factors[j]), columns[first + j]);
                columns[first + j] = factors[j];
            }
            for i in 0..n {
                let factor = rows[i];
                for j in 0..BLOCK {
                    to[(i, first + j)] = from[(i, first + j)] * factor * factors[j];
                }
            }
        }
        work.matrix.current = to;
    }
}

impl<V: Vector> Eliminate for Medium<V> {
    /// Factors are the only goal that it is given.
    #[inline(always)]
    fn eliminate(self, work: &mut WorkspaceOf<Self>, _: Goal) -> V {
        let [tops, _, pivots] = work.scratch;
        lu::factor((work.matrix.own, self.n()), [work.swaps, pivots, tops], &self.ahead)
    }

    #[inline(always)]
    fn factor_definite(self, work: &mut WorkspaceOf<Self>) {
        cholesky::factor((work.matrix.own, self.n()), work.scratch, &self.ahead)
    }

    #[inline(always)]
    fn load_factors(self, work: &mut WorkspaceOf<Self>, record: Line<V>) {
        let a = &mut work.matrix;
        a.current = record.grid(self.n(), 1);
        if !self.keeps_factors {
            copy(self.n(), a.current, a.own);
            a.current = a.own;
        }
    }

    #[inline(always)]
    fn substitute(self, lu: &Matrix<V>, &swaps: &Line<V>, &mut z: &mut Line<V>) {
        substitute::with_lu((lu.current, self.n()), swaps, z, &self.ahead_of_solve())
    }

    #[inline(always)]
    fn substitute_transposed(
        self,
        lu: &Matrix<V>,
        &swaps: &Line<V>,
        &mut z: &mut Line<V>,
        entry: impl Fn(usize, V) -> V,
    ) {
        substitute::with_transposed_lu((lu.current, self.n()), swaps, z, entry)
    }

    #[inline(always)]
    fn forward(self, factors: &Matrix<V>, &mut z: &mut Line<V>) {
        substitute::forward((factors.current, self.n()), z, &self.ahead_of_solve())
    }

    #[inline(always)]
    fn backward(self, factors: &Matrix<V>, &mut z: &mut Line<V>) {
        substitute::backward((factors.current, self.n()), z)
    }
}

#[inline(always)]
fn copy<V: Copy>(n: usize, from: Grid<V>, mut to: Grid<V>) {
    for i in 0..n {
        for j in 0..n {
            to[(i, j)] = from[(i, j)];
        }
    }
}
