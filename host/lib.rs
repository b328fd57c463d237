//! Inverts, solves and decomposes very many small dense matrices, real or complex, on NVIDIA GPUs and on any CPU.
//!
//! The functions here work on host memory, on the CPU:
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
//! The features `nalgebra`, `ndarray` and `glam` make batches of those libraries' types, and
//! convert single matrices to and from those of [`math`].
//!
//! An `Err` is a bad shape or a device fault. A bad matrix is a [`Status`] in the [`Report`], and
//! never affects its neighbours.

mod batch;
pub mod blas;
mod blas2;
mod bound;
mod cpu;
#[cfg(feature = "cuda")]
pub mod cuda;
mod dense;
mod device_info;
mod engine;
mod error;
mod field_job;
mod functions;
#[cfg(any(feature = "glam", feature = "nalgebra", feature = "ndarray"))]
mod interop;
mod job;
mod map_job;
mod memory;
mod mixed_sizes;
mod options;
mod precision;
mod range;
mod report;
mod shape;
mod simd;
mod task;
mod transpose;

pub use batch::{
    Adjoint, AsBatch, AsBatchMut, AsSymmetric, AsSymmetricMut, Batch, CholeskyFactors, Factors,
    Lower, LuFactors, MapOperand, MapOperands, Matrix, Shared, SoaBatch, SymmetricBatch,
    Transposed, Upper,
};
pub use batchmat_math::operand::Storage;
pub use batchmat_math::{Complex, Field, Real, Status};
pub use device_info::DeviceInfo;
pub use engine::{Engine, EngineBuilder, devices};
pub use error::{Error, Result};
pub use functions::*;
pub use mixed_sizes::MixedSizes;
pub use options::{Backend, Strategy};
pub use report::Report;
pub use shape::Shape;
pub use simd::SimdLevel;

/// Matrix types and portable math for your own code, on the CPU and in kernels.
pub mod math {
    #[cfg(target_has_atomic = "64")]
    pub use batchmat_math::{Atomic, AtomicValue};
    pub use batchmat_math::{
        Checked, Checks, Cholesky, Complex, ComplexSquare, Eigen, Entry, Item, Lanes,
        LogDeterminant, Lu, Map, Mask, Number, Packable, Qr, Real, RightSides, SMatrix, SVector,
        Status, Svd, SymMatrix, fast, hint, item, map, scalar, select,
    };
}
