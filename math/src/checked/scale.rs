//! Chooses and applies the scale factors.

use crate::rules::{
    Outcome, diagonal_scale, is_finite, is_positive_normal, line_scale, reciprocal_factor,
    smallest_safe,
};
use crate::tile::{Indexed, MaskOf, Rescale, Tile, WorkspaceOf};
use crate::{Lanes, Real, Status};

/// The spread of row factors times that of column factors from which units count as mixed.
const MIXED_UNITS: f64 = 64.0;

/// What scaling has found out.
#[derive(Clone, Copy)]
pub struct Scaled<V: Lanes> {
    /// The code of the best status that the matrix can still get.
    pub code: V,
    /// Whether the factors are from the diagonal.
    pub by_diagonal: V::Mask,
}

/// Scales by the diagonal where that keeps every magnitude under 2, and else by rows and then columns.
#[inline(always)]
pub fn scale<V: Lanes, M: Tile<Real = V>>(tile: M, work: &mut M::Work) -> Scaled<V> {
    let mut fits = !V::never();
    tile.visit_diagonal(
        work,
        #[inline(always)]
        |entry| {
            fits = fits & is_positive_normal(entry);
            entry
        },
    );
    fits = tile.everywhere(fits);
    if tile.anywhere(fits) {
        // A negative entry would give a factor that makes subnormals, which CPUs are slow at.
        tile.visit_diagonal(
            work,
            #[inline(always)]
            |entry| diagonal_scale(entry.abs()),
        );
        tile.visit_rows(
            work,
            true,
            #[inline(always)]
            |size, factor| {
                fits = fits & (size * factor).less(V::of(2.0));
                factor
            },
        );
        fits = tile.everywhere(fits);
    }

    let mut code = Outcome::<V>::exact().code;
    if tile.anywhere(!fits) {
        let (mut top, mut nonzero) = (V::of(0.0), !V::never());
        tile.visit_rows(
            work,
            false,
            #[inline(always)]
            |size, factor| {
                (top, nonzero) = (top.or_size_of(size), nonzero & !size.equals(V::of(0.0)));
                V::select(fits, factor, line_scale(size))
            },
        );
        // The inverse of a huge row could underflow.
        let moderate = fits | top.less(reciprocal_factor(smallest_safe()));
        if tile.anywhere(!tile.everywhere(moderate & nonzero)) {
            core::hint::cold_path();
            let own = Outcome::new(moderate, V::of(0.0))
                .failed_if(!nonzero, Status::Singular)
                .failed_if(!is_finite(top), Status::NonFinite);
            code = tile.largest(own.code);
        }
    }
    tile.scale(work, !fits);
    Scaled { code, by_diagonal: fits }
}

impl<V: Lanes> Scaled<V> {
    /// The outcome so far, which no later one can improve.
    #[inline(always)]
    pub fn outcome(self) -> Outcome<V> {
        let outcome = Outcome { code: self.code, error: V::of(0.0) };
        Outcome {
            error: V::select(outcome.is_ok(), outcome.error, V::splat(Real::INFINITY)),
            ..outcome
        }
    }

    /// The lanes whose factors are from maxima, and far from uniform. Maxima cannot find the units
    /// of a sparse matrix, which may then still be badly scaled.
    #[inline(always)]
    pub(super) fn has_mixed_units<M: Tile<Real = V>>(self, tile: M, work: &M::Work) -> V::Mask {
        let mut ends = [V::of(0.0); 4];
        tile.visit_factors(
            work,
            #[inline(always)]
            |row, column| {
                let own = [row, reciprocal_factor(row), column, reciprocal_factor(column)];
                for e in 0..4 {
                    ends[e] = ends[e].or_size_of(own[e]);
                }
            },
        );
        let rows = tile.largest(ends[0]) * tile.largest(ends[1]);
        let columns = tile.largest(ends[2]) * tile.largest(ends[3]);
        !self.by_diagonal & !(rows * columns).less(V::of(MIXED_UNITS))
    }
}

/// Scales a lower triangle by its diagonal, and returns the lanes in which that is positive and
/// normal. No other check is needed, since the entries of a positive definite matrix then fit.
#[inline(always)]
pub fn scale_lower<I: Indexed>(tile: I, work: &mut WorkspaceOf<I>) -> MaskOf<I> {
    let mut positive = !I::Value::never();
    tile.visit_diagonal(
        work,
        #[inline(always)]
        |entry| {
            positive = positive & is_positive_normal(entry);
            diagonal_scale(entry.abs())
        },
    );
    tile.rescale_lower::<Scale>(&mut work.matrix, [&work.rows; 2]);
    tile.everywhere(positive)
}

struct Scale;

impl Rescale for Scale {
    #[inline(always)]
    fn apply<V: Lanes>(entry: V, row: V, column: V) -> V {
        entry * row * column
    }
}
