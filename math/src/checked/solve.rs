//! Solves with factors.

use super::factored::size_of_vector;
use super::{Factored, blank};
use crate::operand::Source;
use crate::rules::{
    Outcome, is_finite, last_binade, quotient_bound, reciprocal_factor, smallest_safe,
};
use crate::tile::{Indexed, Line, Tile, WorkspaceOf};
use crate::{Lanes, Real, Status, for_own};

/// The [sizes](Lanes::size) that one column of a solve leaves.
#[derive(Clone, Copy)]
pub struct Column<V: Lanes> {
    /// That of b.
    pub given: V,
    /// That of x in the scaled units.
    pub scaled: V,
    /// That of x.
    pub unscaled: V,
    /// That of b - A x.
    pub residual: V,
    /// That of |A| |x|.
    pub size: V,
    /// Whether b and x are zero.
    pub is_exact: V::Mask,
}

/// Judges a solve, a column at a time.
#[derive(Clone, Copy)]
pub struct SolveJudge<V: Lanes> {
    largest_factor: V,
    noise: V,
    most_residual: V,
    /// A bound on the size of |A| |x|, over that of x in the scaled units.
    largest_size: V,
    amplification: V,
    sound: V::Mask,
    largest_given: V,
}

impl<V: Lanes> SolveJudge<V> {
    /// That of no columns, for a matrix with these row and column factors.
    #[inline(always)]
    pub fn new<I: Indexed<Value = V>>(
        tile: I,
        [rows, columns]: [&I::Vector; 2],
        factored: Factored<V>,
    ) -> Self {
        let (largest_factor, mut heaviest_row) = (size_of_vector(tile, columns), V::of(0.0));
        for_own!(tile, |i| {
            heaviest_row = heaviest_row.or_size_of(reciprocal_factor(rows[i]));
        });
        let heaviest_row = tile.largest(heaviest_row);
        let noise = factored.bound * heaviest_row * V::of(0.5);
        let largest_size = heaviest_row * V::splat(V::Scalar::from_index(8 * tile.n()));
        Self::starting([
            largest_factor,
            noise,
            most_residual(tile, rows, heaviest_row),
            largest_size,
        ])
    }

    /// That of no columns of a scalar's matrix, with a column in each lane.
    #[inline(always)]
    pub fn across(judge: SolveJudge<V::Scalar>) -> Self {
        Self::starting([
            V::splat(judge.largest_factor),
            V::splat(judge.noise),
            V::splat(judge.most_residual),
            V::splat(judge.largest_size),
        ])
    }

    #[inline(always)]
    fn starting([largest_factor, noise, most_residual, largest_size]: [V; 4]) -> Self {
        let (amplification, sound, largest_given) = (V::of(1.0), !V::never(), V::of(0.0));
        Self {
            largest_factor,
            noise,
            most_residual,
            largest_size,
            amplification,
            sound,
            largest_given,
        }
    }

    /// Takes in the size of a column of B, even one that is not solved.
    #[inline(always)]
    pub fn note_given(&mut self, given: V) {
        self.largest_given = self.largest_given.larger_words(given);
    }

    /// Takes in a column that is solved.
    #[inline(always)]
    pub fn include(
        &mut self,
        Column { given, scaled, unscaled, residual, size, is_exact }: Column<V>,
    ) {
        // Terms that may be made of nothing but the errors of z excuse no residual.
        let is_over_noise = (self.noise * scaled).less(size);
        let terms = V::select(is_over_noise, size, given);
        let is_real = is_over_noise | size.less(given * V::of(16.0));
        let in_range = smallest_safe::<V>().less(scaled.smaller(unscaled).smaller(size))
            & unscaled.larger_words(size).less(last_binade());
        self.sound = self.sound
            & (is_exact | in_range & is_real & residual.less(terms * self.most_residual));
        self.amplification =
            self.amplification.or_size_of(quotient_bound(scaled * self.largest_factor, unscaled));
    }

    /// The lanes in which a column would be judged the same if its `size`, which is that of some rows, took
    /// in the others.
    #[inline(always)]
    pub fn is_decided(
        &self,
        Column { scaled, residual, size, is_exact, .. }: Column<V>,
    ) -> V::Mask {
        let is_enough = (self.noise * scaled).larger(smallest_safe()).less(size)
            & residual.less(size * self.most_residual);
        is_exact | is_enough & (self.largest_size * scaled).less(last_binade())
    }

    /// That of the columns so far.
    #[inline(always)]
    pub fn outcome(self, factored: Factored<V>, limit: V) -> Outcome<V> {
        (factored.outcome(self.amplification, limit))
            .and(Outcome::new(self.sound, V::of(0.0)))
            .failed_if(!is_finite(self.largest_given), Status::NonFinite)
    }
}

/// The share of |A| |x| that a solve's residual may reach: 48 roundings, and 3 n / 8 above n = 128.
#[inline(always)]
fn most_residual<V: Lanes, I: Indexed<Value = V>>(tile: I, rows: &I::Vector, heaviest_row: V) -> V {
    let roundings = V::Scalar::from_index(tile.n().max(128)) * V::Scalar::of(48.0 / 128.0);
    let most = V::splat(roundings * V::Scalar::EPSILON * V::Scalar::of(0.5));
    if tile.n() <= 100 {
        return most;
    }
    // Rows of one size pivot as in LAPACK, whose own residual then nears n roundings.
    let is_even = (heaviest_row * size_of_vector(tile, rows)).less(V::of(8.0));
    most * V::select(is_even, V::of(4.0), V::of(1.0))
}

/// [`Indexed::row_products`] for a record that may have only one triangle.
#[inline(always)]
fn row_products<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    (a, source): (Line<V>, Option<Source>),
    x: &I::Vector,
    visit: impl FnMut(usize, [V; 2]),
) {
    match source {
        Some(source) => tile.symmetric_products((a, source), x, visit),
        None => tile.row_products(a, x, visit),
    }
}

/// Solves A X = B in the lanes that are not doubtful, for row-major records with this many `columns` in B.
/// X may be where B is.
///
/// A symmetric A has a `source`. `substitute` applies the workspace's factors to its first scratch vector.
#[inline(always)]
pub fn solve<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    (factored, limit): (Factored<V>, V),
    ([a, b, mut x], columns): ([Line<V>; 3], usize),
    source: Option<Source>,
    substitute: impl Fn(&mut WorkspaceOf<I>),
) -> Outcome<V> {
    let (n, zero, one) = (tile.n(), V::of(0.0), V::of(1.0));
    let is_open = tile.anywhere(factored.outcome(one, limit).is_ok());
    let mut judge = SolveJudge::new(tile, [&work.rows, &work.columns], factored);
    for j in 0..columns {
        let mut given = zero;
        for_own!(tile, |i| {
            given = given.or_size_of(b[i * columns + j]);
            work.scratch[0][i] = b[i * columns + j] * work.rows[i];
            if !is_open && tile.writes() {
                // A back end may copy out the whole record.
                x[i * columns + j] = zero;
            }
        });
        let given = tile.largest(given);
        judge.note_given(given);
        if !is_open {
            continue;
        }
        substitute(work);
        let ([z, ..], mut scaled, mut unscaled) = (&mut work.scratch, zero, zero);
        for_own!(tile, |i| {
            scaled = scaled.or_size_of_number(z[i]);
            z[i] = z[i] * work.columns[i];
            unscaled = unscaled.or_size_of(z[i]);
        });
        let (scaled, unscaled) = (tile.largest(scaled), tile.largest(unscaled));
        // Scaled pivoting can leave a residual that is small only in the scaled units.
        let (mut residual, mut size, mut is_exact) = (zero, zero, !V::never());
        row_products(
            tile,
            (a, source),
            z,
            #[inline(always)]
            |i, [sum, magnitudes]| {
                is_exact = is_exact & b[i * columns + j].equals(zero) & z[i].equals(zero);
                (residual, size) =
                    (residual.or_size_of(b[i * columns + j] - sum), size.or_size_of(magnitudes));
                if tile.writes() {
                    x[i * columns + j] = z[i];
                }
            },
        );
        let (residual, size) = (tile.largest(residual), tile.largest(size));
        let is_exact = tile.everywhere(is_exact);
        judge.include(Column { given, scaled, unscaled, residual, size, is_exact });
    }
    let outcome = judge.outcome(factored, limit);
    blank(tile, outcome, x, n * columns);
    outcome
}
