//! The arithmetic of the dense routines, written once for a GPU's threads and a CPU's loops.
//!
//! These are the parts that batchmat's back ends are built from. Programs call `batchmat::blas`.
//!
//! A [`Routine`] divides its work into independent [`Items`], and says what a [`Group`] does for one
//! of them. Sizes, strides and options are run-time values, so each routine is one small kernel.

mod array;
mod entrywise;
pub mod fourier;
pub mod pipeline;
mod pivots;
mod product;
mod triangular;

pub use array::{Array, Entries, Geometry};
pub use entrywise::{Entrywise, Operator};
pub use pivots::{Interchange, Search, Target};
pub use product::{Product, RankOne};
pub use triangular::{Diagonal, Triangle, TriangularProduct, TriangularSolve};

use crate::Real;
use crate::group::Group;

/// Work on `N` operands. The implementing type is `repr(C)`, and holds the options.
pub trait Routine<const N: usize>: Copy {
    /// The name of its kernels, before the type.
    const NAME: &'static str;

    /// How the work divides.
    fn items(self, operands: [Geometry; N]) -> Items;

    /// Does the item at `[matrix, row, column]`.
    ///
    /// # Safety
    /// The operands are valid, with the types and shapes that the routine's description gives, and
    /// what it writes overlaps nothing else. The whole group makes this call, and no other group has
    /// the item.
    unsafe fn work<T: Real>(self, group: impl Group, operands: [Array; N], item: [usize; 3]);
}

/// A batch of grids of independent pieces of work.
#[derive(Clone, Copy, Debug)]
pub struct Items {
    /// The number of matrices, and the rows and columns of items in each.
    pub extents: [usize; 3],
    /// Whether the items of a column are neighbours in memory, rather than those of a row.
    pub by_columns: bool,
    /// The GPU lanes that share an item: a power of two up to 32.
    pub lanes: usize,
}

impl Items {
    /// One item per entry, for one lane each.
    #[inline(always)]
    pub fn entries(of: Geometry) -> Self {
        Self { extents: [of.count, of.rows, of.columns], by_columns: of.by_columns(), lanes: 1 }
    }

    /// `lines` items per matrix, for groups that share a loop of `len` turns.
    #[inline(always)]
    pub fn lines(count: usize, lines: usize, len: usize) -> Self {
        let lanes = (len.min(32) as u32).next_power_of_two() as usize;
        Self { extents: [count, 1, lines], by_columns: false, lanes }
    }

    /// The number of items.
    #[inline(always)]
    pub fn total(self) -> usize {
        self.extents.into_iter().fold(1, usize::saturating_mul)
    }
}

/// Every parameter of a kernel but its pointers.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Call<R, const N: usize> {
    /// Where each operand's entries lie.
    pub geometries: [Geometry; N],
    /// The distance between the words that say which matrices to skip.
    pub skip_stride: usize,
    /// The options.
    pub routine: R,
}
