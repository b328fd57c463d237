//! The scaling rules, applied while a matrix is transposed into columns and back.

use super::{Matrix, Rows};
use crate::simd::strided::{Strided, starts};
use crate::simd::vector::{MAX_LEN, Vector, scalars, scalars_mut, transpose};
use batchmat_math::recipe::{
    Evidence, Extent, Pivots, Units, Verdict, diagonal_scale, fits_diagonal_scaling, is_finite,
    is_positive_normal, unit_scale, weight,
};
use batchmat_math::{Mask, Real};

/// The scaling of a matrix, over its one or two passes.
#[derive(Clone, Copy)]
pub(super) struct Scaling<V: Vector, const W: usize> {
    /// Padding repeats the last row's factor.
    rows: [V; W],
    /// Between the passes, the weights of the columns.
    columns: [V; W],
    finite: bool,
    units: Units<V::Scalar>,
    first_pass: Option<Verdict<V::Scalar>>,
}

impl<V: Vector, const W: usize> Scaling<V, W> {
    #[inline(always)]
    pub fn new() -> Self {
        let ones = [V::of(1.0); W];
        Self { rows: ones, columns: ones, finite: true, units: Units::uniform(), first_pass: None }
    }

    #[inline(always)]
    pub fn is_second_pass(&self) -> bool {
        self.first_pass.is_some()
    }

    #[inline(always)]
    pub fn may_need_second_pass(&self) -> bool {
        self.units.mixed
    }

    /// The final verdict, or `None` after preparing a second pass from the `inverse`.
    #[inline(always)]
    pub fn judge(
        &mut self,
        evidence: &Evidence<V::Scalar>,
        n: usize,
        inverse: &[V::Scalar],
    ) -> Option<Verdict<V::Scalar>> {
        let verdict = evidence.verdict(n);
        if !self.units.suspects(evidence, verdict) {
            return Some(self.first_pass.take().map_or(verdict, |first| verdict.after(first)));
        }
        self.first_pass = Some(verdict);
        weigh(&mut scalars_mut(&mut self.columns)[..n], (!verdict.failed()).then_some(inverse));
        None
    }
}

/// Turns column factors into weights, by the rows of the `inverse` if there is one.
#[cold]
fn weigh<T: Real>(columns: &mut [T], inverse: Option<&[T]>) {
    let largest = |values: &[T]| values.iter().fold(T::ZERO, |top, x| top.larger(x.binade()));
    let rows = inverse.unwrap_or_default().chunks_exact(columns.len());
    for (size, row) in columns.iter_mut().zip(rows) {
        *size = largest(row);
    }
    let top = largest(columns);
    for size in columns {
        *size = weight(*size, top);
    }
}

#[inline(always)]
fn extent<V: Vector, const W: usize>(rows: &Rows<V, W>, factors: &[V; W]) -> Extent<V::Scalar> {
    let mut extent = Extent::of(V::splat(scalars(factors)[0]));
    for w in 0..W {
        extent = extent.with(V::select(rows.padding[w], extent.low, factors[w]));
    }
    Extent { low: -(-extent.low).largest(), high: extent.high.largest() }
}

impl<V: Vector, const W: usize, const N: usize> Matrix<V, W, N> {
    /// Transposes `input` into the columns and scales it.
    #[inline(always)]
    pub(super) fn load(&mut self, rows: &Rows<V, W>, input: &[V::Scalar]) {
        let n = rows.n;
        let source = Strided::new(input, n, n, n);
        let mut sizes = [V::of(0.0); W];
        for w in 0..W {
            for start in starts::<V>(n) {
                let tile = source.load_transposed::<V>(w * V::LEN, start);
                let columns = &mut self.columns[start.min(N - V::LEN)..][..V::LEN];
                let mut size = V::of(0.0);
                for j in 0..V::LEN {
                    columns[j][w] = tile[j];
                    size = size.larger_words(tile[j].binade());
                }
                sizes[w] = sizes[w].larger_words(size);
            }
        }

        self.scaling.units = Units::uniform();
        if self.scaling.is_second_pass() {
            sizes = self.weighted_row_sizes(n, V::abs);
            self.equilibrate(n, &source, &sizes);
        } else if self.try_diagonal(n, input) {
            self.scaling.finite = true;
        } else {
            let mut finite = !V::never();
            for w in 0..W {
                finite = finite & is_finite(sizes[w]);
            }
            self.equilibrate(n, &source, &sizes);
            let scaling = &mut self.scaling;
            scaling.finite = !(!finite).any();
            scaling.units = Units::new(
                scaling.finite,
                extent(rows, &scaling.rows),
                extent(rows, &scaling.columns),
            );
        }

        let mut row_factors = self.scaling.rows;
        for w in 0..W {
            row_factors[w] = V::select(rows.padding[w], V::of(0.0), row_factors[w]);
        }
        for (column, &factor) in self.columns[..n].iter_mut().zip(scalars(&self.scaling.columns)) {
            for w in 0..W {
                column[w] = column[w] * row_factors[w] * V::splat(factor);
            }
        }
        self.keys = rows.keys;
        self.pivots = [V::of(1.0); W];
    }

    /// For each row, the largest `size` of an entry times its column's factor.
    #[inline(always)]
    fn weighted_row_sizes(&self, n: usize, size: impl Fn(V) -> V) -> [V; W] {
        let mut sizes = [V::of(0.0); W];
        for (column, &factor) in self.columns[..n].iter().zip(scalars(&self.scaling.columns)) {
            for w in 0..W {
                sizes[w] = sizes[w].larger(size(column[w]) * V::splat(factor));
            }
        }
        sizes
    }

    /// Takes the factors from the diagonal, and returns whether they fit.
    #[inline(always)]
    fn try_diagonal(&mut self, n: usize, input: &[V::Scalar]) -> bool {
        // Most general matrices fail early, and without a branch per entry to mispredict.
        let entry = |i: usize| input[i.min(n - 1) * (n + 1)];
        if (0..6).fold(0, |signs, i| signs | entry(i).high_word()) >> 31 != 0 {
            return false;
        }
        let mut diagonal = [V::of(0.0); W];
        for (i, value) in scalars_mut(&mut diagonal).iter_mut().enumerate() {
            *value = entry(i);
        }
        for w in 0..W {
            self.scaling.columns[w] = diagonal_scale(diagonal[w].abs());
        }
        self.scaling.rows = self.scaling.columns;
        let sizes = self.weighted_row_sizes(n, V::binade);
        let mut fits = !V::never();
        for w in 0..W {
            fits = fits
                & is_positive_normal(diagonal[w])
                & fits_diagonal_scaling(sizes[w], self.scaling.rows[w]);
        }
        !(!fits).any()
    }

    /// Takes the row factors from the `sizes` of the rows, and then chooses the column factors.
    #[inline(always)]
    fn equilibrate(&mut self, n: usize, source: &Strided<&[V::Scalar]>, sizes: &[V; W]) {
        for w in 0..W {
            self.scaling.rows[w] = unit_scale(sizes[w]);
        }
        // The input's rows give column maxima without a transposition.
        let mut sizes = [V::of(0.0); W];
        for (i, &factor) in scalars(&self.scaling.rows)[..n].iter().enumerate() {
            for w in 0..W {
                let scaled = source.load::<V>(i, w * V::LEN) * V::splat(factor);
                sizes[w] = sizes[w].larger_words(scaled.binade());
            }
        }
        let width = n.max(V::LEN);
        let mut columns = Strided::new(scalars_mut(&mut self.scaling.columns), 1, 0, width);
        for w in 0..W {
            columns.store(0, w * V::LEN, unit_scale(sizes[w]));
        }
    }

    /// Divides by the pivots, undoes the scaling, and writes the inverse in its true order.
    ///
    /// Row i holds the inverse's row `step_of_row[i]`, and column `step_of_row[j]` its column j.
    #[inline(always)]
    pub(super) fn store(&self, rows: &Rows<V, W>, output: &mut [V::Scalar]) -> Evidence<V::Scalar> {
        let (n, zero) = (rows.n, V::of(0.0));
        let (row_factors, column_factors) =
            (scalars(&self.scaling.rows), scalars(&self.scaling.columns));
        let step_of = |row: usize| usize::from(self.step_of_row[row % N]) % N;
        let mut target = Strided::new(output, n, n, n);
        let (mut pivots, mut largest, mut probe) = (Pivots::none(), zero, zero);
        for w in 0..W.min(n.div_ceil(V::LEN)) {
            pivots.note(self.pivots[w]);
            let reciprocals = V::of(1.0) / self.pivots[w];
            for start in starts::<V>(n) {
                let mut tile = [zero; MAX_LEN];
                let (mut tile_largest, mut tile_probe) = (zero, zero);
                for j in 0..V::LEN {
                    if j < n {
                        tile[j] = self.columns[step_of(start + j)][w] * reciprocals;
                        tile_largest = tile_largest.larger(tile[j].abs());
                    }
                }
                let tile = transpose(tile);
                let factors = Strided::new(row_factors, 1, 0, n.max(V::LEN)).load::<V>(0, start);
                for lane in 0..V::LEN {
                    if w * V::LEN + lane < n {
                        let i = step_of(w * V::LEN + lane);
                        let scaled = tile[lane] * V::splat(column_factors[i.min(W * V::LEN - 1)]);
                        // Adding zero gives exact zeros one sign, whatever the layout.
                        let x = scaled.mul_add(factors, zero);
                        // Zero times an infinity or a NaN is NaN, which a maximum could drop.
                        tile_probe = tile_probe.or_bits(x * zero);
                        target.store(i, start, x);
                    }
                }
                (largest, probe) = (largest.larger(tile_largest), probe.or_bits(tile_probe));
            }
        }
        Evidence {
            finite_input: self.scaling.finite,
            pivots: Pivots { largest: pivots.largest.largest(), any_zero: pivots.any_zero.any() },
            finite_result: !(!probe.equals(zero)).any(),
            largest_inverse: largest.largest(),
        }
    }
}
