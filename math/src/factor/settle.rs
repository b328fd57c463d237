//! The careful path of the matrix types: one cold function, with its loops rolled.

use super::Checked;
use crate::careful::{self, InPlace, MATRICES, Question, VECTORS};
use crate::element::dispatch;
use crate::group::Solo;
use crate::item::{numbers, numbers_mut};
use crate::operand::{List, Operand};
use crate::rules::{LIMIT, Outcome};
use crate::{Item, Lanes, Mask, Number, SMatrix};
use bytemuck::{cast_slice, cast_slice_mut};
use core::mem::MaybeUninit;

/// All that has an address. It holds copies, so that the originals can stay in registers.
#[repr(C)]
struct Frame<A, B, R, Room> {
    a: A,
    b: B,
    value: R,
    room: MaybeUninit<Room>,
}

/// The careful room of a real N x N matrix.
pub(super) type Room<const N: usize> = ([[Column<N>; N]; MATRICES], [Column<N>; VECTORS]);

/// Room for N + 1 entries.
#[repr(C)]
pub(super) struct Column<const N: usize>([f64; N], f64);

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
    let is_single = size_of::<T::Scalar>() == size_of::<f32>();
    settle_by::<T, R, Room<N>>(
        fast,
        (a, b),
        // SAFETY: the arrays are as described, and the room is that of an N x N matrix.
        #[inline(always)]
        move |arrays, room| unsafe {
            let records = InPlace::new(arrays, [Operand::general(N, N), shape, shape, shape], 0);
            decide(N, is_single, &mut (question, records), room)
        },
    )
}

/// What decides one problem, from the scalars of A, of B twice and of the result, and from its room.
pub(super) trait Decide<T: Lanes>:
    Fn(List<*mut T::Scalar>, *mut f64) -> Outcome<f64>
{
}

impl<T: Lanes, F: Fn(List<*mut T::Scalar>, *mut f64) -> Outcome<f64>> Decide<T> for F {}

/// The `fast` result, or where that is doubtful the one that `decide` finds in a `Room`.
#[inline(always)]
pub(super) fn settle_by<T: Number, R: Item<T>, Room>(
    fast: Checked<R, T>,
    (a, b): (&impl Item<T>, impl Item<T>),
    decide: impl Decide<T>,
) -> Checked<R, T> {
    if !fast.outcome.is_doubtful().any() {
        return fast;
    }
    core::hint::cold_path();
    if const { size_of::<T>() > size_of::<T::Scalar>() } {
        return settle_lanes::<T, R, Room>(fast, (*a, b), decide);
    }
    let mut frame = Frame { a: *a, b, value: fast.value, room: MaybeUninit::<Room>::uninit() };
    let Outcome { code, error } = frame.decide::<T>(&decide);
    Checked {
        value: frame.value,
        outcome: Outcome { code: T::splat(code), error: T::splat(error) },
    }
}

/// Takes the doubtful lanes in turn.
#[inline(never)]
fn settle_lanes<T: Number, R: Item<T>, Room>(
    Checked { mut value, outcome }: Checked<R, T>,
    (a, b): (impl Item<T>, impl Item<T>),
    decide: impl Decide<T>,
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
    let mut frame = Frame { a, b, value, room: MaybeUninit::<Room>::uninit() };
    let mut parts = [outcome.code, outcome.error];
    for lane in 0..lanes {
        let code = cast_slice::<T, T::Scalar>(&parts)[lane];
        if (Outcome { code, error: code }).is_doubtful() {
            gather(numbers(&a), lane, numbers_mut(&mut frame.a));
            gather(numbers(&b), lane, numbers_mut(&mut frame.b));
            gather(numbers(&value), lane, numbers_mut(&mut frame.value));
            let Outcome { code, error } = frame.decide::<T>(&decide);
            scatter(cast_slice(numbers(&frame.value)), lane, numbers_mut(&mut value));
            scatter(&[code, error], lane, &mut parts);
        }
    }
    Checked { value, outcome: Outcome { code: parts[0], error: parts[1] } }
}

impl<A, B, R, Room> Frame<A, B, R, Room> {
    /// Decides the one problem whose scalars lie at the start of each field.
    #[inline(always)]
    fn decide<T: Lanes>(&mut self, decide: &impl Decide<T>) -> Outcome<T::Scalar> {
        let b = (&raw mut self.b).cast::<T::Scalar>();
        let arrays = [(&raw mut self.a).cast(), b, b, (&raw mut self.value).cast()];
        decide(arrays, (&raw mut self.room).cast()).cast()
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
