//! Numbers that share one error: an inverse, a column of a solution, or a determinant.

use super::{Dyadic, Magnitude};
use crate::Precision;

/// The exact values, as fractions with one denominator.
pub struct Target {
    numerators: Vec<Dyadic>,
    denominator: Dyadic,
    pub sizes: Vec<Magnitude>,
    /// How far rounding each input once can move the values, to first order, relative to them.
    pub sensitivity: f64,
}

impl Target {
    /// `movement` takes the values' sizes to the most that one of them can move.
    pub fn new(
        numerators: Vec<Dyadic>,
        denominator: Dyadic,
        movement: impl FnOnce(&[Magnitude]) -> Magnitude,
    ) -> Self {
        let divisor = denominator.magnitude();
        let sizes = Vec::from_iter(numerators.iter().map(|entry| entry.magnitude() / divisor));
        let sensitivity = movement(&sizes).over(Magnitude::largest(sizes.iter().copied()));
        Self { numerators, denominator, sizes, sensitivity }
    }

    pub fn size(&self) -> Magnitude {
        Magnitude::largest(self.sizes.iter().copied())
    }

    /// The sign of the first value, which must not be zero.
    pub fn sign(&self) -> f64 {
        if self.numerators[0].is_negative() == self.denominator.is_negative() { 1.0 } else { -1.0 }
    }

    /// |value - exact| for each of the finite `values`.
    pub fn differences(&self, values: impl Iterator<Item = f64>) -> Vec<Magnitude> {
        let divisor = self.denominator.magnitude();
        let difference = |(value, numerator): (f64, &Dyadic)| {
            (&Dyadic::from(value) * &self.denominator - numerator.clone()).magnitude() / divisor
        };
        values.zip(&self.numerators).map(difference).collect()
    }

    /// max|value - exact| / max|exact|.
    pub fn error(&self, values: impl Iterator<Item = f64>) -> f64 {
        Magnitude::largest(self.differences(values)).over(self.size())
    }

    /// The error of `other`'s values.
    pub fn distance(&self, other: &Self) -> f64 {
        let differences = self.numerators.iter().zip(&other.numerators).map(|(ours, theirs)| {
            (ours * &other.denominator - theirs * &self.denominator).magnitude()
        });
        let divisor = self.denominator.magnitude() * other.denominator.magnitude();
        Magnitude::largest(differences).over(divisor * self.size())
    }

    /// Whether the type holds the values to its full precision, with room for an error.
    pub fn fits(&self, precision: Precision) -> bool {
        let range =
            Magnitude::of(precision.smallest_normal())..Magnitude::of(precision.largest() / 2.0);
        self.size() == Magnitude::ZERO || range.contains(&self.size())
    }

    /// Whether even the nearest numbers of the type are off by twice the limit.
    pub fn leaves_range(&self, precision: Precision, limit: f64) -> bool {
        let spacing = Magnitude::of(precision.smallest_subnormal());
        let steps = self.sizes.iter().map(|size| size.over(spacing));
        let lost = steps.map(|steps| (steps - steps.round()).abs()).fold(0.0, f64::max);
        let vanishes = self.size() > Magnitude::ZERO && self.size().over(spacing) < 0.5;
        vanishes
            || lost > 2.0 * limit * self.size().over(spacing)
            || self.size().over(Magnitude::of(precision.largest())) > 2.0
    }
}
