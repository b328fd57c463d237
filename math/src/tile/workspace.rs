//! What a tile holds of one matrix.

use super::Indexed;

/// A matrix and the vectors that the algorithms need beside it.
#[derive(Clone, Copy, Debug)]
pub struct Workspace<M, V> {
    /// The input, and then its inverse or its factors.
    pub matrix: M,
    /// The scale factor of each row.
    pub rows: V,
    /// The scale factor of each column.
    pub columns: V,
    /// The row that each step swapped with its own.
    pub swaps: V,
    /// For the algorithms' own use. LU leaves its pivots in the last.
    pub scratch: [V; 3],
}

/// The [`Workspace`] of a tile.
pub type WorkspaceOf<I> = Workspace<<I as Indexed>::Matrix, <I as Indexed>::Vector>;

impl<M, V> Workspace<M, V> {
    /// The number of vectors in a workspace.
    pub const VECTORS: usize = 6;

    /// A workspace around `matrix`, with vectors from `vector`.
    #[inline(always)]
    pub fn new(matrix: M, mut vector: impl FnMut() -> V) -> Self {
        Self {
            matrix,
            rows: vector(),
            columns: vector(),
            swaps: vector(),
            scratch: [vector(), vector(), vector()],
        }
    }
}
