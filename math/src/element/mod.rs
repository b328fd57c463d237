//! The numbers that algorithms work on: scalars, SIMD vectors, and pairs of either.

pub(crate) mod dispatch;
mod entry;
mod lanes;
mod pair;
mod real;

pub(crate) use dispatch::dispatch;
pub use entry::{Entry, Field};
pub use lanes::{Lanes, Mask};
pub use pair::Pair;
pub use real::Real;

use core::ops::Neg;

/// An entry of a matrix, whose magnitude and scale factors are [`Element::Real`].
pub trait Element: Copy + Neg<Output = Self> {
    /// The number that it is made of.
    type Real: Lanes;
    /// The same kind of element, made of other lanes.
    type Over<S: Lanes>: Element<Real = S>;

    /// Whether it has twice the precision of its reals.
    const IS_PAIR: bool = size_of::<Self>() > size_of::<Self::Real>();

    /// The number whose [`Element::rounded`] and [`Element::low`] these are.
    fn from_parts(high: Self::Real, low: Self::Real) -> Self;
    /// The nearest real.
    fn rounded(self) -> Self::Real;
    /// What that leaves out.
    fn low(self) -> Self::Real;
    /// `self * factor + addend`.
    fn times_plus(self, factor: Self, addend: Self) -> Self;
    /// `self` times a power of two.
    fn scaled(self, factor: Self::Real) -> Self;
    /// `1 / self`.
    fn reciprocal(self) -> Self;
    /// `yes` where `mask` is true, and `no` elsewhere.
    fn choose(mask: <Self::Real as Lanes>::Mask, yes: Self, no: Self) -> Self;

    /// The same number.
    #[inline(always)]
    fn from_real(value: Self::Real) -> Self {
        Self::from_parts(value, Lanes::of(0.0))
    }

    /// `self * factor`.
    #[inline(always)]
    fn times(self, factor: Self) -> Self {
        self.times_plus(factor, Self::from_real(Lanes::of(0.0)))
    }
}

impl<V: Lanes> Element for V {
    type Real = V;
    type Over<S: Lanes> = S;

    #[inline(always)]
    fn from_parts(high: V, _: V) -> V {
        high
    }
    #[inline(always)]
    fn low(self) -> V {
        V::of(0.0)
    }
    #[inline(always)]
    fn rounded(self) -> V {
        self
    }
    #[inline(always)]
    fn times_plus(self, factor: V, addend: V) -> V {
        self.mul_add(factor, addend)
    }
    #[inline(always)]
    fn scaled(self, factor: V) -> V {
        self * factor
    }
    #[inline(always)]
    fn reciprocal(self) -> V {
        V::of(1.0) / self
    }
    #[inline(always)]
    fn choose(mask: V::Mask, yes: V, no: V) -> V {
        V::blend(mask, yes, no)
    }
}
