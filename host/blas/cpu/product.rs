//! `gemm` in tiles.

use crate::Result;
use crate::blas::Region;
use crate::dense::gemm::{Gemm, Part};
use crate::precision::Precision;
use crate::simd::level::{SimdLevel, for_vector};
use crate::simd::vector::Vector;
use batchmat_math::blas::{Array, Product};

/// c = alpha a b + beta c, where `a` has at least one column.
///
/// # Safety
/// See [`Queue`](crate::blas::Queue). This CPU supports `level`.
#[cfg_attr(not(precompiled), inline)]
pub unsafe fn gemm(
    (level, precision): (SimdLevel, Precision),
    product: Product,
    operands: [Region; 3],
) -> Result<()> {
    // SAFETY: the caller vouches for the level and the operands.
    unsafe { for_vector!(multiply, level, precision)(product, operands.map(Region::on_host)) }
}

unsafe fn multiply<V: Vector>(product: Product, operands: [Array; 3]) -> Result<()> {
    let mut gemm = Gemm::<V>::new(operands[0].geometry.columns)?;
    // SAFETY: the caller vouches for the vectors and the operands.
    unsafe { gemm.run((product, Part::Whole), &operands) };
    Ok(())
}
