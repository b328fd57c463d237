//! A complex determinant in pairs of `f64`, with complete pivoting.

use super::embedded;
use super::exponents::top_exponent;
use crate::element::{Element, Pair};
use crate::field::determinant::Product;
use crate::field::numbers::Measured;
use crate::field::{Room, View};
use crate::rules::{exponent, times_power_of_two, unit_scale};
use crate::tile::Line;
use crate::{Entry, Real};
use num_complex::Complex;

/// The real part and the imaginary one.
type Wide = [Pair<f64>; 2];

#[inline(always)]
fn times_plus([a, b]: Wide, [c, d]: Wide, [e, f]: Wide) -> Wide {
    [(-b).times_plus(d, a.times_plus(c, e)), b.times_plus(c, a.times_plus(d, f))]
}

#[inline(always)]
fn rounded([real, imaginary]: Wide) -> Complex<f64> {
    Complex::new(real.rounded(), imaginary.rounded())
}

#[inline(always)]
fn scaled([real, imaginary]: Wide, factor: f64) -> Wide {
    [real.scaled(factor), imaginary.scaled(factor)]
}

/// 2⁻⁹⁰⁰. What the scaled entries lose to underflow can matter only if a pivot is smaller.
const SMALLEST_SAFE: f64 = f64::from_bits((1023 - 900) << 52);

/// The determinant, and whether underflow has left it alone.
#[inline(always)]
pub fn in_pairs<T: Real, E: Entry<Part = T>>(
    a: View<E>,
    mut room: Room<f64>,
) -> (Product<Complex<f64>>, bool) {
    let (n, mut product, mut is_safe) = (a.operand.rows, Product::<Complex<f64>>::one(), true);
    let (mut rows, zero) = (room.line::<f64>(n), [<Pair<f64> as Element>::from_real(0.0); 2]);
    // SAFETY: the room holds four real matrices of twice the size.
    let mut b = unsafe { Line::<Wide>::new(room.0.as_ptr().cast()) }.grid(n, 1);
    for i in 0..n {
        rows[i] = top_exponent(2 * n, |j| (embedded(a, 2 * i, j), 0.0));
    }
    // Each entry is scaled once, since a small column could underflow between its row's factor and its own.
    for j in 0..n {
        let column = top_exponent(2 * n, |i| (embedded(a, i, 2 * j), -rows[i / 2]));
        for i in 0..n {
            let part = |part: usize| {
                Element::from_real(times_power_of_two(
                    embedded(a, 2 * i + part, 2 * j),
                    -rows[i] - column,
                ))
            };
            b[(i, j)] = [part(0), part(1)];
        }
        product.exponent += rows[j] + column;
    }
    for k in 0..n {
        let (mut best, mut place) = (-1.0, (k, k));
        for i in k..n {
            for j in k..n {
                if rounded(b[(i, j)]).extent() > best {
                    (best, place) = (rounded(b[(i, j)]).extent(), (i, j));
                }
            }
        }
        for e in 0..n {
            (b[(k, e)], b[(place.0, e)]) = (b[(place.0, e)], b[(k, e)]);
        }
        for e in 0..n {
            (b[(e, k)], b[(e, place.1)]) = (b[(e, place.1)], b[(e, k)]);
        }
        // In units of its own, the pivot can be squared.
        let (pivot, unit) = (scaled(b[(k, k)], unit_scale(best)), unit_scale(best));
        product.multiply(if (place.0 == k) == (place.1 == k) {
            rounded(pivot)
        } else {
            rounded(pivot).negated()
        });
        product.exponent -= exponent(unit);
        is_safe &= best > SMALLEST_SAFE;
        if best == 0.0 {
            break;
        }
        let reciprocal = pivot[0].times_plus(pivot[0], pivot[1].times(pivot[1])).reciprocal();
        let negated = [(-pivot[0]).times(reciprocal), pivot[1].times(reciprocal)];
        for i in k + 1..n {
            let multiplier = times_plus(scaled(b[(i, k)], unit), negated, zero);
            for j in k + 1..n {
                b[(i, j)] = times_plus(multiplier, b[(k, j)], b[(i, j)]);
            }
        }
    }
    (product, is_safe)
}
