//! Products of general matrices and vectors. For a transposed operand, pass a transposed view.

use super::{Blas, Processor, Queue, Region, View, ViewMut, cpu};
use crate::precision::Precision;
use crate::{Real, Result, Shape};
use batchmat_math::blas::{Product, RankOne};

impl Blas {
    /// c = alpha a b + beta c.
    ///
    /// If beta is zero, `c` is not read. If alpha is, `a` and `b` are not.
    pub fn gemm<T: Real, A, B>(
        &self,
        alpha: T,
        a: &View<'_, T, A>,
        b: &View<'_, T, B>,
        beta: T,
        c: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        let (Shape { count, rows, columns: depth }, columns) = (a.shape(), b.shape().columns);
        let b = b.region().expect("second input", Shape { count, rows: depth, columns })?;
        let c = c.region().expect("output", Shape { count, rows, columns })?;
        let product = Product { alpha: alpha.to_f64(), beta: beta.to_f64() };
        // SAFETY: the shapes are checked, and `c` comes from an exclusive view.
        self.run(Precision::of::<T>(), [a.region(), b, c], &|queue, operands| unsafe {
            queue.gemm(product, operands)
        })
    }

    /// y = alpha a x + beta y.
    ///
    /// Zero factors act as in [`Blas::gemm`]. As in BLAS, an empty `a` leaves `y` as it is.
    pub fn gemv<T: Real, A, X>(
        &self,
        alpha: T,
        a: &View<'_, T, A>,
        x: &View<'_, T, X>,
        beta: T,
        y: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        let Shape { count, rows, columns } = a.shape();
        let x = x.region().expect_vectors("input vector", count, columns)?;
        let y = y.region().expect_vectors("output vector", count, rows)?;
        let beta = if columns == 0 { T::ONE } else { beta };
        self.gemm(alpha, a, &View::<T>::of(x), beta, &mut View::of(y))
    }

    /// a += alpha x yᵀ. If alpha is zero, nothing is read.
    pub fn ger<T: Real, X, Y>(
        &self,
        alpha: T,
        x: &View<'_, T, X>,
        y: &View<'_, T, Y>,
        a: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        let Shape { count, rows, columns } = a.shape();
        let x = x.region().expect_vectors("first vector", count, rows)?;
        let y = y.region().expect_vectors("second vector", count, columns)?;
        let alpha = alpha.to_f64();
        self.run(Precision::of::<T>(), [x, y, a.region()], &|queue, operands| {
            // SAFETY: the shapes are checked, and `a` comes from an exclusive view.
            if alpha == 0.0 { Ok(()) } else { unsafe { queue.run(RankOne { alpha }, operands) } }
        })
    }

    /// a += x yᵀ.
    pub fn rank_one_update<T: Real, X, Y>(
        &self,
        x: &View<'_, T, X>,
        y: &View<'_, T, Y>,
        a: &mut ViewMut<'_, T>,
    ) -> Result<()> {
        self.ger(T::ONE, x, y, a)
    }
}

impl Queue<'_> {
    /// c = alpha a b + beta c, by tiles where the matrices are large enough to fill some of one. It skips none.
    ///
    /// # Safety
    /// See [`Queue`].
    #[cfg_attr(not(precompiled), inline)]
    pub unsafe fn gemm(self, product: Product, [a, b, c]: [Region; 3]) -> Result<()> {
        let only_scales = product.alpha == 0.0 || a.geometry.columns == 0;
        if c.geometry.is_empty() || (only_scales && product.beta == 1.0) {
            return Ok(());
        }
        if only_scales {
            let operands = [a.columns(0..0), b.rows(0..0), c];
            let scaling = Product { alpha: 0.0, ..product };
            // SAFETY: the caller vouches for `c`.
            return unsafe { self.run(scaling, operands) };
        }
        let transposed = [b, a, c].map(Region::transposed);
        // Tiles are stored row by row.
        let by_rows = if c.geometry.by_columns() { transposed } else { [a, b, c] };
        let narrowest = c.geometry.rows.min(c.geometry.columns);
        // SAFETY: the caller vouches for the regions.
        unsafe {
            match self.processor {
                &Processor::Cpu(level) if narrowest >= 3 => {
                    cpu::gemm((level, self.precision), product, by_rows)
                }
                #[cfg(feature = "cuda")]
                Processor::Gpu(stream, kernels) if narrowest > 16 => {
                    kernels.tiled_product(stream, self, product, by_rows)
                }
                _ if c.geometry.rows == 1 => self.run(product, transposed),
                _ => self.run(product, [a, b, c]),
            }
        }
    }
}
