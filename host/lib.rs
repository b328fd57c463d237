//! Inverts, solves and factors very many small dense matrices, on NVIDIA GPUs and on any CPU.
//!
//! There are three levels, each built on the next. The functions here work on host memory, on the
//! CPU:
//!
//! ```
//! use batchmat::Status;
//!
//! let mut matrices = vec![[[4.0, 2.0], [2.0, 2.0]], [[1.0, 2.0], [2.0, 4.0]]];
//! let report = batchmat::invert_in_place(&mut matrices)?;
//!
//! assert_eq!(matrices[0], [[0.5, -0.5], [-0.5, 1.0]]);
//! assert_eq!(report.statuses(), [Status::Ok, Status::Singular]);
//! # Ok::<(), batchmat::Error>(())
//! ```
//!
//! An [`Engine`] fixes the back end, the strategy and the threads, and reuses its buffers. With the
//! feature `cuda`, the module `cuda` has plans that queue work on device memory.
//!
//! The features `nalgebra`, `ndarray` and `glam` make batches of those libraries' types.
//!
//! An `Err` is a bad shape or a device fault. A bad matrix is a [`Status`] in the [`Report`], and
//! never affects its neighbours.

mod batch;
pub mod blas;
mod blas2;
mod cpu;
#[cfg(feature = "cuda")]
pub mod cuda;
mod device_info;
mod engine;
mod error;
#[cfg(any(feature = "glam", feature = "nalgebra", feature = "ndarray"))]
mod interop;
mod job;
mod memory;
mod options;
mod precision;
mod report;
mod simd;
mod task;

pub use batch::{
    AsBatch, AsBatchMut, AsSymmetric, AsSymmetricMut, Batch, LuFactors, Matrix, MixedSizes, Shape,
    Shared, SoaBatch, SymmetricBatch,
};
pub use batchmat_math::operand::Storage;
pub use batchmat_math::{Real, Status};
pub use device_info::DeviceInfo;
pub use engine::{Engine, EngineBuilder, devices};
pub use error::{Error, Result};
pub use options::{Backend, Strategy};
pub use report::Report;
pub use simd::SimdLevel;

/// Matrix types and portable math for your own code, on the CPU and in kernels.
pub mod math {
    #[cfg(target_has_atomic = "64")]
    pub use batchmat_math::{Atomic, AtomicValue};
    pub use batchmat_math::{
        Checked, Cholesky, Lanes, LogDeterminant, Lu, Mask, Packable, Real, RightSides, SMatrix,
        SVector, Status, SymMatrix, fast, hint, scalar,
    };
}

use std::sync::LazyLock;

static DEFAULT_ENGINE: LazyLock<Engine> = LazyLock::new(Engine::default);

/// Writes the inverse of each matrix of `a` to `x`.
///
/// ```
/// use batchmat::Batch;
///
/// // A flat slice and a run-time n make a batch too.
/// let (a, mut x) = (vec![2.0f32, 0.0, 0.0, 4.0], vec![0.0; 4]);
/// batchmat::invert(&Batch::new(&a, 2)?, &mut Batch::new(&mut x, 2)?)?.all_ok()?;
/// assert_eq!(x, [0.5, 0.0, 0.0, 0.25]);
/// # Ok::<(), batchmat::Error>(())
/// ```
pub fn invert<T: Real>(
    a: &(impl AsBatch<T> + ?Sized),
    x: &mut (impl AsBatchMut<T> + ?Sized),
) -> Result<Report> {
    DEFAULT_ENGINE.invert(a, x)
}

/// Replaces each matrix by its inverse.
pub fn invert_in_place<T: Real>(matrices: &mut (impl AsBatchMut<T> + ?Sized)) -> Result<Report> {
    DEFAULT_ENGINE.invert_in_place(matrices)
}

/// As [`Engine::invert_symmetric`], on the default engine.
pub fn invert_symmetric<T: Real>(
    a: &(impl AsSymmetric<T> + ?Sized),
    x: &mut (impl AsSymmetricMut<T> + ?Sized),
) -> Result<Report> {
    DEFAULT_ENGINE.invert_symmetric(a, x)
}

/// As [`Engine::solve`], on the default engine.
pub fn solve<T: Real>(
    a: &(impl AsBatch<T> + ?Sized),
    b: &(impl AsBatch<T> + ?Sized),
    x: &mut (impl AsBatchMut<T> + ?Sized),
) -> Result<Report> {
    DEFAULT_ENGINE.solve(a, b, x)
}

/// As [`Engine::determinant`], on the default engine.
pub fn determinant<T: Real>(
    a: &(impl AsBatch<T> + ?Sized),
    determinants: &mut [T],
) -> Result<Report> {
    DEFAULT_ENGINE.determinant(a, determinants)
}

/// As [`Engine::log_determinant`], on the default engine.
pub fn log_determinant<T: Real>(
    a: &(impl AsBatch<T> + ?Sized),
    signs_and_logs: &mut [[T; 2]],
) -> Result<Report> {
    DEFAULT_ENGINE.log_determinant(a, signs_and_logs)
}
