//! The layout of the lane kernels.

use crate::simd::prefetch::Ahead;
use crate::simd::vector::Vector;
use batchmat_math::layout::{Lanewise, Layout};

/// [`Lanewise`], with each step fetching a share of the next group.
#[derive(Clone, Copy)]
pub struct Prefetching<V, const N: usize> {
    lanewise: Lanewise<V, N>,
    ahead: [Ahead; 2],
}

impl<V: Vector, const N: usize> Prefetching<V, N> {
    #[inline(always)]
    pub fn new(n: usize, ahead: [Ahead; 2]) -> Self {
        Self { lanewise: Lanewise::new(n), ahead }
    }
}

impl<V: Vector, const N: usize> Layout for Prefetching<V, N> {
    type Value = V;
    type Matrix = <Lanewise<V, N> as Layout>::Matrix;
    type Vector = <Lanewise<V, N> as Layout>::Vector;
    type Pick = <Lanewise<V, N> as Layout>::Pick;

    const IN_BLOCKS: bool = Lanewise::<V, N>::IN_BLOCKS;

    #[inline(always)]
    fn n(self) -> usize {
        self.lanewise.n()
    }

    #[inline(always)]
    fn steps(self, step: impl FnMut(usize)) {
        self.lanewise.steps(step);
    }

    #[inline(always)]
    fn pick(self, first: usize, index: V) -> Self::Pick {
        self.lanewise.pick(first, index)
    }

    #[inline(always)]
    fn progress(self, step: usize) {
        for ahead in &self.ahead {
            ahead.fetch(step);
        }
    }
}
