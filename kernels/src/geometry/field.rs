//! The kernels of decompositions, least squares and complex operations: a thread for each matrix.

use super::staged::{Shape, Slots};
use super::{MOST_SHARED_BYTES, Tiling};
use batchmat_math::field::Problem;
use batchmat_math::operand::{List, OUTPUT};

/// The threads of a block of the careful launch.
pub const CAREFUL_THREADS: usize = 64;

/// The threads of the kernel of a constant size, or of any if that is 0.
#[inline(always)]
pub const fn shape(size: usize, real_bytes: usize) -> Shape {
    Shape { threads: if size == 0 { 32 } else { 64 }, ..Shape::thread(1, real_bytes) }
}

/// The plan of a block's shared memory, in real numbers. It is a kernel's parameter.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Staging {
    /// Those of each operand. The output's may be the first input's.
    pub slots: List<Slots>,
    /// The start of the threads' rooms.
    pub rooms: u32,
    /// The distance between them: odd, so that they span the banks.
    pub room_stride: u32,
}

impl Staging {
    /// The plan for a `problem` whose entries have so many `parts`, with rooms unless its size is `fixed`.
    #[inline(always)]
    pub fn new(problem: Problem, parts: usize, shape: Shape, is_fixed: bool) -> Self {
        let (lens, mut end) = (problem.record_lens(parts), 0);
        let mut slots = [Slots::new(shape, 0, lens[0], None); _];
        for o in 0..OUTPUT + 1 {
            if o < OUTPUT || !problem.kind.replaces_input() {
                slots[o] = Slots::new(shape, end, lens[o], None);
                end = slots[o].end(shape);
            }
        }
        let room_stride = if is_fixed { 0 } else { (problem.room_len() * parts) as u32 | 1 };
        Self { slots, rooms: end as u32, room_stride }
    }

    /// What a launch that works in global memory is given.
    pub fn none() -> Self {
        Self {
            slots: [Slots::new(shape(0, size_of::<f32>()), 0, 0, None); _],
            rooms: 0,
            room_stride: 0,
        }
    }

    /// The plan of [`Staging::new`] and its launch, if it fits.
    pub fn fitting(problem: Problem, parts: usize, real_bytes: usize) -> Option<(Self, Tiling)> {
        let (size, lens) = (problem.fixed_size(parts), problem.record_lens(parts));
        let (shape, is_short) =
            (shape(size, real_bytes), lens.iter().all(|&len| len < MOST_SHARED_BYTES));
        let staging = is_short.then(|| Self::new(problem, parts, shape, size > 0))?;
        let shared_bytes =
            (staging.rooms as usize + shape.threads * staging.room_stride as usize) * real_bytes;
        let tiling = Tiling { threads: shape.threads, matrices: shape.threads, shared_bytes };
        (shared_bytes <= MOST_SHARED_BYTES).then_some((staging, tiling))
    }
}
