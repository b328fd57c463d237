//! The fast path of least squares: reflections, and a generous bound from the inverse of R.
//!
//! A wide matrix has its adjoint factored, and gets the shortest solution.

use super::householder::Reflections;
use super::numbers::{Measured, count, epsilon, is_moderate, roundings, sum};
use super::{Room, Size, View};
use crate::rules::{LIMIT, Outcome, is_finite, line_scale, reciprocal_factor, smallest_safe};
use crate::tile::Line;
use crate::{Entry, Lanes, Mask, Status};

/// The tall matrix B = Q R, whose columns have been scaled by their `factors`.
struct Factored<E: Entry, S> {
    reflections: Reflections<E, S>,
    factors: Line<E::Part>,
    /// Those of the diagonal of R.
    reciprocals: Line<E>,
    /// The norms of the columns of B.
    norms: Line<E::Part>,
    /// The largest norm of a row of R⁻¹, times its factor.
    reach: E::Part,
    /// The sum of the products of those two kinds of norm, which no scaling of the columns moves.
    condition: E::Part,
}

/// What the solution for one column leaves.
struct Solved<V: Lanes> {
    /// Its relative error, over the backward error of a column.
    amplification: V,
    in_range: V::Mask,
}

/// `size` is the shorter side of `a`. What it doubts goes to [`careful`](super::careful).
#[inline(always)]
pub fn run<V: Lanes, E: Entry<Part = V>, S: Size>(
    (size, limit): (S, V),
    [a, b, x]: [View<E>; 3],
    mut room: Room<V>,
) -> Outcome<V> {
    let is_wide = S::PADDED_ROWS == 0 && a.operand.rows < a.operand.columns;
    let (tall, n, zero) = (if is_wide { a.adjoint() } else { a }, size.get(), V::of(0.0));
    let rows = if S::PADDED_ROWS > 0 { S::PADDED_ROWS } else { tall.operand.rows };
    let (scaled, mut factors) = (room.grid::<E>(rows, n), room.line::<V>(n));
    let (mut largest, mut sound, mut has_zero_line) = (zero, !V::never(), V::never());
    size.each(
        #[inline(always)]
        |j| {
            let column = scaled.column(j);
            let own = load::<V, E, S>((tall, j), column, rows);
            (factors[j], largest, sound) =
                (line_scale(own), largest.larger_words(own), sound & is_moderate(own));
            scale(column, rows, factors[j]);
            let mut is_zero = own.less(smallest_safe());
            if is_zero.any() {
                core::hint::cold_path();
                is_zero = is_zero & are_zero(column, rows);
            }
            has_zero_line = has_zero_line | is_zero;
        },
    );
    let factored =
        Factored::new(Reflections::new(scaled, [rows, n], size, &mut room), factors, &mut room);
    if S::PADDED_ROWS > 0 {
        // They wait in the last column of X, which leaves a GPU's registers to the matrix.
        for k in 0..n {
            x.set(k, x.operand.columns - 1, E::from_real(factors[k]));
        }
    }

    let (column, mut amplification) = (room.line::<E>(rows), zero);
    for j in 0..b.operand.columns {
        let len = if is_wide { n } else { rows };
        let given = load::<V, E, S>((b, j), column, len);
        let mut is_exact = given.less(smallest_safe());
        if is_exact.any() {
            core::hint::cold_path();
            is_exact = are_zero(column, len);
        }
        (largest, sound) = (largest.larger_words(given), sound & (is_exact | is_moderate(given)));
        let solved = if is_wide {
            factored.shortest(x, j, column)
        } else {
            factored.nearest(x, (j, line_scale(given)), column)
        };
        amplification = amplification.or_size_of(V::select(is_exact, zero, solved.amplification));
        sound = sound & (is_exact | solved.in_range);
    }
    // It is far above the usual error, because the roundings in a structured matrix add up in step.
    let backward = count::<V>((roundings(tall.operand.rows) + 8) * n.max(4) * E::PARTS)
        * (epsilon::<V>() * V::of(0.25));
    let error = backward * amplification;
    let outcome = Outcome::new(
        sound & (backward * factored.condition).less(V::of(LIMIT)) & error.less(limit),
        error,
    )
    .failed_if(has_zero_line, Status::Singular)
    .failed_if(!is_finite(largest), Status::NonFinite);
    x.blank(outcome);
    outcome
}

/// Copies a column, with any padding, and returns its size.
#[inline(always)]
fn load<V: Lanes, E: Entry<Part = V>, S: Size>(
    (a, j): (View<E>, usize),
    mut to: Line<E>,
    len: usize,
) -> V {
    let (a, mut size) = (a.afresh(), V::of(0.0));
    for i in 0..len {
        to[i] = if S::PADDED_ROWS == 0 || i < a.operand.rows { a.get(i, j) } else { E::zero() };
        size = to[i].widens(size);
    }
    size
}

#[inline(always)]
fn scale<E: Entry>(mut column: Line<E>, len: usize, factor: E::Part) {
    for i in 0..len {
        column[i] = column[i].times_real(factor);
    }
}

#[inline(always)]
fn are_zero<V: Lanes, E: Entry<Part = V>>(column: Line<E>, len: usize) -> V::Mask {
    let mut all = !V::never();
    for i in 0..len {
        all = all & column[i].is_zero();
    }
    all
}

impl<V: Lanes, E: Entry<Part = V>, S: Size> Factored<E, S> {
    #[inline(always)]
    fn new(reflections: Reflections<E, S>, factors: Line<V>, room: &mut Room<V>) -> Self {
        let (Reflections { a: r, steps, .. }, n) = (reflections, reflections.steps.get());
        let (mut reciprocals, mut norms) = (room.line::<E>(n), room.line::<V>(n));
        let (mut row, [mut reach, mut condition]) = (Room(room.0).line::<E>(n), [V::of(0.0); 2]);
        for k in 0..n {
            reciprocals[k] =
                reflections.phases[k].conjugate().times_real(V::of(1.0) / reflections.norms[k]);
        }
        steps.each(
            #[inline(always)]
            |i| {
                let (mut own, mut norm) =
                    (reciprocals[i].squared(), reflections.norms[i].squared());
                row[i] = reciprocals[i];
                steps.each(
                    #[inline(always)]
                    |j| {
                        if j < i {
                            norm = r[(j, i)].squared_plus(norm);
                        } else if j > i {
                            let mut sum = E::zero();
                            for k in i..j {
                                sum = row[k].product_plus(r[(k, j)], sum);
                            }
                            row[j] = sum.product(reciprocals[j].negated());
                            own = row[j].squared_plus(own);
                        }
                    },
                );
                (own, norms[i]) = (own.sqrt(), norm.sqrt());
                reach = reach.or_size_of(own * factors[i]);
                condition = own.mul_add(norms[i], condition);
            },
        );
        Self { reflections, factors, reciprocals, norms, reach, condition }
    }

    /// Solves column `j` of a tall system, whose right-hand side `z` this `factor` scales.
    #[inline(always)]
    fn nearest(&self, x: View<E>, (j, factor): (usize, V), mut z: Line<E>) -> Solved<V> {
        let (Reflections { a: r, rows, steps, .. }, zero) = (self.reflections, V::of(0.0));
        let n = steps.get();
        scale(z, rows, factor);
        self.reflections.undo(z);
        let residual = sum(
            n..rows,
            #[inline(always)]
            |i, sum| z[i].squared_plus(sum),
        );
        let mut given = residual;
        for i in 0..n {
            given = z[i].squared_plus(given);
        }
        // The changes of b and of B z reach z through R⁻¹, and that of Bᴴ r through R⁻¹ R⁻ᴴ.
        let mut terms = self.condition.mul_add(residual.sqrt(), given.sqrt());
        let [mut half_scaled, mut unscaled] = [zero; 2];
        steps.each(
            #[inline(always)]
            |done| {
                let k = n - 1 - done;
                let known = z[k].product(self.reciprocals[k]);
                for i in 0..k {
                    z[i] = r[(i, k)].negated().product_plus(known, z[i]);
                }
                let half = known.times_real(match S::PADDED_ROWS {
                    0 => self.factors[k],
                    _ => x.afresh().get(k, x.operand.columns - 1).real_part(),
                });
                let result = half.times_real(reciprocal_factor(factor));
                x.afresh().set(k, j, result);
                terms = known.extent().mul_add(self.norms[k], terms);
                (half_scaled, unscaled) = (half.widens(half_scaled), result.widens(unscaled));
            },
        );
        let in_range = is_moderate(half_scaled) & is_moderate(unscaled);
        Solved { amplification: self.reach / half_scaled * terms, in_range }
    }

    /// Solves column `j` of a wide system, whose right-hand side starts `y`.
    #[inline(always)]
    fn shortest(&self, x: View<E>, j: usize, mut y: Line<E>) -> Solved<V> {
        let (Reflections { a: r, rows, steps, .. }, zero) = (self.reflections, V::of(0.0));
        let (mut given, mut size) = (zero, zero);
        steps.each(
            #[inline(always)]
            |k| {
                let mut sum = y[k].times_real(self.factors[k]);
                given = sum.widens(given);
                for i in 0..k {
                    sum = r[(i, k)].conjugate().negated().product_plus(y[i], sum);
                }
                y[k] = sum.product(self.reciprocals[k].conjugate());
            },
        );
        self.reflections.apply(y, steps.get());
        for i in 0..rows {
            x.set(i, j, y[i]);
            size = y[i].widens(size);
        }
        let squares = sum(
            0..rows,
            #[inline(always)]
            |i, sum| y[i].times_real(line_scale(size)).squared_plus(sum),
        );
        let spread = squares.sqrt() / (size * line_scale(size));
        Solved {
            amplification: self.condition * V::of(2.0) * spread,
            in_range: is_moderate(given) & is_moderate(size),
        }
    }
}
