//! Ranges that a caller chooses.

use crate::{Error, Result};
use std::ops::{Bound, Range, RangeBounds};

/// The ends of `range`, which must lie within the `len` things called `name`.
pub(crate) fn within(
    name: &'static str,
    range: impl RangeBounds<usize>,
    len: usize,
) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => len,
    };
    if start <= end && end <= len {
        Ok(start..end)
    } else {
        Err(Error::ViewRange { name, start, end, len })
    }
}
