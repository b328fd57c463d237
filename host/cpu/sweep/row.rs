//! A row that differs from lane to lane.

use crate::simd::vector::Vector;
use batchmat_math::rules::PivotKey;

const BITS: usize = 5;

/// For each bit of the row's index, the lanes in which it is clear.
#[derive(Clone, Copy)]
pub struct Row<V: Vector>([V::Mask; BITS]);

impl<V: Vector> Row<V> {
    /// The row that the tag of a [`PivotKey`] word names.
    #[inline(always)]
    pub fn of(word: V) -> Self {
        let mut clear = [V::never(); BITS];
        for bit in 0..BITS {
            clear[bit] = PivotKey::row_bit_is_clear(word, bit);
        }
        Self(clear)
    }

    #[inline(always)]
    pub fn index(&self) -> V {
        let mut index = V::of(0.0);
        for bit in 0..BITS {
            index = V::select(self.0[bit], index, index + V::of(f64::from(1 << bit)));
        }
        index
    }

    /// The row's entry of `column`, by a tree of selects. Depth first, it needs few registers.
    #[inline(always)]
    pub fn entry<const N: usize>(&self, column: &[V; N]) -> V {
        macro_rules! among {
            ($first:expr;) => { column[$first % N] };
            ($first:expr; $bit:literal $($lower:literal)*) => {{
                let low = among!($first; $($lower)*);
                if const { $first + (1 << $bit) < N } {
                    V::select(self.0[$bit], low, among!($first + (1 << $bit); $($lower)*))
                } else {
                    low
                }
            }};
        }
        among!(0; 4 3 2 1 0)
    }

    /// `values`, in the order that each lane's `words` give.
    #[inline(always)]
    pub fn reorder<const N: usize>(values: &[V; N], words: &[V; N]) -> [V; N] {
        let mut reordered = [V::zeroed(); N];
        for i in 0..N {
            reordered[i] = Self::of(words[i]).entry(values);
        }
        reordered
    }
}
