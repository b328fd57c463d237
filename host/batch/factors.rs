//! Stored LU factors.

use super::Shape;

/// The LU factors of a batch, with their scale factors, pivots and statuses.
///
/// [`Engine::factor`](crate::Engine::factor) makes them, and any engine can solve with them.
/// Those of a [`Shared`](crate::Shared) matrix are shared too, and serve a batch of any count.
#[derive(Clone, Debug)]
pub struct LuFactors<T> {
    pub(crate) records: Vec<T>,
    pub(crate) shape: Shape,
    pub(crate) is_shared: bool,
}

impl<T> LuFactors<T> {
    /// The shape of the batch that was factored.
    pub fn shape(&self) -> Shape {
        self.shape
    }
}
