//! The kernel of a user's function: a thread for each item, whose records pass through shared memory.

use super::Tiling;
use super::staged::{Shape, Slots};
use batchmat_math::map::{MOST_OPERANDS, Map, Record};

/// The shared memory of a block that needs no leave.
const SHARED_BYTES: usize = 48 << 10;

/// What a function's kernel is compiled for.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The threads.
    pub shape: Shape,
    /// Those of each operand, from the start of shared memory. The longest may stay in global memory.
    pub slots: [Slots; MOST_OPERANDS],
    /// A hash of the function's name and records.
    pub signature: u64,
}

/// The last parameter of the kernel.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Call {
    /// The number of items.
    pub count: usize,
    /// That of the host's [`Layout`]. The kernel stops if its own differs.
    pub signature: u64,
    /// The error from which an item is not ok.
    pub limit: f32,
    /// A bit for each operand that has one record for all items.
    pub shared: u32,
    /// How many items after its own a block prefetches.
    pub ahead: u32,
    /// The chunk of shared memory at which each operand starts.
    pub starts: [u32; MOST_OPERANDS],
}

impl Layout {
    /// That of `F`, for elements of these bytes.
    pub const fn of<F: Map>(element_bytes: usize) -> Self {
        let mut shape = Shape { threads: 128, ..Shape::thread(1, element_bytes) };
        let (mut longest, mut signature) = (usize::MAX, element_bytes as u64);
        let slots = loop {
            let (mut slots, mut o) = ([Slots::new(shape, 0, 0, None); MOST_OPERANDS], 0);
            let (mut elements, mut found) = (0, 0);
            while o < F::RECORDS.len() {
                let len = F::RECORDS[o].len;
                if len < longest {
                    slots[o] = Slots::new(shape, 0, len, None);
                    elements += shape.threads * slots[o].stride as usize;
                    found = if len > found { len } else { found };
                }
                o += 1;
            }
            match shape.threads {
                _ if elements * element_bytes <= SHARED_BYTES => break slots,
                32 => longest = found,
                _ => shape.threads /= 2,
            }
        };
        let mut o = 0;
        while o < F::RECORDS.len() {
            let Record { len, is_written, .. } = F::RECORDS[o];
            signature = hash(signature, &(2 * len as u64 + is_written as u64).to_le_bytes());
            o += 1;
        }
        Self { shape, slots, signature: hash(signature, F::MODULE.as_bytes()) }
    }

    /// The parameter and the launch for `count` items, on a GPU with these `multiprocessors`.
    pub fn call(
        &self,
        count: usize,
        limit: f32,
        shared: u32,
        multiprocessors: usize,
    ) -> (Call, Tiling) {
        let Shape { threads, element_bytes, .. } = self.shape;
        let (mut starts, mut chunks, mut moved) = ([0; MOST_OPERANDS], 0, 0);
        for (o, slots) in self.slots.iter().enumerate() {
            let is_shared = shared >> o & 1 == 1;
            starts[o] = chunks as u32;
            chunks += (slots.stride as usize * if is_shared { 1 } else { threads })
                .div_ceil(self.shape.chunk());
            moved += if is_shared { 0 } else { slots.len as usize * element_bytes };
        }
        let tiling =
            Tiling { threads, matrices: threads, shared_bytes: chunks * super::CHUNK_BYTES };
        let ahead = tiling.lead(moved, multiprocessors);
        (Call { count, signature: self.signature, limit, shared, ahead, starts }, tiling)
    }
}

/// FNV-1a, which can run at compile time.
const fn hash(mut state: u64, mut bytes: &[u8]) -> u64 {
    while let [byte, rest @ ..] = bytes {
        (state, bytes) = ((state ^ *byte as u64).wrapping_mul(0x100_0000_01b3), rest);
    }
    state
}
