//! The element type as a value.

use batchmat_math::Real;

/// The element type, by its bytes. Erasing it here compiles the kernels once, in this crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    Single = 4,
    Double = 8,
}

impl Precision {
    pub fn of<T: Real>() -> Self {
        if size_of::<T>() == size_of::<f32>() { Self::Single } else { Self::Double }
    }

    pub fn bytes(self) -> usize {
        self as usize
    }
}
