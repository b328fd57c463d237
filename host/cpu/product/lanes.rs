//! One product per SIMD lane, with a block of sums in registers.

use super::steps::{Layout, Steps};
use crate::Result;
use crate::cpu::lanes::{Pack, records};
use crate::dense::gemm::Part;
use crate::job::Job;
use crate::simd::unroll;
use crate::simd::vector::{Vector, with_features};
use batchmat_math::blas::{Array, Geometry};
use batchmat_math::operand::{INPUTS, OUTPUT};
use batchmat_math::tile::{Line, RecordTile};
use std::array::{from_mut, from_ref};

/// # Safety
/// As for any [`Kernel`](crate::cpu::Kernel).
pub unsafe fn run<V: Vector>(job: &mut Job<'_>) -> Result<()> {
    let (mut steps, mut strides) = (Steps::new(job, false)?, job.operands().map(|it| it.stride));
    // Both factors of AᵀA are one record.
    let is_repeated = strides[0] == strides[1] && std::ptr::eq(job.input::<u8>(0), job.input(1));
    strides[1] *= usize::from(!is_repeated);
    // SAFETY: the caller has checked the CPU, and the buffers are the records of the operation.
    unsafe {
        with_features!(V, {
            let mut buffers = records::<V>(job);
            for pack in Pack::<V>::all(job.count()) {
                for o in 0..INPUTS {
                    if strides[o] > 0 {
                        load(pack, job.input(o), &mut buffers[o]);
                    }
                }
                let mut records = buffers.each_mut().map(|buffer| Line::new(buffer.as_mut_ptr()));
                records[1] = records[usize::from(!is_repeated)];
                let outcome = steps.run(records, &mut InLanes);
                store(pack, job.output(), &buffers[OUTPUT]);
                pack.report(job, outcome);
            }
        });
    }
    Ok(())
}

struct InLanes;

impl<V: Vector> Layout<V> for InLanes {
    type Tile = RecordTile<V>;

    #[inline(always)]
    fn tile(n: usize) -> Self::Tile {
        RecordTile::new(n)
    }

    #[inline(always)]
    fn multiply(&mut self, factors: [Array; 2], sums: Line<V>, part: Part) {
        // SAFETY: see `Vector`. The steps give whole matrices, and sums that lie apart from them.
        unsafe { multiply(factors, sums, part) }
    }
}

/// Records that are shorter than a vector have their transposition written out.
#[inline(always)]
fn load<V: Vector>(pack: Pack<V>, array: &[V::Scalar], record: &mut [V]) {
    unroll!(LEN in [1 2 3 4 6 8 9] if LEN < V::LEN, {
        if let Ok(record) = <&mut [V; LEN]>::try_from(&mut *record) {
            return pack.load(array, from_mut(record));
        }
    });
    pack.load_fetching(array, record);
}

#[inline(always)]
fn store<V: Vector>(pack: Pack<V>, array: &mut [V::Scalar], record: &[V]) {
    unroll!(LEN in [1 2 3 4 6 8 9] if LEN < V::LEN, {
        if let Ok(record) = <&[V; LEN]>::try_from(record) {
            return pack.store(array, from_ref(record));
        }
    });
    pack.store_fetching(array, record);
}

/// Writes the product of two matrices by rows.
///
/// # Safety
/// The CPU has the vectors, and the matrices are entries `V` apart from the `sums`.
#[inline(never)]
unsafe fn multiply<V: Vector>([a, b]: [Array; 2], sums: Line<V>, part: Part) {
    // The side of a block: at most 12 sums, for the 16 registers of AVX2.
    let rows = if a.geometry.rows == 4 { 2 } else { a.geometry.rows.min(3) };
    let columns = match b.geometry.columns {
        5 | 6 | 9 => 3,
        columns => columns.min(4),
    };
    // SAFETY: the caller's promise.
    unsafe {
        with_features!(V, {
            unroll!(R in [1 2 3] if true, {
                unroll!(C in [1 2 3 4] if true, {
                    if (rows, columns) == (R, C) {
                        return in_blocks::<V, R, C>([a, b], sums, part);
                    }
                })
            })
        })
    }
}

/// The last blocks overlap those before them.
///
/// # Safety
/// As for [`multiply`], and the product is at least R x C.
#[inline(always)]
unsafe fn in_blocks<V: Vector, const R: usize, const C: usize>(
    [a, b]: [Array; 2],
    mut output: Line<V>,
    part: Part,
) {
    let (Geometry { rows, columns: n, .. }, columns) = (a.geometry, b.geometry.columns);
    let (a, b) = (a.matrix::<V>(0), b.matrix::<V>(0));
    for i in (0..rows.div_ceil(R)).map(|block| (block * R).min(rows - R)) {
        let end = if part == Part::Lower { i + R } else { columns };
        for j in (0..end.div_ceil(C)).map(|block| (block * C).min(columns - C)) {
            // Adding to this leaves a product as it is, even one that is zero.
            let mut sums = [[V::of(-0.0); C]; R];
            for k in 0..n {
                for c in 0..C {
                    for r in 0..R {
                        // SAFETY: the block is within the product.
                        let (left, right) = unsafe { (a.get(i + r, k), b.get(k, j + c)) };
                        sums[r][c] = left.mul_add(right, sums[r][c]);
                    }
                }
            }
            for r in 0..R {
                for c in 0..C {
                    output[(i + r) * columns + j + c] = sums[r][c];
                }
            }
        }
    }
}
