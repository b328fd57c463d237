//! Matrices whose rows are read and written as vectors.

use crate::simd::vector::{MAX_LEN, Vector, transpose};
use crate::{Real, Result, memory};
use batchmat_math::blas::Entries;
use std::slice;

/// A matrix whose rows each have adjacent entries. No access is checked.
#[derive(Clone, Copy)]
pub struct Rows<T> {
    first: *mut T,
    /// It wraps, so it may stand for a negative one.
    stride: usize,
}

// SAFETY: see `Rows::new`.
unsafe impl<T: Real> Sync for Rows<T> {}

impl<T: Real> Rows<T> {
    /// # Safety
    /// Every entry in use exists, is written only if it may be, and then by one thread at a time.
    #[inline(always)]
    pub unsafe fn new(first: *const T, stride: usize) -> Self {
        Self { first: first.cast_mut(), stride }
    }

    #[inline(always)]
    pub fn stride(self) -> usize {
        self.stride
    }

    #[inline(always)]
    pub fn at(self, i: usize, j: usize) -> *mut T {
        self.first.wrapping_add(i.wrapping_mul(self.stride)).wrapping_add(j)
    }

    /// The part whose first entry is this one.
    #[inline(always)]
    pub fn from(self, i: usize, j: usize) -> Self {
        Self { first: self.at(i, j), ..self }
    }

    /// The first `rows` rows, from the last to the first.
    #[inline(always)]
    pub fn upside_down(self, rows: usize) -> Self {
        Self { first: self.at(rows - 1, 0), stride: self.stride.wrapping_neg() }
    }

    #[inline(always)]
    pub fn entries(self) -> Entries<T> {
        Entries { start: self.first, row_stride: self.stride, column_stride: 1 }
    }

    #[inline(always)]
    pub fn get(self, i: usize, j: usize) -> T {
        // SAFETY: see `Rows::new`.
        unsafe { self.at(i, j).read() }
    }

    #[inline(always)]
    pub fn set(self, i: usize, j: usize, entry: T) {
        // SAFETY: see `Rows::new`.
        unsafe { self.at(i, j).write(entry) }
    }

    /// Up to `len` entries from this one on, with zeros after them.
    #[inline(always)]
    pub fn part<V: Vector<Scalar = T>>(self, i: usize, j: usize, len: usize) -> V {
        // SAFETY: see `Rows::new`.
        unsafe {
            if len >= V::LEN {
                self.at(i, j).cast::<V>().read_unaligned()
            } else {
                V::load_first(slice::from_raw_parts(self.at(i, j), len))
            }
        }
    }

    /// The reverse of [`Rows::part`].
    #[inline(always)]
    pub fn set_part<V: Vector<Scalar = T>>(self, i: usize, j: usize, len: usize, entries: V) {
        // SAFETY: see `Rows::new`.
        unsafe {
            if len >= V::LEN {
                self.at(i, j).cast::<V>().write_unaligned(entries)
            } else {
                entries.store_first(slice::from_raw_parts_mut(self.at(i, j), len))
            }
        }
    }

    /// Vector `w` of row `i`.
    #[inline(always)]
    pub fn vector<V: Vector<Scalar = T>>(self, i: usize, w: usize) -> V {
        self.part(i, w * V::LEN, V::LEN)
    }

    #[inline(always)]
    pub fn set_vector<V: Vector<Scalar = T>>(self, i: usize, w: usize, entries: V) {
        self.set_part(i, w * V::LEN, V::LEN, entries)
    }

    /// The first `len` entries, which end in the last of `W` vectors, with zeros after them.
    #[inline(always)]
    pub fn strip<V: Vector<Scalar = T>, const W: usize>(self, len: usize) -> [V; W] {
        let mut row = [V::zeroed(); W];
        for w in 0..W - 1 {
            row[w] = self.vector(0, w);
        }
        row[W - 1] = self.from(0, (W - 1) * V::LEN).masked(len - (W - 1) * V::LEN);
        row
    }

    /// Those of the first `live` rows. Spare rows are zero.
    #[inline(always)]
    pub fn tile<V: Vector<Scalar = T>, const R: usize, const W: usize>(
        mut self,
        [live, len]: [usize; 2],
    ) -> [[V; W]; R] {
        let mut tile = [[V::zeroed(); W]; R];
        for i in 0..R {
            if i < live {
                tile[i] = self.next_row().strip(len);
            }
        }
        tile
    }

    #[inline(always)]
    pub fn set_tile<V: Vector<Scalar = T>, const R: usize, const W: usize>(
        mut self,
        [live, len]: [usize; 2],
        tile: [[V; W]; R],
    ) {
        for i in 0..R {
            if i < live {
                let row = self.next_row();
                for w in 0..W - 1 {
                    row.set_vector(0, w, tile[i][w]);
                }
                row.set_part(0, (W - 1) * V::LEN, len - (W - 1) * V::LEN, tile[i][W - 1]);
            }
        }
    }

    /// Vector `w` of the rows that make vector `v` of a column. The matrix is [`Padded`].
    #[inline(always)]
    pub fn square<V: Vector<Scalar = T>>(self, v: usize, w: usize) -> [V; MAX_LEN] {
        self.from(v * V::LEN, w * V::LEN).corner([V::LEN; 2])
    }

    #[inline(always)]
    pub fn set_square<V: Vector<Scalar = T>>(self, v: usize, w: usize, square: [V; MAX_LEN]) {
        self.from(v * V::LEN, w * V::LEN).set_corner([V::LEN; 2], square)
    }

    /// [`Rows::square`] of an n x n matrix without padding.
    #[inline(always)]
    pub fn square_of<V: Vector<Scalar = T>>(self, n: usize, v: usize, w: usize) -> [V; MAX_LEN] {
        self.from(v * V::LEN, w * V::LEN).corner([n - v * V::LEN, n - w * V::LEN])
    }

    /// The first square of a matrix of this size, with zeros past its ends.
    #[inline(always)]
    pub fn corner<V: Vector<Scalar = T>>(self, [rows, columns]: [usize; 2]) -> [V; MAX_LEN] {
        let (mut square, mut row) = ([V::zeroed(); MAX_LEN], self);
        if rows >= V::LEN && columns >= V::LEN {
            for lane in 0..V::LEN {
                square[lane] = row.next_row().vector(0, 0);
            }
        } else {
            for lane in 0..V::LEN {
                if lane < rows {
                    square[lane] = row.next_row().masked(columns.min(V::LEN));
                }
            }
        }
        square
    }

    /// The reverse of [`Rows::corner`].
    #[inline(always)]
    pub fn set_corner<V: Vector<Scalar = T>>(
        mut self,
        [rows, columns]: [usize; 2],
        square: [V; MAX_LEN],
    ) {
        if columns >= V::LEN {
            for lane in 0..V::LEN {
                if lane < rows {
                    self.next_row().set_vector(0, 0, square[lane]);
                }
            }
        } else {
            for lane in 0..V::LEN {
                if lane < rows {
                    self.next_row().set_part(0, 0, columns, square[lane]);
                }
            }
        }
    }

    /// The first `len` entries, which are at most a vector, without a branch.
    #[inline(always)]
    fn masked<V: Vector<Scalar = T>>(self, len: usize) -> V {
        // SAFETY: see `Rows::new`.
        V::load_first(unsafe { slice::from_raw_parts(self.first, len) })
    }

    /// Takes off the first row. The compiler must not see the next address: it would compute those of a
    /// whole square before each loop, and keep them on the stack.
    #[inline(always)]
    fn next_row(&mut self) -> Self {
        let first = *self;
        self.first = self.at(1, 0);
        #[cfg(any(target_arch = "aarch64", target_arch = "x86_64"))]
        #[expect(clippy::pointers_in_nomem_asm_block, reason = "it is not followed")]
        // SAFETY: it has no instruction.
        unsafe {
            std::arch::asm!("/* {} */", inout(reg) self.first, options(pure, nomem, nostack, preserves_flags));
        }
        first
    }

    /// The transpose of [`Rows::square`].
    #[inline(always)]
    pub fn columns<V: Vector<Scalar = T>>(self, v: usize, w: usize) -> [V; MAX_LEN] {
        transpose(self.square(v, w))
    }
}

/// A matrix on the heap, in whole squares of vectors. The padding may hold anything, and never affects
/// another entry.
pub struct Padded<V> {
    vectors: Vec<V>,
    pitch: usize,
}

impl<V: Vector> Padded<V> {
    pub fn new(rows: usize, columns: usize) -> Result<Self> {
        // An odd pitch spreads a column over the cache's sets.
        let pitch = columns.div_ceil(V::LEN) | 1;
        let len = rows.next_multiple_of(V::LEN).saturating_mul(pitch);
        Ok(Self { vectors: memory::zeroed(len)?, pitch })
    }

    /// # Safety
    /// As for [`Rows::new`].
    #[inline(always)]
    pub unsafe fn rows(&mut self) -> Rows<V::Scalar> {
        // SAFETY: the caller's promise.
        unsafe { Rows::new(self.vectors.as_mut_ptr().cast(), self.pitch * V::LEN) }
    }
}

/// The position of each lane of a row's vector `w`.
#[inline(always)]
pub fn positions<V: Vector>(w: usize) -> V {
    let mut lanes = V::zeroed();
    for lane in 0..V::LEN {
        lanes.lanes_mut()[lane] = V::Scalar::from_f64(lane as f64);
    }
    lanes + position(w * V::LEN)
}

/// `index` in every lane.
#[inline(always)]
pub fn position<V: Vector>(index: usize) -> V {
    V::splat(Real::from_index(index))
}

/// Vector `w` of a row, with zeros from position n on.
#[inline(always)]
pub fn trimmed<V: Vector>(entries: V, w: usize, n: usize) -> V {
    if w < n / V::LEN {
        return entries;
    }
    V::select(positions::<V>(w).less(position(n)), entries, V::of(0.0))
}

/// The largest of the sizes in the lanes.
#[inline(always)]
pub fn size_of_lanes<V: Vector>(sizes: V) -> V::Scalar {
    Real::from_high_word(sizes.largest_word())
}
