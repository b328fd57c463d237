//! Applies several steps of an elimination at once, a patch in registers at a time.

use crate::simd::vector::{Vector, with_features};
use std::ops::Range;

/// The lines of a patch.
pub const PATCH_LINES: usize = 4;
/// The most vectors in each line of a patch. Half as many fill 16 registers.
const PATCH_VECTORS: usize = 6;
/// The bytes of the sources that stay in the first-level cache while the targets pass.
const BAND_BYTES: usize = 24 << 10;

const fn has_32_registers<V>() -> bool {
    cfg!(target_arch = "aarch64") || size_of::<V>() == 64
}

/// Adds each line p of `sources` to each line j of `targets`, in order, times entry j of line p of
/// `factors`. All lines are `pitch` vectors, of which only those in `span` change.
///
/// The targets are whole patches.
///
/// # Safety
/// The CPU supports `V`.
#[inline(never)]
pub unsafe fn update<V: Vector>(
    targets: &mut [V],
    sources: &[V],
    factors: &[V::Scalar],
    pitch: usize,
    span: Range<usize>,
) {
    let (depth, lines) = (sources.len() / pitch, targets.len() / pitch);
    assert!(depth > 0 && span.end <= pitch && lines.is_multiple_of(PATCH_LINES));
    assert!((depth - 1) * pitch * V::LEN + lines <= factors.len());
    let band = (BAND_BYTES / size_of::<V>() / depth).next_multiple_of(PATCH_VECTORS);
    // SAFETY: the caller has checked the CPU. Each patch ends within its lines, as asserted.
    unsafe {
        with_features!(V, {
            let mut start = span.start;
            while start < span.end {
                let end = span.end.min(start + band);
                for j in (0..lines).step_by(PATCH_LINES) {
                    let mut w = start;
                    while w < end {
                        let patch = Patch {
                            targets: targets.as_mut_ptr().add(j * pitch + w),
                            sources: sources.as_ptr().add(w),
                            factors: factors.as_ptr().add(j),
                            pitch,
                            depth,
                        };
                        w += match end - w {
                            6 | 9.. if const { has_32_registers::<V>() } => patch.update::<6>(),
                            4 | 7 | 8 if const { has_32_registers::<V>() } => patch.update::<4>(),
                            1 => patch.update::<1>(),
                            // A patch of one vector would wait for its own results.
                            2 | 4 => patch.update::<2>(),
                            _ => patch.update::<3>(),
                        };
                    }
                }
                start = end;
            }
        })
    }
}

/// Where a patch starts in the first line of each operand.
struct Patch<V: Vector> {
    targets: *mut V,
    sources: *const V,
    factors: *const V::Scalar,
    pitch: usize,
    depth: usize,
}

impl<V: Vector> Patch<V> {
    /// Updates `H` vectors of each line, and returns `H`.
    ///
    /// # Safety
    /// The targets have [`PATCH_LINES`] lines, and the others `depth`, each with the patch's entries.
    #[inline(always)]
    unsafe fn update<const H: usize>(self) -> usize {
        let line = |j: usize| self.targets.wrapping_add(j * self.pitch).cast::<[V; H]>();
        let mut patch = [[V::zeroed(); H]; PATCH_LINES];
        for j in 0..PATCH_LINES {
            // SAFETY: the caller's promise.
            patch[j] = unsafe { *line(j) };
        }
        for p in 0..self.depth {
            // SAFETY: the caller's promise.
            let (source, factors) = unsafe {
                (
                    *self.sources.add(p * self.pitch).cast::<[V; H]>(),
                    &*self.factors.add(p * self.pitch * V::LEN).cast::<[V::Scalar; PATCH_LINES]>(),
                )
            };
            for j in 0..PATCH_LINES {
                for w in 0..H {
                    patch[j][w] = source[w].mul_add(V::splat(factors[j]), patch[j][w]);
                }
            }
        }
        for j in 0..PATCH_LINES {
            // SAFETY: the caller's promise.
            unsafe { *line(j) = patch[j] };
        }
        H
    }
}
