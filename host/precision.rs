//! The element type as a value.

use batchmat_math::Field;

/// The real type, by its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    Single = 4,
    Double = 8,
}

impl Precision {
    pub fn of<T: Field>() -> Self {
        if size_of::<T::Part>() == size_of::<f32>() { Self::Single } else { Self::Double }
    }

    pub fn bytes(self) -> usize {
        self as usize
    }
}

/// The type of a batch's entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element {
    pub precision: Precision,
    /// 1 if it is real, and 2 if complex.
    pub parts: usize,
}

impl Element {
    pub fn of<T: Field>() -> Self {
        Self { precision: Precision::of::<T>(), parts: T::PARTS }
    }
}
