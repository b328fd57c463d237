//! Makes a [`Vector`](super::Vector) of one of `fearless_simd`'s types.

/// Defines `$name`. `lanes` and `vector` hold the methods that are particular to it.
macro_rules! wrap {
    (
        $name:ident, $mask_name:ident: $float:ty, $vector:ty, $words:ty, $token:ty;
        lanes { $($lanes:item)* }
        vector { $($methods:item)* }
    ) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name($vector);

        #[derive(Clone, Copy)]
        pub struct $mask_name(<$vector as fearless_simd::SimdBase<$token>>::Mask);

        const _: () = {
            use batchmat_math::{Lanes, Mask};
            use fearless_simd::prelude::*;
            use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};
            use $crate::simd::vector::wrap::operators;

            // SAFETY: it is an array of floats, and a token of no size.
            unsafe impl bytemuck::Zeroable for $name {}
            // SAFETY: as above.
            unsafe impl bytemuck::Pod for $name {}

            #[inline(always)]
            fn token() -> $token {
                // SAFETY: see `Vector`.
                unsafe { <$token>::assume_supported() }
            }

            operators!($name: Add::add, Sub::sub, Mul::mul, Div::div; Neg::neg);
            operators!($mask_name: BitAnd::bitand, BitOr::bitor; Not::not);

            impl Mask for $mask_name {
                #[inline(always)]
                fn any(self) -> bool {
                    self.0.any_true()
                }
            }

            impl Lanes for $name {
                type Scalar = $float;
                type Mask = $mask_name;

                #[inline(always)]
                fn splat(value: $float) -> Self {
                    Self(<$vector>::splat(token(), value))
                }
                #[inline(always)]
                fn mul_add(self, factor: Self, addend: Self) -> Self {
                    Self(self.0.mul_add_precise(factor.0, addend.0))
                }
                #[inline(always)]
                fn abs(self) -> Self {
                    Self(self.0.abs())
                }
                #[inline(always)]
                fn sqrt(self) -> Self {
                    Self(self.0.sqrt())
                }
                #[inline(always)]
                fn ln(mut self) -> Self {
                    for lane in self.0.as_mut_slice() {
                        *lane = Lanes::ln(*lane);
                    }
                    self
                }
                #[inline(always)]
                fn larger(self, other: Self) -> Self {
                    Self(self.0.max(other.0))
                }
                #[inline(always)]
                fn smaller(self, other: Self) -> Self {
                    Self(self.0.min(other.0))
                }
                #[inline(always)]
                fn less(self, other: Self) -> $mask_name {
                    $mask_name(self.0.simd_lt(other.0))
                }
                #[inline(always)]
                fn equals(self, other: Self) -> $mask_name {
                    $mask_name(self.0.simd_eq(other.0))
                }
                #[inline(always)]
                fn less_words(self, other: Self) -> $mask_name {
                    $mask_name(self.0.to_bits().cast_signed().simd_lt(other.0.to_bits().cast_signed()))
                }
                #[inline(always)]
                fn select(mask: $mask_name, yes: Self, no: Self) -> Self {
                    Self(mask.0.select(yes.0, no.0))
                }
                #[inline(always)]
                fn and_bits(self, other: Self) -> Self {
                    Self((self.0.to_bits() & other.0.to_bits()).bitcast())
                }
                #[inline(always)]
                fn or_bits(self, other: Self) -> Self {
                    Self((self.0.to_bits() | other.0.to_bits()).bitcast())
                }
                #[inline(always)]
                fn sub_bits(self, other: Self) -> Self {
                    Self((self.0.to_bits() - other.0.to_bits()).bitcast())
                }
                #[inline(always)]
                fn shift_bits_left(self, places: u32) -> Self {
                    Self((self.0.to_bits() << places).bitcast())
                }
                #[inline(always)]
                fn shift_bits_right(self, places: u32) -> Self {
                    Self((self.0.to_bits() >> places).bitcast())
                }
                #[inline(always)]
                fn larger_words(self, other: Self) -> Self {
                    Self(self.0.bitcast::<$words>().max(other.0.bitcast::<$words>()).bitcast())
                }
                $($lanes)*
            }

            impl $crate::simd::vector::Vector for $name {
                #[inline(always)]
                unsafe fn with_features<R>(work: impl FnOnce() -> R) -> R {
                    token().vectorize(work)
                }
                #[inline(always)]
                fn interleave(self, other: Self) -> [Self; 2] {
                    let (low, high) = self.0.interleave(other.0);
                    [Self(low), Self(high)]
                }
                #[inline(always)]
                fn deinterleave(self, other: Self) -> [Self; 2] {
                    let (even, odd) = self.0.deinterleave(other.0);
                    [Self(even), Self(odd)]
                }
                #[inline(always)]
                fn largest_word(self) -> u32 {
                    self.0.bitcast::<$words>().reduce_max()
                }
                #[inline(always)]
                fn largest(self) -> $float {
                    self.0.reduce_max()
                }
                $($methods)*
            }
        };
    };
}

macro_rules! operators {
    ($name:ident: $($binary:ident::$method:ident),*; $unary:ident::$unary_method:ident) => {
        $(impl $binary for $name {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        })*
        impl $unary for $name {
            type Output = Self;
            #[inline(always)]
            fn $unary_method(self) -> Self {
                Self(self.0.$unary_method())
            }
        }
    };
}

pub(super) use {operators, wrap};
