//! Finds pivots, and swaps the rows that they name. Positions count from 1, as in LAPACK.

use super::{Array, Geometry, Items, Routine};
use crate::Real;
use crate::group::Group;

/// What a [`Search`] looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Target {
    /// The largest magnitude. As in BLAS, a NaN wins only in the first place.
    Largest,
    /// A zero.
    Zero,
}

/// For `[x, position]`, a column and a `u32`: where the target first occurs, or 0 if nowhere.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Search {
    /// The target.
    pub target: Target,
    /// The position of the first entry of `x`. That of the last must fit too.
    pub first: u32,
}

impl Routine<2> for Search {
    const NAME: &'static str = "search";

    #[inline(always)]
    fn items(self, [x, _]: [Geometry; 2]) -> Items {
        Items::lines(x.count, 1, x.rows)
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, group: impl Group, [x, found]: [Array; 2], [m, ..]: [usize; 3]) {
        let (mut best, mut position) = (-T::ONE, 0);
        for i in group.share(0..x.geometry.rows) {
            // SAFETY: the entry exists.
            let size = unsafe { x.matrix::<T>(m).get(i, 0) }.abs();
            let score = match self.target {
                Target::Largest if i == 0 && !size.less(T::INFINITY) => T::INFINITY,
                Target::Largest => size,
                Target::Zero => T::select(size == T::ZERO, T::ONE, -T::ONE),
            };
            if score > best {
                (best, position) = (score, self.first + i as u32);
            }
        }
        // The position travels as the bits of a number.
        let [_, position] = group.reduce([best, T::from_high_word(position)], |one, other| {
            let is_earlier = other[1].high_word() < one[1].high_word();
            if other[0] > one[0] || (other[0] == one[0] && is_earlier) { other } else { one }
        });
        if group.leads() {
            // SAFETY: the word is this group's.
            unsafe { found.matrix(m).set(0, 0, position.high_word()) };
        }
    }
}

/// For `[a, pivots]`: swaps row `first + k` with the row that `u32` number k of a column names.
///
/// The rows from `first` on must cover the pivots. A pivot that names no row is passed over.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Interchange {
    /// The index of the row that the first pivot belongs to.
    pub first: usize,
    /// Whether to start from the last pivot, which undoes the swaps.
    pub backward: bool,
}

impl Routine<2> for Interchange {
    const NAME: &'static str = "interchange";

    #[inline(always)]
    fn items(self, [a, _]: [Geometry; 2]) -> Items {
        Items::lines(a.count, a.columns, 1)
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, _: impl Group, [a, pivots]: [Array; 2], [m, _, j]: [usize; 3]) {
        let (rows, steps, a) = (a.geometry.rows, pivots.geometry.rows, a.matrix::<T>(m));
        for step in 0..steps {
            let k = if self.backward { steps - 1 - step } else { step };
            // SAFETY: the pivot exists.
            let other = (unsafe { pivots.matrix::<u32>(m).get(k, 0) } as usize).wrapping_sub(1);
            let own = self.first + k;
            if other < rows && other != own {
                // SAFETY: both rows exist, and the column is this item's.
                unsafe { a.set(own, j, a.at(other, j).replace(a.get(own, j))) };
            }
        }
    }
}
