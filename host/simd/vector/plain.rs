//! Vectors for unoptimised builds, in which an intrinsic is a chain of calls.
//!
//! Each operation is one call with every lane written out. The lanes then share the cost of the loops around it.

use super::{MAX_LEN, Vector};
use batchmat_math::{Lanes, Mask, Packable, Real};
use std::ops::*;

/// A bit for each lane.
#[derive(Clone, Copy)]
pub struct Bits(u16);

impl Mask for Bits {
    #[inline(always)]
    fn any(self) -> bool {
        self.0 != 0
    }
}

macro_rules! bit_operators {
    ($($operator:ident::$method:ident($a:ident $(, $b:ident)?) = $bits:expr;)*) => {$(
        impl $operator for Bits {
            type Output = Self;

            #[inline(always)]
            fn $method(self $(, Self($b): Self)?) -> Self {
                let Self($a) = self;
                Self($bits)
            }
        }
    )*};
}

bit_operators! {
    BitAnd::bitand(a, b) = a & b;
    BitOr::bitor(a, b) = a | b;
    Not::not(a) = !a;
}

/// The vector with `$value` in each lane `$l` of a field, or the mask of a condition.
macro_rules! each {
    ($kind:tt, $l:ident => $value:expr) => {
        each!(@ $kind, $l, $value, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (@ mask, $l:ident, $value:expr, $($lane:literal)*) => {
        Bits($({
            const $l: usize = $lane;
            // SAFETY: any bits are a value of every field.
            (unsafe { $value } as u16) << $lane
        })|*)
    };
    (@ $field:ident, $l:ident, $value:expr, $($lane:literal)*) => {{
        #[allow(unused_unsafe, reason = "not every value reads a field")]
        // SAFETY: any bits are a value of every field.
        unsafe { Self { $field: [$({ const $l: usize = $lane; $value }),*] } }
    }};
}

/// `$yes` if the `$sign` is set, and else `$no`, with no branch to mispredict.
macro_rules! pick {
    ($bits:ty: $sign:expr, $yes:expr, $no:expr) => {
        $no ^ ($no ^ $yes) & ($sign >> 63) as $bits
    };
}

macro_rules! plain {
    ($name:ident: $float:ident, $bits:ident) => {
        /// Unlike a cast, reading another field takes no call.
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub union $name {
            floats: [$float; MAX_LEN],
            bits: [$bits; MAX_LEN],
        }

        // SAFETY: both fields fill it, and take any bits.
        unsafe impl bytemuck::Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl bytemuck::Pod for $name {}
        // SAFETY: it is half as long, and bytes need no alignment.
        unsafe impl Packable for $name {
            type Half = [u8; size_of::<$name>() / 2];
        }

        plain!(@operators $name: Add::add AddAssign::add_assign +, Sub::sub SubAssign::sub_assign -);
        plain!(@operators $name: Mul::mul MulAssign::mul_assign *, Div::div DivAssign::div_assign /);

        impl Neg for $name {
            type Output = Self;

            fn neg(self) -> Self {
                each!(floats, L => -self.floats[L])
            }
        }

        impl Lanes for $name {
            type Scalar = $float;
            type Mask = Bits;

            fn splat(value: $float) -> Self {
                each!(floats, _L => value)
            }
            fn of(value: f64) -> Self {
                let value = value as $float;
                each!(floats, _L => value)
            }
            fn size(self) -> Self {
                each!(bits, L => self.bits[L] & const { ($bits::MAX >> 1) & !($bits::MAX >> 31 >> 1) })
            }
            fn never() -> Bits {
                Bits(0)
            }
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                each!(floats, L => Lanes::mul_add(self.floats[L], factor.floats[L], addend.floats[L]))
            }
            fn abs(self) -> Self {
                each!(bits, L => self.bits[L] & const { $bits::MAX >> 1 })
            }
            fn sqrt(self) -> Self {
                each!(floats, L => $float::sqrt(self.floats[L]))
            }
            fn larger(self, other: Self) -> Self {
                Self::select(other.less(self), self, other)
            }
            fn smaller(self, other: Self) -> Self {
                Self::select(self.less(other), self, other)
            }
            fn less(self, other: Self) -> Bits {
                each!(mask, L => self.floats[L] < other.floats[L])
            }
            fn equals(self, other: Self) -> Bits {
                each!(mask, L => self.floats[L] == other.floats[L])
            }
            fn less_words(self, other: Self) -> Bits {
                each!(mask, L => self.bits[L] < other.bits[L])
            }
            fn select(mask: Bits, yes: Self, no: Self) -> Self {
                each!(bits, L => pick!($bits: (mask.0 as i64) << const { 63 - L }, yes.bits[L], no.bits[L]))
            }
            fn and_bits(self, other: Self) -> Self {
                each!(bits, L => self.bits[L] & other.bits[L])
            }
            fn or_bits(self, other: Self) -> Self {
                each!(bits, L => self.bits[L] | other.bits[L])
            }
            fn larger_words(self, other: Self) -> Self {
                each!(bits, L => pick!($bits: ((self.bits[L] < other.bits[L]) as i64) << 63, other.bits[L], self.bits[L]))
            }
            fn sub_bits(self, other: Self) -> Self {
                each!(bits, L => self.bits[L].wrapping_sub(other.bits[L]))
            }
            fn shift_bits_left(self, places: u32) -> Self {
                each!(bits, L => self.bits[L] << places)
            }
            fn shift_bits_right(self, places: u32) -> Self {
                each!(bits, L => self.bits[L] >> places)
            }
        }

        impl Vector for $name {
            type Narrow = $float;
            type Double = f64;

            #[inline(always)]
            unsafe fn with_features<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            fn interleave(self, other: Self) -> [Self; 2] {
                let both = [self, other];
                [
                    each!(bits, L => both[const { L % 2 }].bits[const { L / 2 }]),
                    each!(bits, L => both[const { L % 2 }].bits[const { 8 + L / 2 }]),
                ]
            }
            fn deinterleave(self, other: Self) -> [Self; 2] {
                let both = [self, other];
                [0, 1].map(|odd| each!(bits, L => both[L / 8].bits[2 * L % 16 + odd]))
            }
            fn largest_word(self) -> u32 {
                self.lanes().iter().map(|lane| lane.high_word()).max().unwrap_or(0)
            }
        }
    };
    (@operators $name:ident: $($operator:ident::$method:ident $assignment:ident::$assign:ident $sign:tt),*) => {$(
        impl $operator for $name {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                each!(floats, L => self.floats[L] $sign other.floats[L])
            }
        }

        impl $assignment for $name {
            fn $assign(&mut self, other: Self) {
                *self = *self $sign other;
            }
        }
    )*};
}

plain!(PlainF32: f32, u32);
plain!(PlainF64: f64, u64);
