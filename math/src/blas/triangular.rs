//! Products and solves with a triangle, in place. A group takes one column of the other operand.

use super::{Array, Entries, Geometry, Items, Routine};
use crate::Real;
use crate::group::{Group, Solo};

/// The half of a square matrix that a routine uses. It never touches the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Triangle {
    /// On and above the diagonal.
    Upper,
    /// On and below the diagonal.
    Lower,
}

impl Triangle {
    /// Where the same entries are in the transpose.
    #[must_use]
    pub fn transposed(self) -> Self {
        match self {
            Self::Upper => Self::Lower,
            Self::Lower => Self::Upper,
        }
    }
}

/// What a triangle has on its diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Diagonal {
    /// The stored entries.
    Stored,
    /// Ones. The stored entries are never touched.
    Unit,
}

/// The number of adjacent columns from which a lane per column reads whole sectors.
const MANY_COLUMNS: usize = 8;

#[inline(always)]
fn has_lane_per_column(b: Geometry) -> bool {
    b.columns >= MANY_COLUMNS && !b.by_columns()
}

#[inline(always)]
fn items(b: Geometry) -> Items {
    Items::lines(b.count, b.columns, if has_lane_per_column(b) { 1 } else { b.rows })
}

/// Entries `m` of both operands, turned so that the triangle is a lower one.
#[inline(always)]
fn as_lower<T: Real>(triangle: Triangle, [a, b]: [Array; 2], m: usize) -> [Entries<T>; 2] {
    let (n, a, b) = (a.geometry.rows, a.matrix(m), b.matrix(m));
    match triangle {
        Triangle::Lower => [a, b],
        Triangle::Upper => {
            [a.upside_down(n).transposed().upside_down(n).transposed(), b.upside_down(n)]
        }
    }
}

/// # Safety
/// The entry exists.
#[inline(always)]
unsafe fn on_diagonal<T: Real>(diagonal: Diagonal, a: Entries<T>, i: usize) -> T {
    // SAFETY: the caller vouches for the entry.
    if diagonal == Diagonal::Unit { T::ONE } else { unsafe { a.get(i, i) } }
}

/// For `[a, b]`: b = a b.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TriangularProduct(pub Triangle, pub Diagonal);

impl Routine<2> for TriangularProduct {
    const NAME: &'static str = "triangular_product";

    #[inline(always)]
    fn items(self, [_, b]: [Geometry; 2]) -> Items {
        items(b)
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, group: impl Group, operands: [Array; 2], [m, _, j]: [usize; 3]) {
        let (geometry, [a, b]) = (operands[0].geometry, as_lower::<T>(self.0, operands, m));
        // SAFETY: the callers below stay inside the triangle.
        let factors = |i: usize| move |k: usize| unsafe { (a.get(i, k), b.get(k, j)) };
        // A row needs only the old entries above it, so the rows go from the bottom up.
        let mut end = geometry.rows;
        while end > 0 {
            let (i, sum, writes);
            if geometry.by_columns() {
                writes = group.rank() < end;
                i = end.saturating_sub(group.rank() + 1);
                sum = Solo.dot(i, factors(i));
                end = end.saturating_sub(group.workers());
            } else {
                (i, writes) = (end - 1, group.leads());
                sum = group.dot(i, factors(i));
                end = i;
            }
            group.sync();
            if writes {
                // SAFETY: the group has read this entry for the last time.
                unsafe { b.set(i, j, on_diagonal(self.1, a, i).mul_add(b.get(i, j), sum)) };
            }
        }
    }
}

/// For `[a, b]`: b = a⁻¹ b.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct TriangularSolve(pub Triangle, pub Diagonal);

impl Routine<2> for TriangularSolve {
    const NAME: &'static str = "triangular_solve";

    #[inline(always)]
    fn items(self, [_, b]: [Geometry; 2]) -> Items {
        items(b)
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, group: impl Group, operands: [Array; 2], [m, _, j]: [usize; 3]) {
        let (n, [a, b]) = (operands[0].geometry.rows, as_lower::<T>(self.0, operands, m));
        let by_columns =
            operands[0].geometry.by_columns() && !has_lane_per_column(operands[1].geometry);
        for i in 0..n {
            // SAFETY: the column of `b` is this group's, which meets between a write and other uses.
            unsafe {
                if by_columns {
                    let solved = b.get(i, j) / on_diagonal(self.1, a, i);
                    group.sync();
                    for k in group.share(i..n) {
                        let rest = || (-solved).mul_add(a.get(k, i), b.get(k, j));
                        b.set(k, j, if k == i { solved } else { rest() });
                    }
                } else {
                    let known = group.dot(i, |k| (a.get(i, k), b.get(k, j)));
                    if group.leads() {
                        b.set(i, j, (b.get(i, j) - known) / on_diagonal(self.1, a, i));
                    }
                }
            }
            group.sync();
        }
    }
}
