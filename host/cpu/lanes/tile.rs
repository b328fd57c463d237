//! The tile of the lane kernels.

use crate::simd::prefetch::{Ahead, fetch};
use crate::simd::vector::Vector;
use batchmat_math::group::Solo;
use batchmat_math::linalg::Eliminate;
use batchmat_math::tile::{Indexed, Lanewise};

/// [`Lanewise`], with each step fetching a share of the next pack.
#[derive(Clone, Copy)]
pub struct Prefetching<V, const N: usize> {
    pub lanewise: Lanewise<V, N>,
    pub ahead: [Ahead; 2],
}

impl<V: Vector, const N: usize> Indexed for Prefetching<V, N> {
    type Value = V;
    type Group = Solo;
    type Matrix = <Lanewise<V, N> as Indexed>::Matrix;
    type Vector = <Lanewise<V, N> as Indexed>::Vector;
    type Pick = <Lanewise<V, N> as Indexed>::Pick;

    const IN_BLOCKS: bool = Lanewise::<V, N>::IN_BLOCKS;

    #[inline(always)]
    fn group(self) -> Solo {
        Solo
    }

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
        fetch(&self.ahead, step);
    }
}

impl<V: Vector, const N: usize> Eliminate for Prefetching<V, N> {}
