//! Eliminations of a scaled matrix in an [`Indexed`] tile. They neither scale nor judge.

pub mod cholesky;
mod determinant;
mod gauss_jordan;
pub mod ldlt;
mod lu;
mod pivoting;
mod probe;
mod substitute;

pub use determinant::Determinant;
pub use probe::{Probe, times_scaled_inverse};

use crate::group::Group;
use crate::tile::{InMemory, Indexed, Lanewise, Workspace, WorkspaceOf};
use crate::{Lanes, Real};

/// What an elimination leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The inverse.
    Inverse,
    /// U above the diagonal, the reciprocals of the pivots on it, and below it each step's negated
    /// multipliers, in the row order of that step. The pivots are in the last scratch vector.
    Factors,
}

/// The eliminations of a tile, which may replace them by blocked or vectorised ones.
pub trait Eliminate: Indexed {
    /// Whether its general elimination is blocked, and so outruns a symmetric one.
    const IS_BLOCKED: bool = false;

    /// Eliminates in place, and returns the [size](Lanes::size) of U.
    #[inline(always)]
    fn eliminate(self, work: &mut WorkspaceOf<Self>, goal: Goal) -> Self::Value {
        match goal {
            Goal::Inverse => gauss_jordan::invert(self, work),
            Goal::Factors => lu::factor(self, work),
        }
    }

    /// Replaces `z` by B⁻¹ z, given the factors of B.
    #[inline(always)]
    fn substitute(self, lu: &Self::Matrix, swaps: &Self::Vector, z: &mut Self::Vector) {
        substitute::solve(self, lu, swaps, z);
    }

    /// Sets `z` to B⁻ᵀ e. `entry` gives e at an index, and may look at the sum that it is added to.
    #[inline(always)]
    fn substitute_transposed(
        self,
        lu: &Self::Matrix,
        swaps: &Self::Vector,
        z: &mut Self::Vector,
        entry: impl Fn(usize, Self::Value) -> Self::Value,
    ) {
        substitute::solve_transposed(self, lu, swaps, z, entry);
    }

    /// The [`Probe::error`] of the factors or of the unscaled inverse. Tiles of small matrices
    /// never probe, and give infinity.
    #[inline(always)]
    fn probe(
        self,
        _work: &mut WorkspaceOf<Self>,
        _goal: Goal,
        _input: impl Fn(usize, usize) -> Self::Value,
        _largest: Self::Value,
    ) -> Self::Value {
        Lanes::splat(Real::INFINITY)
    }
}

impl<V: Lanes, const N: usize> Eliminate for Lanewise<V, N> {}

impl<T: Real, G: Group> Eliminate for InMemory<T, G> {}

/// Does [`Eliminate::probe`] for a tile of scalars.
#[inline(always)]
pub fn probe<T: Real, I: Eliminate<Value = T>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    goal: Goal,
    input: impl Fn(usize, usize) -> T,
    largest: T,
) -> T {
    let Workspace { matrix, rows, columns, swaps, scratch: [first, second, _] } = work;
    let (group, n, factors) = (tile.group(), tile.n(), [&*rows, &*columns]);
    Probe { group, n, input, factors, scratch: [first, second] }.error(
        largest,
        #[inline(always)]
        |from, to| match goal {
            Goal::Inverse => {
                times_scaled_inverse((group, n), |i, j| matrix[(i, j)], factors, from, to)
            }
            Goal::Factors => tile.substitute_transposed(matrix, swaps, to, |k, _| from[k]),
        },
    )
}
