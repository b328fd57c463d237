//! The dense routines on the CPU: loops over a routine's items, on cache-sized parts of the batch.

mod factor;
mod fourier;
mod lanes;
mod moves;
mod product;
pub mod solve;

pub use factor::{getrf, suits_getrf};
pub use fourier::fft;
pub use moves::{copy, interchange};
pub use product::gemm;

use crate::blas::{Queue, Region};
use crate::precision::Precision;
use crate::simd::SimdLevel;
use crate::simd::float_mode::DefaultFloatMode;
use crate::simd::vector::MAX_LEN;
use crate::{Real, Result};
use batchmat_math::blas::fourier::{Direct, Pass, Reversal};
use batchmat_math::blas::pipeline::{Begin, Finish, Growth};
use batchmat_math::blas::*;
use batchmat_math::group::Solo;
use rayon::prelude::*;

/// The size of a part's operands together. Between the steps of a routine they stay in the cache.
pub const PART_BYTES: usize = 128 << 10;

/// Regions of host memory, of which each thread takes matrices of its own.
struct Divided<'a>(&'a [Region<'a>]);

// SAFETY: the matrices of a region that is written do not overlap.
unsafe impl Sync for Divided<'_> {}

impl<'a> Divided<'a> {
    fn part(&self, matrices: std::ops::Range<usize>) -> Vec<Region<'a>> {
        let part = |&region: &Region<'a>| {
            if region.is_none() { region } else { region.matrices(matrices.clone()) }
        };
        self.0.iter().map(part).collect()
    }
}

/// Has `work` run on parts of `regions`, which hold the same number of matrices in host memory.
pub fn in_parts(
    regions: &[Region<'_>],
    work: &(dyn Fn(&[Region<'_>]) -> Result<()> + Sync),
) -> Result<()> {
    let work = |part: &[Region<'_>]| {
        let _mode = DefaultFloatMode::enter();
        work(part)
    };
    let bytes = regions.iter().map(|Region { geometry, entry_bytes, .. }| {
        geometry.rows.saturating_mul(geometry.columns).saturating_mul(*entry_bytes)
    });
    let size = PART_BYTES.checked_div(bytes.fold(0, usize::saturating_add));
    let (mut size, count) = (size.unwrap_or(usize::MAX / 2).max(1), regions[0].geometry.count);
    if size > MAX_LEN / 4 {
        // Small matrices go one to a lane.
        size = size.next_multiple_of(MAX_LEN);
    }
    if count <= size {
        return work(regions);
    }
    let divided = Divided(regions);
    (0..count.div_ceil(size))
        .into_par_iter()
        .try_for_each(|part| work(&divided.part(part * size..count.min((part + 1) * size))))
}

/// A routine whose loops serve both precisions, so that they can be precompiled.
pub trait Compiled<const N: usize>: Routine<N> {
    /// Does every item on the calling thread.
    ///
    /// # Safety
    /// See [`Queue`]. This CPU supports `level`.
    unsafe fn run(self, level: SimdLevel, queue: Queue<'_>, operands: [Region<'_>; N]);
}

macro_rules! compiled {
    ($($n:literal: $($routine:ty),*;)*) => {$($(
        impl Compiled<$n> for $routine {
            #[cfg_attr(not(precompiled), inline)]
            unsafe fn run(self, level: SimdLevel, queue: Queue<'_>, operands: [Region<'_>; $n]) {
                let (operands, skip) = (operands.map(Region::on_host), queue.skip.on_host());
                // SAFETY: the caller vouches for the level and the operands.
                unsafe {
                    with_fused_arithmetic(level, #[inline(always)] move || match queue.precision {
                        Precision::Single => each_item::<f32, $n>(self, operands, skip),
                        Precision::Double => each_item::<f64, $n>(self, operands, skip),
                    });
                }
            }
        }
    )*)*};
}

compiled! {
    1: Pass;
    2: Direct, Growth, Interchange, Reversal, Search, TriangularProduct, TriangularSolve;
    3: Begin, Entrywise, Product, RankOne;
    6: Finish;
}

/// Calls `work`, which must be inlined, where a fused multiply-add is one instruction.
///
/// # Safety
/// This CPU supports `level`.
#[inline(always)]
unsafe fn with_fused_arithmetic(level: SimdLevel, work: impl FnOnce()) {
    match level {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: both levels include AVX2.
        SimdLevel::Avx2 | SimdLevel::Avx512 => unsafe {
            <crate::simd::vector::x86::Avx2F32 as crate::simd::vector::Vector>::with_features(work);
        },
        _ => work(),
    }
}

/// # Safety
/// The operands suit the routine.
#[inline(always)]
unsafe fn each_item<T: Real, const N: usize>(
    routine: impl Routine<N>,
    operands: [Array; N],
    skip: Array,
) {
    let items = routine.items(operands.map(|operand| operand.geometry));
    let [count, rows, columns] = items.extents;
    for m in 0..count {
        // SAFETY: the matrix exists, and each of its items comes up once.
        unsafe {
            if skip.skips(m) {
                continue;
            }
            if items.by_columns {
                for j in 0..columns {
                    for i in 0..rows {
                        routine.work::<T>(Solo, operands, [m, i, j]);
                    }
                }
            } else {
                for i in 0..rows {
                    for j in 0..columns {
                        routine.work::<T>(Solo, operands, [m, i, j]);
                    }
                }
            }
        }
    }
}
