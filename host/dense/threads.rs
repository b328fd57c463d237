//! Shares the parts of one matrix among the threads of rayon's current pool.

use crate::simd::float_mode::DefaultFloatMode;
use rayon::prelude::*;
use std::ops::Range;

/// The multiply-adds that are worth handing to another thread.
const GRAIN: usize = 1 << 21;

/// `0..len` in pieces of `size`.
#[inline(always)]
pub fn pieces(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        end = len.min(start + size);
        (start < len).then_some(start..end)
    })
}

/// Calls `work` on each of the [`pieces`]. An index has this `cost` in multiply-adds.
#[inline(always)]
pub fn share(has_threads: bool, [len, size, cost]: [usize; 3], work: impl Fn(Range<usize>) + Sync) {
    if has_threads && len > size && len * cost >= 2 * GRAIN {
        in_parallel([len, size, GRAIN.div_ceil(size * cost)], &work)
    } else {
        pieces(len, size).for_each(work)
    }
}

/// A thread takes at `least` so many pieces.
fn in_parallel([len, size, least]: [usize; 3], work: &(dyn Fn(Range<usize>) + Sync)) {
    (0..len).into_par_iter().step_by(size).with_min_len(least).for_each(|first| {
        let _mode = DefaultFloatMode::enter();
        work(first..len.min(first + size))
    })
}
