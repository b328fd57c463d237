//! Runs a user's function with an item in each thread.

use crate::geometry::map::{Call, Layout};
use crate::intrinsics::thread::{self, fresh_rank};
use crate::intrinsics::{hint, shared};
use crate::outcome::report;
use crate::stage::{Expected, Form, Stage, prefetch};
use batchmat_math::map::{self, MOST_OPERANDS, Map, Records};
use batchmat_math::{Real, Status, for_each_operand};

/// The most chunks of a record whose accesses are written out.
const MOST_WRITTEN_OUT: usize = 40;

/// # Safety
/// The launch is that of the [`Layout::call`], with a block for each span of the items. The arrays have the
/// records of `F`, and `errors` may be null.
#[inline(always)]
pub unsafe fn run<F: Map, T: Real>(
    arrays: Records<T>,
    statuses: *mut Status,
    errors: *mut f32,
    call: Call,
) {
    let Layout { shape, slots, signature } = const { Layout::of::<F>(size_of::<T>()) };
    assert!(call.signature == signature);
    let memory = shared::dynamic_shared_mem::<T>();
    let is_shared = |o: usize| call.shared >> o & 1 == 1;
    let stage = #[inline(always)]
    |o: usize| {
        let chunks = (slots[o].len as usize).div_ceil(shape.chunk());
        let form = (chunks <= MOST_WRITTEN_OUT).then_some(Form::of(slots[o]));
        let expected = Expected { forms: [form, None], in_flight: chunks.min(4) };
        let shared = memory.wrapping_add(call.starts[o] as usize * shape.chunk());
        Stage { shared, slots: slots[o], expected, shape }
    };
    // Found anew for the stores, as an item may leave no room for it.
    let span = || {
        let first = hint::opaque(thread::block_idx_x() as usize) * shape.threads;
        (first, (call.count - first).min(shape.threads) as u32 as usize)
    };

    let (first, items) = span();
    let later = first + call.ahead as usize;
    for_each_operand!(F::RECORDS, |o, record| {
        if record.is_read && slots[o].len > 0 {
            let is_shared = !record.is_written && is_shared(o);
            let (start, items) = if is_shared { (0, 1) } else { (first * record.len, items) };
            // SAFETY: the span is within the batch, and the whole block is here.
            unsafe { stage(o).load(arrays[o].add(start), items) };
            if !is_shared && later + shape.threads <= call.count {
                let elements = (shape.threads * record.len) as u32;
                prefetch(
                    arrays[o].wrapping_add(later * record.len),
                    elements,
                    shape.threads as u32,
                );
            }
        }
    });
    // SAFETY: the whole block is here.
    unsafe { thread::sync_threads() };

    let rank = fresh_rank();
    if rank < items {
        let mut records = [core::ptr::null_mut(); MOST_OPERANDS];
        for_each_operand!(F::RECORDS, |o, record| {
            let own = |index: usize| if !record.is_written && is_shared(o) { 0 } else { index };
            records[o] = match slots[o].len {
                0 if record.len > 0 => arrays[o].wrapping_add(own(first + rank) * record.len),
                _ => stage(o).record(own(rank)),
            };
        });
        // SAFETY: the records and the outcome's places are this thread's.
        unsafe {
            let outcome = map::run::<F, T>(&records, call.limit);
            report(outcome, span().0 + fresh_rank(), statuses, errors);
        }
    }

    // SAFETY: the whole block is here.
    unsafe { thread::sync_threads() };
    let (first, items) = span();
    for_each_operand!(F::RECORDS, |o, record| {
        if record.is_written && slots[o].len > 0 {
            // SAFETY: as for the loads.
            unsafe { stage(o).store(arrays[o].add(first * record.len), items) };
        }
    });
}
