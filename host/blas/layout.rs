//! Where the entries of a view lie in its memory.

use crate::{Error, Result, Shape};
use batchmat_math::blas::Geometry;

/// Where the entries of a batch lie in a slice or a buffer. All distances count entries.
///
/// ```
/// use batchmat::blas::Layout;
///
/// // Ten 3x5 matrices, with columns padded to 4 entries and matrices to 32.
/// let layout = Layout::column_major(10, 3, 5).leading_dimension(4).batch_stride(32);
/// assert_eq!(layout.required_len(), 9 * 32 + 4 * 4 + 3);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Layout {
    shape: Shape,
    column_major: bool,
    leading_dimension: Option<usize>,
    batch_stride: Option<usize>,
    pub(super) offset: usize,
}

impl Layout {
    /// `count` matrices end to end, each row by row.
    pub const fn row_major(count: usize, rows: usize, columns: usize) -> Self {
        let shape = Shape { count, rows, columns };
        Self { shape, column_major: false, leading_dimension: None, batch_stride: None, offset: 0 }
    }

    /// `count` matrices end to end, each column by column.
    pub const fn column_major(count: usize, rows: usize, columns: usize) -> Self {
        Self { column_major: true, ..Self::row_major(count, rows, columns) }
    }

    /// `count` columns of `len` entries, end to end.
    pub const fn vectors(count: usize, len: usize) -> Self {
        Self::row_major(count, len, 1)
    }

    /// Sets the distance between rows, or between columns if those are stored whole.
    ///
    /// For [`Layout::vectors`] it is BLAS's increment.
    pub const fn leading_dimension(self, distance: usize) -> Self {
        Self { leading_dimension: Some(distance), ..self }
    }

    /// Sets the distance between matrices. Zero repeats one matrix, in a view that only reads.
    pub const fn batch_stride(self, distance: usize) -> Self {
        Self { batch_stride: Some(distance), ..self }
    }

    /// Sets the index of the first entry.
    pub const fn offset(self, index: usize) -> Self {
        Self { offset: index, ..self }
    }

    /// The length of the shortest memory that holds every entry.
    pub fn required_len(self) -> usize {
        if self.geometry().is_empty() {
            return 0;
        }
        let reach = self.axes().map(|(stride, extent)| stride.saturating_mul(extent - 1));
        reach.into_iter().fold(self.offset, usize::saturating_add).saturating_add(1)
    }

    /// The number of stored lines in a matrix, and the length of each.
    fn lines(self) -> (usize, usize) {
        let Shape { rows, columns, .. } = self.shape;
        if self.column_major { (columns, rows) } else { (rows, columns) }
    }

    pub(crate) fn geometry(self) -> Geometry {
        let (rows, columns) = self.lines();
        let row_stride = self.leading_dimension.unwrap_or(columns);
        let batch_stride = self.batch_stride.unwrap_or(row_stride.saturating_mul(rows));
        let count = self.shape.count;
        let stored = Geometry { count, rows, columns, batch_stride, row_stride, column_stride: 1 };
        if self.column_major { stored.transposed() } else { stored }
    }

    /// The stride and the extent in each direction.
    fn axes(self) -> [(usize, usize); 3] {
        let g = self.geometry();
        [(g.batch_stride, g.count), (g.row_stride, g.rows), (g.column_stride, g.columns)]
    }

    /// Checks that every entry lies in memory of `len` entries.
    pub(super) fn expect_within(self, len: usize) -> Result<()> {
        let (least, required) = (self.lines().1, self.required_len());
        match self.leading_dimension {
            Some(found) if found < least => Err(Error::LeadingDimension { found, least }),
            _ if required > len => Err(Error::ViewBounds { required, len }),
            _ => Ok(()),
        }
    }

    /// Checks that each stride steps over everything that the smaller ones reach.
    pub(super) fn expect_distinct(self) -> Result<()> {
        if self.geometry().is_empty() {
            return Ok(());
        }
        let (mut axes, mut reach) = (self.axes(), 0usize);
        axes.sort_unstable();
        for (stride, extent) in axes {
            if extent > 1 && stride <= reach {
                return Err(Error::ViewOverlap);
            }
            reach = reach.saturating_add(stride.saturating_mul(extent - 1));
        }
        Ok(())
    }
}
