//! Moves records between global and shared memory in the widest accesses.

use crate::geometry::CHUNK_BYTES;
use crate::geometry::staged::{Padding, Shape, Slots};
use crate::intrinsics::hint;
use crate::intrinsics::thread::fresh_rank;
use core::arch::asm;
use core::mem::MaybeUninit;
use core::simd::u32x4 as Chunk;

/// A line of the caches.
const LINE_BYTES: u32 = 128;
/// The most loads that a thread issues before it waits. They take the registers that the matrix will.
const MOST_IN_FLIGHT: usize = 20;

/// Records whose accesses a kernel writes out: the ends of their range of lengths, and their padding.
#[derive(Clone, Copy)]
pub struct Form {
    pub least: usize,
    pub most: usize,
    pub padding: Padding,
}

impl Form {
    /// That of these records alone.
    #[inline(always)]
    pub fn of(Slots { len, padding, .. }: Slots) -> Self {
        Self { least: len as usize, most: len as usize, padding }
    }

    /// That of records which lie end to end.
    #[inline(always)]
    pub fn packed(least: usize, most: usize) -> Self {
        Self { least, most, padding: Padding { per_row: 0, per_record: 0, gap: 0 } }
    }
}

/// What a kernel expects of an operand when it is compiled.
#[derive(Clone, Copy)]
pub struct Expected {
    /// The forms that have code of their own.
    pub forms: [Option<Form>; 2],
    /// The chunks that a thread moves at a time in any other case, or zero without the operand.
    pub in_flight: usize,
}

impl Expected {
    /// Records of any form.
    #[inline(always)]
    pub fn any(in_flight: usize) -> Self {
        Self { forms: [None; 2], in_flight }
    }
}

/// Records that lie end to end in global memory, and in their slots in shared memory.
#[derive(Clone, Copy)]
pub struct Stage<T> {
    /// The block's shared memory.
    pub shared: *mut T,
    pub slots: Slots,
    pub expected: Expected,
    pub shape: Shape,
}

impl<T: Copy> Stage<T> {
    const PER_CHUNK: usize = CHUNK_BYTES / size_of::<T>();

    /// Record `index` in shared memory.
    #[inline(always)]
    pub fn record(self, index: usize) -> *mut T {
        self.shared.wrapping_add((self.slots.first + index as u32 * self.slots.stride) as usize)
    }

    /// Where chunk `index` of the global array goes, given a form or else the slots' own padding.
    #[inline(always)]
    fn place(self, form: Option<Form>, index: u32) -> *mut Chunk {
        let Padding { per_row, per_record, gap } =
            form.map_or(self.slots.padding, |form| form.padding);
        let divide = |reciprocal: u32| match form {
            Some(_) => ((u64::from(index) * u64::from(reciprocal)) >> 32) as u32,
            None => high_product(index, reciprocal),
        };
        let index = index + divide(per_row) + divide(per_record) * gap;
        self.record(0).cast::<Chunk>().wrapping_add(index as usize)
    }

    /// Calls `chunks` on runs of this thread's chunks of the first `records`, and `element` on its
    /// share of what is left, with its place: everything, if `global` is not aligned for chunks.
    #[inline(always)]
    fn divide(
        self,
        global: *const T,
        records: usize,
        chunks: impl Fn(Run),
        element: impl Fn(usize, *mut T),
    ) {
        let (Slots { len, padding, .. }, step) = (self.slots, self.shape.threads as u32);
        let (first, per_chunk) = (fresh_rank() as u32 % step, Self::PER_CHUNK as u32);
        let (elements, is_aligned) = (records as u32 * len, global.cast::<Chunk>().is_aligned());
        let end = if is_aligned { elements / per_chunk } else { 0 };
        let run = Run { first, step, len: self.expected.in_flight, certain: 1, end, form: None };
        let written_out = #[inline(always)]
        |form: Option<Form>| {
            let Some(form) = form else { return false };
            let is_whole = is_aligned && records == self.shape.matrices();
            let fits = is_whole
                && (form.least as u32..=form.most as u32).contains(&len)
                && form.padding == padding;
            if fits {
                let [least, most] = [form.least, form.most]
                    .map(|len| self.shape.matrices() * len / Self::PER_CHUNK);
                let (len, certain) = (most.div_ceil(step as usize), least / step as usize);
                let [one, other] = Run { len, certain, form: Some(form), ..run }.halves_if_long();
                chunks(one);
                chunks(other);
            }
            fits
        };
        if written_out(self.expected.forms[0]) || written_out(self.expected.forms[1]) {
            return;
        }
        let mut next = first;
        while next < end {
            chunks(Run { first: next, ..run });
            next += hint::opaque(run.len * step as usize) as u32;
        }
        let mut index = end * per_chunk + first;
        while index < elements {
            let place = self.place(None, index / per_chunk).cast::<T>();
            element(index as usize, place.wrapping_add((index % per_chunk) as usize));
            // Hidden, or the loop would be unrolled at a cost to every span.
            index = hint::opaque((index + step) as usize) as u32;
        }
    }

    /// Fills the first `records`. Neighbouring threads read neighbouring addresses.
    ///
    /// # Safety
    /// The whole block calls it, both sides hold the records, and no thread uses them meanwhile.
    #[inline(always)]
    pub unsafe fn load(self, global: *const T, records: usize) {
        let chunks = #[inline(always)]
        |run: Run| {
            let mut chunks = [MaybeUninit::<Chunk>::uninit(); MOST_IN_FLIGHT];
            let from = global.cast::<Chunk>().wrapping_add(run.first as usize);
            run.for_each(
                #[inline(always)]
                |turn, offset| {
                    // SAFETY: the chunk is aligned and within the records.
                    chunks[turn] = MaybeUninit::new(unsafe { *from.add(offset as usize) })
                },
            );
            run.for_each(
                // SAFETY: the same turn has read it, and its place is within the slots.
                #[inline(always)]
                |turn, offset| unsafe {
                    *self.place(run.form, run.first + offset) = chunks[turn].assume_init()
                },
            );
        };
        // SAFETY: the element is within the records.
        self.divide(global, records, chunks, |index, place| unsafe { *place = *global.add(index) });
    }

    /// Writes the first `records` back.
    ///
    /// # Safety
    /// As for [`Stage::load`].
    #[inline(always)]
    pub unsafe fn store(self, global: *mut T, records: usize) {
        let chunks = #[inline(always)]
        |run: Run| {
            let to = global.cast::<Chunk>().wrapping_add(run.first as usize);
            run.for_each(
                // SAFETY: the chunk is aligned on both sides and within the records.
                #[inline(always)]
                |_, offset| unsafe {
                    *to.add(offset as usize) = *self.place(run.form, run.first + offset)
                },
            );
        };
        // SAFETY: the element is within the records.
        self.divide(global, records, chunks, |index, place| unsafe { *global.add(index) = *place });
    }
}

/// The high word of a product in one instruction, where rustc would multiply 64 bits.
#[inline(always)]
fn high_product(one: u32, other: u32) -> u32 {
    let high;
    // SAFETY: it computes one register from others.
    unsafe {
        asm!("mul.hi.u32 {}, {}, {};", out(reg32) high, in(reg32) one, in(reg32) other, options(pure, nomem, nostack));
    }
    high
}

/// Up to `len` chunks, `step` apart, that come before `end`, as the first few are `certain` to.
#[derive(Clone, Copy)]
struct Run {
    first: u32,
    step: u32,
    len: usize,
    certain: usize,
    end: u32,
    form: Option<Form>,
}

impl Run {
    /// Two runs that each fit in the registers. The second may be empty.
    #[inline(always)]
    fn halves_if_long(self) -> [Self; 2] {
        assert!(self.len <= 2 * MOST_IN_FLIGHT);
        let len = if self.len > MOST_IN_FLIGHT { self.len.div_ceil(2) } else { self.len };
        let (first, certain) =
            (self.first + len as u32 * self.step, self.certain.saturating_sub(len));
        [Self { len, ..self }, Self { first, len: self.len - len, certain, ..self }]
    }

    /// Calls `visit` with the number of each chunk and its distance from the first.
    #[inline(always)]
    fn for_each(self, mut visit: impl FnMut(usize, u32)) {
        let left = self.end as i32 - self.first as i32;
        for turn in 0..MOST_IN_FLIGHT {
            if turn < self.len && (turn < self.certain || ((turn as u32 * self.step) as i32) < left)
            {
                visit(turn, turn as u32 * self.step);
            }
        }
    }
}

/// Has the level-2 cache fetch these `elements`, which the `threads` of the block share out.
#[inline(always)]
pub fn prefetch<T>(first: *const T, elements: u32, threads: u32) {
    let mut offset = fresh_rank() as u32 * LINE_BYTES;
    while offset < elements * size_of::<T>() as u32 {
        let address = first.wrapping_byte_add(offset as usize);
        // SAFETY: it is only a hint.
        unsafe { asm!("prefetch.L2 [{}];", in(reg64) address, options(nostack, readonly)) };
        offset += threads * LINE_BYTES;
    }
}
