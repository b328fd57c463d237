//! Moves part of an aligned line between shared memory and registers, in the widest accesses.

use crate::geometry::CHUNK_BYTES;
use core::ops::Range;
use core::simd::{u32x2, u32x4 as Chunk};

/// Copies the entries `part` of a line into registers. All but the address are constants.
///
/// # Safety
/// `line` is aligned for chunks, and has those entries.
#[inline(always)]
pub unsafe fn read_line<T: Copy, const N: usize>(
    line: *const T,
    registers: &mut [T; N],
    part: Range<usize>,
) {
    for j in 0..N {
        let (from, to) = (line.wrapping_add(j), &raw mut *registers);
        let to = to.cast::<T>().wrapping_add(j);
        // SAFETY: the piece is aligned in memory, and within both sides.
        unsafe {
            match piece_bytes::<T>(j, part.start..part.end.min(N)) {
                0 => {}
                bytes if bytes == size_of::<T>() => *to = *from,
                CHUNK_BYTES => to.cast::<Chunk>().write_unaligned(*from.cast()),
                _ => to.cast::<u32x2>().write_unaligned(*from.cast()),
            }
        }
    }
}

/// The reverse of [`read_line`].
///
/// # Safety
/// As for [`read_line`].
#[inline(always)]
pub unsafe fn write_line<T: Copy, const N: usize>(
    line: *mut T,
    registers: &[T; N],
    part: Range<usize>,
) {
    for j in 0..N {
        let (from, to) = (registers.as_ptr().wrapping_add(j), line.wrapping_add(j));
        // SAFETY: the piece is aligned in memory, and within both sides.
        unsafe {
            match piece_bytes::<T>(j, part.start..part.end.min(N)) {
                0 => {}
                bytes if bytes == size_of::<T>() => *to = *from,
                CHUNK_BYTES => *to.cast() = from.cast::<Chunk>().read_unaligned(),
                _ => *to.cast() = from.cast::<u32x2>().read_unaligned(),
            }
        }
    }
}

/// The bytes of the access that starts at entry `j`, when the widest aligned ones cover `part`.
#[inline(always)]
fn piece_bytes<T>(j: usize, part: Range<usize>) -> usize {
    let fits = |len: usize| part.start <= j - j % len && j - j % len + len <= part.end;
    let len = match CHUNK_BYTES / size_of::<T>() {
        len if fits(len) => len,
        len if fits(len / 2) => len / 2,
        _ => 1,
    };
    if j.is_multiple_of(len) && fits(len) { len * size_of::<T>() } else { 0 }
}
