//! A matrix as its workers hold it.
//!
//! Everything from here on is inlined: code left out of line would lose the SIMD features of its
//! caller on a CPU, and push the matrix out of registers on a GPU.

mod indexed;
mod lanewise;
mod memory;
mod pick;
mod record;
mod workspace;

pub use indexed::{Indexed, MaskOf, Rescale};
pub use lanewise::{Lanewise, Square};
pub use memory::{Grid, InMemory, Line};
pub use pick::{Pick, Position, index};
pub use record::RecordTile;
pub use workspace::{Workspace, WorkspaceOf};

use crate::Lanes;
use crate::rules::Sizes;

/// The passes over a whole matrix that scaling and judging are written in.
///
/// The implementing type says who holds what, and `Work` has the entries and a factor for each row
/// and column. A visitor sees this worker's share of the rows. Padding may repeat a row.
pub trait Tile: Copy {
    /// A magnitude or a scale factor.
    type Real: Lanes;
    /// The matrix and its factors.
    type Work;

    /// The largest of the workers' `own` [sizes](Lanes::size).
    fn largest(self, own: Self::Real) -> Self::Real;

    /// The lanes in which every worker's `own` mask is true.
    fn everywhere(self, own: <Self::Real as Lanes>::Mask) -> <Self::Real as Lanes>::Mask;

    /// Whether `mask` holds for any of the matrices that must take the same branches.
    fn anywhere(self, mask: <Self::Real as Lanes>::Mask) -> bool;

    /// Has `factor` turn each diagonal entry into the factor of its row and of its column. A later
    /// visit may see those in its place.
    fn visit_diagonal(self, work: &mut Self::Work, factor: impl FnMut(Self::Real) -> Self::Real);

    /// Has `factor` turn each row's size and factor into its new factor.
    ///
    /// The size has the binade of the largest magnitude, times the column's factor if `weighted`.
    /// It is not finite if an entry is not. Unweighted, it is zero only if they all are.
    fn visit_rows(
        self,
        work: &mut Self::Work,
        weighted: bool,
        factor: impl FnMut(Self::Real, Self::Real) -> Self::Real,
    );

    /// Shows `visit` the row factor and the column factor of each index.
    fn visit_factors(self, work: &Self::Work, visit: impl FnMut(Self::Real, Self::Real));

    /// Applies the row factors and then the column factors. In the lanes of `choose_columns`, each
    /// of those first becomes the [`line_scale`](crate::rules::line_scale) of its column.
    fn scale(self, work: &mut Self::Work, choose_columns: <Self::Real as Lanes>::Mask);

    /// Turns what the elimination leaves into the input's inverse, and gives this worker's sizes.
    fn unscale(self, work: &mut Self::Work) -> Sizes<Self::Real>;
}
