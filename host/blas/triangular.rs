//! Products, solves and inverses with one triangle of a square matrix.
//!
//! The triangle is that of the view as it is passed. For the transpose of an upper triangle, pass
//! the transposed view and [`Triangle::Lower`].

use super::{Blas, Diagonal, Queue, Region, Triangle, View, ViewMut, cpu};
use crate::precision::Precision;
use crate::{Real, Result, Shape};
use batchmat_math::blas::{Operator, TriangularProduct, TriangularSolve};

impl Blas {
    /// x = t x, where t is a triangle of the view `a`.
    pub fn trmv<T: Real, A>(
        &self,
        triangle: Triangle,
        diagonal: Diagonal,
        a: &View<'_, T, A>,
        x: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        let x = x.region().expect_vectors("vector", a.shape().count, a.shape().n()?)?;
        // SAFETY: the shapes are checked, and `x` comes from an exclusive view.
        unsafe { self.run_one::<T, _>(TriangularProduct(triangle, diagonal), [a.region(), x]) }
    }

    /// x = t⁻¹ x, where t is a triangle of the view `a`.
    pub fn trsv<T: Real, A>(
        &self,
        triangle: Triangle,
        diagonal: Diagonal,
        a: &View<'_, T, A>,
        x: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.trsm(triangle, diagonal, a, &mut View::of(x.region().vectors("vector")?))
    }

    /// b = t⁻¹ b, where t is a triangle of the view `a`. For b t⁻¹, transpose both views.
    ///
    /// As in BLAS, a zero on the diagonal gives infinities or NaNs.
    pub fn trsm<T: Real, A>(
        &self,
        triangle: Triangle,
        diagonal: Diagonal,
        a: &View<'_, T, A>,
        b: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        let shape = Shape { count: a.shape().count, rows: a.shape().n()?, ..b.shape() };
        let b = b.region().expect("right-hand side", shape)?;
        // SAFETY: the shapes are checked, and `b` comes from an exclusive view.
        self.run(Precision::of::<T>(), [a.region(), b], &|queue, operands| unsafe {
            queue.substitute(&[TriangularSolve(triangle, diagonal)], operands)
        })
    }

    /// Replaces a triangle of `a` by its inverse.
    ///
    /// Each matrix's `info` becomes 0, or the position from 1 of the first zero on its diagonal. In
    /// that case the matrix stays as it was.
    pub fn trtri<T: Real>(
        &self,
        triangle: Triangle,
        diagonal: Diagonal,
        a: &mut ViewMut<'_, T>,
        info: &mut ViewMut<'_, u32>,
    ) -> Result<()> {
        let (n, a) = (a.shape().n()?, a.region());
        let searched = if diagonal == Diagonal::Unit { 0 } else { n };
        let info = info.region().expect("info", Shape::square(a.geometry.count, 1))?;
        let upper = if triangle == Triangle::Upper { a } else { a.transposed() };
        // SAFETY: the shapes are checked, and both regions come from exclusive views.
        self.run(Precision::of::<T>(), [upper, info], &|queue, [upper, info]| unsafe {
            queue.find_zero(upper.diagonal().rows(0..searched), info)?;
            Queue { skip: info, ..queue }.trtri(diagonal, upper)
        })
    }
}

impl Queue<'_> {
    /// Does one or two `solves` on `[a, b]`, in turn.
    ///
    /// # Safety
    /// See [`Queue`].
    #[cfg_attr(not(precompiled), inline)]
    pub unsafe fn substitute(self, solves: &[TriangularSolve], [a, b]: [Region; 2]) -> Result<()> {
        // SAFETY: the caller vouches for the regions.
        unsafe {
            match self.level().filter(|_| !b.geometry.is_empty()) {
                Some(level) => cpu::solve::substitute((level, self.precision), solves, [a, b]),
                None => solves.iter().try_for_each(|&solve| self.run(solve, [a, b])),
            }
        }
    }

    /// Inverts the upper triangle of `a`, column by column.
    ///
    /// # Safety
    /// See [`Queue`].
    #[cfg_attr(not(precompiled), inline)]
    pub unsafe fn trtri(self, diagonal: Diagonal, a: Region) -> Result<()> {
        if a.geometry.is_empty() {
            return Ok(());
        }
        if diagonal == Diagonal::Stored {
            // SAFETY: the caller vouches for `a`.
            unsafe { self.update(Operator::DivideInto, a.diagonal(), 1.0)? };
        }
        for j in 1..a.geometry.rows {
            let (inverted, column) = (a.rows(0..j).columns(0..j), a.rows(0..j).column(j));
            // SAFETY: the column lies beside the inverted block, and above the diagonal.
            unsafe {
                self.run(TriangularProduct(Triangle::Upper, diagonal), [inverted, column])?;
                match diagonal {
                    Diagonal::Stored => self.scal(Operator::MultiplyNegated, column, a.entry(j, j)),
                    Diagonal::Unit => self.update(Operator::Multiply, column, -1.0),
                }?;
            }
        }
        Ok(())
    }
}
