//! The tiled product. A block computes one square tile of `c` at a time.
//!
//! It passes slabs of `a` and `b` through shared memory. Each thread keeps in registers the sums of
//! `ROWS` adjacent rows and of `COLUMNS` columns that lie `ACROSS` apart, so that a warp stores
//! adjacent entries of a row.

use super::spread::locate;
use crate::geometry::gemm::{DEPTH, PITCH, THREADS, TILE};
use crate::intrinsics::thread::fresh_rank;
use crate::intrinsics::{hint, thread};
use batchmat_math::Real;
use batchmat_math::blas::{Array, Entries, Geometry, Product};

const ACROSS: usize = 16;
const ROWS: usize = TILE * ACROSS / THREADS;
const COLUMNS: usize = TILE / ACROSS;

/// A thread's entries of one column of `a`, aligned for vector loads.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Strip<T>([T; ROWS]);

/// `TILE` rows of `a` or of the transpose of `b`, and the slab that they pass through.
struct Panel<T> {
    matrix: Entries<T>,
    geometry: Geometry,
    first_row: usize,
    slab: *mut T,
    /// The calling thread's position in the block.
    rank: usize,
}

impl<T: Real> Panel<T> {
    /// Copies `DEPTH` columns to the slab, with zeros for what lies outside the matrix.
    ///
    /// # Safety
    /// No thread is reading the slab.
    #[inline(always)]
    unsafe fn stage(&self, first_column: usize) {
        const TURNS: usize = TILE * DEPTH / THREADS;
        let rank = self.rank;
        // Neighbouring threads follow whichever direction is contiguous.
        let (i, k, down, right) = if self.geometry.by_columns() {
            (rank % TILE, rank / TILE, 0, THREADS / TILE)
        } else {
            (rank / DEPTH, rank % DEPTH, THREADS / DEPTH, 0)
        };
        let mut values = [T::ZERO; TURNS];
        for turn in 0..TURNS {
            let (row, column) = (self.first_row + i + turn * down, first_column + k + turn * right);
            if row < self.geometry.rows && column < self.geometry.columns {
                // SAFETY: the entry exists.
                values[turn] = unsafe { self.matrix.get(row, column) };
            }
        }
        for turn in 0..TURNS {
            // SAFETY: each place of the slab belongs to one turn of one thread.
            unsafe { *self.slab.add((k + turn * right) * PITCH + i + turn * down) = values[turn] };
        }
    }
}

/// # Safety
/// The operands suit [`Product`], and the launch is as `geometry::gemm` says.
#[inline(always)]
pub unsafe fn multiply<T: Real>(product: Product, [a, b, c]: [Array; 3], skip: Array) {
    let Geometry { count, rows, columns, .. } = c.geometry;
    let (down, across) = (rows.div_ceil(TILE), columns.div_ceil(TILE));
    let (block, blocks) = (thread::block_idx_x() as usize, thread::grid_dim_x() as usize);
    let slabs = crate::intrinsics::shared::opaque_shared_mem::<T>();
    for tile in thread::strided(block..count * down * across, blocks) {
        let [m, tile_row, tile_column] = locate(tile, down, across);
        // SAFETY: the matrix exists.
        if unsafe { skip.skips(m) } {
            continue;
        }
        // SAFETY: the caller vouches for the operands, and the tile is this block's.
        unsafe { multiply_tile::<T>(product, [a, b, c], [m, tile_row, tile_column], slabs) };
    }
}

/// Computes one tile of `c`, given by its matrix, its row and its column.
///
/// # Safety
/// As for [`multiply`]. The whole block makes this call, and has the tile and the `slabs` of
/// shared memory to itself.
#[inline(always)]
pub unsafe fn multiply_tile<T: Real>(
    product: Product,
    [a, b, c]: [Array; 3],
    [m, tile_row, tile_column]: [usize; 3],
    slabs: *mut T,
) {
    let Geometry { rows, columns, .. } = c.geometry;
    let rank = fresh_rank() % THREADS;
    let (own_row, own_column) = (rank / ACROSS * ROWS, rank % ACROSS);
    let left = Panel {
        matrix: a.matrix(m),
        geometry: a.geometry,
        first_row: tile_row * TILE,
        slab: slabs,
        rank,
    };
    let right = Panel {
        matrix: b.matrix(m).transposed(),
        geometry: b.geometry.transposed(),
        first_row: tile_column * TILE,
        slab: slabs.wrapping_add(DEPTH * PITCH),
        rank,
    };
    let mut sums = [[T::ZERO; COLUMNS]; ROWS];
    for first in thread::strided(0..a.geometry.columns, DEPTH) {
        // SAFETY: the whole block takes every turn, and meets between writes and reads.
        unsafe {
            left.stage(first);
            right.stage(first);
            thread::sync_threads();
            let depth = DEPTH.min(a.geometry.columns - first);
            accumulate(&mut sums, left.slab.add(own_row), right.slab.add(own_column), depth);
            thread::sync_threads();
        }
    }
    for i in 0..ROWS {
        for j in 0..COLUMNS {
            let row = left.first_row + own_row + i;
            let column = right.first_row + own_column + j * ACROSS;
            if row < rows && column < columns {
                // SAFETY: the entry exists, and is this thread's.
                unsafe { product.update(c.matrix::<T>(m).at(row, column), sums[i][j]) };
            }
        }
    }
}

/// # Safety
/// The pointers are to this thread's first entries in two filled slabs.
#[inline(always)]
unsafe fn accumulate<T: Real>(
    sums: &mut [[T; COLUMNS]; ROWS],
    left: *const T,
    right: *const T,
    depth: usize,
) {
    /// The columns in one turn of the loop. The slab's zeros fill the last turn.
    const UNROLLED: usize = 4;
    for turn in 0..hint::opaque(depth.div_ceil(UNROLLED)) {
        for step in 0..UNROLLED {
            let offset = (turn * UNROLLED + step) * PITCH;
            // SAFETY: the strip lies in the slab, whose pitch keeps it aligned.
            let Strip(strip) = unsafe { left.add(offset).cast::<Strip<T>>().read() };
            for j in 0..COLUMNS {
                // SAFETY: the entry lies in the slab.
                let factor = unsafe { *right.add(offset + j * ACROSS) };
                for i in 0..ROWS {
                    sums[i][j] = strip[i].mul_add(factor, sums[i][j]);
                }
            }
        }
    }
}
