//! A GPU, and why there may be none.

use super::context::{Context, Current};
use super::ffi::{self, During};
use super::kernel::LoadedModule;
use super::queue::Queue;
use crate::{DeviceInfo, Error, Result};
use std::collections::hash_map::{Entry, HashMap};
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

/// The oldest GPUs that the kernels are compiled for: Turing.
const OLDEST_CAPABILITY: (u32, u32) = (7, 5);
/// The oldest CUDA that the driver must support, as the driver writes it: 11.0.
const OLDEST_DRIVER: i32 = 11_000;

/// A GPU. Clones share it, and everything made on it keeps it open.
#[derive(Clone)]
pub struct Device(Arc<Open>);

struct Open {
    context: Arc<Context>,
    /// For blocking copies. The default stream is out of bounds while a blocking stream captures.
    transfers: Arc<Queue>,
    info: DeviceInfo,
    multiprocessors: usize,
    shared_bytes_limit: usize,
    /// The program's own modules, by the address and length of their text.
    modules: Mutex<HashMap<(usize, usize), Arc<LoadedModule>>>,
}

impl Device {
    /// Opens the GPU with this ordinal. The error says what is missing if there is none.
    pub fn new(ordinal: usize) -> Result<Self> {
        let count = device_count()?;
        if ordinal >= count {
            let message = format!("there is no device {ordinal}; the last is {}", count - 1);
            return Err(Error::CudaUnavailable(message));
        }
        Self::open(ordinal, Context::primary)
    }

    /// Opens the GPU of this thread's current context, and works in that context.
    ///
    /// It is for a context from `cuCtxCreate`. [`Device::new`] shares the primary one with cust,
    /// cudarc and the CUDA runtime.
    ///
    /// # Safety
    /// The context outlives the device and everything that is made on it.
    pub unsafe fn from_current_context() -> Result<Self> {
        device_count()?;
        // SAFETY: the caller keeps it alive.
        let (context, ordinal) = unsafe { Context::current()? };
        Self::open(ordinal as usize, |_| Ok(context))
    }

    fn open(ordinal: usize, context: impl FnOnce(i32) -> Result<Context>) -> Result<Self> {
        let (device, info) = describe(ordinal)?;
        if info.capability < OLDEST_CAPABILITY {
            let (major, minor) = info.capability;
            return Err(Error::CudaUnavailable(format!(
                "{} has compute capability {major}.{minor}, and the kernels need 7.5; \
                 use a newer GPU or the CPU back end",
                info.name
            )));
        }
        let context = Arc::new(context(device.as_raw())?);
        Ok(Self(Arc::new(Open {
            multiprocessors: attribute(device, ffi::DEVICE_MULTIPROCESSORS)?.max(1) as usize,
            shared_bytes_limit: attribute(device, ffi::DEVICE_SHARED_BYTES_OPT_IN)? as usize,
            transfers: Queue::new(&context)?,
            context,
            info,
            modules: Mutex::default(),
        })))
    }

    /// What the driver says of the device.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The number of multiprocessors.
    pub fn multiprocessors(&self) -> usize {
        self.0.multiprocessors
    }

    /// The most shared memory that a block can have.
    pub fn shared_bytes_limit(&self) -> usize {
        self.0.shared_bytes_limit
    }

    /// Waits for all work on the device, other libraries' too.
    ///
    /// While any stream of the context captures a graph, it fails and spoils that capture.
    /// batchmat never calls it.
    pub fn synchronize(&self) -> Result<()> {
        let _current = self.enter()?;
        ffi::cuCtxSynchronize().during("waiting for the device")
    }

    pub(super) fn context(&self) -> &Arc<Context> {
        &self.0.context
    }

    pub(super) fn enter(&self) -> Result<Current<'_>> {
        self.0.context.enter()
    }

    pub(super) fn transfers(&self) -> &Queue {
        &self.0.transfers
    }

    /// The module of `ptx`, which is loaded if this is its first use.
    pub(super) fn module(&self, ptx: &'static str) -> Result<Arc<LoadedModule>> {
        let mut modules = self.0.modules.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(match modules.entry((ptx.as_ptr().addr(), ptx.len())) {
            Entry::Occupied(loaded) => loaded.get().clone(),
            Entry::Vacant(place) => place.insert(LoadedModule::new(self, ptx)?).clone(),
        })
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}

pub(crate) fn list_devices() -> Result<Vec<DeviceInfo>> {
    (0..device_count()?).map(|ordinal| Ok(describe(ordinal)?.1)).collect()
}

/// Starts the driver and counts its devices, of which there is then at least one.
fn device_count() -> Result<usize> {
    const NO_DEVICE: &str = "the driver finds no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES";
    const OLD_DRIVER: &str = "the NVIDIA driver is too old; install one for CUDA 11.0 or later";
    let unavailable = |reason: &str| Err(Error::CudaUnavailable(reason.into()));
    if let Err(error) = &*ffi::DRIVER {
        let cause = std::error::Error::source(error).unwrap_or(error);
        return unavailable(&format!(
            "the NVIDIA driver is not installed, or does not load ({cause})"
        ));
    }
    let started = ffi::cuInit(0);
    match started.0 {
        ffi::NO_DEVICE => return unavailable(NO_DEVICE),
        ffi::STUB_LIBRARY => {
            return unavailable(
                "libcuda.so.1 is the toolkit's stub; take its `stubs` folder off \
                 LD_LIBRARY_PATH, and install the NVIDIA driver",
            );
        }
        ffi::SYSTEM_DRIVER_MISMATCH => {
            return unavailable(
                "libcuda.so.1 does not match the kernel's NVIDIA module; reboot, or reinstall the driver",
            );
        }
        _ => started.during("starting the driver")?,
    }
    let mut version = 0;
    ffi::cuDriverGetVersion(&mut version).during("reading the driver's version")?;
    if version < OLDEST_DRIVER {
        return unavailable(OLD_DRIVER);
    }
    match cust::device::Device::num_devices().during("counting the devices")? {
        0 => unavailable(NO_DEVICE),
        count => Ok(count as usize),
    }
}

fn describe(ordinal: usize) -> Result<(cust::device::Device, DeviceInfo)> {
    let device = cust::device::Device::get_device(ordinal as u32).during("finding the device")?;
    let info = DeviceInfo {
        ordinal,
        name: device.name().during("querying the device")?,
        memory_bytes: device.total_memory().during("querying the device")?,
        capability: (
            attribute(device, ffi::DEVICE_CAPABILITY_MAJOR)?,
            attribute(device, ffi::DEVICE_CAPABILITY_MINOR)?,
        ),
    };
    Ok((device, info))
}

fn attribute(device: cust::device::Device, attribute: u32) -> Result<u32> {
    let mut value = 0;
    ffi::cuDeviceGetAttribute(&mut value, attribute, device.as_raw())
        .during("querying the device")?;
    Ok(value as u32)
}
