//! The kernels of decompositions, least squares and complex operations: a thread for each matrix.

use super::staged::{Shape, Slots};
use super::{MOST_SHARED_BYTES, Tiling};
use batchmat_math::field::{Largest, Problem};
use batchmat_math::operand::{List, OUTPUT};

/// The threads of a block of the careful launch.
pub const CAREFUL_THREADS: usize = 64;

/// The fewest matrices that are worth a block's shared memory.
const FEWEST_STAGED: usize = 4;

/// The constant size of the kernel that takes a `problem`, or 0.
pub const fn fixed_size(problem: Problem, parts: usize, real_bytes: usize) -> usize {
    // The next inverses spill registers.
    let inverse = if real_bytes == size_of::<f32>() { 8 } else { 5 };
    let largest = Largest { inverse, definite_solve: 0, jacobi: 4, least_squares: 4, real_bytes };
    problem.fixed_size(parts, largest)
}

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
    /// The matrices of a block. Its other threads only help to move them.
    pub matrices: u32,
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
        Self { slots, matrices: shape.matrices() as u32, rooms: end as u32, room_stride }
    }

    /// What a launch that works in global memory is given.
    pub fn none() -> Self {
        Self {
            slots: [Slots::new(shape(0, size_of::<f32>()), 0, 0, None); _],
            matrices: 0,
            rooms: 0,
            room_stride: 0,
        }
    }

    /// The plan of [`Staging::new`] and its launch, if it fits.
    pub fn fitting(problem: Problem, parts: usize, real_bytes: usize) -> Option<(Self, Tiling)> {
        if problem.record_lens(parts).iter().any(|&len| len > MOST_SHARED_BYTES) {
            return None;
        }
        let size = fixed_size(problem, parts, real_bytes);
        let whole = shape(size, real_bytes);
        let shapes = (0..=(whole.threads / FEWEST_STAGED).ilog2())
            .map(|halvings| Shape { lanes: 1 << halvings, ..whole });
        let plan = |shape: Shape| {
            let (staging, matrices) =
                (Self::new(problem, parts, shape, size > 0), shape.matrices());
            let shared_bytes =
                (staging.rooms as usize + matrices * staging.room_stride as usize) * real_bytes;
            (staging, Tiling { threads: shape.threads, matrices, shared_bytes })
        };
        shapes.map(plan).find(|(_, tiling)| tiling.shared_bytes <= MOST_SHARED_BYTES)
    }
}
