//! The passes over a matrix, which are fused with transposing it into columns and back.
//!
//! The lanes of a vector are the workers here, so what concerns the whole matrix is in every lane.

use super::{Matrix, Rows};
use crate::cpu::probe::Probes;
use crate::dense;
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{MAX_LEN, Vector, scalars, scalars_mut, transpose};
use batchmat_math::rules::{Sizes, line_scale};
use batchmat_math::tile::Tile;
use batchmat_math::{Mask, Real};

/// The tile of the row-major `input`.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a, V: Vector, const W: usize, const N: usize> {
    pub rows: &'a Rows<V, W>,
    pub input: &'a [V::Scalar],
}

/// The matrix, and where its inverse goes as it is unscaled.
pub(super) struct Held<'a, V: Vector, const W: usize, const N: usize> {
    pub matrix: &'a mut Matrix<V, W, N>,
    pub output: &'a mut [V::Scalar],
}

impl<V: Vector, const W: usize, const N: usize> Columns<'_, V, W, N> {
    /// Transposes the input into the columns. Its diagonal goes to the row factors.
    #[inline(always)]
    pub(super) fn load(self, matrix: &mut Matrix<V, W, N>) {
        let n = self.rows.n;
        for (i, entry) in scalars_mut(&mut matrix.row_factors).iter_mut().enumerate() {
            *entry = self.input[i.min(n - 1) * (n + 1)];
        }
        let source = Strided::new(self.input, n, n, n);
        for w in 0..W {
            let mut size = V::of(0.0);
            for start in starts::<V>(n) {
                let square = source.load_transposed::<V>(w * V::LEN, start);
                let columns = &mut matrix.columns[start.min(N - V::LEN)..][..V::LEN];
                for j in 0..V::LEN {
                    columns[j][w] = square[j];
                    size = size.or_magnitude_of(square[j]);
                }
            }
            matrix.row_sizes[w] = size;
        }
        (matrix.keys, matrix.pivots, matrix.growth) = (self.rows.keys, [V::of(1.0); W], V::of(0.0));
    }

    /// What the `probes` see in the inverse in the output.
    #[inline(always)]
    pub(super) fn probe(self, held: &Held<'_, V, W, N>, probes: &mut Probes<V>, largest: V) -> V {
        let (n, factors) =
            (self.rows.n, [&held.matrix.row_factors[..], &held.matrix.column_factors]);
        // SAFETY: see `Vector`. Both are n x n matrices, which are only read.
        V::splat(unsafe {
            let matrices =
                [self.input, held.output].map(|all| dense::Rows::new(all[..n * n].as_ptr(), n));
            probes.of_inverse(matrices, factors, largest.lanes()[0])
        })
    }
}

impl<'a, V: Vector, const W: usize, const N: usize> Tile for Columns<'a, V, W, N> {
    type Real = V;
    type Work = Held<'a, V, W, N>;

    #[inline(always)]
    fn largest(self, own: V) -> V {
        V::splat(Real::from_high_word(own.size().largest_word()))
    }

    #[inline(always)]
    fn everywhere(self, own: V::Mask) -> V::Mask {
        V::always(!(!own).any())
    }

    #[inline(always)]
    fn anywhere(self, mask: V::Mask) -> bool {
        mask.any()
    }

    #[inline(always)]
    fn visit_diagonal(self, Held { matrix, .. }: &mut Self::Work, mut factor: impl FnMut(V) -> V) {
        for w in 0..W {
            matrix.row_factors[w] = factor(matrix.row_factors[w]);
        }
        matrix.column_factors = matrix.row_factors;
    }

    #[inline(always)]
    fn visit_rows(
        self,
        Held { matrix, .. }: &mut Self::Work,
        weighted: bool,
        mut factor: impl FnMut(V, V) -> V,
    ) {
        let mut sizes = matrix.row_sizes;
        if weighted {
            sizes = [V::of(0.0); W];
            for (column, &weight) in
                matrix.columns[..self.rows.n].iter().zip(scalars(&matrix.column_factors))
            {
                for w in 0..W {
                    sizes[w] = sizes[w].larger(column[w].binade() * V::splat(weight));
                }
            }
        }
        for w in 0..W {
            matrix.row_factors[w] = factor(sizes[w], matrix.row_factors[w]);
        }
    }

    #[inline(always)]
    fn visit_factors(self, Held { matrix, .. }: &Self::Work, mut visit: impl FnMut(V, V)) {
        let first = V::splat(scalars(&matrix.column_factors)[0]);
        for w in 0..W {
            visit(
                matrix.row_factors[w],
                V::select(self.rows.padding[w], first, matrix.column_factors[w]),
            );
        }
    }

    #[inline(always)]
    fn scale(self, Held { matrix, .. }: &mut Self::Work, choose_columns: V::Mask) {
        let n = self.rows.n;
        if choose_columns.any() {
            // The input's rows give column maxima without a transposition.
            let (source, mut sizes) = (Strided::new(self.input, n, n, n), [V::of(0.0); W]);
            for (i, &factor) in scalars(&matrix.row_factors)[..n].iter().enumerate() {
                for w in 0..W {
                    sizes[w] =
                        sizes[w].or_size_of(source.load::<V>(i, w * V::LEN) * V::splat(factor));
                }
            }
            let mut columns =
                Strided::new(scalars_mut(&mut matrix.column_factors), 1, 0, n.max(V::LEN));
            for w in 0..W {
                columns.store(0, w * V::LEN, line_scale(sizes[w]));
            }
        }
        let mut row_factors = matrix.row_factors;
        for w in 0..W {
            row_factors[w] = V::select(self.rows.padding[w], V::of(0.0), row_factors[w]);
        }
        for (column, &factor) in matrix.columns[..n].iter_mut().zip(scalars(&matrix.column_factors))
        {
            for w in 0..W {
                column[w] = column[w] * row_factors[w] * V::splat(factor);
            }
        }
    }

    /// Also divides by the pivots, and writes the inverse in its true order.
    ///
    /// Row i holds the inverse's row `step_of_row[i]`, and column `step_of_row[j]` its column j.
    #[inline(always)]
    fn unscale(self, Held { matrix, output }: &mut Self::Work) -> Sizes<V> {
        let (n, zero, mut sizes) = (self.rows.n, V::of(0.0), Sizes::none());
        let (row_factors, column_factors) =
            (scalars(&matrix.row_factors), scalars(&matrix.column_factors));
        let step_of = |row: usize| usize::from(matrix.step_of_row[row % N]) % N;
        let mut target = Strided::new(&mut **output, n, n, n);
        for w in 0..W.min(n.div_ceil(V::LEN)) {
            let reciprocals = V::of(1.0) / matrix.pivots[w];
            for start in starts::<V>(n) {
                let mut square = [zero; MAX_LEN];
                for j in 0..V::LEN {
                    if j < n {
                        square[j] = matrix.columns[step_of(start + j)][w] * reciprocals;
                    }
                }
                let square = transpose(square);
                let factors = Strided::new(row_factors, 1, 0, n.max(V::LEN)).load::<V>(0, start);
                let (mut scaled, mut unscaled) = (zero, zero);
                for lane in 0..V::LEN {
                    if w * V::LEN + lane < n {
                        let i = step_of(w * V::LEN + lane);
                        let half = square[lane] * V::splat(column_factors[i.min(W * V::LEN - 1)]);
                        // Adding zero gives exact zeros one sign, whatever the tile.
                        let x = half.mul_add(factors, zero);
                        (scaled, unscaled) =
                            (scaled.or_size_of(square[lane]), unscaled.or_size_of(x));
                        target.store(i, start, x);
                    }
                }
                sizes.add_line(scaled, unscaled, factors);
            }
        }
        sizes
    }
}
