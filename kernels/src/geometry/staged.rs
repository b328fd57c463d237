//! The kernels up to n = 32, whose blocks move their matrices' records through shared memory.

use super::{CHUNK_BYTES, MOST_SHARED_BYTES, Tiling};
use batchmat_math::careful::Definite;
use batchmat_math::op::{Algorithm, Op, Problem};
use batchmat_math::operand::{List, OUTPUT, Order};

/// How the threads of a block hold their matrices in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The columns in registers: n, rounded up to the size class.
    pub width: usize,
    /// The least n of the class.
    pub least: usize,
    /// The lanes that share a matrix.
    pub lanes: usize,
    /// The threads of a block.
    pub threads: usize,
    /// The bytes of an element.
    pub element_bytes: usize,
}

/// The vectors of shared memory through which the lanes of a group talk.
pub const NOTES: usize = 4;

impl Shape {
    /// A thread for each n x n matrix.
    #[inline(always)]
    pub const fn thread(n: usize, element_bytes: usize) -> Self {
        let threads = match n * n * element_bytes {
            ..=16 => 256,
            17..=128 => 128,
            _ => 64,
        };
        Self { width: n, least: n, lanes: 1, threads, element_bytes }
    }

    /// The same in small blocks, which leave each thread room for long records.
    #[inline(always)]
    pub const fn roomy_thread(n: usize, element_bytes: usize) -> Self {
        Self { threads: if n <= 2 { 128 } else { 32 }, ..Self::thread(n, element_bytes) }
    }

    /// Several lanes for each n x n matrix, up to 32.
    #[inline(always)]
    pub const fn warp(n: usize, element_bytes: usize, algorithm: Algorithm) -> Self {
        // Each class is a kernel to build, so they are short only where padding would set the pace.
        let class_len = match (algorithm, n) {
            (Algorithm::Cholesky, ..=16) => 4,
            (Algorithm::Cholesky, _) => 8,
            (_, 5..=16) | (Algorithm::GaussJordan, 25..) | (Algorithm::Lu, 25..=28) => 2,
            _ => 4,
        };
        let width = n.next_multiple_of(class_len);
        // Each step costs a warp the same exchanges, so it holds as many matrices as registers allow.
        let lanes = match (element_bytes, width) {
            // Beside its rows, a lane holds a whole column.
            (8, 16) if matches!(algorithm, Algorithm::Cholesky) => 8,
            (8, 24) if matches!(algorithm, Algorithm::Cholesky) => 16,
            (8, 32) if matches!(algorithm, Algorithm::Cholesky) => 32,
            (4, 6..=12) | (_, 6..=10) => 2,
            (4, ..=20) | (_, ..=16) => 4,
            (4, _) | (_, ..=24) => 8,
            _ => 16,
        };
        Self { width, least: width + 1 - class_len, lanes, threads: 32, element_bytes }
    }

    /// The rows that each lane holds.
    #[inline(always)]
    pub const fn rows(self) -> usize {
        self.width.div_ceil(self.lanes)
    }

    /// The matrices that a block works on at a time.
    #[inline(always)]
    pub const fn matrices(self) -> usize {
        self.threads / self.lanes
    }

    /// The elements of a chunk.
    #[inline(always)]
    pub const fn chunk(self) -> usize {
        CHUNK_BYTES / self.element_bytes
    }

    /// The distance between rows that fill the class. The lanes' rows then start in different banks.
    #[inline(always)]
    pub const fn padded_pitch(self) -> usize {
        if self.lanes == 1 { self.width } else { odd_multiple(self.width, self.chunk()) }
    }

    /// The distance in shared memory between the rows of an operand's n x n matrix.
    #[inline(always)]
    pub const fn pitch(self, n: usize) -> usize {
        if self.is_aligned(n) { self.padded_pitch() } else { n }
    }

    /// Whether rows of n fill the class and are whole chunks.
    #[inline(always)]
    pub const fn is_aligned(self, n: usize) -> bool {
        n == self.width && self.width.is_multiple_of(self.chunk())
    }

    /// The elements of each note.
    #[inline(always)]
    pub const fn note_len(self) -> usize {
        (self.lanes * self.rows()).next_multiple_of(self.chunk())
    }

    /// The distance between the groups' own `len` elements, at which their lanes' neighbouring
    /// accesses fall in different banks.
    #[inline(always)]
    const fn spaced(self, len: usize) -> usize {
        odd_multiple(len, if self.lanes > self.chunk() { self.lanes } else { self.chunk() })
    }

    /// The distance between the groups' notes.
    #[inline(always)]
    pub const fn notes_stride(self) -> usize {
        if self.lanes == 1 { 0 } else { self.spaced(NOTES * self.note_len()) }
    }

    /// The start of a group's LU factors, whose rows have the padded pitch.
    ///
    /// Its bank is the group's number with the bits reversed. Two, four or eight neighbours are then
    /// spread evenly, which suits reads of each lane's row as well as those of one row for all.
    #[inline(always)]
    const fn factors_start(self, group: usize) -> usize {
        let (chunks, bank) =
            (self.width * self.padded_pitch() / self.chunk(), (0x7351_6240 >> (group % 8 * 4)) & 7);
        (group * (chunks + 7).next_multiple_of(8) + bank as usize) * self.chunk()
    }

    /// The elements of all the groups' LU factors.
    #[inline(always)]
    const fn factors_len(self) -> usize {
        self.factors_start(self.matrices())
    }
}

#[inline(always)]
const fn odd_multiple(least: usize, unit: usize) -> usize {
    (least.div_ceil(unit) | 1) * unit
}

/// The chunks that are left free among an operand's records in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Padding {
    /// The `reciprocal` of the chunks in a row if one follows each row, and else zero.
    pub per_row: u32,
    /// The same for the chunks in a record, which `gap` follow.
    pub per_record: u32,
    /// The chunks after each record.
    pub gap: u32,
}

/// What divides a block's chunk indices by `divisor`, as the high word of a product.
#[inline(always)]
const fn reciprocal(divisor: usize) -> u32 {
    (u32::MAX / divisor as u32).wrapping_add(1)
}

/// Where an operand's records lie in shared memory, in elements.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Slots {
    /// The start of the first.
    pub first: u32,
    /// The length of each in global memory, or zero if they stay there.
    pub len: u32,
    /// The distance between them.
    pub stride: u32,
    /// What makes that distance.
    pub padding: Padding,
}

impl Slots {
    /// For records of `len` elements, which may be aligned `rows` that an algorithm reads.
    #[inline(always)]
    pub const fn new(shape: Shape, first: usize, len: usize, rows: Option<Algorithm>) -> Self {
        let (chunk, pitch) = (shape.chunk(), shape.padded_pitch());
        let pads_rows = rows.is_some() && pitch > shape.width;
        let own = if pads_rows { len / shape.width * pitch } else { len };
        // Records of an odd number of chunks spread over the banks as they are.
        let has_gap = len.is_multiple_of(2 * chunk) && len > 0;
        let stride = match rows {
            _ if !has_gap => own,
            // Groups that read only whole rows meet only where a quarter of a warp has several.
            Some(Algorithm::GaussJordan | Algorithm::Lu) if shape.lanes >= 8 => own,
            Some(Algorithm::GaussJordan | Algorithm::Lu) => odd_multiple(own, shape.lanes * chunk),
            _ => shape.spaced(own),
        };
        let gap = stride - own;
        let padding = Padding {
            per_row: if pads_rows { reciprocal(shape.width / chunk) } else { 0 },
            per_record: if gap > 0 { reciprocal(len / chunk) } else { 0 },
            gap: (gap / chunk) as u32,
        };
        Self { first: first as u32, len: len as u32, stride: stride as u32, padding }
    }

    /// The same records, which are whole chunks, each at the start of one of the `wider` slots.
    #[inline(always)]
    const fn spaced_as(self, wider: Self, shape: Shape) -> Self {
        let gap = self.padding.gap + (wider.stride - self.stride) / shape.chunk() as u32;
        let padding = Padding {
            per_record: reciprocal(self.len as usize / shape.chunk()),
            gap,
            ..self.padding
        };
        Self { stride: wider.stride, padding, ..self }
    }

    #[inline(always)]
    pub(super) const fn end(self, shape: Shape) -> usize {
        (self.first as usize + shape.matrices() * self.stride as usize)
            .next_multiple_of(shape.chunk())
    }
}

/// The plan of a block's shared memory, which starts with the groups' notes. It is a kernel's parameter.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Staging {
    /// Those of each operand. The output's may be an input's.
    pub slots: List<Slots>,
    /// The start of the groups' LU factors.
    factors: u32,
    /// The distance between those if they lie within stored factors, and else zero.
    factors_stride: u32,
    /// The elements of it all.
    pub len: u32,
    /// How many matrices after its own a block prefetches, or zero if it does not.
    pub ahead: u32,
}

impl Staging {
    /// The plan for `problem`, if its records fit.
    pub fn fitting(problem: Problem, shape: Shape) -> Option<Self> {
        let fits = |staging: &Self| staging.tiling(shape).shared_bytes <= MOST_SHARED_BYTES;
        let is_short = problem.operands().iter().all(|operand| operand.stride <= MOST_SHARED_BYTES);
        let whole = is_short.then(|| Self::new(problem, shape)).filter(fits);
        match problem.op {
            // Lanes can leave the right-hand sides and the solutions where they are.
            op if op.solves() && shape.lanes > 1 => {
                whole.or(Some(Self::with_len_of_second(problem, shape, 0)))
            }
            _ => whole,
        }
    }

    /// The plan with every operand of `problem` in shared memory.
    #[inline(always)]
    pub const fn new(problem: Problem, shape: Shape) -> Self {
        Self::with_len_of_second(problem, shape, problem.operands()[1].stride)
    }

    #[inline(always)]
    const fn with_len_of_second(problem: Problem, shape: Shape, len: usize) -> Self {
        let ([a, b, c, x], op) = (problem.operands(), problem.op);
        let pads =
            shape.is_aligned(problem.n as usize) && !matches!(op.algorithm(), Algorithm::Cholesky);
        let rows = if pads { Some(op.algorithm()) } else { None };
        let notes = shape.matrices() * shape.notes_stride();
        let first = Slots::new(
            shape,
            notes,
            a.stride,
            if matches!(a.order, Order::Rows) { rows } else { None },
        );
        let is_square = matches!(op, Op::Similarity { .. }) && !matches!(b.order, Order::Packed);
        let second = Slots::new(shape, first.end(shape), len, if is_square { rows } else { None });
        let third = Slots::new(shape, second.end(shape), c.stride, None);

        let is_solve = op.solves();
        let has_factors = shape.lanes > 1 && matches!(op.algorithm(), Algorithm::Lu);
        if has_factors && rows.is_some() && matches!(op, Op::Factor) {
            let stored = Slots::new(shape, notes, x.stride, rows);
            return Self::within_stored(
                shape,
                [first.spaced_as(stored, shape), second, third, stored],
            );
        }
        if has_factors && rows.is_some() && matches!(op, Op::SolveFactored { .. }) {
            return Self::within_stored(shape, [first, second, third, second]);
        }

        // Only a solve needs its input after it has factored it.
        let factors = if is_solve { second.end(shape) } else { notes };
        let end = factors + if has_factors { shape.factors_len() } else { 0 };
        let end = if end > third.end(shape) { end } else { third.end(shape) };
        let output = match op {
            Op::Invert | Op::InvertSymmetric { .. } => first,
            Op::Cholesky { wanted: Definite::Lower | Definite::Inverse { .. }, .. }
                if a.stride == x.stride =>
            {
                first
            }
            _ if is_solve => second,
            _ => Slots::new(shape, end, x.stride, None),
        };
        let len = if end > output.end(shape) { end } else { output.end(shape) };
        Self {
            slots: [first, second, third, output],
            factors: factors as u32,
            factors_stride: 0,
            len: len as u32,
            ahead: 0,
        }
    }

    /// Aligned stored factors hold the matrix and its factors just as the lanes do, so they work there.
    #[inline(always)]
    const fn within_stored(shape: Shape, slots: List<Slots>) -> Self {
        let factors = slots[0].first + (shape.width * shape.padded_pitch()) as u32;
        Self {
            slots,
            factors,
            factors_stride: slots[0].stride,
            len: slots[OUTPUT].end(shape) as u32,
            ahead: 0,
        }
    }

    /// The start of a group's LU factors.
    #[inline(always)]
    pub const fn factors_start(self, shape: Shape, group: usize) -> usize {
        let own = group as u32 * self.factors_stride;
        (self.factors
            + if self.factors_stride == 0 { shape.factors_start(group) as u32 } else { own })
            as usize
    }

    /// The same for a launch of `tiling` on a GPU with these `multiprocessors`, with a lead in which
    /// memory can answer and which takes little of the cache.
    pub fn prefetching(self, tiling: Tiling, element_bytes: usize, multiprocessors: usize) -> Self {
        let bytes =
            self.slots[..OUTPUT].iter().map(|it| it.len as usize).sum::<usize>() * element_bytes;
        Self { ahead: tiling.lead(bytes, multiprocessors), ..self }
    }

    /// The launch.
    pub const fn tiling(self, shape: Shape) -> Tiling {
        let shared_bytes = self.len as usize * shape.element_bytes;
        Tiling { threads: shape.threads, matrices: shape.matrices(), shared_bytes }
    }
}
