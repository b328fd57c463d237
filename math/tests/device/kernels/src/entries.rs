//! The kernels.

use crate::{ATOMIC_OPERATIONS, Sink, Value, Word, matrices, numbers};
use batchmat_kernels::intrinsics::hint;
use batchmat_kernels::prelude::*;
use batchmat_math::{Atomic, AtomicValue, SMatrix};

/// Where one thread writes its next word.
struct Cursor(*mut u64);

impl Sink for Cursor {
    #[inline(always)]
    fn label(&mut self, _: &'static str) {}

    #[inline(always)]
    fn word(&mut self, word: Word) {
        // SAFETY: each kernel starts it at this thread's own row, which has room for every word.
        unsafe {
            self.0.write(word.bits());
            self.0 = self.0.add(1);
        }
    }
}

macro_rules! tables {
    ($($name:ident($input:ty) = $table:path;)*) => {$(
        #[kernel]
        unsafe fn $name(inputs: *const $input, count: usize, rows: *mut u64, width: usize) {
            for i in thread::grid_stride(count) {
                // SAFETY: there are `count` inputs, and as many rows of `width` words.
                let (input, row) = unsafe { (&*inputs.add(i), rows.add(i * width)) };
                $table(input, &mut Cursor(row));
            }
        }
    )*};
}

tables! {
    integers([u64; 3]) = numbers::integers;
    scalars_f32([f32; 4]) = numbers::scalars;
    scalars_f64([f64; 4]) = numbers::scalars;
    approximations_f32([f32; 2]) = numbers::approximations;
    approximations_f64([f64; 2]) = numbers::approximations;
    parts_f32([f32; 16]) = matrices::parts;
    parts_f64([f64; 16]) = matrices::parts;
    algebra_f32([SMatrix<f32, 4, 4>; 2]) = matrices::algebra;
    algebra_f64([SMatrix<f64, 4, 4>; 2]) = matrices::algebra;
    inverses_f32(SMatrix<f32, { matrices::N }, { matrices::N + 2 }>) = matrices::inverses;
    inverses_f64(SMatrix<f64, { matrices::N }, { matrices::N + 2 }>) = matrices::inverses;
    lu_f32(SMatrix<f32, { matrices::N }, { matrices::N + 2 }>) = matrices::lu;
    lu_f64(SMatrix<f64, { matrices::N }, { matrices::N + 2 }>) = matrices::lu;
    cholesky_f32(SMatrix<f32, { matrices::N }, { matrices::N + 2 }>) = matrices::cholesky;
    cholesky_f64(SMatrix<f64, { matrices::N }, { matrices::N + 2 }>) = matrices::cholesky;
}

type Cells<T> = [T; ATOMIC_OPERATIONS.len()];

/// Applies each operation to its cell, and gives the old values, or for the store a later one.
///
/// # Safety
/// `cells` is in global or shared memory, and other threads use it only through this function.
#[inline(always)]
unsafe fn contend<T: AtomicValue>(cells: *mut Cells<T>, value: T) -> Cells<T> {
    // SAFETY: the caller vouches for the cells.
    let cell = |k: usize| unsafe { Atomic::from_ptr(cells.cast::<T>().add(k)) };
    let mut replaced = value;
    while let Err(current) = cell(4).compare_exchange(replaced, value) {
        replaced = current;
    }
    cell(5).store(value);
    let (sum, least, most) =
        (cell(0).fetch_add(value), cell(1).fetch_min(value), cell(2).fetch_max(value));
    [sum, least, most, cell(3).swap(value), replaced, cell(5).load()]
}

macro_rules! atomics {
    ($($name:ident($type:ty);)*) => {$(
        /// All threads contend for `cells[0]`, and those of block b for a shared copy of
        /// `cells[1 + b]`.
        #[kernel]
        unsafe fn $name(values: *const $type, cells: *mut Cells<$type>, seen: *mut [Cells<$type>; 2]) {
            let (i, copy) = (thread::index_1d(), shared::dynamic_shared_mem::<Cells<$type>>());
            let leads = thread::thread_idx_x() == 0;
            // SAFETY: the buffers have an item per thread or block, and barriers part the plain
            // accesses from the atomic ones.
            unsafe {
                let (value, original) = (*values.add(i), cells.add(1 + thread::block_idx_x() as usize));
                if leads {
                    *copy = *original;
                }
                thread::sync_threads();
                *seen.add(i) = [contend(cells, value), contend(copy, value)];
                thread::sync_threads();
                if leads {
                    *original = *copy;
                }
            }
        }
    )*};
}

atomics! {
    atomics_u32(u32);
    atomics_i32(i32);
    atomics_u64(u64);
    atomics_i64(i64);
    atomics_f32(f32);
    atomics_f64(f64);
}

/// Writes each thread's place in its block and in the grid, and their sizes, with x running fastest.
#[kernel]
unsafe fn positions(rows: *mut [[u32; 3]; 4]) {
    use thread::*;
    let row @ [thread, block, threads, blocks] = [
        [thread_idx_x(), thread_idx_y(), thread_idx_z()],
        [block_idx_x(), block_idx_y(), block_idx_z()],
        [block_dim_x(), block_dim_y(), block_dim_z()],
        [grid_dim_x(), grid_dim_y(), grid_dim_z()],
    ];
    let flat = |outer: u32, [x, y, z]: [u32; 3], size: [u32; 3]| {
        ((outer * size[2] + z) * size[1] + y) * size[0] + x
    };
    // SAFETY: there is a row for each thread.
    unsafe { *rows.add(flat(flat(0, block, blocks), thread, threads) as usize) = row };
}

/// Passes one value per thread around warps and blocks.
#[kernel]
unsafe fn exchanges(values: *const u64, rows: *mut [u64; 10]) {
    let (i, t) = (thread::index_1d(), thread::thread_idx_x() as usize);
    let (lane, slots) = (t as u32 % warp::WARP_SIZE, shared::dynamic_shared_mem::<u64>());
    let half = if lane < 16 { 0xffff } else { 0xffff_0000 };
    // SAFETY: there is a value, a row and a slot for each thread. The warps are full, every thread
    // makes every call, and a barrier parts the write of a slot from others' reads.
    unsafe {
        let (value, sink) = (*values.add(i), &mut Cursor(rows.add(i).cast()));
        warp::warp_shuffle_idx(!0, value, (lane * 7 + 3) % 32).put(sink);
        warp::warp_shuffle_idx(half, f32::from_bits(value as u32), lane | 15).put(sink);
        warp::warp_shuffle_xor(!0, f64::from_bits(value), 21).put(sink);
        warp::warp_shuffle_xor(half, value as u32, 5).put(sink);
        warp::warp_vote_ballot(!0, value & 1 == 1).put(sink);
        warp::warp_vote_ballot(half, value & 1 == 1).put(sink);
        *slots.add(t) = value;
        warp::sync_warp(!0);
        (*slots.add(t ^ 31)).put(sink);
        hint::forget_loads();
        thread::sync_threads();
        (*slots.add(thread::block_dim_x() as usize - 1 - t)).put(sink);
        thread::grid_stride(500).sum::<usize>().put(sink);
        thread::strided(t..70, hint::opaque(9)).sum::<usize>().put(sink);
    }
}

/// The first `count` threads reverse their values. Jump threading gives each arm its own barrier.
#[kernel]
unsafe fn guarded_reverse(values: *mut u32, count: usize) {
    let (t, slots) = (thread::thread_idx_x() as usize, shared::dynamic_shared_mem::<u32>());
    let has_value = t < count;
    // SAFETY: there are `count` values and slots, and every thread reaches the barrier.
    unsafe {
        if has_value {
            *slots.add(t) = *values.add(t);
        }
        thread::sync_threads();
        if has_value {
            *values.add(t) = *slots.add(count - 1 - t);
        }
    }
}

/// # Safety
/// As for `sync_threads`.
#[inline(never)]
unsafe fn meet() {
    // SAFETY: the caller keeps the block together.
    unsafe { thread::sync_threads() }
}

/// The same, with the barrier in a function whose call LLVM may copy into both arms.
#[kernel]
unsafe fn guarded_reverse_by_call(values: *mut u32, count: usize) {
    let (t, slots) = (thread::thread_idx_x() as usize, shared::dynamic_shared_mem::<u32>());
    let has_value = t < count;
    // SAFETY: there are `count` values and slots, and every thread reaches the barrier.
    unsafe {
        if has_value {
            *slots.add(t) = *values.add(t);
        }
        meet();
        if has_value {
            *values.add(t) = *slots.add(count - 1 - t);
        }
    }
}
