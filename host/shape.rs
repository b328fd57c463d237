//! The shape of a batch.

use crate::{Error, Result};
use std::fmt;

/// How many matrices a batch has, and of what size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The number of matrices.
    pub count: usize,
    /// The rows of each.
    pub rows: usize,
    /// The columns of each.
    pub columns: usize,
}

impl Shape {
    /// The shape of `count` n x n matrices.
    pub const fn square(count: usize, n: usize) -> Self {
        Self { count, rows: n, columns: n }
    }

    /// The shape that divides `len` elements into whole matrices.
    #[inline]
    pub(crate) fn dividing(len: usize, rows: usize, columns: usize) -> Result<Self> {
        match rows.checked_mul(columns) {
            Some(0) => Err(Error::EmptyMatrix { rows, columns }),
            Some(each) if len.is_multiple_of(each) => Ok(Self { count: len / each, rows, columns }),
            _ => Err(Error::Length { len, rows, columns }),
        }
    }

    /// The number of elements, or one that no buffer can have.
    #[cfg(feature = "cuda")]
    pub(crate) fn len(self) -> usize {
        self.count.saturating_mul(self.rows).saturating_mul(self.columns)
    }

    /// The shape with its count rounded up to whole tiles of a structure of arrays.
    #[cfg(feature = "cuda")]
    pub(crate) fn in_whole_tiles(self) -> Self {
        let count = self.count.checked_next_multiple_of(batchmat_math::operand::SOA_TILE);
        Self { count: count.unwrap_or(usize::MAX), ..self }
    }

    /// The size of the matrices, which must be square.
    #[inline]
    pub(crate) fn n(self) -> Result<usize> {
        if self.rows == self.columns { Ok(self.rows) } else { Err(Error::NotSquare(self)) }
    }

    /// Checks that this is the shape that the argument called `name` must have.
    #[inline]
    pub(crate) fn expect(self, name: &'static str, expected: Self) -> Result<()> {
        if self == expected { Ok(()) } else { Err(Error::Shape { name, found: self, expected }) }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {}, {})", self.count, self.rows, self.columns)
    }
}
