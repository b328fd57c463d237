//! The two types as values, so that only the calls need be generic.

use std::fmt;

/// The type that a problem is posed in. Its numbers are kept as `f64`, which holds both exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// `f32`.
    F32,
    /// `f64`.
    F64,
}

impl Precision {
    /// Both types.
    pub const ALL: [Self; 2] = [Self::F32, Self::F64];

    fn pick(self, single: f32, double: f64) -> f64 {
        if self == Self::F32 { single.into() } else { double }
    }

    /// The nearest number of the type.
    pub fn round(self, value: f64) -> f64 {
        self.pick(value as f32, value)
    }

    /// The distance from 1 to the next larger number.
    pub fn epsilon(self) -> f64 {
        self.pick(f32::EPSILON, f64::EPSILON)
    }

    /// u, the largest relative error of one rounding.
    pub fn roundoff(self) -> f64 {
        self.epsilon() / 2.0
    }

    pub(crate) fn largest(self) -> f64 {
        self.pick(f32::MAX, f64::MAX)
    }

    pub(crate) fn smallest_normal(self) -> f64 {
        self.pick(f32::MIN_POSITIVE, f64::MIN_POSITIVE)
    }

    pub(crate) fn smallest_subnormal(self) -> f64 {
        self.smallest_normal() * self.epsilon()
    }

    /// How far from 1 the units of a good problem may be.
    pub(crate) fn widest_unit(self) -> f64 {
        self.pick(1e6, 1e12)
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::F32 { "f32" } else { "f64" })
    }
}
