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
    sections: Vec<Section>,
}

/// Consecutive matrices that fit in the cache, so that they can be read in the order of their sizes.
#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub matrices: Range<usize>,
    /// Each n that occurs, with its number of matrices.
    pub runs: Vec<(usize, usize)>,
    /// In that order, each matrix's first element and row, from the start of the section.
    pub offsets: Vec<[u16; 2]>,
}

impl Section {
    /// The most that it has, unless it is one matrix.
    pub const ELEMENTS: usize = 8192;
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
        let (mut sizes, mut first) = (Self { starts, first_rows, groups, sections: Vec::new() }, 0);
        while first < sizes.count() {
            let section = sizes.section(first);
            first = section.matrices.end;
            sizes.sections.push(section);
        }
        Ok(sizes)
    }

    fn section(&self, first: usize) -> Section {
        let offset = |record, index| self.start(record, index) - self.start(record, first);
        let ends = first + 2..=self.count();
        let end = ends.take_while(|&end| offset(Record::Matrix, end) <= Section::ELEMENTS).last();
        let matrices = first..end.unwrap_or(first + 1);
        let offsets = |index| [Record::Matrix, Record::Vector].map(|it| offset(it, index) as u16);
        let mut all =
            Vec::from_iter(matrices.clone().map(|m| (self.row_range(m).len(), offsets(m))));
        all.sort_unstable();
        let runs = all.chunk_by(|one, other| one.0 == other.0).map(|run| (run[0].0, run.len()));
        Section { matrices, runs: runs.collect(), offsets: all.iter().map(|it| it.1).collect() }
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

    /// The elements in the records of these `matrices`.
    pub(crate) fn len(&self, record: Record, matrices: &Range<usize>) -> usize {
        self.start(record, matrices.end) - self.start(record, matrices.start)
    }

    pub(crate) fn lengths(&self) -> Lengths {
        Lengths { count: self.count(), rows: self.rows(), elements: self.elements() }
    }

    pub(crate) fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// Each n that occurs, with the indices of its matrices.
    pub(crate) fn groups(&self) -> impl Iterator<Item = (usize, &[usize])> {
        self.groups.iter().map(|(&n, indices)| (n, &indices[..]))
    }
}
