//! `gemm` in tiles.

use crate::Result;
use crate::blas::{Queue, Region};
use crate::dense::gemm::{Gemm, Part};
use crate::simd::level::{SimdLevel, for_vector};
use crate::simd::vector::Vector;
use batchmat_math::blas::{Array, Product};

/// c = alpha a b + beta c, where `a` has at least one column.
///
/// # Safety
/// See [`Queue`]. This CPU supports `level`.
pub unsafe fn gemm(
    level: SimdLevel,
    queue: Queue<'_>,
    product: Product,
    operands: [Region; 3],
) -> Result<()> {
    let kernel = for_vector!(multiply, level, queue.precision);
    // SAFETY: the caller vouches for the level and the operands.
    unsafe { kernel(product, operands.map(Region::on_host), queue.skip.on_host()) }
}

unsafe fn multiply<V: Vector>(product: Product, operands: [Array; 3], skip: Array) -> Result<()> {
    let [a, b, _] = operands.map(|operand| operand.geometry);
    let (mut gemm, size) = (Gemm::<V>::new(a.columns)?, [a.rows, a.columns, b.columns]);
    for m in 0..a.count {
        // SAFETY: the caller vouches for the vectors and the operands.
        unsafe {
            if !skip.skips(m) {
                gemm.run((product, Part::Whole), operands.map(|it| it.matrix(m)), size);
            }
        }
    }
    Ok(())
}
