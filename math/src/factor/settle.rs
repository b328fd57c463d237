//! The careful path of the matrix types: one cold function, with its loops rolled.

use super::Checked;
use crate::careful::{self, InPlace, MATRICES, Question, VECTORS};
use crate::group::Solo;
use crate::operand::Operand;
use crate::rules::{LIMIT, Outcome};
use crate::{Real, SMatrix};
use core::mem::MaybeUninit;

#[repr(C)]
struct Room<const N: usize>([[[f64; N]; N]; MATRICES], [[f64; N]; VECTORS]);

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
    // Only these copies have an address, so that the originals can stay in registers.
    let (mut a, mut b, mut value, mut room) = (*a, b, fast.value, MaybeUninit::<Room<N>>::uninit());
    let arrays = [(&raw mut a).cast::<T>(), (&raw mut b).cast(), (&raw mut value).cast()];
    // SAFETY: the arrays are as described, and the room is that of an N x N matrix.
    let outcome = unsafe {
        let mut records = InPlace::new(arrays, [Operand::general(N, N), shape, shape], 0);
        decide(
            N,
            question,
            size_of::<T>() == size_of::<f32>(),
            &mut records,
            room.as_mut_ptr().cast(),
        )
    };
    Checked { value, outcome: outcome.cast() }
}

/// # Safety
/// As for [`careful::decide`].
#[cold]
#[inline(never)]
unsafe fn decide(
    n: usize,
    question: Question,
    is_single: bool,
    records: &mut InPlace,
    room: *mut f64,
) -> Outcome<f64> {
    let n = crate::hint::opaque(n);
    // SAFETY: the caller's promise.
    unsafe { careful::decide((Solo, n), (question, LIMIT), is_single, records, room) }
}
