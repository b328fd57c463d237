//! The GPU back end: devices, streams, device and pinned memory, and plans.
//!
//! A plan is made once for a size, a type and a batch count. After that, a call only queues work:
//!
//! ```
//! use batchmat::cuda::{Device, DeviceBatch, DeviceBuffer, InvertPlan, Stream};
//!
//! let device = Device::new(0)?;
//! let stream = Stream::new(&device)?;
//! let a = DeviceBatch::from_host(&device, &[[[2.0f32, 0.0], [0.0, 4.0]]; 100])?;
//! let mut x = DeviceBatch::zeroed(&device, a.shape())?;
//! let mut statuses = DeviceBuffer::zeroed(&device, 100)?;
//!
//! let plan = InvertPlan::new(&device, 2, 100)?;
//! plan.invert(&stream, &a, &mut x, &mut statuses)?;
//!
//! // Reading a buffer waits for the work that writes it.
//! assert!(statuses.to_vec()?.iter().all(|status| status.is_ok()));
//! assert_eq!(x.buffer().to_vec()?[..4], [0.5, 0.0, 0.0, 0.25]);
//! # Ok::<(), batchmat::Error>(())
//! ```
//!
//! A call takes any count up to the plan's, and any [`AsDeviceBatch`]: a range of a batch, or a
//! buffer of matrices.
//!
//! Each buffer remembers the streams that use it. Another stream that needs it waits on the device;
//! host access and dropping wait on the host. So queued work never sees freed or half-written
//! memory. Every call leaves the calling thread's current CUDA context as it found it.
//!
//! [`DeviceBuffer::from_raw`] and [`Stream::from_raw`] borrow another library's memory and streams.
//! Calls on them, or on our own, can be [captured in a CUDA graph](Stream#cuda-graphs).

mod batch;
mod batch_slice;
pub(crate) mod driver;
mod field_launcher;
mod host_batch;
mod launcher;
mod map_launcher;
mod pipeline;
mod plan;
mod staging;
mod transfer;

pub use batch::DeviceBatch;
pub use batch_slice::{
    AsDeviceBatch, AsDeviceBatchMut, DeviceBatchSlice, DeviceBatchSliceMut, DeviceMatrix,
};
pub use driver::{
    Argument, AsDeviceSlice, AsDeviceSliceMut, Device, DeviceBuffer, DeviceSlice, DeviceSliceMut,
    DeviceValue, Event, Kernel, Launch, Module, PinnedBuffer, Stream,
};
pub use host_batch::{HostBatch, HostBatchMut};
pub use map_launcher::MapKernels;
pub use plan::{
    AsDeviceFactor, CholeskyPlan, DeterminantPlan, DeviceCholeskyFactors, DeviceLuFactors,
    EigenPlan, InvertPlan, LeastSquaresPlan, MapPlan, MixedDeterminantPlan, MixedInvertPlan,
    MixedMultiplyPlan, MixedSolvePlan, MultiplyPlan, Outcomes, QrPlan, SimilarityPlan, SolvePlan,
    SvdPlan, SymmetricForm, SymmetricSolvePlan,
};

pub(crate) use pipeline::Pipeline;
