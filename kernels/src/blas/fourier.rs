//! Radix-2 passes in shared memory. A tile holds several short rows, or one piece of a long row.

use super::spread::locate;
use crate::geometry::fourier::{THREADS, TILE_BITS, padded};
use crate::intrinsics::{hint, thread};
use batchmat_math::Real;
use batchmat_math::blas::fourier::{Pass, Roots, reversed};
use batchmat_math::blas::{Array, Geometry};

/// Transforms rows that fit a tile. Longer ones must be bit-reversed, and get their first passes.
///
/// # Safety
/// `x` and `y` are the same or apart, and have one shape, with rows whose length is that of the
/// roots and a power of two. The launch is as `geometry::fourier` says.
#[inline(always)]
pub unsafe fn transform<T: Real>(roots: Roots, [x, y]: [Array; 2], _skip: Array) {
    let Geometry { count, rows, columns, .. } = y.geometry;
    let bits = columns.trailing_zeros().min(TILE_BITS);
    let (pieces_per_row, pieces_per_tile) = (columns >> bits, 1 << (TILE_BITS - bits));
    let pieces = count * rows * pieces_per_row;
    let (block, blocks) = (thread::block_idx_x() as usize, thread::grid_dim_x() as usize);
    let share = |len| thread::strided(thread::thread_idx_x() as usize..hint::opaque(len), THREADS);
    let tile = crate::intrinsics::shared::opaque_shared_mem::<[T; 2]>();
    let slot = |index: usize| tile.wrapping_add(padded(index));

    for first in thread::strided(block * pieces_per_tile..pieces, blocks * pieces_per_tile) {
        let held = pieces_per_tile.min(pieces - first);
        // The piece, the place in it and the address of the tile's entry number `index`, counted
        // in the order of the operand's memory.
        let entry = |operand: Array, index: usize| {
            let (piece, place) = if operand.geometry.by_columns() {
                (index & (pieces_per_tile - 1), index >> (TILE_BITS - bits))
            } else {
                (index >> bits, index & ((1 << bits) - 1))
            };
            (piece < held).then(|| {
                let [m, row, part] = locate(first + piece, rows, pieces_per_row);
                (piece << bits, place, operand.matrix::<[T; 2]>(m).at(row, (part << bits) + place))
            })
        };
        // SAFETY: the pieces are this block's. All its threads take every turn, and meet between
        // the rounds, in each of which an entry belongs to one thread.
        unsafe {
            for (start, place, from) in share(1 << TILE_BITS).filter_map(|i| entry(x, i)) {
                let place = if pieces_per_row == 1 { reversed(place, bits) } else { place };
                *slot(start + place) = *from;
            }
            thread::sync_threads();
            for level in 0..hint::opaque(bits as usize) as u32 {
                for pair in share((held << bits) / 2) {
                    Pass { roots, level }.butterfly(pair, slot);
                }
                thread::sync_threads();
            }
            for (start, place, to) in share(1 << TILE_BITS).filter_map(|i| entry(y, i)) {
                *to = *slot(start + place);
            }
            thread::sync_threads();
        }
    }
}
