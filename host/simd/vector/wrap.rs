//! Makes a [`Vector`](super::Vector) of one of `fearless_simd`'s types.

/// Defines `$name`. `lanes` and `vector` hold the methods that are particular to it.
macro_rules! wrap {
    (
        $name:ident, $mask_name:ident: $float:ty, $vector:ty, $words:ty, $token:ty;
        $(lanes { $($lanes:item)* })?
        vector { $($methods:item)* }
    ) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name($vector);

        #[derive(Clone, Copy)]
        pub struct $mask_name(<$vector as fearless_simd::SimdBase<$token>>::Mask);

        const _: () = {
            use batchmat_math::{Lanes, Mask, Packable};
            use fearless_simd::prelude::*;
            use std::ops::*;
            use $crate::simd::vector::wrap::{assignments, forward, operators};

            // SAFETY: it is an array of floats, and a token of no size.
            unsafe impl bytemuck::Zeroable for $name {}
            // SAFETY: as above.
            unsafe impl bytemuck::Pod for $name {}

            // SAFETY: it is half as long, and bytes need no alignment.
            unsafe impl Packable for $name {
                type Half = [u8; size_of::<$vector>() / 2];
            }

            #[inline(always)]
            fn token() -> $token {
                // SAFETY: see `Vector`.
                unsafe { <$token>::assume_supported() }
            }

            operators!($name: Add::add(b), Sub::sub(b), Mul::mul(b), Div::div(b), Neg::neg());
            assignments!($name: AddAssign::add_assign = add, SubAssign::sub_assign = sub);
            assignments!($name: MulAssign::mul_assign = mul, DivAssign::div_assign = div);
            operators!($mask_name: BitAnd::bitand(b), BitOr::bitor(b), Not::not());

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
                fn dispatch<R>(work: impl FnOnce() -> R) -> R {
                    token().vectorize(work)
                }
                #[inline(always)]
                fn splat(value: $float) -> Self {
                    Self(<$vector>::splat(token(), value))
                }
                forward!(Self: abs() = abs, sqrt() = sqrt, mul_add(factor, addend) = mul_add_precise);
                forward!(Self: larger(other) = max, smaller(other) = min);
                forward!($mask_name: less(other) = simd_lt, equals(other) = simd_eq);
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
                $($($lanes)*)?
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
                $($methods)*
            }
        };
    };
}

/// Defines methods that call one of the wrapped type, and wrap its result in `$output`.
macro_rules! forward {
    ($output:ident: $($method:ident($($argument:ident),*) = $inner:ident),*) => {$(
        #[inline(always)]
        fn $method(self $(, $argument: Self)*) -> $output {
            $output(self.0.$inner($($argument.0),*))
        }
    )*};
}

macro_rules! operators {
    ($name:ident: $($operator:ident::$method:ident $arguments:tt),*) => {$(
        impl $operator for $name {
            type Output = Self;
            forward!(Self: $method $arguments = $method);
        }
    )*};
}

macro_rules! assignments {
    ($name:ident: $($operator:ident::$method:ident = $plain:ident),*) => {$(
        impl $operator for $name {
            #[inline(always)]
            fn $method(&mut self, other: Self) {
                *self = self.$plain(other);
            }
        }
    )*};
}

pub(super) use {assignments, forward, operators, wrap};
