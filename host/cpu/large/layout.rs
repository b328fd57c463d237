//! The layouts of one worker and one matrix on the heap.

use super::storage::{self, Grid, Line};
use super::{eliminate, scale, substitute};
use crate::Result;
use crate::simd::vector::Vector;
use batchmat_math::dense::{Determinant, Goal, Unscaled, WorkspaceOf};
use batchmat_math::layout::{Layout, Position};
use batchmat_math::recipe::Pivots;
use std::marker::PhantomData;

/// For general matrices. Every pass over one runs down its columns, a vector at a time.
#[derive(Clone, Copy)]
pub struct ByColumns<V>(usize, PhantomData<V>);

/// For symmetric matrices, whose sweeps run along the rows.
#[derive(Clone, Copy)]
pub struct ByRows<V>(usize, PhantomData<V>);

impl<V: Vector> ByColumns<V> {
    #[inline(always)]
    pub fn with_workspace(n: usize) -> Result<(Self, WorkspaceOf<Self>)> {
        Ok((Self(n, PhantomData), storage::workspace(n, eliminate::spare_lines(n))?))
    }
}

impl<V: Vector> ByRows<V> {
    #[inline(always)]
    pub fn with_workspace(n: usize) -> Result<(Self, WorkspaceOf<Self>)> {
        Ok((Self(n, PhantomData), storage::workspace(n, 0)?))
    }
}

macro_rules! on_the_heap {
    (by_columns = $by_columns:literal) => {
        type Value = V::Scalar;
        type Matrix = Grid<V, $by_columns>;
        type Vector = Line<V>;
        type Pick = Position;

        #[inline(always)]
        fn n(self) -> usize {
            self.0
        }

        #[inline(always)]
        fn pick(self, first: usize, index: V::Scalar) -> Position {
            Position::new(first..self.0, index)
        }
    };
}

impl<V: Vector> Layout for ByRows<V> {
    on_the_heap!(by_columns = false);
}

impl<V: Vector> Layout for ByColumns<V> {
    on_the_heap!(by_columns = true);

    #[inline(always)]
    fn row_sizes(self, a: &Self::Matrix, weights: Option<&Line<V>>, sizes: &mut Line<V>) {
        scale::row_sizes(self.0, a, weights, sizes);
    }

    #[inline(always)]
    fn apply_factors(self, work: &mut WorkspaceOf<Self>, choose_columns: bool) {
        scale::apply(self.0, work, choose_columns);
    }

    #[inline(always)]
    fn unscale_inverse(self, work: &mut WorkspaceOf<Self>) -> Unscaled<V::Scalar> {
        scale::unscale(self.0, work)
    }

    #[inline(always)]
    fn invert_scaled(self, work: &mut WorkspaceOf<Self>) -> Pivots<V::Scalar> {
        // SAFETY: see `Vector`.
        unsafe { eliminate::run(Goal::Inverse, self.0, work) }.0
    }

    #[inline(always)]
    fn factor_scaled(
        self,
        work: &mut WorkspaceOf<Self>,
    ) -> (Pivots<V::Scalar>, Determinant<V::Scalar>) {
        // SAFETY: see `Vector`.
        unsafe { eliminate::run(Goal::Factors, self.0, work) }
    }

    #[inline(always)]
    fn substitute(self, lu: &Self::Matrix, swaps: &Line<V>, z: &mut Line<V>) {
        substitute::solve(self, lu, swaps, z);
    }

    #[inline(always)]
    fn grow_transposed(self, lu: &Self::Matrix, swaps: &Line<V>, z: &mut Line<V>) {
        substitute::grow_transposed(self, lu, swaps, z);
    }
}
