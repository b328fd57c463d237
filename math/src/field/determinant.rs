//! Complex determinants, which keep their value whatever their status.

use super::numbers::Measured;
use crate::linalg::Determinant;
use crate::rules::{Outcome, Range, exponent, times_power_of_two, unit_scale};
use crate::{Entry, Lanes, Status};

/// The number `fraction` times 2 to the `exponent`.
#[derive(Clone, Copy)]
pub struct Product<E: Entry> {
    pub fraction: E,
    pub exponent: E::Part,
}

impl<V: Lanes, E: Entry<Part = V>> Product<E> {
    #[inline(always)]
    pub fn one() -> Self {
        Self { fraction: E::one(), exponent: V::of(0.0) }
    }

    #[inline(always)]
    pub fn multiply(&mut self, factor: E) {
        let product = self.fraction.product(factor);
        let scale = unit_scale(product.widens(V::of(0.0)));
        (self.fraction, self.exponent) =
            (product.times_real(scale), self.exponent - exponent(scale));
    }

    /// The value, or the phase and the `logarithm` of the magnitude, for a type of this `range`.
    #[inline(always)]
    pub fn judge(
        self,
        logarithm: bool,
        outcome: Outcome<V>,
        range: Range<V>,
        limit: V,
    ) -> ([E; 2], Outcome<V>) {
        let zero = V::of(0.0);
        let fraction = E::pick(outcome.failed(), E::zero(), self.fraction);
        let power = V::select(outcome.failed(), zero, self.exponent);
        let (values, error, leaves) = if logarithm {
            let (magnitude, phase) = fraction.polar();
            let mut real = Determinant { fraction: V::of(1.0), exponent: power };
            real.multiply(magnitude);
            let [sign, value] = real.logarithm();
            let error = (value.abs() + V::of(2.0)) * (range.epsilon + range.epsilon);
            ([phase.times_real(sign), E::from_real(value)], error, V::never())
        } else {
            let [real, imaginary] = [fraction.real_part(), fraction.imaginary_part()];
            let value = E::from_parts(
                times_power_of_two(real, power),
                times_power_of_two(imaginary, power),
            );
            let size = value.real_part().abs().larger(value.imaginary_part().abs());
            let (error, leaves) = range.judge(size, V::of(1.0), limit);
            (
                [E::pick(leaves & size.less(V::of(1.0)), E::zero(), value), E::zero()],
                error + range.epsilon,
                leaves,
            )
        };
        let (is_void, error) = (outcome.is(Status::NonFinite), outcome.error + error);
        let judged = Outcome::new(outcome.is_ok() & error.less(limit), error)
            .failed_if(leaves, Status::NonFinite);
        let values = [
            E::pick(is_void, E::blank(), values[0].tidied()),
            E::pick(is_void, E::blank(), values[1].tidied()),
        ];
        (values, judged.unless(outcome.failed(), outcome))
    }
}
