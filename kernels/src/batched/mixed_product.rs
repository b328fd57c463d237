//! Multiplies matrices of mixed sizes by their rows of a vector, with a thread for each row.

use super::Batch;
use crate::geometry::mixed::{STAGED, Slot, Span, THREADS, padded};
use crate::group::Block;
use crate::prelude::*;
use batchmat_math::group::Group;
use batchmat_math::operand::OUTPUT;
use batchmat_math::rules::{Outcome, is_finite};
use batchmat_math::{Lanes, Real, Status};

/// The loads that a thread issues before it waits.
const IN_FLIGHT: usize = 8;
const LINE_BYTES: usize = 128;

/// # Safety
/// Each block has [`THREADS`], the shared memory for its span, and a span after its own. The arrays
/// have what the spans say, and `slots` has one for each matrix.
#[inline(always)]
pub unsafe fn run<T: Real>(batch: Batch<T>, spans: *const Span, slots: *const u32) {
    let block = thread::block_idx_x() as usize;
    // SAFETY: the caller's promise.
    unsafe {
        let ([matrix, row, element], end) = (*spans.add(block), *spans.add(block + 1));
        let (a, r) = (batch.arrays[0].add(element), batch.arrays[1].add(row));
        let (arrays, sizes) = (
            [a, r, batch.arrays[OUTPUT].add(row)],
            [end[0] - matrix, end[1] - row, end[2] - element],
        );
        let report = |index: usize, finite: bool| {
            batch
                .report(matrix + index, Outcome::<T>::exact().failed_if(!finite, Status::NonFinite))
        };
        if sizes[2] > STAGED {
            one_large(arrays, sizes[1], report)
        } else {
            staged(arrays, sizes, slots.add(matrix), report)
        }
    }
}

/// The first product, and then a fused multiply-add for each later one.
#[inline(always)]
fn sum<T: Real>(n: usize, factors: impl Fn(usize) -> (T, T)) -> T {
    let (left, right) = factors(0);
    (1..n).map(factors).fold(left * right, |sum, (left, right)| Lanes::mul_add(left, right, sum))
}

#[inline(always)]
unsafe fn one_large<T: Real>([a, r, z]: [*mut T; 3], n: usize, report: impl Fn(usize, bool)) {
    // SAFETY: the whole block is here, and each thread has its own rows of the matrix.
    unsafe {
        let block = Block::new(THREADS, shared::dynamic_shared_mem::<T>());
        let mut finite = true;
        for i in thread::strided(block.rank()..n, THREADS) {
            let sum = sum(n, |k| (*a.add(i * n + k), *r.add(k)));
            (*z.add(i), finite) = (sum, finite & is_finite(sum));
        }
        let finite = block.everywhere::<T>(finite);
        for i in thread::strided(block.rank()..if finite { 0 } else { n }, THREADS) {
            *z.add(i) = T::NAN;
        }
        if block.leads() {
            report(0, finite);
        }
    }
}

#[inline(always)]
unsafe fn staged<T: Real>(
    [a, r, z]: [*mut T; 3],
    [matrices, rows, elements]: Span,
    slots: *const u32,
    report: impl Fn(usize, bool),
) {
    let (rank, row_slots) = (thread::thread_idx_x() as usize, shared::dynamic_shared_mem::<u32>());
    let vector = row_slots.wrapping_add(THREADS).cast::<T>();
    let (sums, entries) = (vector.wrapping_add(THREADS), vector.wrapping_add(2 * THREADS));
    let entry = |element| entries.wrapping_add(padded(element, size_of::<T>()) as usize);
    // SAFETY: the whole block is here. Between barriers, a thread writes only its own elements, its
    // own row, or the rows of its own matrix.
    unsafe {
        let own = Slot::unpack(if rank < matrices { *slots.add(rank) } else { 0 });
        let own_entry = if rank < rows { *r.add(rank) } else { T::ZERO };
        // A warp's loads start at a line, so that no two share a sector.
        let skipped = a.addr() % LINE_BYTES / size_of::<T>();
        for first in thread::strided(rank..skipped + elements, IN_FLIGHT * THREADS) {
            let (first, mut values) = (first as i32 - skipped as i32, [T::ZERO; IN_FLIGHT]);
            let from = a.wrapping_offset(first as isize);
            let element = |turn| (first + (turn * THREADS) as i32) as u32;
            for turn in 0..IN_FLIGHT {
                if element(turn) < elements as u32 {
                    values[turn] = *from.wrapping_add(turn * THREADS);
                }
            }
            for turn in 0..IN_FLIGHT {
                if element(turn) < elements as u32 {
                    *entry(element(turn)) = values[turn];
                }
            }
        }
        *vector.add(rank) = own_entry;
        for i in 0..own.n {
            *row_slots.add(own.row + i) = Slot { element: own.element + i * own.n, ..own }.pack();
        }
        thread::sync_threads();

        if rank < rows {
            let Slot { element, row, n } = Slot::unpack(*row_slots.add(rank));
            *sums.add(rank) = sum(n, |k| (*entry(element as u32 + k as u32), *vector.add(row + k)));
        }
        thread::sync_threads();

        let own_sum = |i| sums.add(own.row + i);
        let finite = (0..own.n).fold(true, |finite, i| finite & is_finite(*own_sum(i)));
        for i in 0..if finite { 0 } else { own.n } {
            *own_sum(i) = T::NAN;
        }
        if rank < matrices {
            report(rank, finite);
        }
        thread::sync_threads();

        if rank < rows {
            *z.add(rank) = *sums.add(rank);
        }
    }
}
