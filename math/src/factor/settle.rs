//! The careful path of the matrix types: one cold function, with its loops rolled.

use super::Checked;
use crate::careful::{self, InPlace, MATRICES, Question, VECTORS};
use crate::element::dispatch;
use crate::group::Solo;
use crate::item::{numbers, numbers_mut};
use crate::operand::Operand;
use crate::rules::{LIMIT, Outcome};
use crate::{Item, Mask, Number, SMatrix};
use bytemuck::{cast_slice, cast_slice_mut};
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

/// The `fast` result, or the careful one where that is doubtful. `shape` describes `b` and the result
/// as far as `question` uses them.
#[inline(always)]
pub(super) fn settle<T: Number, R: Item<T>, B: Item<T>, const N: usize>(
    fast: Checked<R, T>,
    question: Question,
    (a, b): (&SMatrix<T, N, N>, B),
    shape: Operand,
) -> Checked<R, T> {
    if N == 0 {
        return Checked { outcome: Outcome::exact(), ..fast };
    }
    if !fast.outcome.is_doubtful().any() {
        return fast;
    }
    core::hint::cold_path();
    if const { size_of::<T>() > size_of::<T::Scalar>() } {
        return settle_lanes(fast, question, (*a, b), shape);
    }
    let mut frame = Frame { a: *a, b, value: fast.value, room: MaybeUninit::uninit() };
    let Outcome { code, error } = frame.decide(question, shape);
    Checked {
        value: frame.value,
        outcome: Outcome { code: T::splat(code), error: T::splat(error) },
    }
}

/// Takes the doubtful lanes in turn.
#[inline(never)]
fn settle_lanes<T: Number, R: Item<T>, B: Item<T>, const N: usize>(
    Checked { mut value, outcome }: Checked<R, T>,
    question: Question,
    (a, b): (SMatrix<T, N, N>, B),
    shape: Operand,
) -> Checked<R, T> {
    let lanes = size_of::<T>() / size_of::<T::Scalar>();
    let gather = |from: &[T], lane: usize, to: &mut [T]| {
        let from = cast_slice::<T, T::Scalar>(from).chunks_exact(lanes);
        from.zip(cast_slice_mut(to)).for_each(|(all, one)| *one = all[lane]);
    };
    let scatter = |from: &[T::Scalar], lane: usize, to: &mut [T]| {
        let to = cast_slice_mut::<T, T::Scalar>(to).chunks_exact_mut(lanes);
        to.zip(from).for_each(|(all, &one)| all[lane] = one);
    };
    let mut frame = Frame { a, b, value, room: MaybeUninit::uninit() };
    let mut parts = [outcome.code, outcome.error];
    for lane in 0..lanes {
        let code = cast_slice::<T, T::Scalar>(&parts)[lane];
        if (Outcome { code, error: code }).is_doubtful() {
            gather(a.as_slice(), lane, frame.a.as_mut_slice());
            gather(numbers(&b), lane, numbers_mut(&mut frame.b));
            gather(numbers(&value), lane, numbers_mut(&mut frame.value));
            let Outcome { code, error } = frame.decide(question, shape);
            scatter(cast_slice(numbers(&frame.value)), lane, numbers_mut(&mut value));
            scatter(&[code, error], lane, &mut parts);
        }
    }
    Checked { value, outcome: Outcome { code: parts[0], error: parts[1] } }
}

impl<T: Number, B: Item<T>, R: Item<T>, const N: usize> Frame<T, B, R, N> {
    /// Decides the one problem whose scalars lie at the start of each field.
    #[inline(always)]
    fn decide(&mut self, question: Question, shape: Operand) -> Outcome<T::Scalar> {
        let b = (&raw mut self.b).cast::<T::Scalar>();
        let arrays = [(&raw mut self.a).cast(), b, b, (&raw mut self.value).cast()];
        let is_single = size_of::<T::Scalar>() == size_of::<f32>();
        // SAFETY: the arrays are as described, and the room is that of an N x N matrix.
        let outcome = unsafe {
            let records = InPlace::new(arrays, [Operand::general(N, N), shape, shape, shape], 0);
            decide(N, is_single, &mut (question, records), (&raw mut self.room).cast())
        };
        outcome.cast()
    }
}

/// # Safety
/// As for [`careful::decide`].
#[cold]
#[inline(never)]
unsafe fn decide(
    n: usize,
    is_single: bool,
    (question, records): &mut (Question, InPlace),
    room: *mut f64,
) -> Outcome<f64> {
    let n = crate::hint::opaque(n);
    let problem = (*question, LIMIT);
    // SAFETY: the caller's promise.
    unsafe {
        dispatch!(f64, careful::decide::<f64, f64>((Solo, n), problem, is_single, records, room))
    }
}
