//! Moves a matrix between global memory and registers, a strip of 32 rows at a time.

use super::{Registers, Thread, note};
use crate::geometry::block::{COLUMNS, LANES};
use crate::geometry::workspace_stride;
use crate::intrinsics::hint::opaque;
use crate::intrinsics::thread;
use crate::intrinsics::thread::fresh_rank;
use batchmat_math::Real;
use batchmat_math::group::Group;

const SECTOR_BYTES: usize = 32;
/// Loads that a thread issues before it waits for the first.
const IN_FLIGHT: u32 = 6;
/// The precision of 1/n, which is enough to divide every index of a strip exactly.
const RECIPROCAL_BITS: u32 = 20;

/// Rows that lie end to end in global memory, and an odd distance apart in shared memory.
#[derive(Clone, Copy)]
struct Strip<T> {
    global: *mut T,
    shared: *mut T,
    len: u32,
    /// 1/n if the rows are padded, and else zero.
    reciprocal: u32,
}

impl<T: Real> Strip<T> {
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
    /// The strip of `matrix` that starts at `row`.
    #[inline(always)]
    fn strip_at(self, matrix: *const T, row: usize) -> Strip<T> {
        let n = self.n as u32;
        Strip {
            global: matrix.wrapping_add(row * self.n).cast_mut(),
            shared: self.strip(),
            len: self.n.saturating_sub(row).min(LANES) as u32 * n,
            reciprocal: if n % 2 == 1 { 0 } else { (1 << RECIPROCAL_BITS) / n.max(1) + 1 },
        }
    }

    /// This thread's entries, and the diagonal entry of each of its rows.
    ///
    /// # Safety
    /// `input` is an n x n matrix.
    #[inline(always)]
    pub(super) unsafe fn load(self, input: *const T) -> Registers<T, ROWS> {
        let (mut a, mut diagonal) = ([[T::ZERO; COLUMNS]; ROWS], [T::ONE; ROWS]);
        let own = self.strip().wrapping_add(self.group.rank() * workspace_stride(self.n));
        for r in 0..ROWS {
            self.meet();
            // SAFETY: see `Thread`.
            unsafe { self.strip_at(input, r * LANES).load() };
            self.meet();
            if self.row(r) < self.n {
                // SAFETY: the lane's row is in the strip.
                diagonal[r] = unsafe { *own.add(self.row(r)) };
                for q in 0..COLUMNS {
                    if self.column(q) < self.n {
                        // SAFETY: as above.
                        a[r][q] = unsafe { *own.add(self.column(q)) };
                    }
                }
            }
        }
        Registers { a, factors: diagonal, steps: [0; ROWS] }
    }

    /// Puts each row where its step says, and each step's column where its pivot row says.
    ///
    /// # Safety
    /// `output` is an n x n matrix that only this block uses.
    #[inline(always)]
    pub(super) unsafe fn store(self, work: &Registers<T, ROWS>, output: *mut T) {
        for strip in 0..opaque(self.n.div_ceil(LANES)) {
            self.meet();
            for q in 0..COLUMNS {
                let step = self.step_of_register(q);
                if step >= self.n {
                    continue;
                }
                // SAFETY: see `Thread`.
                let column = unsafe { *note!(self, row_of_step[step]) } as usize;
                for r in 0..ROWS {
                    let row = work.steps[r] as usize;
                    if row / LANES == strip {
                        let place = row % LANES * workspace_stride(self.n) + column;
                        // SAFETY: steps and their rows are permutations of 0..n.
                        unsafe { *self.strip().add(place) = work.a[r][q] };
                    }
                }
            }
            self.meet();
            // SAFETY: see `Thread`.
            unsafe { self.strip_at(output, strip * LANES).store() };
        }
    }
}
