//! The shapes of launches and of shared memory, which the host and the kernels must agree on.

use batchmat_math::op::{Algorithm, Op, Problem};
use batchmat_math::tile::Workspace;

/// The widest access to memory, in bytes.
pub const CHUNK_BYTES: usize = 16;

/// How a kernel divides a batch among blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tiling {
    /// The threads of a block.
    pub threads: usize,
    /// The matrices that a block works on at a time.
    pub matrices: usize,
    /// The shared memory of a block.
    pub shared_bytes: usize,
}

/// The distance in shared memory between records of `len` elements of `element_bytes`.
///
/// Records of whole chunks are an odd number of chunks apart, so that threads that each read
/// their own record use different banks.
pub const fn record_stride(len: usize, element_bytes: usize) -> usize {
    let chunk = CHUNK_BYTES / element_bytes;
    if len.is_multiple_of(chunk) { ((len / chunk) | 1) * chunk } else { len }
}

/// The tiling of a kernel that gives each thread one record of `len` elements.
pub const fn thread_tiling(len: usize, element_bytes: usize) -> Tiling {
    let record_bytes = record_stride(len, element_bytes) * element_bytes;
    let threads = if record_bytes <= 128 { 128 } else { 64 };
    Tiling { threads, matrices: threads, shared_bytes: threads * record_bytes }
}

/// The tiling of a structure of arrays, which needs no shared memory.
pub const SOA_TILING: Tiling = Tiling { threads: 128, matrices: 128, shared_bytes: 0 };

/// How a group of lanes holds a matrix in the `warp` strategy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WarpShape {
    /// The number of columns in registers: n, rounded up to the size class.
    pub width: usize,
    /// The lanes that share a matrix.
    pub lanes: usize,
}

impl WarpShape {
    /// The shape for n from 1 to 32.
    pub const fn new(n: usize, element_bytes: usize) -> Self {
        let width = n.next_multiple_of(4);
        let lanes = match width {
            ..=12 => 4,
            // Fewer lanes share out the pivot search better, and f32 has the registers for it.
            16 if element_bytes == size_of::<f32>() => 4,
            13..=24 => 8,
            _ => 16,
        };
        Self { width, lanes }
    }

    /// The rows that each lane holds.
    pub const fn rows(self) -> usize {
        self.width.div_ceil(self.lanes)
    }

    /// The elements of shared memory through which one group talks.
    pub const fn notes_len(self, element_bytes: usize) -> usize {
        record_stride(5 * self.width, element_bytes)
    }

    /// The tiling for n x n matrices. Each block's span starts on a 32-byte sector if the batch does.
    pub const fn tiling(self, n: usize, element_bytes: usize) -> Tiling {
        let threads = if self.lanes * 32 / element_bytes > 64 { 128 } else { 64 };
        let matrices = threads / self.lanes;
        let elements = n * record_stride(n, element_bytes) + self.notes_len(element_bytes);
        Tiling { threads, matrices, shared_bytes: matrices * elements * element_bytes }
    }
}

/// The largest n at which a thread factors a matrix without running out of registers.
pub const fn largest_in_registers(element_bytes: usize) -> usize {
    if element_bytes == size_of::<f32>() { 8 } else { 6 }
}

/// The elements of shared memory that a thread needs beside its records.
pub const fn thread_scratch_len(problem: Problem) -> usize {
    if matches!(problem.op, Op::Similarity { .. }) { problem.n as usize | 1 } else { 0 }
}

/// The tiling that gives each thread a matrix of `problem`, if that is small enough.
pub fn staged_tiling(problem: Problem, element_bytes: usize) -> Option<Tiling> {
    let fits = problem.op.algorithm() == Algorithm::Product
        || problem.n as usize <= largest_in_registers(element_bytes);
    let records = problem.operands().map(|operand| record_stride(operand.stride, element_bytes));
    let bytes = (records.iter().sum::<usize>() + thread_scratch_len(problem)) * element_bytes;
    let threads = match bytes {
        ..=192 => 128,
        193..=384 => 64,
        _ => 32,
    };
    (fits && bytes <= 1024).then_some(Tiling {
        threads,
        matrices: threads,
        shared_bytes: threads * bytes,
    })
}

/// The distance between the rows of a subwarp's matrix: odd, so that a column spans the banks.
pub const fn workspace_stride(n: usize) -> usize {
    n | 1
}

/// The elements of a subwarp's workspace for n x n matrices.
pub const fn workspace_len(n: usize) -> usize {
    n * (workspace_stride(n) + Workspace::<(), ()>::VECTORS)
}

/// The elements of shared memory that a subwarp needs for `problem`.
pub const fn subwarp_memory_len(problem: Problem) -> usize {
    match problem.op.algorithm() {
        Algorithm::Product => problem.n as usize,
        _ => workspace_len(problem.n as usize),
    }
}

/// The lanes that share a matrix of `problem`.
#[inline(always)]
pub const fn subwarp_workers(problem: Problem) -> usize {
    match problem.n {
        _ if matches!(problem.op, Op::Multiply { .. }) => 32,
        ..=8 => 8,
        9..=16 => 16,
        _ => 32,
    }
}

/// The tiling that gives each matrix of `problem` a subwarp.
pub const fn subwarp_tiling(problem: Problem, element_bytes: usize) -> Tiling {
    let (threads, each) = (64, subwarp_memory_len(problem) * element_bytes);
    let matrices = threads / subwarp_workers(problem);
    Tiling { threads, matrices, shared_bytes: matrices * each }
}

/// The strategy `block` with the matrix in registers.
pub mod block {
    use super::{Tiling, workspace_stride};

    /// The largest n.
    pub const MOST_ROWS: usize = 128;
    /// The lanes of a warp, and the rows that pass through shared memory at a time.
    pub const LANES: usize = 32;
    /// The columns that a warp holds.
    pub const COLUMNS: usize = 16;

    /// What a block's threads tell each other. A strip of rows follows it in shared memory.
    #[repr(C, align(16))]
    pub struct Notes<T> {
        /// Each warp's part of the pivot row.
        pub lines: [[T; COLUMNS]; MOST_ROWS / COLUMNS],
        /// Those of an even step, and those of an odd one.
        pub multipliers: [[T; MOST_ROWS]; 2],
        /// The scale factor of each row.
        pub rows: [T; MOST_ROWS],
        /// The scale factor of each column.
        pub columns: [T; MOST_ROWS],
        /// The pivot of each step.
        pub pivots: [T; MOST_ROWS],
        /// The pivot row of each step.
        pub row_of_step: [u32; MOST_ROWS],
    }

    /// The rows in registers: n, rounded up to the size class.
    pub fn height(n: usize) -> usize {
        n.next_multiple_of(LANES).max(2 * LANES)
    }

    /// The tiling for n x n matrices.
    pub fn tiling(n: usize, element_bytes: usize) -> Tiling {
        let warps = n.div_ceil(COLUMNS);
        let single = element_bytes == size_of::<f32>();
        let notes = if single { size_of::<Notes<f32>>() } else { size_of::<Notes<f64>>() };
        // The strip also carries a column per warp.
        let strip = (LANES * workspace_stride(n)).max(warps * height(n));
        Tiling { threads: warps * LANES, matrices: 1, shared_bytes: notes + strip * element_bytes }
    }
}

/// A block that works on one matrix of any size in memory.
pub mod blocked {
    use super::{Tiling, gemm, workspace_len};

    /// The threads of a block.
    pub const THREADS: usize = gemm::THREADS;
    /// The most blocks that get scratch memory: a few for each multiprocessor of a large GPU.
    pub const MOST_WITH_SCRATCH: usize = 512;
    /// The elements of shared memory between gemm's and the matrix.
    pub const EXCHANGE_LEN: usize = 8;
    /// The shared memory that a block may have on every supported GPU.
    const SHARED_BYTES: usize = 64 << 10;

    /// The steps that are applied to the matrix in one product.
    #[inline(always)]
    pub const fn panel_width(n: usize) -> usize {
        if n <= 128 { gemm::DEPTH } else { 2 * gemm::DEPTH }
    }

    /// The elements of a block's workspace and its two panels.
    #[inline(always)]
    pub const fn memory_len(n: usize) -> usize {
        workspace_len(n) + 2 * panel_width(n) * n
    }

    /// The tiling for n x n matrices, and the bytes of scratch memory that each block needs.
    pub const fn tiling(n: usize, element_bytes: usize) -> (Tiling, usize) {
        let fixed = (gemm::SHARED_LEN + EXCHANGE_LEN) * element_bytes;
        let own = memory_len(n) * element_bytes;
        let (shared_bytes, scratch_bytes) =
            if fixed + own <= SHARED_BYTES { (fixed + own, 0) } else { (fixed, own) };
        (Tiling { threads: THREADS, matrices: 1, shared_bytes }, scratch_bytes)
    }
}

/// The second launch.
pub mod careful {
    use batchmat_math::careful::room_len;

    /// The threads of a block that shares a matrix above 32.
    pub const THREADS: usize = 128;
    /// The statuses that a warp reads at a time.
    pub const SCANNED: usize = 32 * super::CHUNK_BYTES;

    /// The lanes that share an n x n matrix up to 32.
    #[inline(always)]
    pub const fn workers(n: usize) -> usize {
        (n as u32).next_power_of_two() as usize
    }

    /// The shared memory of a warp whose groups take such matrices.
    pub const fn shared_bytes(n: usize) -> usize {
        32 / workers(n) * room_len(n, 1) * size_of::<f64>()
    }
}

/// The copy between matrices of mixed sizes and groups of one size.
pub mod regroup {
    /// The threads that share a matrix.
    pub const LANES: usize = 16;

    /// A matrix's first element and its length, and then its first element and index in the groups.
    pub type Place = [usize; 4];
}

/// The tiled product.
pub mod gemm {
    /// The threads of a block.
    pub const THREADS: usize = 128;
    /// The rows and the columns of the result that a block computes at a time.
    pub const TILE: usize = 64;
    /// The columns of `a`, and the rows of `b`, in shared memory at a time.
    pub const DEPTH: usize = 16;
    /// The distance between those. The padding spreads a transposing copy over the banks.
    pub const PITCH: usize = TILE + 4;
    /// The elements of shared memory.
    pub const SHARED_LEN: usize = 2 * DEPTH * PITCH;
}

/// The Fourier transform in shared memory.
pub mod fourier {
    /// The threads of a block.
    pub const THREADS: usize = 256;
    /// The base-2 logarithm of the complex numbers that a block holds at a time.
    pub const TILE_BITS: u32 = 11;
    /// The real elements of shared memory.
    pub const SHARED_LEN: usize = 2 * padded(1 << TILE_BITS);

    /// Where a number of the tile lies. The gaps spread a bit-reversing copy over the banks.
    pub const fn padded(index: usize) -> usize {
        index + index / 64
    }
}
