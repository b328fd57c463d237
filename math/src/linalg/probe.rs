//! Measures the error of a large `f32` inverse or factorisation in O(n²), where a bound is too wide.

use crate::Real;
use crate::group::{Group, Solo};
use crate::rules::{irregular, reciprocal_factor, unit_scale};
use crate::tile::Line;
use core::ops::{Index, IndexMut};

const PROBES: usize = 2;
/// How much larger the error may be than what a probe sees.
const MARGIN: f64 = 32.0;

/// A scaled matrix B = R A C with n above 32, and room to probe it.
pub struct Probe<'a, G, A, S> {
    /// The workers.
    pub group: G,
    /// The number of rows.
    pub n: usize,
    /// Gives an entry of A.
    pub input: A,
    /// The factors R and C.
    pub factors: [&'a S; 2],
    /// Two vectors.
    pub scratch: [&'a mut S; 2],
}

/// What a probe has found when it has its residual.
#[derive(Clone, Copy)]
struct Residual<T> {
    /// That of the probe times Y.
    size: T,
    rounding: T,
    trace: T,
    /// The factor that the residual has had.
    boost: T,
}

impl<T: Real, G: Group, A: Fn(usize, usize) -> T, S: IndexMut<usize, Output = T>>
    Probe<'_, G, A, S>
{
    /// A bound on the relative error of Y, whose largest entry is about `largest`.
    ///
    /// `apply` multiplies its first vector, a row, by Y, and writes that to the second.
    #[inline(always)]
    pub fn error(self, largest: T, mut apply: impl FnMut(&S, &mut S)) -> T {
        let Self { group, n, input, factors: [rows, columns], scratch: [given, z] } = self;
        let mut worst = T::from_index(n) * roundoff() * largest;
        for probe in 0..crate::hint::opaque(PROBES) {
            begin((group, n), probe, given);
            apply(given, z);
            let size = weigh((group, n), z, rows);
            let residual = residual(
                (group, n),
                (probe, size),
                (given, columns),
                #[inline(always)]
                |j| {
                    let (mut sum, mut size) = (0.0, T::ZERO);
                    for i in 0..n {
                        let (entry, factor) = (input(i, j), z[i]);
                        sum = crate::Lanes::mul_add(entry.to_f64(), factor.to_f64(), sum);
                        size = entry.abs().mul_add(factor.abs(), size);
                    }
                    (sum, size)
                },
            );
            apply(given, z);
            worst = worst.or_size_of(residual.error(largest_of(group, n, z), largest));
        }
        worst
    }
}

/// [`Probe::error`] for one worker, who takes both probes at once.
///
/// `apply` writes each `given` row times Y to its `z`. `multiply` returns each z A in `f64`, and |z| |A|.
#[inline(always)]
pub fn probe_in_step<T: Real>(
    (n, largest): (usize, T),
    [rows, columns]: [Line<T>; 2],
    [mut given, mut z]: [[Line<T>; PROBES]; 2],
    mut apply: impl FnMut(),
    multiply: impl FnOnce() -> [(Line<f64>, Line<T>); PROBES],
) -> T {
    let (mut sizes, mut residuals) = ([T::ZERO; PROBES], [None; PROBES]);
    for probe in 0..PROBES {
        begin((Solo, n), probe, &mut given[probe]);
    }
    apply();
    for probe in 0..PROBES {
        sizes[probe] = weigh((Solo, n), &mut z[probe], &rows);
    }
    for (probe, (sums, magnitudes)) in multiply().into_iter().enumerate() {
        let (vectors, column) = ((&mut given[probe], &columns), |j| (sums[j], magnitudes[j]));
        residuals[probe] = Some(residual((Solo, n), (probe, sizes[probe]), vectors, column));
    }
    apply();
    let mut worst = T::from_index(n) * roundoff() * largest;
    for (residual, z) in residuals.into_iter().flatten().zip(&z) {
        worst = worst.or_size_of(residual.error(largest_of(Solo, n, z), largest));
    }
    worst
}

impl<T: Real> Residual<T> {
    /// The bound, given the size of the residual times Y.
    #[inline(always)]
    fn error(self, correction: T, largest: T) -> T {
        let seen = correction * reciprocal_factor(self.boost) / self.size + self.trace.abs();
        T::of(MARGIN).mul_add(seen, self.rounding * largest)
    }
}

#[inline(always)]
fn roundoff<T: Real>() -> T {
    T::EPSILON * T::of(0.5)
}

#[inline(always)]
fn start<T: Real>(n: usize, probe: usize, j: usize) -> T {
    irregular::<T>(probe * n + j) - T::of(1.5)
}

#[inline(always)]
fn begin<T: Real>(
    (group, n): (impl Group, usize),
    probe: usize,
    given: &mut impl IndexMut<usize, Output = T>,
) {
    for j in group.each(0..n) {
        given[j] = start(n, probe, j);
    }
}

/// Gives `z`, which is a probe times Y, the units of the input's rows. Returns the size that it had.
#[inline(always)]
fn weigh<T: Real, S: IndexMut<usize, Output = T>>(
    (group, n): (impl Group, usize),
    z: &mut S,
    rows: &S,
) -> T {
    let size = largest_of(group, n, z);
    for i in group.each(0..n) {
        z[i] *= rows[i];
    }
    size
}

/// Writes a probe's residual to `given`. `column` gives an entry of z A, and one of |z| |A|. The first is
/// in twice the precision, so that the residual cannot share the elimination's errors.
#[inline(always)]
fn residual<T: Real, S: IndexMut<usize, Output = T>>(
    (group, n): (impl Group, usize),
    (probe, size): (usize, T),
    (given, columns): (&mut S, &S),
    column: impl Fn(usize) -> (f64, T),
) -> Residual<T> {
    let mut weight = T::ZERO;
    for j in group.each(0..n) {
        let (sum, magnitudes) = column(j);
        given[j] = T::of(start::<T>(n, probe, j).to_f64() - sum * columns[j].to_f64());
        weight = weight.or_size_of(magnitudes * columns[j]);
    }
    // What rounding the input can do. It need only stay under 1, which is 8 times the limit.
    let rounding = group.largest(weight) / size * T::from_index(n) * roundoff() * T::of(0.25);
    // The trace of I - B Y is the error of a determinant.
    let trace = group.dot(n, |j| (given[j], start(n, probe, j)));

    let boost = unit_scale(largest_of(group, n, given));
    for j in group.each(0..n) {
        given[j] *= boost;
    }
    Residual { size, rounding, trace, boost }
}

#[inline(always)]
fn largest_of<T: Real>(group: impl Group, n: usize, vector: &impl Index<usize, Output = T>) -> T {
    let mut size = T::ZERO;
    for i in group.each(0..n) {
        size = size.or_size_of(vector[i]);
    }
    group.largest(size)
}

/// Multiplies the row `from` by Y, given the entries of the unscaled inverse C Y R and its factors.
#[inline(always)]
pub fn times_scaled_inverse<T: Real, S: IndexMut<usize, Output = T>>(
    (group, n): (impl Group, usize),
    inverse: impl Fn(usize, usize) -> T,
    [rows, columns]: [&S; 2],
    from: &S,
    to: &mut S,
) {
    for j in group.each(0..n) {
        let mut sum = T::ZERO;
        for i in 0..n {
            sum = inverse(i, j).mul_add(from[i] * reciprocal_factor(columns[i]), sum);
        }
        to[j] = sum * reciprocal_factor(rows[j]);
    }
}
