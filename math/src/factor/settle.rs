//! The careful path of the matrix types: one cold function, with its loops rolled.

use super::Checked;
use crate::careful::{self, InPlace, MATRICES, Question, VECTORS};
use crate::group::Solo;
use crate::operand::Operand;
use crate::rules::{LIMIT, Outcome};
use crate::{Real, SMatrix};
use core::mem::MaybeUninit;

/// All that has an address. It holds copies, so that the originals can stay in registers.
#[repr(C)]
struct Frame<T, B, R, const N: usize> {
    a: SMatrix<T, N, N>,
    b: B,
    value: R,
    room: MaybeUninit<([[Column<N>; N]; MATRICES], [Column<N>; VECTORS])>,
}

/// Room for N + 1 entries.
#[repr(C)]
struct Column<const N: usize>([f64; N], f64);

/// The `fast` result, or the careful one if that is doubtful. `b` and the result are plain arrays of
/// `T`, which `shape` describes as far as `question` uses them.
#[inline(always)]
pub(super) fn settle<T: Real, R: Copy, B: Copy, const N: usize>(
    fast: Checked<R, T>,
    question: Question,
    (a, b): (&SMatrix<T, N, N>, B),
    shape: Operand,
) -> Checked<R, T> {
    if N == 0 {
        return Checked { outcome: Outcome::exact(), ..fast };
    }
    if !fast.outcome.is_doubtful() {
        return fast;
    }
    core::hint::cold_path();
    let mut frame = Frame { a: *a, b, value: fast.value, room: MaybeUninit::uninit() };
    let arrays =
        [(&raw mut frame.a).cast::<T>(), (&raw mut frame.b).cast(), (&raw mut frame.value).cast()];
    // SAFETY: the arrays are as described, and the room is that of an N x N matrix.
    let outcome = unsafe {
        let mut records = InPlace::new(arrays, [Operand::general(N, N), shape, shape], 0);
        decide(
            N,
            question,
            size_of::<T>() == size_of::<f32>(),
            &mut records,
            (&raw mut frame.room).cast(),
        )
    };
    Checked { value: frame.value, outcome: outcome.cast() }
}

/// # Safety
/// As for [`careful::decide`].
#[cold]
#[inline(never)]
unsafe fn decide(
    n: usize,
    question: Question,
    is_single: bool,
    records: *mut InPlace,
    room: *mut f64,
) -> Outcome<f64> {
    let n = crate::hint::opaque(n);
    // SAFETY: the caller's promise.
    unsafe {
        careful::decide::<f64, f64>((Solo, n), (question, LIMIT), is_single, &mut *records, room)
    }
}
