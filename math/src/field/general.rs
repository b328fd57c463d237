//! The fast path of a square complex matrix. Its inverse serves the solves and the determinant too.

use super::determinant::Product;
use super::numbers::{Measured, count, epsilon, in_groups, together};
use super::solution::{Bounded, Inverts};
use super::{Room, Size, View};
use crate::checked;
use crate::rules::{
    Outcome, PivotKey, Sizes, backward_error, exponent, line_scale, reciprocal_factor,
};
use crate::tile::{Grid, Line, Tile};
use crate::{Entry, Lanes, Mask};

/// Complex products round more often than real ones, and a size is only that of the larger part.
const COMPLEX_ERRORS: f64 = 8.0;

/// An inverse, which may lie in a record of stored factors.
#[derive(Clone, Copy)]
pub struct Inverse<E: Entry, S> {
    size: S,
    pub entries: Grid<E>,
    pub bounded: Bounded<E::Part>,
}

impl<V: Lanes, E: Entry<Part = V>, S: Size> Inverse<E, S> {
    /// That which is or will be at the start of the `room`.
    #[inline(always)]
    pub fn at(size: S, limit: V, room: &mut Room<V>) -> Self {
        Self {
            size,
            entries: room.grid(size.get(), size.get()),
            bounded: Bounded::at((size.get(), limit), room),
        }
    }

    /// Inverts `a`, and returns its determinant.
    #[inline(always)]
    pub fn find(mut self, a: View<E>, room: Room<V>) -> Product<E> {
        let (n, mut determinant) = (self.size.get(), Product::one());
        for j in 0..n {
            for i in 0..n {
                self.entries[(i, j)] = a.get_any(i, j);
            }
        }
        self.bounded.set_largest(V::of(0.0));
        let scaled = checked::scale(self, &mut ());
        let backward = backward_error(n, self.eliminate(&mut determinant, room), V::of(0.0));
        let outcome = checked::judge_inverse(
            (self, n),
            &mut (),
            scaled,
            [backward * V::of(COMPLEX_ERRORS), self.bounded.limit],
            #[inline(always)]
            |_, _| self.measure(a),
        );
        self.bounded.set_outcome(outcome);
        for i in 0..n {
            determinant.exponent = determinant.exponent
                - (exponent(self.bounded.rows[i]) + exponent(self.bounded.columns[i]));
        }
        determinant
    }

    /// Gauss-Jordan elimination with row swaps. Returns the size of U.
    #[inline(always)]
    fn eliminate(self, determinant: &mut Product<E>, mut room: Room<V>) -> V {
        let (n, mut a, mut growth) = (self.size.get(), self.entries, V::of(0.0));
        let (mut swaps, mut multipliers) = (room.line::<V>(n), room.line::<E>(n));
        let key = PivotKey::new(V::splat(PivotKey::<V>::of_row(0)));
        self.size.each(
            #[inline(always)]
            |k| {
                let (displaced, mut row) = (a[(k, k)], count::<V>(k));
                let (mut pivot, mut best) = (displaced, key.candidate(displaced.extent()));
                for i in k + 1..n {
                    let candidate = key.candidate(a[(i, k)].extent());
                    let is_better = best.less_words(candidate);
                    (pivot, row) =
                        (E::pick(is_better, a[(i, k)], pivot), V::select(is_better, count(i), row));
                    best = best.larger_words(candidate);
                }
                // A pivot that is too small to square leaves an inverse that is too large to accept.
                let reciprocal = pivot.conjugate().times_real(V::of(1.0) / pivot.squared());
                determinant.multiply(E::pick(row.equals(count(k)), pivot, pivot.negated()));
                (swaps[k], growth) = (row, pivot.widens(growth));
                for i in 0..n {
                    multipliers[i] = E::pick(row.equals(count(i)), displaced, a[(i, k)])
                        .product(reciprocal.negated());
                }
                // The pivot's own column goes along, and is then replaced.
                in_groups!(0..n, up to if S::IS_FIXED { 1 } else { together::<E>() }, |first, W| {
                    if W > 1 || first != k {
                        let tops = eliminate_columns::<V, E, W>(a.column(first), (multipliers, n), (k, row));
                        for w in 0..W {
                            a[(k, first + w)] = tops[w].product(reciprocal);
                            growth = if first + w > k { tops[w].widens(growth) } else { growth };
                        }
                    }
                });
                for i in 0..n {
                    a[(i, k)] = if i == k { reciprocal } else { multipliers[i] };
                }
            },
        );
        // Row swaps of the input are column swaps of the inverse, in reverse order.
        self.size.each(
            #[inline(always)]
            |done| {
                let k = n - 1 - done;
                for j in k + 1..n {
                    let hits = swaps[k].equals(count(j));
                    if cfg!(target_arch = "nvptx64") && S::IS_FIXED || hits.any() {
                        super::jacobi::swap_columns(hits, (a, n), k, j);
                    }
                }
            },
        );
        growth
    }

    /// A bound on the error of the scaled inverse Y and of the determinant, from the residual I - Y B.
    #[inline(always)]
    fn measure(self, a: View<E>) -> V {
        let (n, columns, zero) = (self.size.get(), self.bounded.columns, V::of(0.0));
        let (rounding, mut worst, mut trace) = (count::<V>(n + 2) * epsilon(), zero, zero);
        for i in 0..n {
            let mut total = zero;
            for j in 0..n {
                let (mut sum, mut size) =
                    (if i == j { E::one().negated() } else { E::zero() }, zero);
                for k in 0..n {
                    let (left, right) = (self.entries[(i, k)], a.get_any(k, j));
                    (sum, size) = (
                        left.product_plus(right, sum),
                        left.extent().mul_add(right.extent(), size),
                    );
                }
                let entry = size.mul_add(rounding, sum.extent());
                total = (entry * columns[j]).mul_add(reciprocal_factor(columns[i]), total);
                trace = if i == j { trace + entry } else { trace };
            }
            worst = worst.or_size_of(total);
        }
        worst.or_size_of(trace) * V::of(2.0)
    }

    /// Writes it, unless it is doubtful.
    #[inline(always)]
    pub fn write(self, x: View<E>) -> Outcome<V> {
        let outcome = self.bounded.outcome();
        for i in 0..self.size.get() {
            let x = x.afresh();
            for j in 0..self.size.get() {
                x.set_where(outcome.is_ok(), i, j, self.entries[(i, j)]);
            }
        }
        x.blank(outcome);
        outcome
    }

    /// The same for a matrix of this `kind`, with the mean of each two twins.
    #[inline(always)]
    pub fn write_hermitian(self, kind: Outcome<V>, x: View<E>) -> Outcome<V> {
        let (n, y, [mut size, mut dropped]) = (self.size.get(), self.entries, [V::of(0.0); 2]);
        let half = |i: usize, j: usize| y[(i, j)].times_real(V::of(0.5));
        for i in 0..n {
            for j in 0..i + 1 {
                (size, dropped) = (
                    y[(i, j)].widens(size),
                    half(i, j).minus(half(j, i).conjugate()).widens(dropped),
                );
            }
        }
        let own = self.bounded.outcome();
        let error = (dropped / size).mul_add(V::of(2.0), own.error);
        let outcome = Outcome::new(own.is_ok() & error.less(self.bounded.limit), error)
            .unless(own.failed(), own)
            .unless(kind.failed(), kind);
        for i in 0..n {
            for j in 0..i + 1 {
                x.set_twins_where(outcome.is_ok(), i, j, half(i, j).plus(half(j, i).conjugate()));
            }
        }
        x.blank(outcome);
        outcome
    }
}

/// Makes step `k`, whose pivot is in this `row`, on `W` columns that lie end to end. Returns their entries there.
#[inline(always)]
fn eliminate_columns<V: Lanes, E: Entry<Part = V>, const W: usize>(
    mut columns: Line<E>,
    (multipliers, n): (Line<E>, usize),
    (k, row): (usize, V),
) -> [E; W] {
    let (mut displaced, mut here) = ([E::zero(); W], count::<V>(k));
    for w in 0..W {
        displaced[w] = columns[w * n + k];
    }
    let mut tops = displaced;
    for i in k + 1..n {
        here = here + V::of(1.0);
        for w in 0..W {
            tops[w] = E::pick(row.equals(here), columns[w * n + i], tops[w]);
        }
    }
    for i in 0..k {
        let multiplier = multipliers[i];
        for w in 0..W {
            columns[w * n + i] = multiplier.product_plus(tops[w], columns[w * n + i]);
        }
    }
    here = count(k);
    for i in k + 1..n {
        let multiplier = multipliers[i];
        here = here + V::of(1.0);
        for w in 0..W {
            let entry = E::pick(row.equals(here), displaced[w], columns[w * n + i]);
            columns[w * n + i] = multiplier.product_plus(tops[w], entry);
        }
    }
    tops
}

impl<V: Lanes, E: Entry<Part = V>, S: Size> Inverts<E> for Inverse<E, S> {
    /// A product with an inverse leaves a large residual.
    const REFINEMENTS: usize = 1;

    #[inline(always)]
    fn apply(self, from: Line<E>, mut to: Line<E>) {
        for i in 0..self.size.get() {
            let mut sum = E::zero();
            for j in 0..self.size.get() {
                sum = self.entries[(i, j)].product_plus(from[j], sum);
            }
            to[i] = sum;
        }
    }
}

impl<V: Lanes, E: Entry<Part = V>, S: Size> Tile for Inverse<E, S> {
    type Real = V;
    type Work = ();

    #[inline(always)]
    fn largest(self, own: V) -> V {
        own.size()
    }

    #[inline(always)]
    fn everywhere(self, own: V::Mask) -> V::Mask {
        own
    }

    #[inline(always)]
    fn anywhere(self, mask: V::Mask) -> bool {
        mask.any()
    }

    #[inline(always)]
    fn visit_diagonal(mut self, (): &mut (), mut factor: impl FnMut(V) -> V) {
        for i in 0..self.size.get() {
            self.bounded.rows[i] = factor(self.entries[(i, i)].real_part());
            self.bounded.columns[i] = self.bounded.rows[i];
        }
    }

    #[inline(always)]
    fn visit_rows(mut self, (): &mut (), weighted: bool, mut factor: impl FnMut(V, V) -> V) {
        for i in 0..self.size.get() {
            let mut size = V::of(0.0);
            for j in 0..self.size.get() {
                let (real, imaginary) =
                    (self.entries[(i, j)].real_part(), self.entries[(i, j)].imaginary_part());
                size = match weighted {
                    true => size
                        .larger(real.binade().larger(imaginary.binade()) * self.bounded.columns[j]),
                    false => size.or_magnitude_of(real).or_magnitude_of(imaginary),
                };
            }
            self.bounded.rows[i] = factor(size, self.bounded.rows[i]);
        }
    }

    #[inline(always)]
    fn visit_factors(self, (): &(), mut visit: impl FnMut(V, V)) {
        for i in 0..self.size.get() {
            visit(self.bounded.rows[i], self.bounded.columns[i]);
        }
    }

    #[inline(always)]
    fn scale(self, (): &mut (), choose_columns: V::Mask) {
        let (n, Bounded { rows, mut columns, .. }) = (self.size.get(), self.bounded);
        for j in 0..n {
            let (mut column, mut size) = (self.entries.column(j), V::of(0.0));
            for i in 0..n {
                size = column[i].times_real(rows[i]).widens(size);
            }
            let factor = V::select(choose_columns, line_scale(size), columns[j]);
            for i in 0..n {
                column[i] = column[i].times_real(rows[i]).times_real(factor);
            }
            columns[j] = factor;
        }
    }

    #[inline(always)]
    fn unscale(self, (): &mut ()) -> Sizes<V> {
        let (n, Bounded { rows, columns, .. }, mut sizes) =
            (self.size.get(), self.bounded, Sizes::none());
        for j in 0..n {
            let (mut column, [mut scaled, mut unscaled]) =
                (self.entries.column(j), [V::of(0.0); 2]);
            for i in 0..n {
                let result = column[i].times_real(columns[i]).times_real(rows[j]);
                (scaled, unscaled, column[i]) =
                    (column[i].widens(scaled), result.widens(unscaled), result);
            }
            sizes.add_line(scaled, unscaled, rows[j]);
        }
        self.bounded.set_largest(sizes.scaled);
        sizes
    }
}
