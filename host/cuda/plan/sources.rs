//! The forms in which a plan takes symmetric matrices.

use crate::cuda::{AsDeviceBatch, DeviceBatchSlice};
use crate::{Lower, Storage, Upper};
use batchmat_math::operand::Source;

/// The `K` of an [`AsDeviceBatch`] that gives symmetric matrices: as the plan stores them, as a
/// [`Lower`] or an [`Upper`] triangle, or as [`DeviceCholeskyFactors`](super::DeviceCholeskyFactors).
pub trait SymmetricForm {
    #[doc(hidden)]
    fn source(storage: Storage) -> Source;
}

impl SymmetricForm for () {
    fn source(storage: Storage) -> Source {
        storage.into()
    }
}

macro_rules! triangles {
    ($($name:ident),*) => {$(
        impl<T, B: AsDeviceBatch<T>> AsDeviceBatch<T, $name<()>> for $name<B> {
            fn as_device_batch(&self) -> DeviceBatchSlice<'_, T, $name<()>> {
                DeviceBatchSlice::of(self.0.as_device_batch().0)
            }
        }

        impl SymmetricForm for $name<()> {
            fn source(_: Storage) -> Source {
                Source::$name
            }
        }
    )*};
}

triangles!(Lower, Upper);

/// The source of each form, for a plan with this `storage`.
pub(super) fn all(storage: Storage) -> [Source; 4] {
    [storage.into(), Source::Lower, Source::Upper, Source::Factors]
}

/// The one of the `plans`, which are in the order of [`all`], that takes the form `K`.
pub(super) fn pick<K: SymmetricForm, P>(plans: &[P], storage: Storage) -> &P {
    let own = all(storage).iter().position(|&source| source == K::source(storage));
    &plans[own.expect("every form has a plan")]
}
