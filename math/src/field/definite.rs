//! The fast path of a positive definite complex matrix: its Cholesky factor, and what comes from that.

use super::determinant::Product;
use super::numbers::{Measured, in_groups, is_moderate, together};
use super::solution::{Bounded, Inverts};
use super::{Room, Size, View, hermitian};
use crate::rules::{
    Outcome, backward_error, diagonal_scale, exponent, is_finite, is_positive_normal,
    reciprocal_factor,
};
use crate::tile::{Grid, Line};
use crate::{Entry, Lanes, Status};

/// Covers the complex products, and the roots in L.
const COMPLEX_ERRORS: f64 = 6.0;

/// The factor of the scaled matrix, which may lie in a record of stored factors.
#[derive(Clone, Copy)]
pub struct Cholesky<E: Entry, S> {
    size: S,
    /// L below the diagonal, and L⁻ᴴ on it and above.
    entries: Grid<E>,
    pub bounded: Bounded<E::Part>,
}

impl<V: Lanes, E: Entry<Part = V>, S: Size> Cholesky<E, S> {
    /// That which is or will be at the start of the `room`.
    #[inline(always)]
    pub fn at(size: S, limit: V, room: &mut Room<V>) -> Self {
        Self {
            size,
            entries: room.grid(size.get(), size.get()),
            bounded: Bounded::at((size.get(), limit), room),
        }
    }

    /// Factors `a`.
    #[inline(always)]
    pub fn find(self, a: View<E>, mut room: Room<V>) {
        let (n, mut l, zero) = (self.size.get(), self.entries, V::of(0.0));
        let ((kind, dropped), Bounded { mut rows, mut columns, limit, .. }) =
            (hermitian::check(n, a, room), self.bounded);
        let (mut positive, mut possible, mut size) = (!V::never(), !V::never(), zero);
        self.size.each(
            #[inline(always)]
            |i| {
                let entry = a.get_lower(i, i).real_part();
                (positive, possible) =
                    (positive & is_positive_normal(entry), possible & zero.less(entry));
                let factor = diagonal_scale(entry.abs());
                (rows[i], columns[i]) = (factor, factor);
                for j in 0..i + 1 {
                    let entry = a.get_lower(i, j);
                    (l[(i, j)], size) =
                        (entry.times_real(factor).times_real(rows[j]), entry.widens(size));
                }
            },
        );
        let mut diagonal = room.line::<V>(n);
        self.size.each(
            #[inline(always)]
            |j| {
                in_groups!(0..j, up to if S::IS_FIXED { 1 } else { together::<E>() }, |k, W| subtract_columns::<V, E, W>(l, n, [k, j]));
                let (mut own, pivot) = (l.column(j), l[(j, j)].real_part());
                let reciprocal = V::of(1.0) / pivot.sqrt();
                (positive, own[j], diagonal[j]) = (positive & zero.less(pivot), E::one(), zero);
                for i in 0..j + 1 {
                    own[i] = own[i].times_real(reciprocal);
                    diagonal[i] = own[i].squared_plus(diagonal[i]);
                }
                for i in j + 1..n {
                    own[i] = own[i].times_real(reciprocal);
                }
            },
        );
        let mut largest = zero;
        for i in 0..n {
            largest = largest.or_size_of(diagonal[i]);
        }
        let error = backward_error(n, zero, dropped) * V::of(COMPLEX_ERRORS) * largest;
        let outcome = Outcome::new(positive & error.less(limit), error)
            .failed_if(!possible, Status::WrongKind)
            .unless(kind.failed(), kind)
            .failed_if(!is_finite(size), Status::NonFinite);
        self.bounded.set_outcome(outcome);
        self.bounded.set_largest(largest);
    }

    /// Writes L⁻¹ times a vector.
    #[inline(always)]
    fn forward(self, from: impl Fn(usize) -> E, mut to: Line<E>) {
        let (n, l) = (self.size.get(), self.entries);
        for i in 0..n {
            to[i] = from(i).times_real(self.bounded.rows[i]);
        }
        self.size.each(
            #[inline(always)]
            |k| {
                let known = to[k].times_real(l[(k, k)].real_part());
                for i in k + 1..n {
                    to[i] = l[(i, k)].negated().product_plus(known, to[i]);
                }
                to[k] = known;
            },
        );
    }

    /// Writes L.
    #[inline(always)]
    pub fn write_lower(self, x: View<E>) -> Outcome<V> {
        for i in 0..self.size.get() {
            let (root, factor) = (
                V::of(1.0) / self.entries[(i, i)].real_part(),
                reciprocal_factor(self.bounded.rows[i]),
            );
            for j in 0..self.size.get() {
                let entry = if j < i {
                    self.entries[(i, j)]
                } else if j == i {
                    E::from_real(root)
                } else {
                    E::zero()
                };
                x.set(i, j, entry.times_real(factor));
            }
        }
        x.blank(self.bounded.outcome());
        self.bounded.outcome()
    }

    /// Writes L⁻¹ B to Y.
    #[inline(always)]
    pub fn whiten(self, [b, y]: [View<E>; 2], mut room: Room<V>) -> Outcome<V> {
        let (n, own, zero) = (self.size.get(), self.bounded.outcome(), V::of(0.0));
        let (z, mut sound, mut largest) = (room.line::<E>(n), !V::never(), zero);
        for j in 0..b.operand.columns {
            let (mut size, mut is_exact) = (zero, !V::never());
            self.forward(
                #[inline(always)]
                |i| b.get(i, j),
                z,
            );
            for i in 0..n {
                (size, largest, is_exact) = (
                    z[i].widens(size),
                    b.get(i, j).widens(largest),
                    is_exact & b.get(i, j).is_zero(),
                );
                y.set(i, j, z[i]);
            }
            sound = sound & (is_exact | is_moderate(size));
        }
        let outcome =
            own.and(Outcome::new(sound, zero)).failed_if(!is_finite(largest), Status::NonFinite);
        y.blank(outcome);
        outcome
    }

    /// Writes the inverse, unless it is doubtful and `x` may be the input.
    #[inline(always)]
    pub fn write_inverse(self, x: View<E>, may_be_in_place: bool) -> Outcome<V> {
        let (n, w, factors, mut size) =
            (self.size.get(), self.entries, self.bounded.rows, V::of(0.0));
        let entry = |i: usize, j: usize| {
            let mut sum = E::zero();
            for k in i..n {
                sum = w[(i, k)].product_plus(w[(j, k)].conjugate(), sum);
            }
            sum.times_real(factors[i]).times_real(factors[j])
        };
        for i in 0..n {
            size = entry(i, i).widens(size);
        }
        let outcome = self.bounded.outcome().and(Outcome::new(is_moderate(size), V::of(0.0)));
        for i in 0..n {
            for j in 0..i + 1 {
                x.set_twins_where(outcome.is_ok() | V::always(!may_be_in_place), i, j, entry(i, j));
            }
        }
        x.blank(outcome);
        outcome
    }

    #[inline(always)]
    pub fn determinant(self) -> Product<E> {
        let mut product = Product::one();
        for k in 0..self.size.get() {
            product.multiply(E::from_real(V::of(1.0) / self.entries[(k, k)].squared()));
            product.exponent =
                exponent(self.bounded.rows[k]).mul_add(V::of(-2.0), product.exponent);
        }
        product
    }
}

/// Takes the `W` finished columns from `k` on out of column `j`, both of L and of L⁻ᴴ.
#[inline(always)]
fn subtract_columns<V: Lanes, E: Entry<Part = V>, const W: usize>(
    l: Grid<E>,
    n: usize,
    [k, j]: [usize; 2],
) {
    let (mut column, mut factors) = (l.column(j), [E::zero(); W]);
    for w in 0..W {
        factors[w] = l[(j, k + w)].conjugate().negated();
    }
    macro_rules! subtract {
        ($i:expr, $first:expr, $entry:expr) => {{
            let mut entry = $entry;
            for w in $first..W {
                entry = l[($i, k + w)].product_plus(factors[w], entry);
            }
            entry
        }};
    }
    for i in j..n {
        column[i] = subtract!(i, 0, column[i]);
    }
    for i in 0..k {
        column[i] = subtract!(i, 0, column[i]);
    }
    for w in 0..W {
        column[k + w] =
            subtract!(k + w, w + 1, factors[w].times_real(l[(k + w, k + w)].real_part()));
    }
}

impl<V: Lanes, E: Entry<Part = V>, S: Size> Inverts<E> for Cholesky<E, S> {
    const REFINEMENTS: usize = 0;

    #[inline(always)]
    fn apply(self, from: Line<E>, mut to: Line<E>) {
        let (n, l) = (self.size.get(), self.entries);
        self.forward(
            #[inline(always)]
            |i| from[i],
            to,
        );
        self.size.each(
            #[inline(always)]
            |done| {
                let k = n - 1 - done;
                let known = to[k].times_real(l[(k, k)].real_part());
                for i in 0..k {
                    to[i] = l[(k, i)].conjugate().negated().product_plus(known, to[i]);
                }
                to[k] = known.times_real(self.bounded.rows[k]);
            },
        );
    }
}
