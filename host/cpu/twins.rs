//! Finds whether a whole batch is symmetric bit for bit.

use super::large::symmetric;
use super::{Cpu, GRAIN_BYTES};
use crate::Real;
use crate::simd::level::for_vector;
use crate::simd::vector::Vector;
use bytemuck::{bytes_of, cast_slice};
use rayon::prelude::*;

impl Cpu {
    /// Whether each entry of these n x n `matrices` has the bits of its twin.
    pub fn has_equal_twins<T: Real>(&self, matrices: &[T], n: usize) -> bool {
        let (test, all) = (for_vector!(test_each, self.level, of T), cast_slice(matrices));
        // SAFETY: this CPU supports `self.level`.
        let test = |part: &[u8]| unsafe { test(part, n) };
        if self.threads == 1 || all.len() < 2 * GRAIN_BYTES {
            return test(all);
        }
        let size = GRAIN_BYTES.next_multiple_of(n * n * size_of::<T>());
        self.in_pool(|| all.par_chunks(size).all(test))
    }
}

/// # Safety
/// The CPU supports `V`.
unsafe fn test_each<V: Vector>(matrices: &[u8], n: usize) -> bool {
    cast_slice::<u8, V::Scalar>(matrices).chunks_exact(n * n).all(|a| {
        if n < V::LEN {
            return (1..n)
                .all(|i| (0..i).all(|j| bytes_of(&a[i * n + j]) == bytes_of(&a[j * n + i])));
        }
        // SAFETY: the caller has checked the CPU.
        unsafe { symmetric::has_equal_twins::<V>(n, a) }
    })
}
