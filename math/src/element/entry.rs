//! Real and complex entries.

use super::{Lanes, Real};
use bytemuck::Pod;
use core::fmt::Debug;
use num_complex::Complex;

mod sealed {
    /// The type is exactly its parts.
    pub trait Sealed {}
    impl<V: super::Lanes> Sealed for V {}
    impl<V: super::Lanes> Sealed for super::Complex<V> {}
}

/// The element of a batch: `f32`, `f64`, or a [`Complex`] of either.
pub trait Field: Entry<Part: Real> + Debug + PartialEq + Send + Sync {}

impl<T: Real> Field for T {}
impl<T: Real> Field for Complex<T> {}

/// A real number for each item, or a [`Complex`] of two.
///
/// The operators of `Complex` need more than generic code has, so it uses these methods.
pub trait Entry: Pod + sealed::Sealed {
    /// The real number that it is made of.
    type Part: Lanes;

    /// How many it is made of.
    const PARTS: usize = size_of::<Self>() / size_of::<Self::Part>();

    /// The number with these parts. A real one drops the second.
    fn from_parts(real: Self::Part, imaginary: Self::Part) -> Self;
    /// The real part.
    fn real_part(self) -> Self::Part;
    /// The imaginary part.
    fn imaginary_part(self) -> Self::Part;
    /// `self * factor`.
    fn product(self, factor: Self) -> Self;
    /// `self * factor + addend`, in fused multiply-adds.
    fn product_plus(self, factor: Self, addend: Self) -> Self;

    /// The same real number.
    #[inline(always)]
    fn from_real(real: Self::Part) -> Self {
        Self::from_parts(real, Lanes::of(0.0))
    }

    /// The conjugate.
    #[inline(always)]
    fn conjugate(self) -> Self {
        Self::from_parts(self.real_part(), -self.imaginary_part())
    }

    /// `-self`.
    #[inline(always)]
    fn negated(self) -> Self {
        Self::from_parts(-self.real_part(), -self.imaginary_part())
    }

    /// `self + other`.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let imaginary = self.imaginary_part() + other.imaginary_part();
        Self::from_parts(self.real_part() + other.real_part(), imaginary)
    }

    /// `self - other`.
    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self.plus(other.negated())
    }

    /// `self` times a real number.
    #[inline(always)]
    fn times_real(self, factor: Self::Part) -> Self {
        Self::from_parts(self.real_part() * factor, self.imaginary_part() * factor)
    }

    /// The square of the magnitude, plus `addend`.
    #[inline(always)]
    fn squared_plus(self, addend: Self::Part) -> Self::Part {
        let (real, imaginary) = (self.real_part(), self.imaginary_part());
        let sum = real.mul_add(real, addend);
        if Self::PARTS == 1 { sum } else { imaginary.mul_add(imaginary, sum) }
    }
}

impl<V: Lanes> Entry for V {
    type Part = V;

    #[inline(always)]
    fn from_parts(real: V, _: V) -> V {
        real
    }
    #[inline(always)]
    fn real_part(self) -> V {
        self
    }
    #[inline(always)]
    fn imaginary_part(self) -> V {
        V::of(0.0)
    }
    #[inline(always)]
    fn minus(self, other: V) -> V {
        self - other
    }
    #[inline(always)]
    fn product(self, factor: V) -> V {
        self * factor
    }
    #[inline(always)]
    fn product_plus(self, factor: V, addend: V) -> V {
        self.mul_add(factor, addend)
    }
}

impl<V: Lanes> Entry for Complex<V> {
    type Part = V;

    #[inline(always)]
    fn from_parts(re: V, im: V) -> Self {
        Self { re, im }
    }
    #[inline(always)]
    fn real_part(self) -> V {
        self.re
    }
    #[inline(always)]
    fn imaginary_part(self) -> V {
        self.im
    }
    #[inline(always)]
    fn product(self, factor: Self) -> Self {
        Self {
            re: (-self.im).mul_add(factor.im, self.re * factor.re),
            im: self.im.mul_add(factor.re, self.re * factor.im),
        }
    }
    #[inline(always)]
    fn product_plus(self, factor: Self, addend: Self) -> Self {
        Self {
            re: (-self.im).mul_add(factor.im, self.re.mul_add(factor.re, addend.re)),
            im: self.im.mul_add(factor.re, self.re.mul_add(factor.im, addend.im)),
        }
    }
}
