//! Solves with a complex matrix, and bounds each column's error by its residual.

use super::numbers::{Measured, count, epsilon};
use super::{Room, Size, View};
use crate::op::stored_code;
use crate::rules::{Outcome, is_finite, last_binade, smallest_safe};
use crate::tile::Line;
use crate::{Entry, Lanes, Status};

/// The share of |A| |x| that a residual may reach, in eps. That sum can be overstated twice.
const MOST_RESIDUAL: f64 = 24.0;

/// What a factorisation knows of the scaled matrix B = R A C and its inverse Y.
#[derive(Clone, Copy)]
pub struct Bounded<V> {
    pub rows: Line<V>,
    pub columns: Line<V>,
    /// Its outcome, and the size of Y.
    numbers: Line<V>,
    /// It may be lower than the one that stored factors were made with.
    pub limit: V,
}

impl<V: Lanes> Bounded<V> {
    #[inline(always)]
    pub fn at((n, limit): (usize, V), room: &mut Room<V>) -> Self {
        Self { rows: room.line(n), columns: room.line(n), numbers: room.line(3), limit }
    }

    #[inline(always)]
    pub fn outcome(self) -> Outcome<V> {
        let own = Outcome { code: stored_code(self.numbers[0]), error: self.numbers[1] };
        Outcome::new(own.is_ok() & own.error.less(self.limit), own.error).unless(own.failed(), own)
    }

    #[inline(always)]
    pub fn set_outcome(mut self, outcome: Outcome<V>) {
        (self.numbers[0], self.numbers[1]) = (stored_code(outcome.code), outcome.error);
    }

    #[inline(always)]
    pub fn set_largest(mut self, size: V) {
        self.numbers[2] = size;
    }
}

/// Factors that can multiply a vector by A⁻¹.
pub trait Inverts<E>: Copy {
    /// The steps of refinement that a solution needs.
    const REFINEMENTS: usize;

    fn apply(self, from: Line<E>, to: Line<E>);
}

/// Solves A X = B. X may be where B is.
#[inline(always)]
pub fn solve<V: Lanes, E: Entry<Part = V>, F: Inverts<E>>(
    (factors, bounded): (F, Bounded<V>),
    steps: impl Size,
    [a, b, x]: [View<E>; 3],
    mut room: Room<V>,
) -> Outcome<V> {
    let (n, own, zero) = (steps.get(), bounded.outcome(), V::of(0.0));
    let [mut z, mut residual, correction] = [room.line::<E>(n), room.line(n), room.line(n)];
    let (mut widest, rounding) = (zero, count::<V>(n + 2) * epsilon());
    for i in 0..n {
        widest = widest.or_size_of(bounded.columns[i]);
    }
    let (mut largest, mut error, mut sound) = (zero, zero, own.is_ok());
    for j in 0..b.operand.columns {
        let mut is_exact = !V::never();
        for i in 0..n {
            (z[i], residual[i]) = (E::zero(), b.get(i, j));
            (largest, is_exact) = (residual[i].widens(largest), is_exact & residual[i].is_zero());
        }
        let [mut size, mut left, mut terms, mut doubt] = [zero; 4];
        for _ in 0..if F::REFINEMENTS == 0 { 1 } else { crate::hint::opaque(F::REFINEMENTS + 1) } {
            factors.apply(residual, correction);
            [size, left, terms, doubt] = [zero; 4];
            for i in 0..n {
                z[i] = z[i].plus(correction[i]);
                size = z[i].widens(size);
            }
            steps.each(
                #[inline(always)]
                |i| {
                    let (mut sum, mut magnitudes) = (b.get(i, j), zero);
                    a.visit_row(
                        (i, n),
                        #[inline(always)]
                        |k, entry| {
                            (sum, magnitudes) = (
                                entry.negated().product_plus(z[k], sum),
                                entry.extent().mul_add(z[k].extent(), magnitudes),
                            );
                        },
                    );
                    (residual[i], left, terms) =
                        (sum, sum.widens(left), terms.or_size_of(magnitudes));
                    // The last term is for what underflows.
                    let unseen =
                        (magnitudes + b.get(i, j).extent() + V::splat(crate::Real::MIN_POSITIVE))
                            * rounding;
                    doubt = (sum.extent() + unseen).mul_add(bounded.rows[i], doubt);
                },
            );
        }
        for i in 0..n {
            x.set(i, j, z[i]);
        }
        let in_range = smallest_safe::<V>().less(size.smaller(terms).smaller(doubt))
            & size.larger_words(terms).less(last_binade());
        sound =
            sound & (is_exact | in_range & left.less(terms * (V::of(MOST_RESIDUAL) * epsilon())));
        let found = widest / size * doubt * (bounded.numbers[2] * V::of(2.0));
        error = error.or_size_of(V::select(is_exact, zero, found));
    }
    let outcome = Outcome::new(sound & error.less(bounded.limit), error)
        .unless(own.failed(), own)
        .failed_if(!is_finite(largest), Status::NonFinite);
    x.blank(outcome);
    outcome
}
