//! The pivot rule.

use crate::{Lanes, Real};

/// Turns the entries of a row into words whose integer maximum names the pivot row.
///
/// A word is the leading bits of the magnitude, then a tag that falls with the row index. One
/// reduction then finds a pivot within 2⁻¹² of the largest, the first of equals, and always a row
/// that has not been used, even among NaNs.
#[derive(Clone, Copy, Debug)]
pub struct PivotKey<V>(V);

const TAG_BITS: u32 = 0xff;

impl<V: Lanes> PivotKey<V> {
    /// What [`PivotKey::new`] takes for a row below 128. Its tag is never zero.
    #[inline(always)]
    pub fn of_row(row: usize) -> V::Scalar {
        V::Scalar::from_high_word((u32::MAX >> 1) - row as u32)
    }

    /// What [`PivotKey::new`] takes for a row that is out of the running, in place of
    /// [`PivotKey::without`]. [`PivotKey::row`] then gives this step.
    #[inline(always)]
    pub fn used_at(step: usize) -> V::Scalar {
        V::Scalar::from_high_word((TAG_BITS >> 1) - step as u32)
    }

    /// The row that a word came from.
    #[inline(always)]
    pub fn row(word: u32) -> usize {
        (!word & TAG_BITS >> 1) as usize
    }

    /// The high word of the key that `word` came from.
    #[inline(always)]
    pub fn key_of(word: u32) -> u32 {
        word | u32::MAX >> 1 & !TAG_BITS
    }

    /// The lanes of `word` that came from a row whose index lacks this bit.
    #[inline(always)]
    pub fn row_bit_is_clear(word: V, bit: usize) -> V::Mask {
        V::of(0.0).less_words(word.and_bits(V::splat(V::Scalar::from_high_word(1 << bit))))
    }

    /// The key of unused rows, from [`PivotKey::of_row`] in each lane.
    #[inline(always)]
    pub fn new(rows: V) -> Self {
        Self(rows)
    }

    /// The key with the rows in `used` out of the running.
    #[inline(always)]
    pub fn without(self, used: V::Mask) -> Self {
        Self(V::blend(used, V::of(0.0), self.0))
    }

    /// The candidate for `entry`, in the high word.
    #[inline(always)]
    pub fn candidate(self, entry: V) -> V {
        entry.or_bits(V::splat(V::Scalar::from_high_word(TAG_BITS))).and_bits(self.0)
    }
}
