//! Sizes that may be constants, and scratch memory.

use crate::Entry;
use crate::tile::{Grid, Line};
use core::mem::MaybeUninit;

/// The largest constant size whose steps are written out.
const UNROLLED: usize = 8;

/// The number of an algorithm's steps.
pub trait Size: Copy {
    /// Whether the compiler knows it.
    const IS_FIXED: bool = false;

    /// The rows that a tall matrix is padded to with zeros, or 0 if it is not.
    const PADDED_ROWS: usize = 0;

    /// The Jacobi sweeps after which a matrix is flagged: several times what one needs.
    const MOST_SWEEPS: usize = 60;

    /// The number.
    fn get(self) -> usize;

    /// Calls `step` for 0 up to that.
    #[inline(always)]
    fn each(self, mut step: impl FnMut(usize)) {
        for k in 0..self.get() {
            step(k);
        }
    }

    /// Calls `visit` for each p and each later q.
    #[inline(always)]
    fn pairs(self, mut visit: impl FnMut(usize, usize)) {
        for p in 0..self.get() {
            for q in p + 1..self.get() {
                visit(p, q);
            }
        }
    }
}

impl Size for usize {
    #[inline(always)]
    fn get(self) -> usize {
        self
    }
}

/// A constant size. The loops inside its steps have constant bounds, so a small matrix stays in registers.
#[derive(Clone, Copy, Debug)]
pub struct Fixed<const N: usize, const PADDED_ROWS: usize = 0>;

impl<const N: usize, const ROWS: usize> Size for Fixed<N, ROWS> {
    const IS_FIXED: bool = true;
    const PADDED_ROWS: usize = ROWS;

    #[inline(always)]
    fn get(self) -> usize {
        N
    }

    #[inline(always)]
    fn each(self, mut step: impl FnMut(usize)) {
        macro_rules! unrolled {
            ($($k:literal)*) => {{ $(if const { $k < N } { step($k) })* }};
        }
        if const { N <= UNROLLED } { unrolled!(0 1 2 3 4 5 6 7) } else { N.each(step) }
    }

    #[inline(always)]
    fn pairs(self, mut visit: impl FnMut(usize, usize)) {
        macro_rules! unrolled {
            ($($p:literal $q:literal),*) => {{ $(if const { $q < N } { visit($p, $q) })* }};
        }
        if const { N <= 4 } { unrolled!(0 1, 0 2, 0 3, 1 2, 1 3, 2 3) } else { N.pairs(visit) }
    }
}

/// Memory that is handed out from the front.
#[derive(Clone, Copy, Debug)]
pub struct Room<V>(pub Line<V>);

/// At least the [`room_len`](super::Problem::room_len) of any operation on an M x N matrix.
pub type RoomOf<E, const M: usize, const N: usize> =
    MaybeUninit<([[[E; N]; M]; 2], [[E; M]; 4], [[E; N]; 4], [E; 2])>;

impl<V: Copy> Room<V> {
    /// That of a local variable, which must outlive its use.
    #[inline(always)]
    pub(crate) fn within<X>(memory: &mut MaybeUninit<X>) -> Self {
        // SAFETY: the algorithms keep to their room, and write what they read.
        Self(unsafe { Line::new(memory.as_mut_ptr().cast()) })
    }

    /// A vector.
    #[inline(always)]
    pub fn line<E: Entry<Part = V>>(&mut self, len: usize) -> Line<E> {
        let rest = self.0.from(len * E::PARTS);
        // SAFETY: an entry is its parts, and the room's owner vouches for what is taken.
        unsafe { Line::new(core::mem::replace(&mut self.0, rest).as_ptr().cast()) }
    }

    /// A matrix by columns, which the loops run down.
    #[inline(always)]
    pub fn grid<E: Entry<Part = V>>(&mut self, rows: usize, columns: usize) -> Grid<E> {
        self.line(rows * columns).grid(1, rows)
    }
}
