//! Vectors and matrices whose sizes are part of their types.
//!
//! Everything inlines and loops over constant ranges, so that an optimised GPU kernel keeps the
//! entries in registers.

#[cfg(feature = "approx")]
mod approx;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod by_rows;
mod cofactor;
mod complex;
mod elementwise;
mod format;
mod general;
mod interop;
mod multiplier;
mod product;
mod square;
mod storage;
mod symmetric;
mod vector;

pub use general::SMatrix;
pub use symmetric::{Packable, SymMatrix};
pub use vector::SVector;

/// Calls `$implement!([const parameters] Type, Bound, Wider)` for each of the three types. `Bound` is what
/// the type needs of `T` to do real arithmetic, and `Wider` lets in complex entries if it can have them.
macro_rules! for_each_type {
    ($implement:ident) => {
        $implement!([const N: usize] $crate::SVector<T, N>, $crate::Lanes, $crate::Entry);
        $implement!([const R: usize, const C: usize] $crate::SMatrix<T, R, C>, $crate::Lanes, $crate::Entry);
        $implement!([const N: usize] $crate::SymMatrix<T, N>, $crate::Packable, $crate::Packable);
    };
}

/// Implements an operator as `$result`, and its assigning form if that is named.
macro_rules! operator {
    (
        [$($generics:tt)*] $op:ident::$method:ident -> $output:ty,
        |$a:ident: $left:ty, $b:ident: $right:ty| $result:expr
    ) => {
        impl<$($generics)*> $op<$right> for $left {
            type Output = $output;

            #[inline(always)]
            fn $method(self, $b: $right) -> $output {
                let $a = self;
                $result
            }
        }
    };
    (
        [$($generics:tt)*] $op:ident::$method:ident, $assign:ident::$assign_method:ident,
        |$a:ident: $left:ty, $b:ident: $right:ty| $result:expr
    ) => {
        operator!([$($generics)*] $op::$method -> Self, |$a: $left, $b: $right| $result);

        impl<$($generics)*> $assign<$right> for $left {
            #[inline(always)]
            fn $assign_method(&mut self, other: $right) {
                *self = $op::$method(*self, other);
            }
        }
    };
}

use {for_each_type, operator};
