//! The workers that share a matrix.

use crate::{Lanes, Mask, Real};
use core::iter;
use core::ops::Range;

pub use bytemuck::Pod;

/// One worker, lanes of a warp, or a block. Holding one means that all make the same calls.
pub trait Group: Copy {
    /// Whether it is one worker, as the compiler knows.
    const IS_SOLO: bool = false;

    /// The number of workers.
    fn workers(self) -> usize;
    /// This worker's position among them.
    fn rank(self) -> usize;
    /// Waits for the others, and makes their writes visible.
    fn sync(self);
    /// Every worker's `own` value, combined by a commutative rule. It is up to four 32-bit words.
    fn reduce<X: Pod>(self, own: X, combine: impl Fn(X, X) -> X) -> X;

    /// The lanes of `V` in which every worker's `own` mask is true.
    #[inline(always)]
    fn everywhere<V: Lanes>(self, own: V::Mask) -> V::Mask {
        self.largest(V::select(own, V::of(0.0), V::of(1.0))).equals(V::of(0.0))
    }

    /// Whether `mask` holds for any of the matrices that must take the same branches.
    #[inline(always)]
    fn anywhere(self, mask: impl Mask) -> bool {
        mask.any()
    }

    /// The largest of the workers' [sizes](Lanes::size).
    #[inline(always)]
    fn largest<V: Lanes>(self, own: V) -> V {
        // Workers that share a matrix hold scalars.
        let word = bytemuck::cast::<V, V::Scalar>(own.size()).high_word();
        V::splat(Real::from_high_word(self.reduce(word, u32::max)))
    }

    /// Whether this worker does what only one may.
    #[inline(always)]
    fn leads(self) -> bool {
        self.rank() == 0
    }

    /// This worker's share of `indices`.
    #[inline(always)]
    fn share(self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        let mut next = indices.start + self.rank();
        iter::from_fn(move || {
            let index = next;
            next += self.workers();
            (index < indices.end).then_some(index)
        })
    }

    /// The same for indices of 32 bits, which spare registers. All meet before and after the round,
    /// in which one turn may write nothing that another reads or writes.
    #[inline(always)]
    fn each(self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        self.sync();
        Round { group: self, next: (indices.start + self.rank()) as u32, end: indices.end as u32 }
    }

    /// The sum of the products of the pairs that `factors` gives for 0 to `len` - 1.
    #[inline(always)]
    fn dot<T: Real>(self, len: usize, factors: impl Fn(usize) -> (T, T)) -> T {
        let mut sum = T::ZERO;
        for k in self.share(0..len) {
            let (left, right) = factors(k);
            sum = left.mul_add(right, sum);
        }
        self.reduce(sum, |one, other| one + other)
    }
}

/// One worker's turns in [`Group::each`].
struct Round<G: Group> {
    group: G,
    next: u32,
    end: u32,
}

impl<G: Group> Iterator for Round<G> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let index = self.next;
        self.next += self.group.workers() as u32;
        (index < self.end).then_some(index as usize)
    }
}

impl<G: Group> Drop for Round<G> {
    #[inline(always)]
    fn drop(&mut self) {
        self.group.sync();
    }
}

/// A group of one.
#[derive(Clone, Copy, Debug)]
pub struct Solo;

impl Group for Solo {
    const IS_SOLO: bool = true;

    #[inline(always)]
    fn workers(self) -> usize {
        1
    }

    #[inline(always)]
    fn rank(self) -> usize {
        0
    }

    #[inline(always)]
    fn sync(self) {}

    #[inline(always)]
    fn reduce<X: Pod>(self, own: X, _: impl Fn(X, X) -> X) -> X {
        own
    }

    #[inline(always)]
    fn everywhere<V: Lanes>(self, own: V::Mask) -> V::Mask {
        own
    }

    #[inline(always)]
    fn largest<V: Lanes>(self, own: V) -> V {
        own
    }

    #[inline(always)]
    fn share(self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        indices
    }

    #[inline(always)]
    fn each(self, indices: Range<usize>) -> impl Iterator<Item = usize> {
        indices
    }
}
