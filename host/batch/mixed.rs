//! Batches whose matrices differ in size.

use crate::{Error, Result};
use std::collections::BTreeMap;

/// The sizes of square row-major matrices that lie end to end, such as the blocks of a block-Jacobi
/// preconditioner. Making one sorts the matrices by size, once for any number of calls.
#[derive(Clone, Debug)]
pub struct MixedSizes {
    /// Where each matrix starts, and then where the last one ends.
    starts: Vec<usize>,
    /// The indices of the matrices of each size.
    groups: BTreeMap<usize, Vec<usize>>,
}

impl MixedSizes {
    /// The batch whose matrices have these n, in order.
    pub fn new(sizes: impl IntoIterator<Item = usize>) -> Result<Self> {
        let (mut starts, mut groups) = (vec![0], BTreeMap::<_, Vec<_>>::new());
        for (index, n) in sizes.into_iter().enumerate() {
            if n == 0 {
                return Err(Error::EmptyMatrix { rows: n, columns: n });
            }
            let largest = isize::MAX as usize - starts[index];
            let len = n.checked_mul(n).filter(|&len| len <= largest);
            let len = len.ok_or(Error::HugeMatrix { rows: n, columns: n, largest })?;
            starts.push(starts[index] + len);
            groups.entry(n).or_default().push(index);
        }
        Ok(Self { starts, groups })
    }

    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of elements in all of them.
    pub fn elements(&self) -> usize {
        self.starts[self.count()]
    }

    /// Where the matrix at `index` lies in the batch's elements.
    ///
    /// # Panics
    /// If there is no such matrix.
    pub fn range(&self, index: usize) -> std::ops::Range<usize> {
        self.starts[index]..self.starts[index + 1]
    }

    /// Each n that occurs, with the indices of its matrices.
    pub(crate) fn groups(&self) -> impl Iterator<Item = (usize, &[usize])> {
        self.groups.iter().map(|(&n, indices)| (n, &indices[..]))
    }
}
