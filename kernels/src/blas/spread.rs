//! Gives the items of a routine to groups of lanes, in a grid of any size.

use crate::group::Subwarp;
use crate::intrinsics::thread;
use batchmat_math::Real;
use batchmat_math::blas::{Array, Routine};

/// The quotient and the remainder. A divisor of zero, which no launch has, counts as one.
#[inline(always)]
pub fn divide(dividend: usize, divisor: usize) -> (usize, usize) {
    let quotient = dividend / divisor.max(1);
    (quotient, dividend - quotient * divisor)
}

/// The matrix, the line and the place in that line of item number `index`.
#[inline(always)]
pub fn locate(index: usize, lines: usize, len: usize) -> [usize; 3] {
    let (line, place) = divide(index, len);
    let (matrix, line) = divide(line, lines);
    [matrix, line, place]
}

/// # Safety
/// The operands suit the routine, and the blocks are one-dimensional and of whole warps.
#[inline(always)]
pub unsafe fn spread<T: Real, const N: usize>(
    routine: impl Routine<N>,
    operands: [Array; N],
    skip: Array,
) {
    let items = routine.items(operands.map(|operand| operand.geometry));
    // SAFETY: a group's lanes have the same items.
    let (group, shift) = (unsafe { Subwarp::new(items.lanes) }, items.lanes.trailing_zeros());
    let [count, rows, columns] = items.extents;
    let (lines, len) = if items.by_columns { (columns, rows) } else { (rows, columns) };
    let threads = thread::grid_dim_x() as usize * thread::block_dim_x() as usize;
    // Adding with carries keeps divisions out of the loop.
    let step = locate(threads >> shift, lines, len);
    let [mut matrix, mut line, mut place] = locate(thread::index_1d() >> shift, lines, len);
    while matrix < count {
        let item = if items.by_columns { [matrix, place, line] } else { [matrix, line, place] };
        // SAFETY: each item comes to one group.
        unsafe {
            if !skip.skips(matrix) {
                routine.work::<T>(group, operands, item);
            }
        }
        (matrix, line, place) = (matrix + step[0], line + step[1], place + step[2]);
        if place >= len {
            (line, place) = (line + 1, place - len);
        }
        if line >= lines {
            (matrix, line) = (matrix + 1, line - lines);
        }
    }
}
