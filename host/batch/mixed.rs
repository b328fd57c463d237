//! Batches whose matrices differ in size.

use crate::{Error, Result};
use std::collections::BTreeMap;
use std::ops::Range;

/// The sizes of square row-major matrices that lie end to end, such as the blocks of a block-Jacobi
/// preconditioner. Making one sorts the matrices by size, once for any number of calls.
///
/// A vector has n elements for each n x n matrix, in the same order.
#[derive(Clone, Debug)]
pub struct MixedSizes {
    /// Where each matrix starts, and then where the last one ends.
    starts: Vec<usize>,
    /// The same in a vector.
    first_rows: Vec<usize>,
    /// The indices of the matrices of each size.
    groups: BTreeMap<usize, Vec<usize>>,
}

/// What an operand of a mixed batch has for each matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Record {
    Matrix,
    Vector,
    Values(usize),
}

impl Record {
    /// Its elements, for an n x n matrix.
    pub fn len(self, n: usize) -> usize {
        match self {
            Self::Matrix => n * n,
            Self::Vector => n,
            Self::Values(len) => len,
        }
    }
}

/// The matrices of a mixed batch, and their rows and elements together.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lengths {
    pub count: usize,
    pub rows: usize,
    pub elements: usize,
}

impl Lengths {
    /// Checks the lengths of the matrices, of a vector with this name, and of the output vector.
    pub fn expect_vectors(
        self,
        matrices: usize,
        (name, vector): (&'static str, usize),
        output: usize,
    ) -> Result<()> {
        Error::expect_length("input", matrices, self.elements)?;
        Error::expect_length(name, vector, self.rows)?;
        Error::expect_length("output", output, self.rows)
    }

    /// Checks the lengths of the matrices, and of an output with a value for each.
    pub fn expect_values(self, matrices: usize, output: usize) -> Result<()> {
        Error::expect_length("input", matrices, self.elements)?;
        Error::expect_length("output", output, self.count)
    }
}

impl MixedSizes {
    /// The batch whose matrices have these n, in order.
    pub fn new(sizes: impl IntoIterator<Item = usize>) -> Result<Self> {
        let (mut starts, mut first_rows) = (vec![0], vec![0]);
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, n) in sizes.into_iter().enumerate() {
            if n == 0 {
                return Err(Error::EmptyMatrix { rows: n, columns: n });
            }
            let largest = isize::MAX as usize - starts[index];
            let len = n.checked_mul(n).filter(|&len| len <= largest);
            let len = len.ok_or(Error::HugeMatrix { rows: n, columns: n, largest })?;
            starts.push(starts[index] + len);
            first_rows.push(first_rows[index] + n);
            groups.entry(n).or_default().push(index);
        }
        Ok(Self { starts, first_rows, groups })
    }

    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of elements in all of them.
    pub fn elements(&self) -> usize {
        self.starts[self.count()]
    }

    /// The number of rows in all of them, which is the length of a vector.
    pub fn rows(&self) -> usize {
        self.first_rows[self.count()]
    }

    /// Where the matrix at `index` lies in the batch's elements.
    ///
    /// # Panics
    /// If there is no such matrix.
    pub fn range(&self, index: usize) -> Range<usize> {
        self.starts[index]..self.starts[index + 1]
    }

    /// Where its rows lie in a vector.
    ///
    /// # Panics
    /// If there is no such matrix.
    #[inline]
    pub fn row_range(&self, index: usize) -> Range<usize> {
        self.first_rows[index]..self.first_rows[index + 1]
    }

    /// The elements that come before the record of the matrix at `index`, which may be the count.
    #[inline]
    pub(crate) fn start(&self, record: Record, index: usize) -> usize {
        match record {
            Record::Matrix => self.starts[index],
            Record::Vector => self.first_rows[index],
            Record::Values(len) => index * len,
        }
    }

    pub(crate) fn lengths(&self) -> Lengths {
        Lengths { count: self.count(), rows: self.rows(), elements: self.elements() }
    }

    /// The first matrix that starts at or after `element`.
    pub(crate) fn first_from(&self, element: usize) -> usize {
        self.starts.partition_point(|&start| start < element)
    }

    /// Each n that occurs, with the indices of its matrices.
    pub(crate) fn groups(&self) -> impl Iterator<Item = (usize, &[usize])> {
        self.groups.iter().map(|(&n, indices)| (n, &indices[..]))
    }
}
