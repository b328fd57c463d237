//! Bad shapes and device faults.

use crate::{Shape, SimdLevel, Status, Strategy};

/// The result of a call of this library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call did nothing, or did not finish. Shapes are checked before anything is written.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("{len} elements are not a whole number of {rows}x{columns} matrices")]
    Length { len: usize, rows: usize, columns: usize },

    #[error("{len} elements are not a whole number of packed symmetric {n}x{n} matrices")]
    PackedLength { len: usize, n: usize },

    #[error("the symmetric input, output and any added term must be all packed or all full")]
    MixedStorage,

    #[error("a matrix may have up to {largest} elements here, which {rows}x{columns} passes")]
    HugeMatrix { rows: usize, columns: usize, largest: usize },

    #[error("a matrix needs at least one row and one column, not {rows}x{columns}")]
    EmptyMatrix { rows: usize, columns: usize },

    #[error("the input's matrices must be square, but it has the shape {0}")]
    NotSquare(Shape),

    #[error("an array needs the shape (..., rows, columns), but has {0} dimensions")]
    Dimensions(usize),

    #[error(
        "the matrices are not row-major and end to end; pass them to the operation as they are"
    )]
    NotRowMajor,

    #[error(
        "the {name} must be a structure of arrays, as from `DeviceBatch::from_soa`, not row-major"
    )]
    NotSoa { name: &'static str },

    #[error(
        "the {name} must be row-major, not a structure of arrays, \
         which only `InvertPlan::soa` and `DeviceBatch::copy_to_soa` take"
    )]
    UnexpectedSoa { name: &'static str },

    #[error("the input of a plan for a structure of arrays cannot be shared")]
    SharedSoa,

    #[error("the {name} must have the shape {expected}, not {found}")]
    Shape { name: &'static str, found: Shape, expected: Shape },

    #[error("the {name} must have {expected} elements, not {found}")]
    BufferLength { name: &'static str, found: usize, expected: usize },

    #[error("{operation} takes n from 1 to {largest}, not {n}")]
    Size { operation: &'static str, n: usize, largest: usize },

    #[error(
        "the shorter side of a matrix may be up to {largest} here, which {rows}x{columns} passes"
    )]
    ShortSide { rows: usize, columns: usize, largest: usize },

    #[error("the strategy `{strategy}` takes n from {smallest} to {largest}, not {n}")]
    StrategyRange { strategy: Strategy, n: usize, smallest: usize, largest: usize },

    #[error("the tolerance must be above 0 and at most 0.125, not {0}")]
    Tolerance(f64),

    #[error("{count} of {total} matrices are flagged; the first, at index {first}, is {status}")]
    Flagged { count: usize, total: usize, first: usize, status: Status },

    #[error("the view needs memory of {required} entries, but has {len}")]
    ViewBounds { required: usize, len: usize },

    #[error("the leading dimension must be at least {least}, not {found}")]
    LeadingDimension { found: usize, least: usize },

    #[error("the matrices of a view that is written must not overlap; raise the batch stride")]
    ViewOverlap,

    #[error("{start}..{end} is not a range of the view's {len} {name}")]
    ViewRange { name: &'static str, start: usize, end: usize, len: usize },

    #[error("the {name} must have one row or one column, not the shape {found}")]
    NotVector { name: &'static str, found: Shape },

    #[error("a radix-2 transform needs a length that is a power of two, not {0}")]
    NotPowerOfTwo(usize),

    #[error("the CPU takes views of host memory, and a stream views of device memory")]
    WrongMemory,

    #[error("cannot allocate {bytes} bytes of host memory")]
    OutOfMemory { bytes: usize },

    #[error("this CPU does not support {0}")]
    Simd(SimdLevel),

    #[error("cannot start the worker threads: {0}")]
    Threads(String),

    /// The CUDA back end cannot run here. The text says what is missing and how to get it.
    #[error("CUDA is not available: {0}")]
    CudaUnavailable(String),

    /// A driver call failed. `code` is its `CUresult`. See [`Error::is_fatal`].
    #[error(
        "CUDA failed while {step}: {message} (code {code}){}",
        if self.is_fatal() { "; this process cannot use the GPU any more, so restart it" } else { "" }
    )]
    Cuda { step: &'static str, code: u32, message: String },

    #[error("an engine needs `EngineBuilder::kernels` to run `map` on a GPU")]
    NoKernels,

    #[error("a device address must be a multiple of {alignment} and not null, but is {address:#x}")]
    DeviceAddress { address: u64, alignment: usize },

    #[error("a buffer, a stream and a kernel that work together must be on the same device")]
    WrongDevice,
}

impl Error {
    /// Whether a fault on the GPU has ended the CUDA context, for every library that shares it.
    ///
    /// Each later call on that GPU fails too, on a new engine as well, until the process ends.
    pub fn is_fatal(&self) -> bool {
        // The codes after which `cuda.h` says that no more work can be done.
        matches!(self, Self::Cuda { code: 226 | 700 | 702 | 710 | 714..=719 | 721 | 810 | 911, .. })
    }

    /// Checks the length of the buffer called `name`.
    pub(crate) fn expect_length(name: &'static str, found: usize, expected: usize) -> Result<()> {
        if found == expected { Ok(()) } else { Err(Self::BufferLength { name, found, expected }) }
    }

    /// Adds to the message of a driver error.
    #[cfg(feature = "cuda")]
    pub(crate) fn with_detail(mut self, detail: &str) -> Self {
        if let Self::Cuda { message, .. } = &mut self
            && !detail.is_empty()
        {
            *message = format!("{message}: {detail}");
        }
        self
    }
}
