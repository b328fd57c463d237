//! Safe handles for the driver's devices, streams, memory and kernels. They know of no operation.

mod buffer;
mod context;
mod device;
mod event;
pub(super) mod ffi;
mod kernel;
mod pinned;
mod queue;
mod slice;
mod stream;
mod table;
mod usage;

pub use buffer::{DeviceBuffer, DeviceValue};
pub use device::Device;
pub use event::Event;
pub use kernel::{Argument, Kernel, Launch, Module};
pub use pinned::PinnedBuffer;
pub use slice::{AsDeviceSlice, AsDeviceSliceMut, DeviceSlice, DeviceSliceMut};
pub use stream::Stream;

pub(crate) use device::list_devices;
