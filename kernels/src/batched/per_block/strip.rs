//! Moves a matrix between global memory and registers, a strip of 32 rows at a time.

use super::Thread;
use crate::geometry::block::LANES;
use crate::geometry::workspace_stride;
use crate::intrinsics::hint::opaque;
use crate::intrinsics::thread;
use crate::intrinsics::thread::fresh_rank;
use batchmat_math::Real;
use batchmat_math::operand::Storage;
use batchmat_math::tile::Line;

const SECTOR_BYTES: usize = 32;
/// Loads that a thread issues before it waits for the first.
const IN_FLIGHT: u32 = 6;
/// The precision of 1/n, which is enough to divide every index of a strip exactly.
const RECIPROCAL_BITS: u32 = 20;

/// Rows that lie end to end in global memory. In shared memory, full ones are an odd distance apart.
#[derive(Clone, Copy)]
pub(super) struct Strip<T> {
    first_row: u32,
    stride: u32,
    storage: Storage,
    global: *mut T,
    shared: *mut T,
    len: u32,
    /// 1/n if the rows are padded, and else zero.
    reciprocal: u32,
}

impl<T: Real> Strip<T> {
    /// Whether it has this row.
    #[inline(always)]
    pub fn has(self, row: u32) -> bool {
        row.wrapping_sub(self.first_row) < LANES as u32
    }

    /// An entry of one of its rows, which is of the lower triangle if that is all that they have.
    #[inline(always)]
    fn entry(self, (row, column): (u32, u32)) -> *mut T {
        let start =
            |row: u32| self.storage.position(self.stride as usize, (row as usize, 0)) as u32;
        self.shared
            .wrapping_add((start(row) - start(self.first_row)) as usize)
            .wrapping_add(column as usize)
    }

    #[inline(always)]
    pub fn get(self, place: (u32, u32)) -> T {
        // SAFETY: see `Thread`.
        unsafe { *self.entry(place) }
    }

    /// Writes an entry if it has its row.
    #[inline(always)]
    pub fn put(self, place: (u32, u32), value: T) {
        if self.has(place.0) {
            // SAFETY: see `Thread`. Each place has one writer.
            unsafe { *self.entry(place) = value };
        }
    }

    /// The same for an entry and its twin if it `is_kept`, as far as the storage has them.
    #[inline(always)]
    pub fn put_twins(self, (i, j): (u32, u32), value: T, is_kept: bool) {
        let is_full = self.storage == Storage::Full;
        if is_kept & (is_full | (j <= i)) {
            self.put((i, j), value);
        }
        // The whole warp has the same j.
        if self.has(j) && is_kept & (is_full | (j > i)) {
            self.put((j, i), value);
        }
    }

    /// This thread's first index, which may be negative: a warp's accesses start on a sector.
    #[inline(always)]
    fn start(self) -> i32 {
        fresh_rank() as i32 - (self.global.addr() % SECTOR_BYTES / size_of::<T>()) as i32
    }

    #[inline(always)]
    fn place(self, index: u32) -> *mut T {
        self.shared.wrapping_add((index + ((index * self.reciprocal) >> RECIPROCAL_BITS)) as usize)
    }

    /// # Safety
    /// The whole block calls it, both sides hold the rows, and no thread uses them meanwhile.
    #[inline(always)]
    unsafe fn load(self) {
        let (mut first, threads) = (self.start(), thread::block_dim_x());
        while first < self.len as i32 {
            let index = |turn: u32| (first as u32).wrapping_add(turn * threads);
            let mut values = [T::ZERO; IN_FLIGHT as usize];
            for (value, index) in values.iter_mut().zip((0..IN_FLIGHT).map(index)) {
                if index < self.len {
                    // SAFETY: the entry is within the strip.
                    *value = unsafe { *self.global.add(index as usize) };
                }
            }
            for (&value, index) in values.iter().zip((0..IN_FLIGHT).map(index)) {
                if index < self.len {
                    // SAFETY: as above.
                    unsafe { *self.place(index) = value };
                }
            }
            first += (IN_FLIGHT * threads) as i32;
        }
    }

    /// # Safety
    /// As for [`Strip::load`].
    #[inline(always)]
    unsafe fn store(self) {
        let mut index = self.start();
        while index < self.len as i32 {
            if index >= 0 {
                // SAFETY: the entry is within the strip.
                unsafe { *self.global.add(index as usize) = *self.place(index as u32) };
            }
            index += thread::block_dim_x() as i32;
        }
    }
}

impl<T: Real, const ROWS: usize> Thread<T, ROWS> {
    /// The shared memory after the notes.
    #[inline(always)]
    pub(super) fn strip(self) -> Line<T> {
        // SAFETY: see `Thread`. It has room for a strip, and for a column per warp.
        unsafe { Line::new(self.notes.wrapping_add(1).cast()) }
    }

    #[inline(always)]
    fn strip_of(self, (record, storage): (Line<T>, Storage), index: usize) -> Strip<T> {
        let [start, end] = [index, index + 1]
            .map(|index| storage.position(self.n, ((LANES * index).min(self.n), 0)) as u32);
        let is_padded = storage == Storage::Full && self.n.is_multiple_of(2);
        Strip {
            first_row: (LANES * index) as u32,
            stride: workspace_stride(self.n) as u32,
            storage,
            global: record.from(start as usize).as_ptr(),
            shared: self.strip().as_ptr(),
            len: end - start,
            reciprocal: if is_padded {
                (1 << RECIPROCAL_BITS) / (self.n as u32).max(1) + 1
            } else {
                0
            },
        }
    }

    /// Brings one strip of a record into shared memory.
    #[inline(always)]
    pub(super) fn load_strip(self, record: (Line<T>, Storage), index: usize) -> Strip<T> {
        let strip = self.strip_of(record, index);
        self.meet();
        // SAFETY: see `Thread`.
        unsafe { strip.load() };
        self.meet();
        strip
    }

    /// Writes a record, whose strips `fill` gets in turn.
    #[inline(always)]
    pub(super) fn store_strips(self, record: (Line<T>, Storage), fill: impl Fn(Strip<T>)) {
        for index in 0..opaque(self.n.div_ceil(LANES)) {
            let strip = self.strip_of(record, index);
            self.meet();
            fill(strip);
            self.meet();
            // SAFETY: see `Thread`.
            unsafe { strip.store() };
        }
    }
}
