//! A complex determinant in pairs of `f64`, with complete pivoting.

use crate::element::{Element, Pair};
use crate::field::determinant::Product;
use crate::field::numbers::{Measured, Units};
use crate::field::{Room, View};
use crate::rules::{exponent, unit_scale};
use crate::tile::{Grid, Line};
use crate::{Entry, Lanes, Real};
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

#[inline(always)]
pub fn in_pairs<T: Real, E: Entry<Part = T>>(a: View<E>, room: Room<f64>) -> Product<Complex<f64>> {
    let (n, mut product, zero) = (
        a.operand.rows,
        Product::<Complex<f64>>::one(),
        [<Pair<f64> as Element>::from_real(0.0); 2],
    );
    // SAFETY: the room holds four real matrices of twice the size.
    let mut b = unsafe { Line::<Wide>::new(room.0.as_ptr().cast()) }.grid(n, 1);
    for i in 0..n {
        for j in 0..n {
            let entry = a.get_any(i, j);
            b[(i, j)] = [
                Element::from_real(entry.real_part().to_f64()),
                Element::from_real(entry.imaginary_part().to_f64()),
            ];
        }
    }
    for turn in 0..2 * n {
        let line = if turn < n { b } else { b.transposed() };
        product.exponent -= scale_row(line, turn % n, n);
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
    product
}

/// Brings the size of row `i` near 1, and returns the exponent of the factor.
#[inline(always)]
fn scale_row(mut b: Grid<Wide>, i: usize, n: usize) -> f64 {
    let (units, _) = Units::<f64>::of(
        #[inline(always)]
        |factor| {
            (0..n).fold(Lanes::of(0.0), |size, j| {
                rounded(b[(i, j)]).times_real(factor.unwrap_or(1.0)).widens(size)
            })
        },
    );
    for j in 0..n {
        b[(i, j)] = scaled(scaled(b[(i, j)], units.boost), units.factor);
    }
    exponent(units.boost) + exponent(units.factor)
}
