//! The parts of a record of stored factors.

use super::stored_code;
use crate::Lanes;
use crate::checked::Factored;
use crate::tile::Line;

/// Where each part starts. All are rows of n.
#[derive(Clone, Copy)]
pub struct Stored<V> {
    /// The matrix itself.
    pub matrix: Line<V>,
    /// The factors of the scaled matrix.
    pub factors: Line<V>,
    /// The scale factor of each row.
    pub rows: Line<V>,
    /// That of each column.
    pub columns: Line<V>,
    /// The swaps of LU, or the pivots of Cholesky.
    pub steps: Line<V>,
    numbers: Line<V>,
    has_loss: bool,
}

impl<V: Lanes> Stored<V> {
    /// Those of LU factors, whose rows are `pitch` apart.
    #[inline(always)]
    pub fn lu(matrix: Line<V>, n: usize, pitch: usize) -> Self {
        let factors = matrix.from(n * pitch);
        let rows = factors.from(n * pitch);
        let numbers = rows.from(3 * pitch);
        Self {
            matrix,
            factors,
            rows,
            columns: rows.from(pitch),
            steps: rows.from(2 * pitch),
            numbers,
            has_loss: true,
        }
    }

    /// Those of Cholesky factors.
    #[inline(always)]
    pub fn cholesky(matrix: Line<V>, n: usize) -> Self {
        let factors = matrix.from(n * n);
        let rows = factors.from(n * n);
        Self {
            matrix,
            factors,
            rows,
            columns: rows,
            steps: rows.from(n),
            numbers: rows.from(2 * n),
            has_loss: false,
        }
    }

    /// What the factorisation has found.
    #[inline(always)]
    pub fn factored(self) -> Factored<V> {
        let loss = if self.has_loss { self.numbers[2] } else { V::of(0.0) };
        Factored { code: stored_code(self.numbers[0]), bound: self.numbers[1], loss }
    }
}
