//! Iterators over the stored entries, and conversions and copies to and from other memory.

use crate::{Entry, SMatrix, SVector};
use bytemuck::{Pod, Zeroable};
use core::fmt::{self, Debug, Formatter};
use core::slice::{Iter, IterMut};

/// Panics unless a slice of `len` elements holds every entry of this shape at these strides.
#[inline(always)]
fn check_reach(len: usize, shape: (usize, usize), strides: (usize, usize)) {
    if let (Some(row), Some(column)) = (shape.0.checked_sub(1), shape.1.checked_sub(1)) {
        let last = row.saturating_mul(strides.0).saturating_add(column.saturating_mul(strides.1));
        assert!(last < len, "the slice is too short");
    }
}

macro_rules! storage {
    ([$($sizes:tt)*] $type:ty, $bound:path, $wider:path) => {
        impl<T: $wider, $($sizes)*> $type {
            /// The stored entries, in order.
            #[inline(always)]
            pub fn iter(&self) -> Iter<'_, T> {
                self.as_slice().iter()
            }

            /// The stored entries, in order, to change.
            #[inline(always)]
            pub fn iter_mut(&mut self) -> IterMut<'_, T> {
                self.as_mut_slice().iter_mut()
            }

            /// Copies the stored entries from `source`. Panics unless it has exactly [`Self::LEN`].
            #[inline(always)]
            pub fn from_slice(source: &[T]) -> Self {
                assert!(source.len() == Self::LEN, "the slice has the wrong length");
                Self::load_strided(source, 1)
            }

            /// Copies stored entry `k` from `source[k * stride]`. Panics if `source` is too short.
            #[inline(always)]
            pub fn load_strided(source: &[T], stride: usize) -> Self {
                check_reach(source.len(), (Self::LEN, 1), (stride, 0));
                // SAFETY: the last entry, and so each entry, is inside the slice.
                unsafe { Self::read_strided(source.as_ptr(), stride) }
            }

            /// Copies stored entry `k` to `target[k * stride]`. Panics if `target` is too short.
            #[inline(always)]
            pub fn store_strided(&self, target: &mut [T], stride: usize) {
                check_reach(target.len(), (Self::LEN, 1), (stride, 0));
                // SAFETY: the last entry, and so each entry, is inside the slice.
                unsafe { self.write_strided(target.as_mut_ptr(), stride) }
            }

            /// [`Self::load_strided`] for memory whose gaps other threads write.
            ///
            /// # Safety
            ///
            /// `source.add(k * stride)` is valid to read for each `k` under [`Self::LEN`].
            #[inline(always)]
            pub unsafe fn read_strided(source: *const T, stride: usize) -> Self {
                let mut result = Self::zeros();
                for k in 0..Self::LEN {
                    // SAFETY: the caller vouches for this address.
                    result.as_mut_slice()[k] = unsafe { source.add(k * stride).read() };
                }
                result
            }

            /// [`Self::store_strided`] for memory whose gaps other threads use.
            ///
            /// # Safety
            ///
            /// `target.add(k * stride)` is valid to write for each `k` under [`Self::LEN`].
            #[inline(always)]
            pub unsafe fn write_strided(&self, target: *mut T, stride: usize) {
                for k in 0..Self::LEN {
                    // SAFETY: the caller vouches for this address.
                    unsafe { target.add(k * stride).write(self.as_slice()[k]) };
                }
            }
        }

        impl<'a, T: $wider, $($sizes)*> IntoIterator for &'a $type {
            type Item = &'a T;
            type IntoIter = Iter<'a, T>;

            #[inline(always)]
            fn into_iter(self) -> Iter<'a, T> {
                self.iter()
            }
        }

        impl<'a, T: $wider, $($sizes)*> IntoIterator for &'a mut $type {
            type Item = &'a mut T;
            type IntoIter = IterMut<'a, T>;

            #[inline(always)]
            fn into_iter(self) -> IterMut<'a, T> {
                self.iter_mut()
            }
        }
    };
}

super::for_each_type!(storage);

/// What a type has from the array that is its only field.
macro_rules! wraps_array {
    ([$($sizes:tt)*] $type:ty, $array:ty) => {
        // SAFETY: the only field is an array of `T`.
        unsafe impl<T: Zeroable, $($sizes)*> Zeroable for $type {}
        // SAFETY: `repr(C)` gives it the layout of that field.
        unsafe impl<T: Pod, $($sizes)*> Pod for $type {}

        impl<T, $($sizes)*> From<$array> for $type {
            #[inline(always)]
            fn from(array: $array) -> Self {
                Self(array)
            }
        }

        impl<T, $($sizes)*> From<$type> for $array {
            #[inline(always)]
            fn from(wrapped: $type) -> Self {
                wrapped.0
            }
        }

        impl<T: Debug, $($sizes)*> Debug for $type {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

wraps_array!([const N: usize] SVector<T, N>, [T; N]);
wraps_array!([const R: usize, const C: usize] SMatrix<T, R, C>, [[T; C]; R]);

impl<T: Entry, const R: usize, const C: usize> SMatrix<T, R, C> {
    /// Copies entry `(i, j)` from `source[i * row_stride + j * column_stride]`. Panics if `source`
    /// is too short. Column-major data has the strides 1 and `R`.
    #[inline(always)]
    pub fn load_with_strides(source: &[T], row_stride: usize, column_stride: usize) -> Self {
        check_reach(source.len(), (R, C), (row_stride, column_stride));
        Self::from_fn(|i, j| source[i * row_stride + j * column_stride])
    }

    /// Copies entry `(i, j)` to `target[i * row_stride + j * column_stride]`. Panics, before it
    /// writes, if `target` is too short.
    #[inline(always)]
    pub fn store_with_strides(&self, target: &mut [T], row_stride: usize, column_stride: usize) {
        check_reach(target.len(), (R, C), (row_stride, column_stride));
        for i in 0..R {
            for j in 0..C {
                target[i * row_stride + j * column_stride] = self[(i, j)];
            }
        }
    }
}
