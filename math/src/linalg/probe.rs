//! Measures the error of a large `f32` inverse or factorisation in O(n²), where a bound is too wide.

use crate::Real;
use crate::group::Group;
use crate::rules::{irregular, reciprocal_factor, unit_scale};
use core::ops::{Index, IndexMut};

const PROBES: usize = 2;
/// How much larger the error may be than what a probe sees.
const MARGIN: f64 = 32.0;
/// The neighbouring columns that a worker sums together. On a CPU they fill vectors.
const WIDTH: usize = if cfg!(target_arch = "nvptx64") { 1 } else { 32 };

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

impl<T: Real, G: Group, A: Fn(usize, usize) -> T, S: IndexMut<usize, Output = T>>
    Probe<'_, G, A, S>
{
    /// A bound on the relative error of Y, whose largest entry is about `largest`.
    ///
    /// `apply` multiplies its first vector, a row, by Y, and writes that to the second.
    #[inline(always)]
    pub fn error(self, largest: T, mut apply: impl FnMut(&S, &mut S)) -> T {
        let Self { group, n, input, factors: [rows, columns], scratch: [given, z] } = self;
        let roundoff = T::EPSILON * T::of(0.5);
        let mut worst = T::from_index(n) * roundoff * largest;
        for probe in 0..crate::hint::opaque(PROBES) {
            let start = |j: usize| irregular::<T>(probe * n + j) - T::of(1.5);
            for j in group.each(0..n) {
                given[j] = start(j);
            }
            apply(given, z);
            let size = largest_of(group, n, z);
            for i in group.each(0..n) {
                z[i] *= rows[i];
            }

            // In twice the precision, so that the residual cannot share the elimination's errors.
            let mut weight = T::ZERO;
            for strip in group.each(0..n.div_ceil(WIDTH)) {
                let first = (strip * WIDTH).min(n - WIDTH);
                let (mut sums, mut sizes) = ([0.0f64; WIDTH], [T::ZERO; WIDTH]);
                for i in 0..n {
                    let factor = z[i];
                    for q in 0..WIDTH {
                        let entry = input(i, first + q);
                        sums[q] = crate::Lanes::mul_add(entry.to_f64(), factor.to_f64(), sums[q]);
                        sizes[q] = entry.abs().mul_add(factor.abs(), sizes[q]);
                    }
                }
                for (q, j) in (first..first + WIDTH).enumerate() {
                    given[j] = T::of(start(j).to_f64() - sums[q] * columns[j].to_f64());
                    weight = weight.or_size_of(sizes[q] * columns[j]);
                }
            }
            // What rounding the input can do. It need only stay under 1, which is 8 times the limit.
            let rounding = group.largest(weight) / size * T::from_index(n) * roundoff * T::of(0.25);
            // The trace of I - B Y is the error of a determinant.
            let trace = group.dot(n, |j| (given[j], start(j)));

            let boost = unit_scale(largest_of(group, n, given));
            for j in group.each(0..n) {
                given[j] *= boost;
            }
            apply(given, z);
            let seen = largest_of(group, n, z) * reciprocal_factor(boost) / size + trace.abs();
            worst = worst.or_size_of(T::of(MARGIN).mul_add(seen, rounding * largest));
        }
        worst
    }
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
    for strip in group.each(0..n.div_ceil(WIDTH)) {
        let (first, mut sums) = ((strip * WIDTH).min(n - WIDTH), [T::ZERO; WIDTH]);
        for i in 0..n {
            let factor = from[i] * reciprocal_factor(columns[i]);
            for q in 0..WIDTH {
                sums[q] = inverse(i, first + q).mul_add(factor, sums[q]);
            }
        }
        for q in 0..WIDTH {
            to[first + q] = sums[q] * reciprocal_factor(rows[first + q]);
        }
    }
}
