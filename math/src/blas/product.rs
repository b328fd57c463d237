//! Products of general matrices.

use super::{Array, Geometry, Items, Routine};
use crate::Real;
use crate::group::Group;

/// For `[a, b, c]`: c = alpha a b + beta c, entry by entry. It suits vectors and small matrices.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Product {
    /// The factor of the product.
    pub alpha: f64,
    /// The factor of the old `c`, which is not read if this is zero.
    pub beta: f64,
}

impl Product {
    /// Updates an entry of `c`, given that of `a b`.
    ///
    /// # Safety
    /// The entry exists, and nothing else is using it.
    #[inline(always)]
    pub unsafe fn update<T: Real>(self, entry: *mut T, sum: T) {
        let (alpha, beta) = (T::of(self.alpha), T::of(self.beta));
        // SAFETY: the caller vouches for the entry.
        unsafe {
            *entry = if beta == T::ZERO { alpha * sum } else { alpha.mul_add(sum, beta * *entry) };
        }
    }
}

impl Routine<3> for Product {
    const NAME: &'static str = "product";

    #[inline(always)]
    fn items(self, [a, _, c]: [Geometry; 3]) -> Items {
        // Neighbouring lanes must read neighbouring entries of `a`.
        let shares_rows = c.columns == 1 && !a.by_columns();
        if shares_rows {
            Items { lanes: Items::lines(1, 1, a.columns).lanes, ..Items::entries(c) }
        } else {
            Items::entries(c)
        }
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, group: impl Group, [a, b, c]: [Array; 3], [m, i, j]: [usize; 3]) {
        let (depth, a, b) = (a.geometry.columns, a.matrix::<T>(m), b.matrix(m));
        // SAFETY: the shapes match.
        let sum = group.dot(depth, |k| unsafe { (a.get(i, k), b.get(k, j)) });
        if group.leads() {
            // SAFETY: the entry is this group's.
            unsafe { self.update(c.matrix::<T>(m).at(i, j), sum) };
        }
    }
}

/// For `[x, y, a]`, two columns and a matrix: a += alpha x yᵀ.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RankOne {
    /// The factor of the product.
    pub alpha: f64,
}

impl Routine<3> for RankOne {
    const NAME: &'static str = "rank_one";

    #[inline(always)]
    fn items(self, [_, _, a]: [Geometry; 3]) -> Items {
        Items::entries(a)
    }

    #[inline(always)]
    unsafe fn work<T: Real>(self, _: impl Group, [x, y, a]: [Array; 3], [m, i, j]: [usize; 3]) {
        let (x, y, a) = (x.matrix::<T>(m), y.matrix::<T>(m), a.matrix(m));
        // SAFETY: the shapes match, and the entry of `a` is this item's.
        unsafe { a.set(i, j, x.get(i, 0).mul_add(T::of(self.alpha) * y.get(j, 0), a.get(i, j))) }
    }
}
