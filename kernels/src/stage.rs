//! Moves records between global memory, shared memory and registers in the widest accesses.

use crate::geometry::{CHUNK_BYTES, record_stride};
use crate::intrinsics::hint;
use crate::intrinsics::thread::fresh_rank;
use core::simd::u32x4 as Chunk;

/// Loads that a thread issues before it waits for the first, if their number is not a constant.
const IN_FLIGHT: usize = 4;
/// The same if it is. They wait in the registers that the matrix will take.
const MOST_IN_FLIGHT: usize = 20;

/// Records that lie end to end in global memory and [`record_stride`] apart in shared memory.
#[derive(Clone, Copy)]
pub struct Stage<T> {
    /// The first record in shared memory, 16-byte aligned.
    pub shared: *mut T,
    /// The elements of a record.
    pub len: usize,
    /// The threads of the block.
    pub threads: usize,
    /// The most elements of a span, if that is a constant. Its accesses are then written out.
    pub most_elements: Option<usize>,
}

impl<T: Copy> Stage<T> {
    const PER_CHUNK: usize = CHUNK_BYTES / size_of::<T>();

    /// Record `index` in shared memory.
    #[inline(always)]
    pub fn record(self, index: usize) -> *mut T {
        self.shared.wrapping_add(index * record_stride(self.len, size_of::<T>()))
    }

    /// Where element `index` of the global array goes. Offsets within a span need only 32 bits.
    #[inline(always)]
    fn place(self, index: u32) -> *mut T {
        let padding = (record_stride(self.len, size_of::<T>()) - self.len) as u32;
        let records = if padding == 0 { 0 } else { index / (self.len as u32).max(1) };
        self.shared.wrapping_add((index + records * padding) as usize)
    }

    /// Calls `chunks` on runs of this thread's chunks of the first `records`, and `element` on its
    /// share of what is left: everything, if `global` is not aligned for chunks.
    #[inline(always)]
    fn divide(self, global: *const T, records: usize, chunks: impl Fn(Run), element: impl Fn(u32)) {
        let (rank, threads) = (fresh_rank() as u32, self.threads as u32);
        let (elements, per_chunk) =
            (hint::opaque(records * self.len) as u32, Self::PER_CHUNK as u32);
        let end =
            if global.cast::<Chunk>().is_aligned() { elements - elements % per_chunk } else { 0 };
        let (mut first, step) = (rank * per_chunk, threads * per_chunk);
        if let Some(most) = self.most_elements {
            let turns = most.div_ceil(step as usize);
            let len = turns.div_ceil(turns.div_ceil(MOST_IN_FLIGHT));
            for run in 0..turns.div_ceil(len) {
                chunks(Run { first: first + (run * len) as u32 * step, step, len, end });
            }
        } else {
            while first < end {
                chunks(Run { first, step, len: IN_FLIGHT, end });
                first += hint::opaque(IN_FLIGHT * step as usize) as u32;
            }
        }
        let mut index = end + rank;
        while index < elements {
            element(index);
            // Hidden, or the loop would be unrolled at a cost to every span.
            index = hint::opaque((index + threads) as usize) as u32;
        }
    }

    /// Fills the first `records`. Neighbouring threads read neighbouring addresses.
    ///
    /// # Safety
    /// The whole block calls it, both sides hold the records, and no thread uses them meanwhile.
    #[inline(always)]
    pub unsafe fn load(self, global: *const T, records: usize) {
        let chunks = #[inline(always)]
        |run: Run| {
            let (mut chunks, from) =
                ([Chunk::splat(0); MOST_IN_FLIGHT], global.wrapping_add(run.first as usize));
            run.for_each(
                #[inline(always)]
                |turn, offset| {
                    // SAFETY: the chunk is aligned and within the records.
                    chunks[turn] = unsafe { from.add(offset as usize).cast::<Chunk>().read() };
                },
            );
            run.for_each(
                #[inline(always)]
                |turn, offset| {
                    // SAFETY: padding comes in whole chunks, so its place is aligned too.
                    unsafe { self.place(run.first + offset).cast::<Chunk>().write(chunks[turn]) };
                },
            );
        };
        // SAFETY: the element is within the records.
        let element = |index| unsafe { self.place(index).write(global.add(index as usize).read()) };
        self.divide(global, records, chunks, element);
    }

    /// Writes the first `records` back.
    ///
    /// # Safety
    /// As for [`Stage::load`].
    #[inline(always)]
    pub unsafe fn store(self, global: *mut T, records: usize) {
        let chunks = #[inline(always)]
        |run: Run| {
            let to = global.wrapping_add(run.first as usize);
            run.for_each(
                #[inline(always)]
                |_, offset| {
                    // SAFETY: the chunk is aligned on both sides and within the records.
                    unsafe {
                        *to.add(offset as usize).cast::<Chunk>() =
                            *self.place(run.first + offset).cast::<Chunk>()
                    };
                },
            );
        };
        // SAFETY: the element is within the records.
        let element = |index| unsafe { global.add(index as usize).write(self.place(index).read()) };
        self.divide(global, records, chunks, element);
    }
}

/// Up to `len` chunks, `step` elements apart, that start before `end`.
#[derive(Clone, Copy)]
struct Run {
    first: u32,
    step: u32,
    len: usize,
    end: u32,
}

impl Run {
    /// Calls `visit` with the number of each chunk and its distance from the first.
    #[inline(always)]
    fn for_each(self, mut visit: impl FnMut(usize, u32)) {
        let left = self.end as i32 - self.first as i32;
        for turn in 0..MOST_IN_FLIGHT {
            if turn < self.len && ((turn as u32 * self.step) as i32) < left {
                visit(turn, turn as u32 * self.step);
            }
        }
    }
}

/// Copies a record of constant length into registers.
///
/// # Safety
/// `memory` holds as many elements as `registers`, aligned for chunks if they are whole chunks.
#[inline(always)]
pub unsafe fn read_record<T: Copy>(memory: *const T, registers: &mut [T]) {
    let per_chunk = Stage::<T>::PER_CHUNK;
    if registers.len().is_multiple_of(per_chunk) {
        for (i, part) in registers.chunks_exact_mut(per_chunk).enumerate() {
            // SAFETY: chunk `i` is aligned and within both sides.
            unsafe {
                part.as_mut_ptr().cast::<Chunk>().write_unaligned(*memory.cast::<Chunk>().add(i))
            };
        }
    } else {
        for (i, value) in registers.iter_mut().enumerate() {
            // SAFETY: element `i` is within the record.
            *value = unsafe { memory.add(i).read() };
        }
    }
}

/// The reverse of [`read_record`].
///
/// # Safety
/// As for [`read_record`].
#[inline(always)]
pub unsafe fn write_record<T: Copy>(memory: *mut T, registers: &[T]) {
    let per_chunk = Stage::<T>::PER_CHUNK;
    if registers.len().is_multiple_of(per_chunk) {
        for (i, part) in registers.chunks_exact(per_chunk).enumerate() {
            // SAFETY: chunk `i` is aligned and within both sides.
            unsafe {
                *memory.cast::<Chunk>().add(i) = part.as_ptr().cast::<Chunk>().read_unaligned()
            };
        }
    } else {
        for (i, &value) in registers.iter().enumerate() {
            // SAFETY: element `i` is within the record.
            unsafe { memory.add(i).write(value) };
        }
    }
}
