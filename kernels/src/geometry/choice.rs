//! Which kernel takes a problem. Its sizes are those that `batched/entries.rs` compiles.

use super::staged::{Shape, Staging};
use super::{SOA_TILING, Tiling, block, blocked, wide_product};
use batchmat_math::op::{Algorithm, Op, Problem};
use batchmat_math::operand::Storage;
use batchmat_math::rules::{MEDIUM, SMALL};

/// A fast kernel, named `operation_tile_type_size`, and its launch.
#[derive(Clone, Copy, Debug)]
pub struct Choice {
    /// The operation or the algorithm that it runs.
    pub operation: &'static str,
    /// How it holds a matrix.
    pub tile: &'static str,
    /// The largest n of its size class, or 0 if it takes any.
    pub size: usize,
    /// Its launch.
    pub tiling: Tiling,
    /// Its last parameter, if it moves records through shared memory.
    pub staging: Option<Staging>,
    /// Whether each block goes on to further matrices, so that the grid may be of any size.
    pub loops: bool,
    /// The device memory that each block needs.
    pub scratch_bytes: usize,
}

macro_rules! algorithm_name {
    ($($name:ident $algorithm:ident),*) => {
        fn algorithm_name(problem: Problem) -> &'static str {
            match problem.op.algorithm() {
                Algorithm::GaussJordan => "invert",
                Algorithm::Product => "product",
                $(Algorithm::$algorithm => stringify!($name),)*
            }
        }
    };
}
batchmat_math::for_each_algorithm!(algorithm_name);

impl Choice {
    /// The fastest for `problem`, whose elements have these `bytes`.
    pub fn best(problem: Problem, bytes: usize) -> Self {
        Self::thread(problem, bytes).unwrap_or_else(|| Self::warp(problem, bytes))
    }

    /// A thread for each matrix, if that has the registers and the shared memory.
    fn thread(problem: Problem, bytes: usize) -> Option<Self> {
        let (n, largest) = (problem.n as usize, |double| if bytes == 4 { SMALL } else { double });
        let (operation, largest, is_fixed) = match problem.op {
            Op::Invert => ("invert", SMALL, true),
            Op::Solve { columns: 1 } => ("solve", SMALL, true),
            Op::Determinant | Op::LogDeterminant => ("determinant", SMALL, true),
            Op::InvertSymmetric { storage: Storage::Full } => ("symmetric", largest(7), true),
            Op::Multiply { .. } | Op::Similarity { .. } => ("product", 4, false),
            _ => (algorithm_name(problem), largest(6), false),
        };
        let shape = if is_fixed { Shape::thread(n, bytes) } else { Shape::roomy_thread(n, bytes) };
        (n <= largest).then(|| Self::staged(problem, (operation, "thread"), shape))?
    }

    /// Several lanes for each matrix, or else a block, or a warp for a product.
    pub fn warp(problem: Problem, bytes: usize) -> Self {
        let (n, algorithm) = (problem.n as usize, problem.op.algorithm());
        let staged = (n <= MEDIUM).then(|| {
            let shape = Shape::warp(n, bytes, algorithm);
            Self::staged(problem, (algorithm_name(problem), "warp"), shape)
        });
        match staged.flatten() {
            Some(staged) => staged,
            None if algorithm == Algorithm::Product => {
                let (tiling, scratch_bytes) = wide_product::tiling(problem, bytes);
                Self { scratch_bytes, ..Self::plain(problem, "wide", 0, tiling) }
            }
            None => Self::block(problem, bytes),
        }
    }

    /// A block for each matrix.
    pub fn block(problem: Problem, bytes: usize) -> Self {
        let n = problem.n as usize;
        if n <= block::MOST_ROWS && problem.op.algorithm() != Algorithm::Cholesky {
            return Self::plain(problem, "block", block::height(n), block::tiling(n, bytes));
        }
        let (tiling, scratch_bytes) = blocked::tiling(n, bytes);
        Self { scratch_bytes, ..Self::plain(problem, "blocked", 0, tiling) }
    }

    /// The inverse of a structure of arrays.
    pub fn soa(problem: Problem) -> Self {
        Self::plain(problem, "soa", problem.n as usize, SOA_TILING)
    }

    fn staged(
        problem: Problem,
        (operation, tile): (&'static str, &'static str),
        shape: Shape,
    ) -> Option<Self> {
        let staging = Staging::fitting(problem, shape)?;
        let plain = Self::plain(problem, tile, shape.width, staging.tiling(shape));
        Some(Self { operation, staging: Some(staging), ..plain })
    }

    fn plain(problem: Problem, tile: &'static str, size: usize, tiling: Tiling) -> Self {
        let operation = algorithm_name(problem);
        Self {
            operation,
            tile,
            size,
            tiling,
            staging: None,
            loops: size == 0 || tile == "soa",
            scratch_bytes: 0,
        }
    }
}
