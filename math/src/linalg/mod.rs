//! Eliminations of a scaled matrix in an [`Indexed`] tile. They neither scale nor judge.

mod cholesky;
mod determinant;
mod gauss_jordan;
mod ldlt;
mod lu;
mod pivoting;
mod probe;
mod substitute;
mod twins;

pub use determinant::Determinant;
pub use probe::{Probe, probe_in_step, times_scaled_inverse};
pub use twins::{store_lower, twin_rank};

use crate::group::Group;
use crate::operand::Storage;
use crate::tile::{InMemory, Indexed, Lanewise, Line, MaskOf, Workspace, WorkspaceOf};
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
    /// What the multipliers in its factors are, times those of L.
    const MULTIPLIER_SIGN: f64 = -1.0;

    /// Eliminates in place, and returns the [size](Lanes::size) of U.
    #[inline(always)]
    fn eliminate(self, work: &mut WorkspaceOf<Self>, goal: Goal) -> Self::Value {
        match goal {
            Goal::Inverse => gauss_jordan::invert(self, work),
            Goal::Factors => lu::factor(self, work),
        }
    }

    /// Replaces the lower triangle by that of the negated inverse, by LDLᵀ without pivoting.
    ///
    /// Returns the lanes whose pivots were all positive. Only there is the result stable.
    #[inline(always)]
    fn sweep(self, work: &mut WorkspaceOf<Self>) -> MaskOf<Self> {
        ldlt::sweep(self, work)
    }

    /// Writes the inverse of a symmetric matrix in the lanes of `mask`, with one of each two twins.
    #[inline(always)]
    fn store_twins(
        self,
        work: &mut WorkspaceOf<Self>,
        mask: MaskOf<Self>,
        output: (Line<Self::Value>, Storage),
    ) {
        twins::choose(self, work);
        store_lower(self, &work.matrix, mask, output);
    }

    /// Writes the symmetric matrix whose lower triangle `x` has, in the lanes of `mask`.
    #[inline(always)]
    fn store_symmetric(
        self,
        x: &mut Self::Matrix,
        mask: MaskOf<Self>,
        output: (Line<Self::Value>, Storage),
    ) {
        store_lower(self, x, mask, output);
    }

    /// Takes in stored factors, whose swaps the workspace has.
    #[inline(always)]
    fn load_factors(self, work: &mut WorkspaceOf<Self>, record: Line<Self::Value>) {
        self.load(&mut work.matrix, record);
    }

    /// The reverse of [`Eliminate::load_factors`].
    #[inline(always)]
    fn store_factors(self, work: &WorkspaceOf<Self>, record: Line<Self::Value>) {
        self.store(&work.matrix, record);
    }

    /// The reciprocal of the pivot at one of this worker's indices.
    #[inline(always)]
    fn reciprocal(self, lu: &Self::Matrix, k: usize) -> Self::Value {
        lu[(k, k)]
    }

    /// Replaces `z` by B⁻¹ z, given the factors of B.
    #[inline(always)]
    fn substitute(self, lu: &Self::Matrix, swaps: &Self::Vector, z: &mut Self::Vector) {
        substitute::solve(self, lu, swaps, z);
    }

    /// Sets `z` to B⁻ᵀ e. `entry` gives e at an index, and may look at the sign of the sum that it is added to.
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

    /// Replaces a lower triangle by the factors that `cholesky.rs` describes. The last two scratch
    /// vectors get the diagonal of the inverse or an estimate of its size, and the pivots.
    #[inline(always)]
    fn factor_definite(self, work: &mut WorkspaceOf<Self>) {
        cholesky::factor(self, work);
    }

    /// Replaces `z` by U⁻¹ z, given those factors.
    #[inline(always)]
    fn forward(self, factors: &Self::Matrix, z: &mut Self::Vector) {
        cholesky::forward(self, factors, z);
    }

    /// Replaces `z` by U⁻ᵀ D⁻¹ z.
    #[inline(always)]
    fn backward(self, factors: &Self::Matrix, z: &mut Self::Vector) {
        cholesky::backward(self, factors, z);
    }

    /// Replaces the lower triangle of those factors by that of the inverse.
    #[inline(always)]
    fn multiply_out(self, factors: &mut Self::Matrix) {
        cholesky::multiply_out(self, factors);
    }

    /// As [`Eliminate::probe`], for those factors.
    #[inline(always)]
    fn probe_definite(
        self,
        _work: &mut WorkspaceOf<Self>,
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

/// Does [`Eliminate::probe_definite`] for a tile of scalars.
#[inline(always)]
pub fn probe_definite<T: Real, I: Eliminate<Value = T>>(
    tile: I,
    work: &mut WorkspaceOf<I>,
    input: impl Fn(usize, usize) -> T,
    largest: T,
) -> T {
    let Workspace { matrix, rows, scratch: [first, second, _], .. } = work;
    let (group, n, factors) = (tile.group(), tile.n(), [&*rows; 2]);
    Probe { group, n, input, factors, scratch: [first, second] }.error(
        largest,
        #[inline(always)]
        |from, to| {
            for i in tile.each(0..n) {
                to[i] = from[i];
            }
            tile.forward(matrix, to);
            tile.backward(matrix, to);
        },
    )
}
