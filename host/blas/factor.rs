//! LU factors, and the inverses and solves that use them.
//!
//! Pivots and `info` count from 1, as in LAPACK.

use super::{Blas, Diagonal, Queue, Region, Triangle, View, ViewMut, cpu};
use crate::precision::Precision;
use crate::{Error, Real, Result, Shape};
use batchmat_math::blas::{
    Entrywise, Interchange, Operator, Product, RankOne, Search, Target, TriangularSolve,
};

impl Blas {
    /// Writes the position, from 1, of the first entry of largest magnitude in each vector.
    ///
    /// As in BLAS, an empty vector gives 0, and a NaN is chosen only in the first place.
    pub fn iamax<T: Real, A>(
        &self,
        x: &View<'_, T, A>,
        positions: &mut ViewMut<'_, u32>,
    ) -> Result<()> {
        let x = x.region().vectors("vector")?;
        expect_countable("iamax", x.geometry.rows)?;
        let found = positions.region().expect("positions", Shape::square(x.geometry.count, 1))?;
        // SAFETY: the shapes are checked, and `found` comes from an exclusive view.
        unsafe { self.run_one::<T, _>(Search { target: Target::Largest, first: 1 }, [x, found]) }
    }

    /// Swaps row k of `a` with the row that pivot k names, for each pivot in turn.
    ///
    /// Pivots count from 1. One that names no row is passed over.
    pub fn laswp<T: Real, P>(
        &self,
        pivots: &View<'_, u32, P>,
        a: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        let (a, pivots) = (a.region(), pivots.region());
        let steps = pivots.vectors("pivots")?.geometry.rows.min(a.geometry.rows);
        let pivots = pivots.expect_vectors("pivots", a.geometry.count, steps)?;
        // SAFETY: every pivot has its row, and `a` comes from an exclusive view.
        self.run(Precision::of::<T>(), [a, pivots], &|queue, operands| unsafe {
            queue.interchange(false, operands)
        })
    }

    /// Replaces `a`, which need not be square, by L and U with P a = L U, as LAPACK does.
    ///
    /// `pivots` has min(rows, columns) entries per matrix, which count from 1. Each matrix's `info`
    /// becomes 0, or the position from 1 of its first pivot that is exactly zero.
    pub fn getrf<T: Real>(
        &self,
        a: &mut ViewMut<'_, T>,
        pivots: &mut ViewMut<'_, u32>,
        info: &mut ViewMut<'_, u32>,
    ) -> Result<()> {
        self.factor::<T>([a.region(), pivots.region(), info.region()])
    }

    /// [`Blas::getrf`] without row swaps: unstable, unless the matrix is known not to need them.
    ///
    /// Where `info` is not 0, the factors mean nothing from that column on.
    pub fn lu_without_pivoting<T: Real>(
        &self,
        a: &mut ViewMut<'_, T>,
        info: &mut ViewMut<'_, u32>,
    ) -> Result<()> {
        self.factor::<T>([a.region(), Region::none(), info.region()])
    }

    /// Replaces the factors from [`Blas::getrf`] by the inverse. `work` has n entries per matrix.
    ///
    /// `info` is set as by `getrf`. Where it is not 0, the factors stay as they were.
    pub fn getri<T: Real, P>(
        &self,
        factors: &mut ViewMut<'_, T>,
        pivots: &View<'_, u32, P>,
        work: &mut ViewMut<'_, T>,
        info: &mut ViewMut<'_, u32>,
    ) -> Result<()> {
        let (count, n) = (factors.shape().count, factors.shape().n()?);
        let pivots = pivots.region().expect_vectors("pivots", count, n)?;
        let work = work.region().expect_vectors("workspace", count, n)?;
        let info = info.region().expect("info", Shape::square(count, 1))?;
        let regions = [factors.region(), pivots, work, info];
        // SAFETY: the shapes are checked, and all but the pivots come from exclusive views.
        self.run(Precision::of::<T>(), regions, &|queue, [a, pivots, work, info]| unsafe {
            queue.find_zero(a.diagonal(), info)?;
            match queue.level().filter(|_| !a.geometry.is_empty()) {
                Some(level) => cpu::solve::getri((level, queue.precision), [a, pivots, info]),
                None => Queue { skip: info, ..queue }.getri(a, pivots, work),
            }
        })
    }

    /// b = a⁻¹ b, given the factors of a from [`Blas::getrf`].
    pub fn getrs<T: Real, A, P>(
        &self,
        factors: &View<'_, T, A>,
        pivots: &View<'_, u32, P>,
        b: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.solve::<T>(false, [factors.region(), pivots.region(), b.region()])
    }

    /// b = a⁻ᵀ b, given the factors of a from [`Blas::getrf`].
    pub fn getrs_transposed<T: Real, A, P>(
        &self,
        factors: &View<'_, T, A>,
        pivots: &View<'_, u32, P>,
        b: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.solve::<T>(true, [factors.region(), pivots.region(), b.region()])
    }

    fn factor<T: Real>(&self, [a, mut pivots, info]: [Region; 3]) -> Result<()> {
        let Shape { count, rows, columns } = a.shape();
        expect_countable("getrf", rows)?;
        if !pivots.is_none() {
            pivots = pivots.expect_vectors("pivots", count, rows.min(columns))?;
        }
        let info = info.expect("info", Shape::square(count, 1))?;
        // SAFETY: the shapes are checked, and the regions come from exclusive views.
        self.run(Precision::of::<T>(), [a, pivots, info], &|queue, [a, pivots, info]| unsafe {
            let is_tuned = !pivots.is_none() && cpu::suits_getrf(a.geometry);
            if let Some(level) = queue.level().filter(|_| is_tuned) {
                return cpu::getrf(level, queue.precision, [a, pivots, info]);
            }
            queue.getrf(a, pivots)?;
            queue.find_zero(a.diagonal(), info)
        })
    }

    fn solve<T: Real>(&self, transposed: bool, [a, pivots, b]: [Region; 3]) -> Result<()> {
        let (count, n) = (a.geometry.count, a.shape().n()?);
        let pivots = pivots.expect_vectors("pivots", count, n)?;
        let b = b.expect("right-hand side", Shape { count, rows: n, ..b.shape() })?;
        // SAFETY: the shapes are checked, and `b` comes from an exclusive view.
        self.run(Precision::of::<T>(), [a, pivots, b], &|queue, [a, pivots, b]| unsafe {
            let solves = |[first, second]: [Diagonal; 2]| {
                [TriangularSolve(Triangle::Lower, first), TriangularSolve(Triangle::Upper, second)]
            };
            if transposed {
                queue
                    .substitute(&solves([Diagonal::Stored, Diagonal::Unit]), [a.transposed(), b])?;
                queue.interchange(true, [b, pivots])
            } else {
                queue.interchange(false, [b, pivots])?;
                queue.substitute(&solves([Diagonal::Unit, Diagonal::Stored]), [a, b])
            }
        })
    }
}

/// Checks that a `u32` can name each of `n` positions.
fn expect_countable(operation: &'static str, n: usize) -> Result<()> {
    let largest = u32::MAX as usize;
    if n <= largest { Ok(()) } else { Err(Error::Size { operation, n, largest }) }
}

impl Queue<'_> {
    /// Writes the position from 1 of the first zero in each column `x`, or 0.
    ///
    /// # Safety
    /// See [`Queue`].
    #[cfg_attr(not(precompiled), inline)]
    pub unsafe fn find_zero(self, x: Region, positions: Region) -> Result<()> {
        // SAFETY: the caller vouches for the regions.
        unsafe { self.run(Search { target: Target::Zero, first: 1 }, [x, positions]) }
    }

    /// Makes the swaps of `[a, pivots]`, or undoes them if it goes `backward`.
    ///
    /// # Safety
    /// See [`Queue`].
    #[cfg_attr(not(precompiled), inline)]
    unsafe fn interchange(self, backward: bool, [a, pivots]: [Region; 2]) -> Result<()> {
        let has_runs = a.geometry.columns >= 4 && a.geometry.column_stride == 1;
        // SAFETY: the caller vouches for the regions.
        unsafe {
            if self.level().is_some() && has_runs {
                cpu::interchange(backward, [a, pivots]);
                return Ok(());
            }
            self.run(Interchange { first: 0, backward }, [a, pivots])
        }
    }

    /// Factors `a` column by column: iamax, swap, scal and ger. Without `pivots`, no row moves.
    ///
    /// # Safety
    /// See [`Queue`].
    #[cfg_attr(not(precompiled), inline)]
    pub unsafe fn getrf(self, a: Region, pivots: Region) -> Result<()> {
        let Shape { count, rows, columns } = a.shape();
        for k in 0..if count == 0 { 0 } else { rows.min(columns) } {
            let (below, right) = (a.rows(k + 1..rows), a.columns(k + 1..columns));
            let (multipliers, pivot_row) = (below.column(k), right.rows(k..k + 1).transposed());
            // SAFETY: within each step, what is written lies apart from what is only read.
            unsafe {
                if !pivots.is_none() {
                    let search = Search { target: Target::Largest, first: k as u32 + 1 };
                    self.run(search, [a.rows(k..rows).column(k), pivots.entry(k, 0)])?;
                    self.run(Interchange { first: k, backward: false }, [a, pivots.entry(k, 0)])?;
                }
                self.scal(Operator::DivideUnlessZero, multipliers, a.entry(k, k))?;
                let rest = right.rows(k + 1..rows);
                self.run(RankOne { alpha: -1.0 }, [multipliers, pivot_row, rest])?;
            }
        }
        Ok(())
    }

    /// Inverts U, solves X L = U⁻¹ column by column with gemv, and swaps the columns back.
    ///
    /// # Safety
    /// See [`Queue`].
    #[cfg_attr(not(precompiled), inline)]
    pub unsafe fn getri(self, a: Region, pivots: Region, work: Region) -> Result<()> {
        if a.geometry.is_empty() {
            return Ok(());
        }
        let n = a.geometry.rows;
        let take = Entrywise { operator: Operator::Take, constant: 0.0 };
        // SAFETY: within each step, what is written lies apart from what is only read.
        unsafe {
            self.trtri(Diagonal::Stored, a)?;
            for j in (0..n - 1).rev() {
                let (multipliers, solved) = (work.rows(j + 1..n), a.columns(j + 1..n));
                self.run(take, [a.rows(j + 1..n).column(j), Region::none(), multipliers])?;
                self.run(Product { alpha: -1.0, beta: 1.0 }, [solved, multipliers, a.column(j)])?;
            }
            self.run(Interchange { first: 0, backward: true }, [a.transposed(), pivots])
        }
    }
}
