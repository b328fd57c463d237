//! The cubic part of the careful path in blocked kernels, for a large `f32` matrix.

use crate::Result;
use crate::dense::lu::{Lu, follow_swaps};
use crate::dense::{self, Diagonal, Padded, Rows, Triangle, inverse, subtract_product};
use crate::simd::prefetch::Ahead;
use crate::simd::vector::Vector;
use batchmat_math::careful::Records;
use batchmat_math::linalg::Determinant;
use batchmat_math::rules::smallest_safe;
use batchmat_math::tile::Line;

/// The room for it.
pub struct Blocked<V> {
    n: usize,
    lu: Lu<V>,
    matrices: [Padded<V>; 2],
    has_threads: bool,
}

/// Records, and that room if they are to use it.
pub struct WithBlocked<'a, R, V>(pub R, pub Option<&'a mut Blocked<V>>);

impl<V: Vector<Scalar = f64>> Blocked<V> {
    pub fn new(n: usize, has_threads: bool) -> Result<Self> {
        let matrices = [Padded::new(n, n)?, Padded::new(n, n)?];
        Ok(Self { n, lu: Lu::new(n, n)?, matrices, has_threads })
    }

    /// Each row of the three is a column of B, of Y or of I - Y B. It leaves a tiny pivot to the plain steps.
    ///
    /// # Safety
    /// The CPU supports `V`. The three lie apart, and have n rows of whole vectors.
    unsafe fn invert(&mut self, [b, y, residual]: [Rows<f64>; 3]) -> Option<Determinant<f64>> {
        let (n, has_threads, mut determinant) = (self.n, self.has_threads, Determinant::one());
        // SAFETY: the caller's promise, and the room's matrices are padded.
        unsafe {
            let [own, spare] = self.matrices.each_mut().map(|matrix| matrix.rows());
            dense::copy::<V>(b.entries().transposed(), own.entries(), [n; 2]);
            self.lu.factor(own, &[Ahead::NONE; 2], has_threads);
            for (k, &other) in self.lu.swaps.iter().enumerate() {
                let pivot = Some(own.get(k, k))
                    .filter(|it| it.is_finite() && it.abs() > smallest_safe())?;
                determinant.multiply(if other == k { pivot } else { -pivot });
            }
            let mut sources = vec![0; n];
            follow_swaps(&mut sources, self.lu.swaps.iter().copied());
            let factors = Triangle::of_factors(own.entries(), n, Diagonal::Pivots);
            inverse::of_factors::<V>((factors, &sources), [spare, own], has_threads);
            dense::copy::<V>(own.entries(), y.entries().transposed(), [n; 2]);
            for j in 0..n {
                residual.at(j, 0).write_bytes(0, residual.stride());
                residual.set(j, j, 1.0);
            }
            let size = [n, n, n.div_ceil(V::LEN)];
            subtract_product::<V>((residual, false), (b.entries(), y), size, has_threads);
        }
        Some(determinant)
    }
}

impl<R: Records<f64>, V: Vector<Scalar = f64>> Records<f64> for WithBlocked<'_, R, V> {
    #[inline(always)]
    fn get(&self, input: usize, i: usize, j: usize) -> f64 {
        self.0.get(input, i, j)
    }

    #[inline(always)]
    fn set(&mut self, mask: bool, i: usize, j: usize, value: f64) {
        self.0.set(mask, i, j, value)
    }

    fn invert_blocked(
        &mut self,
        matrices: [Line<f64>; 3],
        pitch: usize,
    ) -> Option<Determinant<f64>> {
        // SAFETY: see `Vector`. The careful path's columns are whole vectors.
        unsafe { self.1.as_mut()?.invert(matrices.map(|it| Rows::new(it.as_ptr(), pitch))) }
    }
}
