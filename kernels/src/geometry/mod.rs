//! The shapes of launches and of shared memory, which the host and the kernels must agree on.

pub mod choice;
pub mod field;
pub mod map;
pub mod mixed;
pub mod staged;

use batchmat_math::tile::Workspace;

/// The widest access to memory, in bytes.
pub const CHUNK_BYTES: usize = 16;
/// The shared memory that a block may have on every supported GPU.
pub const MOST_SHARED_BYTES: usize = 64 << 10;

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

impl Tiling {
    /// How many matrices of these `bytes` ahead a block prefetches, on a GPU with these `multiprocessors`.
    fn lead(self, bytes: usize, multiprocessors: usize) -> u32 {
        /// About what a multiprocessor reads during the latency of memory.
        const LEAD_BYTES: usize = 16 << 10;
        ((multiprocessors * LEAD_BYTES).div_ceil(self.matrices * bytes.max(1)) * self.matrices)
            as u32
    }
}

/// The tiling of a structure of arrays, which needs no shared memory.
pub const SOA_TILING: Tiling = Tiling { threads: 128, matrices: 128, shared_bytes: 0 };

/// The distance between the rows of a matrix in memory: odd, so that a column spans the banks.
pub const fn workspace_stride(n: usize) -> usize {
    n | 1
}

/// The elements of a block's workspace for n x n matrices.
pub const fn workspace_len(n: usize) -> usize {
    n * (workspace_stride(n) + Workspace::<(), ()>::VECTORS)
}

/// A warp for each product whose records do not fit in shared memory.
pub mod wide_product {
    use super::{MOST_SHARED_BYTES, Tiling};
    use batchmat_math::op::{Op, Problem};

    /// The warps of a block.
    pub const WARPS: usize = 2;

    /// The tiling, and the bytes of scratch memory that each block needs.
    pub const fn tiling(problem: Problem, element_bytes: usize) -> (Tiling, usize) {
        // A similarity keeps a row of A B.
        let row = if matches!(problem.op, Op::Similarity { .. }) { problem.n as usize } else { 0 };
        let own = WARPS * row * element_bytes;
        // Long rows in shared memory would leave a multiprocessor with few warps.
        let (shared_bytes, scratch_bytes) =
            if own <= MOST_SHARED_BYTES / 32 { (own, 0) } else { (0, own) };
        (Tiling { threads: 32 * WARPS, matrices: WARPS, shared_bytes }, scratch_bytes)
    }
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
        pub lines: [T; MOST_ROWS],
        /// Those of an even step, and then those of an odd one.
        pub multipliers: [T; 2 * MOST_ROWS],
        /// The scale factor of each row.
        pub rows: [T; MOST_ROWS],
        /// The scale factor of each column.
        pub columns: [T; MOST_ROWS],
        /// The pivot of each step.
        pub pivots: [T; MOST_ROWS],
        /// Their reciprocals.
        pub reciprocals: [T; MOST_ROWS],
        /// A vector that all read.
        pub spread: [T; MOST_ROWS],
        /// A vector that the warps work on in turn.
        pub passed: [T; MOST_ROWS],
        /// The position that each step would have swapped with its own.
        pub swaps: [u32; MOST_ROWS],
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
    use super::{MOST_SHARED_BYTES, Tiling, gemm, workspace_len};

    /// The threads of a block.
    pub const THREADS: usize = gemm::THREADS;
    /// The most blocks that get scratch memory: a few for each multiprocessor of a large GPU.
    pub const MOST_WITH_SCRATCH: usize = 512;
    /// The elements of shared memory between gemm's and the matrix.
    pub const EXCHANGE_LEN: usize = 8;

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
            if fixed + own <= MOST_SHARED_BYTES { (fixed + own, 0) } else { (fixed, own) };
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
