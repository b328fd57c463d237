//! What a function that is generic over its numbers can take and return.

use crate::{Complex, Entry, Lanes, Packable, SMatrix, SVector, SymMatrix};
use bytemuck::Pod;
use core::ops::{AddAssign, DivAssign, MulAssign, SubAssign};
use core::slice;

/// A number for each item of a batch: `f32`, `f64`, or a SIMD vector of either with an item in each lane.
///
/// Constants come from [`Lanes::of`]. A comparison, such as [`Lanes::less`], gives a mask for [`select`].
pub trait Number: Packable + AddAssign + SubAssign + MulAssign + DivAssign {}

impl<T: Packable + AddAssign + SubAssign + MulAssign + DivAssign> Number for T {}

/// A value that is made of numbers `T` alone: one, a complex one, a matrix type, an array of these, or a struct from
/// [`item!`](crate::item!).
///
/// # Safety
/// It has the layout of an array of `T`.
pub unsafe trait Item<T>: Pod {}

// SAFETY: it is an array of one.
unsafe impl<T: Number> Item<T> for T {}
// SAFETY: it is an array of two.
unsafe impl<T: Number> Item<T> for Complex<T> {}
// SAFETY: it is an array of none.
unsafe impl<T: Number> Item<T> for () {}
// SAFETY: arrays of arrays have no gaps.
unsafe impl<T: Number, X: Item<T>, const N: usize> Item<T> for [X; N] {}
// SAFETY: its only field is such an array.
unsafe impl<T: Number, E: Entry<Part = T>, const N: usize> Item<T> for SVector<E, N> {}
// SAFETY: as above.
unsafe impl<T: Number, E: Entry<Part = T>, const R: usize, const C: usize> Item<T>
    for SMatrix<E, R, C>
{
}
// SAFETY: it is laid out as its packed entries.
unsafe impl<T: Number, const N: usize> Item<T> for SymMatrix<T, N> {}

/// The numbers of an item.
#[inline(always)]
pub(crate) fn numbers<T: Lanes, X: Item<T>>(item: &X) -> &[T] {
    let len = size_of::<X>() / size_of::<T>();
    // SAFETY: see `Item`.
    if len == 0 { &[] } else { unsafe { slice::from_raw_parts((&raw const *item).cast(), len) } }
}

#[inline(always)]
pub(crate) fn numbers_mut<T: Lanes, X: Item<T>>(item: &mut X) -> &mut [T] {
    let len = size_of::<X>() / size_of::<T>();
    if len == 0 {
        return &mut [];
    }
    // SAFETY: see `Item`.
    unsafe { slice::from_raw_parts_mut((&raw mut *item).cast(), len) }
}

/// `yes` for the items where `mask` is true, and `no` for the others: the `if` of generic code.
#[inline(always)]
pub fn select<T: Number, X: Item<T>>(mask: T::Mask, yes: X, mut no: X) -> X {
    for k in 0..numbers(&yes).len() {
        numbers_mut(&mut no)[k] = T::blend(mask, numbers(&yes)[k], numbers(&no)[k]);
    }
    no
}

/// Defines a struct that is an [`Item`], and so `Copy` and `Pod`. Each field must be one.
///
/// ```
/// use batchmat_math::{SVector, SymMatrix};
///
/// batchmat_math::item! {
///     #[derive(Debug)]
///     pub struct Track<T> {
///         pub state: SVector<T, 5>,
///         pub covariance: SymMatrix<T, 5>,
///     }
/// }
/// assert_eq!(size_of::<Track<f32>>(), 4 * (5 + 15));
/// ```
///
/// ```compile_fail,E0277
/// batchmat_math::item! { struct Tagged<T> { value: T, tag: u8 } }
/// ```
#[macro_export]
macro_rules! item {
    ($(
        // No other attribute is taken, since `repr(align)` would add padding.
        $(#[doc = $doc:expr])* $(#[derive($($derived:path),*)])?
        $vis:vis struct $name:ident<$number:ident $(: $bound:path)?> {
            $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $type:ty),* $(,)?
        }
    )*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Copy $($(, $derived)*)?)]
        #[repr(C)]
        $vis struct $name<$number: $crate::Number + $($bound)?> {
            $($(#[$field_meta])* $field_vis $field: $type),*
        }

        const _: () = {
            use $crate::bytemuck::{Pod, Zeroable};

            #[allow(dead_code, reason = "it only has to compile")]
            fn fields_are_items<$number: $crate::Number + $($bound)?>(whole: $name<$number>) {
                fn is_item<T, X: $crate::Item<T>>(_: X) {}
                $(is_item::<$number, _>(whole.$field);)*
            }
            // SAFETY: each field is an array of the same number, so the whole is one too.
            unsafe impl<$number: $crate::Number + $($bound)?> Zeroable for $name<$number> {}
            // SAFETY: as above.
            unsafe impl<$number: $crate::Number + $($bound)?> Pod for $name<$number> {}
            // SAFETY: as above.
            unsafe impl<$number: $crate::Number + $($bound)?> $crate::Item<$number> for $name<$number> {}
        };
    )*};
}
