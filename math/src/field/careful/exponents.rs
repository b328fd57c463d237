//! The sizes of numbers as exponents, which no range limits.

use crate::Lanes;
use crate::field::numbers::Units;
use crate::rules::exponent;

/// Below every exponent.
const LOWEST: f64 = -1e6;

/// The exponent that brings the size of these numbers near 1.
#[inline(always)]
pub fn unit_exponent(len: usize, number: impl Fn(usize) -> f64) -> f64 {
    let (units, _) = Units::<f64>::of(
        #[inline(always)]
        |factor| {
            (0..len).fold(0.0, |size: f64, i| size.or_size_of(number(i) * factor.unwrap_or(1.0)))
        },
    );
    exponent(units.boost) + exponent(units.factor)
}

/// The highest exponent of the numbers that are not zero, each times 2 to its power.
#[inline(always)]
pub fn top_exponent(len: usize, number: impl Fn(usize) -> (f64, f64)) -> f64 {
    let own = |(value, power): (f64, f64)| {
        if value == 0.0 { LOWEST } else { power - unit_exponent(1, |_| value) }
    };
    let top = (0..len).fold(LOWEST, |top, i| top.larger(own(number(i))));
    if top == LOWEST { 0.0 } else { top }
}
