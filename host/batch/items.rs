//! The operands of a user's function: a batch of items for each of its parameters.

use super::Shared;
use crate::bound::{Bound, HostItems};
use crate::{Error, Result};
use batchmat_math::map::Record;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::slice;

mod sealed {
    pub trait Sealed {}
}
pub(crate) use sealed::Sealed;

/// What `map` takes for one parameter. `M` stands for host or device memory.
///
/// | parameter | on the host | on a device |
/// | --- | --- | --- |
/// | `&X` | `&` of a slice, array or `Vec`; `Shared(&x)` | `&` of a buffer, or a part of one; `Shared` of such a one with one item |
/// | `&mut X`, or the result | `&mut` of the same | `&mut` of a buffer, or a mutable part |
pub trait MapOperand<M>: Sealed {
    /// What the function gets for one item.
    type Reference;

    #[doc(hidden)]
    fn bind(self) -> Bound<M>;
}

macro_rules! host_operands {
    ($([$($generics:tt)*] $owner:ty),*) => {$(
        impl<X, $($generics)*> Sealed for &$owner {}
        impl<'a, 'b: 'a, X: Pod, $($generics)*> MapOperand<HostItems<'a>> for &'b $owner {
            type Reference = &'b X;

            fn bind(self) -> Bound<HostItems<'a>> {
                Bound::new::<X>(self.len(), HostItems::Read(cast_slice(&self[..])))
            }
        }

        impl<X, $($generics)*> Sealed for &mut $owner {}
        impl<'a, 'b: 'a, X: Pod, $($generics)*> MapOperand<HostItems<'a>> for &'b mut $owner {
            type Reference = &'b mut X;

            fn bind(self) -> Bound<HostItems<'a>> {
                Bound::new::<X>(self.len(), HostItems::Written(cast_slice_mut(&mut self[..])))
            }
        }
    )*};
}
host_operands!([] [X], [] Vec<X>, [] Box<[X]>, [const N: usize] [X; N]);

impl<X> Sealed for Shared<X> {}
impl<'a, 'b: 'a, X: Pod> MapOperand<HostItems<'a>> for Shared<&'b X> {
    type Reference = &'b X;

    fn bind(self) -> Bound<HostItems<'a>> {
        Bound { is_shared: true, ..slice::from_ref(self.0).bind() }
    }
}

impl<X> Sealed for &Shared<X> {}
impl<'a, 'b: 'a, X: Pod> MapOperand<HostItems<'a>> for &'b Shared<X> {
    type Reference = &'b X;

    fn bind(self) -> Bound<HostItems<'a>> {
        Shared(&self.0).bind()
    }
}

/// A tuple with a [`MapOperand`] for each parameter of a function, and then one for any result.
#[diagnostic::on_unimplemented(
    message = "`{Self}` are not the operands of `{Signature}`",
    note = "give a tuple with `&items` or `Shared(&item)` for each `&`, and `&mut items` for each `&mut`"
)]
pub trait MapOperands<Signature, M>: Sealed {
    #[doc(hidden)]
    fn bind(self) -> Vec<Bound<M>>;
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first, $($rest),*> Sealed for ($first, $($rest),*) {}
        impl<Signature, M, $first: MapOperand<M>, $($rest: MapOperand<M>),*> MapOperands<Signature, M>
            for ($first, $($rest),*)
        where
            Signature: FnOnce($first::Reference, $($rest::Reference),*),
        {
            #[expect(non_snake_case, reason = "each value is named after its type")]
            fn bind(self) -> Vec<Bound<M>> {
                let ($first, $($rest),*) = self;
                vec![$first.bind(), $($rest.bind()),*]
            }
        }
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H I J K L);

/// The number of items, which all operands but the shared ones must agree on.
pub fn count_items<T, M>(records: &[Record], operands: &[Bound<M>]) -> Result<usize> {
    let count = operands.iter().find(|operand| !operand.is_shared).map_or(1, |first| first.count);
    for (record, operand) in records.iter().zip(operands) {
        assert_eq!(
            operand.item_bytes,
            record.len * size_of::<T>(),
            "an item's shape depends on its number"
        );
        Error::expect_length(
            record.name,
            operand.count,
            if operand.is_shared { 1 } else { count },
        )?;
    }
    Ok(count)
}
