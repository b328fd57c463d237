//! Least squares by the normal equations in pairs of `f64`, whose precision outweighs the squared condition.
//!
//! B is the tall one of A and its transpose, with scaled columns, and Y is the inverse of BᵀB.

use super::exponents::{top_exponent, unit_exponent};
use super::{embedded, set_part};
use crate::element::{Element, Pair};
use crate::field::{Room, View};
use crate::rules::{LIMIT, Outcome, times_power_of_two};
use crate::tile::{Grid, Line};
use crate::{Entry, Lanes, Real, Status};

/// The vectors of the room. Pairs take two.
pub const VECTORS: usize = 9;
/// The products of scaled numbers from 2⁻⁴⁰⁰ on keep all their digits.
const SMALLEST_SAFE: f64 = f64::from_bits((1023 - 400) << 52);
/// 2⁻⁹⁶⁰, whose rounding in pairs is more than underflow takes from a sum.
const UNDERFLOW: f64 = f64::from_bits((1023 - 960) << 52);

type Wide = Pair<f64>;

#[inline(always)]
fn wide(value: f64) -> Wide {
    Element::from_real(value)
}

struct Normal<E> {
    tall: View<E>,
    rows: usize,
    n: usize,
    /// Those of the columns' factors.
    exponents: Line<f64>,
    /// BᵀB as L D Lᵀ, with the reciprocals of D on the diagonal.
    factors: Grid<Wide>,
    /// The norms of the columns of B, and the roots of the diagonal of Y.
    norms: Line<f64>,
    reaches: Line<f64>,
    solution: Line<Wide>,
    /// A column of Y or of Y Bᵀ.
    spare: Line<Wide>,
    sums: [Line<f64>; 2],
}

/// First-order bounds on the changes of a solution, and what its range has cost it, over its size.
#[derive(Clone, Copy, Default)]
struct Errors {
    /// From a relative change of the normal equations.
    computed: f64,
    /// From a relative change of each input.
    sensitivity: f64,
    loss: f64,
}

#[inline(always)]
pub fn settle<T: Real, E: Entry<Part = T>>(
    [a, b, x]: [View<E>; 3],
    limit: f64,
    room: Room<f64>,
) -> Outcome<f64> {
    let is_wide = a.operand.rows < a.operand.columns;
    let mut normal = Normal::new(if is_wide { a.adjoint() } else { a }, room);
    let mut outcome = Outcome::exact().failed_if(true, Status::Singular);
    if normal.factor() {
        let (condition, growth) = normal.measure();
        let mut worst = Errors::default();
        for j in 0..b.operand.columns {
            let own = if is_wide {
                normal.shortest([b, x], j, condition)
            } else {
                normal.nearest([b, x], j, condition)
            };
            worst = Errors {
                computed: worst.computed.or_size_of(own.computed),
                sensitivity: worst.sensitivity.or_size_of(own.sensitivity),
                loss: worst.loss.or_size_of(own.loss),
            };
        }
        let rounding = (normal.rows + normal.n + 2) as f64 * 2.0 * f64::EPSILON * f64::EPSILON;
        let (epsilon, parts) = (T::EPSILON.to_f64(), E::PARTS as f64);
        let nearness = (rounding * condition * condition).or_size_of(0.5 * epsilon * growth);
        let sensitivity = nearness.or_size_of(0.5 * epsilon * worst.sensitivity);
        let error = parts * (2.0 * rounding * worst.computed + 1.25 * worst.loss + epsilon);
        let is_stable = sensitivity < LIMIT;
        let is_ok = is_stable && error < limit;
        // The estimate covers the input's own rounding too, wherever a lowered limit leaves room for it.
        let estimate =
            if is_ok && sensitivity >= limit { error } else { sensitivity.or_size_of(error) };
        let leaves = !(parts * 1.25 * worst.loss).less(limit);
        outcome =
            Outcome::new(is_ok, if estimate < f64::INFINITY { estimate } else { f64::INFINITY })
                .failed_if(
                    leaves,
                    if nearness < 1.0 { Status::NonFinite } else { Status::Singular },
                );
    }
    x.blank(outcome.cast());
    outcome
}

/// Writes `value` times 2 to the `power`, and returns what the type's range takes from the value.
#[inline(always)]
fn store<T: Real, E: Entry<Part = T>>(
    x: View<E>,
    (i, j): (usize, usize),
    value: f64,
    power: f64,
) -> f64 {
    let result = times_power_of_two(value, power);
    set_part(x, i, j, result);
    times_power_of_two(T::narrowed(result).to_f64(), -power) - value
}

/// `error` over `size`, where no error is none even of a zero.
#[inline(always)]
fn relative(error: f64, size: f64) -> f64 {
    if error == 0.0 { 0.0 } else { error / size }
}

impl<T: Real, E: Entry<Part = T>> Normal<E> {
    #[inline(always)]
    fn new(tall: View<E>, mut room: Room<f64>) -> Self {
        let (rows, n) = (tall.operand.rows * E::PARTS, tall.operand.columns * E::PARTS);
        // SAFETY: a pair is two numbers.
        let mut pairs =
            |len: usize| unsafe { Line::<Wide>::new(room.line::<f64>(2 * len).as_ptr().cast()) };
        let (factors, solution, spare) = (pairs(n * n).grid(n, 1), pairs(n), pairs(n));
        let (mut exponents, norms, reaches) = (room.line::<f64>(n), room.line(n), room.line(n));
        for j in 0..n {
            exponents[j] = unit_exponent(rows, |i| embedded(tall, i, j));
        }
        Self {
            tall,
            rows,
            n,
            exponents,
            factors,
            norms,
            reaches,
            solution,
            spare,
            sums: [room.line(n), room.line(n)],
        }
    }

    /// An entry of B.
    #[inline(always)]
    fn entry(&self, i: usize, j: usize) -> f64 {
        times_power_of_two(embedded(self.tall, i, j), self.exponents[j])
    }

    /// Forms and factors BᵀB, and returns whether every pivot is positive.
    #[inline(always)]
    fn factor(&mut self) -> bool {
        let (n, mut g) = (self.n, self.factors);
        for j in 0..n {
            for k in 0..j + 1 {
                g[(j, k)] = (0..self.rows).fold(wide(0.0), |sum, i| {
                    wide(self.entry(i, j)).times_plus(wide(self.entry(i, k)), sum)
                });
            }
            self.norms[j] = Lanes::sqrt(g[(j, j)].rounded());
        }
        for k in 0..n {
            if !0.0.less(g[(k, k)].rounded()) {
                return false;
            }
            g[(k, k)] = g[(k, k)].reciprocal();
            // From the last row up, so that each still finds the column as it was.
            for i in (k + 1..n).rev() {
                let multiplier = g[(i, k)].times(g[(k, k)]);
                for j in k + 1..i + 1 {
                    g[(i, j)] = (-multiplier).times_plus(g[(j, k)], g[(i, j)]);
                }
                g[(i, k)] = multiplier;
            }
        }
        true
    }

    /// Replaces `z` by Y z.
    #[inline(always)]
    fn solve(&self, mut z: Line<Wide>) {
        let (n, l) = (self.n, self.factors);
        for i in 0..n {
            z[i] = (0..i).fold(z[i], |sum, k| (-l[(i, k)]).times_plus(z[k], sum));
        }
        for i in (0..n).rev() {
            z[i] =
                (i + 1..n).fold(z[i].times(l[(i, i)]), |sum, k| (-l[(k, i)]).times_plus(z[k], sum));
        }
    }

    /// Writes column `j` of Y to the spare vector.
    #[inline(always)]
    fn find_column(&mut self, j: usize) {
        (0..self.n).for_each(|k| self.spare[k] = wide(if k == j { 1.0 } else { 0.0 }));
        self.solve(self.spare);
    }

    /// Adds to the `sums` the magnitudes of column `i` of Y Bᵀ, times a `weight`.
    #[inline(always)]
    fn spread(&mut self, i: usize, weight: f64, mut sums: Line<f64>) {
        (0..self.n).for_each(|j| self.spare[j] = wide(self.entry(i, j)));
        self.solve(self.spare);
        (0..self.n).for_each(|j| sums[j] += self.spare[j].rounded().abs() * weight);
    }

    /// Row `i` of B times the solution, and the sum of the magnitudes of those products.
    #[inline(always)]
    fn row_product(&self, i: usize) -> (Wide, f64) {
        (0..self.n).fold((wide(0.0), 0.0), |(sum, size), j| {
            let (entry, z) = (self.entry(i, j), self.solution[j]);
            (wide(entry).times_plus(z, sum), size + (entry * z.rounded()).abs())
        })
    }

    /// Returns the condition, and a bound on the spectral radius of |Y Bᵀ| |B|. While u times that is under 1,
    /// no rounding of the input lowers the rank.
    #[inline(always)]
    fn measure(&mut self) -> (f64, f64) {
        let (n, mut sums) = (self.n, self.sums[0]);
        for j in 0..n {
            self.find_column(j);
            (self.reaches[j], sums[j]) = (Lanes::sqrt(self.spare[j].rounded()), 0.0);
        }
        for i in 0..self.rows {
            let weight = (0..n).fold(0.0, |sum, j| sum + self.entry(i, j).abs() * self.reaches[j]);
            self.spread(i, weight, sums);
        }
        let condition = (0..n).fold(0.0, |sum, j| sum + self.reaches[j] * self.norms[j]);
        (condition, (0..n).fold(0.0, |growth: f64, j| growth.or_size_of(sums[j] / self.reaches[j])))
    }

    /// Solves column `j` of a tall system.
    #[inline(always)]
    fn nearest(&mut self, [b, x]: [View<E>; 2], j: usize, condition: f64) -> Errors {
        let (n, [mut direct, mut turned], column) = (self.n, self.sums, j * E::PARTS);
        let power = unit_exponent(self.rows, |i| embedded(b, i, column));
        let given = |i: usize| times_power_of_two(embedded(b, i, column), power);
        for k in 0..n {
            self.solution[k] = (0..self.rows)
                .fold(wide(0.0), |sum, i| wide(self.entry(i, k)).times_plus(wide(given(i)), sum));
            (direct[k], turned[k]) = (0.0, 0.0);
        }
        self.solve(self.solution);
        // What reaches the solution through Y: the changes of Bᵀ r, and the roundings of the normal equations.
        let is_tiny = |stored: f64, scaled: f64| stored != 0.0 && scaled.abs() < SMALLEST_SAFE;
        let is_zero = (0..n).all(|k| self.solution[k].rounded() == 0.0);
        let (mut rounded, mut may_underflow) = (0.0, !is_zero);
        for i in 0..self.rows {
            let (product, size) = self.row_product(i);
            let residual = product.times_plus(wide(-1.0), wide(given(i))).rounded().abs();
            may_underflow |= is_tiny(embedded(b, i, column), given(i));
            for k in 0..n {
                let entry = self.entry(i, k).abs();
                turned[k] += entry * residual;
                rounded += entry * self.reaches[k] * given(i).abs();
                may_underflow |= given(i) != 0.0 && is_tiny(embedded(self.tall, i, k), entry);
            }
            self.spread(i, given(i).abs() + size, direct);
        }
        for j in 0..n {
            // Entry by entry, so that one block's residual does not reach the unknowns of another.
            self.find_column(j);
            (0..n).for_each(|k| direct[k] += self.spare[k].rounded().abs() * turned[j]);
            rounded += condition * self.norms[j] * self.solution[j].rounded().abs();
            rounded += if may_underflow { self.reaches[j] * UNDERFLOW } else { 0.0 };
        }

        // The errors of a zero take the largest units, in which they cannot vanish.
        let leading = |k: usize| if is_zero { 1.0 } else { self.solution[k].rounded() };
        let top = top_exponent(n, |k| (leading(k), self.exponents[k]));
        let (mut errors, mut size) = (Errors::default(), 0.0);
        for k in 0..n {
            let (value, in_units) = (self.solution[k].rounded(), |value| {
                times_power_of_two(value, self.exponents[k] - top)
            });
            size = size.or_size_of(in_units(value));
            errors.computed = errors.computed.or_size_of(in_units(self.reaches[k] * rounded));
            errors.sensitivity = errors.sensitivity.or_size_of(in_units(direct[k]));
            errors.loss = errors.loss.or_size_of(in_units(store(
                x,
                (k, j),
                value,
                self.exponents[k] - power,
            )));
        }
        errors.over(size)
    }

    /// Solves column `j` of a wide system: x is B Y b.
    #[inline(always)]
    fn shortest(&mut self, [b, x]: [View<E>; 2], j: usize, condition: f64) -> Errors {
        let (n, mut terms, column) = (self.n, self.sums[0], j * E::PARTS);
        let top = top_exponent(n, |k| (embedded(b, k, column), self.exponents[k]));
        for k in 0..n {
            let given = times_power_of_two(embedded(b, k, column), self.exponents[k] - top);
            (self.solution[k], terms[k]) = (wide(given), given.abs());
        }
        self.solve(self.solution);
        let (mut errors, mut size, mut squares) = (Errors::default(), 0.0, 0.0);
        for i in 0..self.rows {
            let (product, magnitudes) = self.row_product(i);
            (size, squares) =
                (size.or_size_of(product.rounded()), squares + magnitudes * magnitudes);
            (0..n).for_each(|k| terms[k] += (self.entry(i, k) * product.rounded()).abs());
            errors.loss = errors.loss.or_size_of(store(x, (i, j), product.rounded(), top));
        }
        errors.computed = condition
            * (0..n).fold(0.0, |sum, k| sum + self.norms[k] * self.solution[k].rounded().abs());
        // A change of A moves x within the span of B, and turns that span.
        errors.sensitivity =
            (0..n).fold(Lanes::sqrt(squares), |sum, k| sum + self.reaches[k] * terms[k]);
        errors.over(size)
    }
}

impl Errors {
    #[inline(always)]
    fn over(self, size: f64) -> Self {
        Self {
            computed: relative(self.computed, size),
            sensitivity: relative(self.sensitivity, size),
            loss: relative(self.loss, size),
        }
    }
}
