//! A user's function of one item, in the form that the back ends run.

mod define;

use crate::rules::{Outcome, is_finite};
use crate::{Checks, Item, Lanes, Mask, Number, Real, Status};
use core::ptr::NonNull;

/// The most operands of a function: its parameters, and its result.
pub const MOST_OPERANDS: usize = 12;

/// A function that [`map!`](crate::map!) has defined, for items of `f32` or `f64`.
///
/// # Safety
/// Only that macro implements it.
pub unsafe trait Map {
    /// The function's parameters, and then a `&mut` for any result.
    type Signature<T: Real>;

    #[doc(hidden)]
    const NAME: &'static str;
    /// Tells it from a function of the same name in another module.
    #[doc(hidden)]
    const MODULE: &'static str;
    #[doc(hidden)]
    const RECORDS: &'static [Record];

    /// # Safety
    /// Each of the `records` is as [`Map::RECORDS`] describes. One that is written is the caller's own.
    #[doc(hidden)]
    unsafe fn call<V: Number>(records: &Records<V>) -> Checks<V>;
}

/// The start of each of an item's operands.
pub type Records<V> = [*mut V; MOST_OPERANDS];

/// What an item has of one operand.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    /// What an error message calls it.
    pub name: &'static str,
    /// Its numbers.
    pub len: usize,
    /// Whether the function may read it.
    pub is_read: bool,
    /// Whether the function may write it.
    pub is_written: bool,
}

impl Record {
    /// That of a parameter.
    pub const fn of<'a, T, P: Parameter<'a, T>>(name: &'static str) -> Self {
        Self { name, len: P::LEN, is_read: true, is_written: P::IS_WRITTEN }
    }

    /// That at `index`, or an empty one past the end.
    pub const fn at(all: &[Self], index: usize) -> Self {
        if index < all.len() { all[index] } else { Self::result::<f32, ()>() }
    }

    /// That of a result.
    pub const fn result<T, X: Item<T>>() -> Self {
        Self {
            name: "output",
            len: size_of::<X>() / size_of::<T>(),
            is_read: false,
            is_written: true,
        }
    }
}

/// A reference to an [`Item`].
#[diagnostic::on_unimplemented(
    message = "a function for `map` cannot take `{Self}`",
    note = "each parameter is `&X` or `&mut X`, where `X` is the number, a matrix type, an array or a struct from `item!`"
)]
pub trait Parameter<'a, T> {
    /// The item's numbers.
    const LEN: usize;
    /// Whether it is `&mut`.
    const IS_WRITTEN: bool;

    /// # Safety
    /// The reference would be valid.
    unsafe fn at(first: *mut T) -> Self;
}

macro_rules! parameter {
    ($is_written:literal, $as_reference:ident $(, $mut:tt)?) => {
        impl<'a, T, X: Item<T>> Parameter<'a, T> for &'a $($mut)? X {
            const LEN: usize = size_of::<X>() / size_of::<T>();
            const IS_WRITTEN: bool = $is_written;

            #[inline(always)]
            unsafe fn at(first: *mut T) -> Self {
                // SAFETY: the caller's promise.
                unsafe { NonNull::new_unchecked(first.cast()).$as_reference() }
            }
        }
    };
}
parameter!(false, as_ref);
parameter!(true, as_mut, mut);

/// Hands out an item's records in order.
pub struct Arguments<'a, V> {
    records: &'a Records<V>,
    described: &'static [Record],
    taken: usize,
}

impl<'a, V> Arguments<'a, V> {
    /// # Safety
    /// As for [`Map::call`], with the records so `described`.
    #[inline(always)]
    pub unsafe fn new(records: &'a Records<V>, described: &'static [Record]) -> Self {
        Self { records, described, taken: 0 }
    }

    /// The next one.
    #[inline(always)]
    pub fn take<P: Parameter<'a, V>>(&mut self) -> P {
        let (first, record) = (self.records[self.taken], self.described[self.taken]);
        self.taken += 1;
        // The description is that of `f32`, and a type could depend on its number in any way.
        assert!(record.len == P::LEN && record.is_written == P::IS_WRITTEN);
        // SAFETY: see `Arguments::new`. No record is handed out twice.
        unsafe { P::at(first) }
    }
}

/// Runs the function, and judges what it has written. No error from `limit` on is ok.
///
/// # Safety
/// As for [`Map::call`].
#[inline(always)]
pub unsafe fn run<F: Map, V: Number>(records: &Records<V>, limit: f32) -> Outcome<V> {
    // SAFETY: the caller's promise.
    let outcome = unsafe { F::call(records) }.outcome;
    let outcome = outcome.and(Outcome::new(outcome.error.less(V::of(limit.into())), outcome.error));
    let mut size = V::of(0.0);
    // SAFETY: as above.
    unsafe {
        for_each_written::<F, V>(
            records,
            #[inline(always)]
            |number| size = size.or_size_of(*number),
        );
    }
    if !(!is_finite(size)).any() {
        return outcome;
    }
    core::hint::cold_path();
    // SAFETY: as above.
    unsafe {
        for_each_written::<F, V>(
            records,
            // The bits of a NaN depend on the processor.
            #[inline(always)]
            |number| *number = V::blend(number.equals(*number), *number, V::splat(Real::NAN)),
        );
    }
    outcome.failed_if(!is_finite(size) & !outcome.failed(), Status::NonFinite)
}

#[inline(always)]
unsafe fn for_each_written<F: Map, V: Lanes>(records: &Records<V>, mut visit: impl FnMut(&mut V)) {
    crate::for_each_operand!(F::RECORDS, |o, record| {
        for k in 0..if record.is_written { record.len } else { 0 } {
            // SAFETY: the caller vouches for the record.
            visit(unsafe { &mut *records[o].add(k) });
        }
    });
}

/// Writes out a loop over the `$described` records, so that the length of each is a constant.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_operand {
    ($described:expr, |$o:ident, $record:ident| $body:block) => {
        $crate::for_each_operand!(@each [0 1 2 3 4 5 6 7 8 9 10 11] $described, $o, $record, $body)
    };
    (@each [$($index:literal)*] $described:expr, $o:ident, $record:ident, $body:block) => {{$(
        if const { $index < $described.len() } {
            let ($o, $record) = ($index, const { $crate::map::Record::at($described, $index) });
            $body
        }
    )*}};
}
