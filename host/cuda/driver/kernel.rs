//! Loads PTX and launches its kernels: batchmat's own, and users'.

use super::ffi::{self, CUfunction, CUstream, During};
use super::usage::{Usage, Use};
use super::{Device, DeviceBuffer, DeviceSlice, DeviceSliceMut, Stream};
use crate::{Error, Result};
use std::ffi::{CStr, CString, c_void};
use std::sync::Arc;
use std::{fmt, ptr};

/// The shared memory that a block may have without asking for more.
const DEFAULT_SHARED_BYTES: usize = 48 << 10;

/// PTX that the driver has compiled for a device.
#[derive(Clone, Debug)]
pub struct Module {
    loaded: Arc<LoadedModule>,
    device: Device,
}

pub(super) struct LoadedModule {
    /// `None` only while it is dropped.
    module: Option<cust::module::Module>,
    /// Each launch reads the module.
    usage: Usage,
}

/// An entry point of a [`Module`], which it keeps loaded.
#[derive(Clone, Debug)]
pub struct Kernel {
    function: CUfunction,
    module: Module,
}

// SAFETY: the driver lets any thread use a function.
unsafe impl Send for Kernel {}
// SAFETY: as above.
unsafe impl Sync for Kernel {}

/// The shape of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The blocks along x, y and z.
    pub grid: [u32; 3],
    /// The threads of a block along x, y and z.
    pub block: [u32; 3],
    /// The dynamic shared memory of a block.
    pub shared_bytes: u32,
}

impl Launch {
    /// `blocks` blocks of `threads` threads along x, without shared memory.
    pub fn new(blocks: u32, threads: u32) -> Self {
        Self { grid: [blocks, 1, 1], block: [threads, 1, 1], shared_bytes: 0 }
    }

    pub(crate) fn tiled(blocks: usize, threads: usize, shared_bytes: usize) -> Self {
        Self { shared_bytes: shared_bytes as u32, ..Self::new(blocks as u32, threads as u32) }
    }

    /// Enough blocks of 128 threads for a kernel that loops over `count` items with `grid_stride`.
    pub fn over(count: usize) -> Self {
        Self::new(count.div_ceil(128).clamp(1, 1 << 20) as u32, 128)
    }
}

/// One parameter of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    value: Value,
    access: Option<Use<'a>>,
}

#[derive(Clone, Copy, Debug)]
enum Value {
    Address(u64),
    Host(*const c_void),
}

impl<'a> Argument<'a> {
    /// A `*const T` to the buffer.
    pub fn read<T>(buffer: &'a DeviceBuffer<T>) -> Self {
        Self::memory(buffer.address(), Some(buffer.reading()))
    }

    /// A `*mut T` to the buffer.
    pub fn write<T>(buffer: &'a mut DeviceBuffer<T>) -> Self {
        Self::memory(buffer.address(), Some(buffer.writing()))
    }

    /// A number or a `repr(C)` value.
    pub fn value<T: Copy>(value: &'a T) -> Self {
        Self { value: Value::Host(ptr::from_ref(value).cast()), access: None }
    }

    /// A null pointer.
    pub fn null() -> Self {
        Self::memory(0, None)
    }

    /// The same buffer, from `bytes` further on.
    #[must_use]
    pub fn offset(mut self, bytes: usize) -> Self {
        if let Value::Address(address) = &mut self.value {
            *address = address.wrapping_add(bytes as u64);
        }
        self
    }

    pub(super) fn memory(address: u64, access: Option<Use<'a>>) -> Self {
        Self { value: Value::Address(address), access }
    }

    /// Checks that the memory, if there is any, is on `device`.
    pub(crate) fn expect_on(self, device: &Device) -> Result<()> {
        self.access.map_or(Ok(()), |access| access.expect_in(device.context()))
    }

    fn location(&self) -> *mut c_void {
        match &self.value {
            Value::Address(address) => ptr::from_ref(address).cast_mut().cast(),
            Value::Host(value) => value.cast_mut(),
        }
    }
}

/// A `*const T` to the first value.
impl<'a, T> From<DeviceSlice<'a, T>> for Argument<'a> {
    fn from(slice: DeviceSlice<'a, T>) -> Self {
        Self::memory(slice.address(), Some(slice.reading()))
    }
}

/// A `*mut T` to the first value.
impl<'a, T> From<DeviceSliceMut<'a, T>> for Argument<'a> {
    fn from(slice: DeviceSliceMut<'a, T>) -> Self {
        Self::memory(slice.address(), Some(slice.writing()))
    }
}

impl Module {
    /// Compiles `ptx` for `device`. The error holds the compiler's log.
    pub fn from_ptx(device: &Device, ptx: &str) -> Result<Self> {
        Ok(Self { loaded: LoadedModule::new(device, ptx)?, device: device.clone() })
    }

    /// The kernel called `name`.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let _current = self.device.enter()?;
        // cust panics on a zero byte, which no kernel's name has.
        let name = name.replace('\0', "?");
        let module = self.loaded.module.as_ref().expect("it is loaded until it is dropped");
        let function = (module.get_function(&name).during("finding a kernel"))
            .map_err(|error| error.with_detail(&name))?
            .to_raw();
        Ok(Kernel { function, module: self.clone() })
    }
}

impl Kernel {
    /// One of batchmat's own kernels. Its module is loaded on first use.
    pub(crate) fn built_in(device: &Device, name: &str) -> Result<Self> {
        static MODULES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/modules.rs"));
        let found = MODULES.iter().find(|(module, _)| *module == name);
        let (name, ptx) = found.unwrap_or_else(|| panic!("the kernel {name} was not compiled"));
        Self::embedded(device, ptx, name)
    }

    /// A kernel of PTX that is part of the program. Its module is loaded on first use.
    pub(crate) fn embedded(device: &Device, ptx: &'static str, name: &str) -> Result<Self> {
        Module { loaded: device.module(ptx)?, device: device.clone() }.kernel(name)
    }

    /// Lets launches have up to `bytes` of shared memory. Past 48 KiB they must ask.
    pub fn allow_shared_bytes(&self, bytes: usize) -> Result<()> {
        if bytes <= DEFAULT_SHARED_BYTES {
            return Ok(());
        }
        // Plans share kernels, so each asks for all there is and none can lower another's limit.
        let bytes =
            bytes.max(self.module.device.shared_bytes_limit()).try_into().unwrap_or(i32::MAX);
        let attribute = ffi::FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let _current = self.module.device.enter()?;
        // SAFETY: `self` keeps the function loaded.
        unsafe { ffi::cuFuncSetAttribute(self.function, attribute, bytes) }
            .during("reserving shared memory")
    }

    /// Queues the kernel, after other streams' work on the same buffers.
    ///
    /// # Safety
    /// The arguments match the kernel's parameters. With this launch, the kernel stays within its
    /// buffers, is free of races, writes only those given by [`Argument::write`] or as a
    /// [`DeviceSliceMut`], and leaves valid values in them.
    pub unsafe fn launch<const N: usize>(
        &self,
        stream: &Stream,
        launch: Launch,
        arguments: [Argument<'_>; N],
    ) -> Result<()> {
        let mut parameters = arguments.each_ref().map(Argument::location);
        let Launch { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes } = launch;
        let queue = |stream: CUstream| {
            let (parameters, extra) = (parameters.as_mut_ptr(), ptr::null_mut());
            // SAFETY: the caller vouches for the kernel, and the driver copies the parameters.
            unsafe {
                ffi::cuLaunchKernel(
                    self.function,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    shared_bytes,
                    stream,
                    parameters,
                    extra,
                )
            }
            .during("launching a kernel")
        };
        let buffers = arguments.iter().filter_map(|argument| argument.access);
        stream.submit(buffers.chain([self.module.loaded.usage.reading()]), queue)
    }
}

impl LoadedModule {
    pub fn new(device: &Device, ptx: &str) -> Result<Arc<Self>> {
        let _current = device.enter()?;
        // The driver reads up to the first zero byte.
        let text = CString::new(ptx.split('\0').next().unwrap_or(ptx)).unwrap_or_default();
        match cust::module::Module::from_ptx_cstr(&text, &[]).during(LOADING) {
            Ok(module) => {
                Ok(Arc::new(Self { module: Some(module), usage: Usage::new(device.context()) }))
            }
            Err(error) => Err(explain_failure(&text).unwrap_or(error)),
        }
    }
}

const LOADING: &str = "loading a module";

/// Loads `ptx` again for the log, which cust does not give.
fn explain_failure(ptx: &CStr) -> Option<Error> {
    let (mut log, mut module) = ([0u8; 4096], ptr::null_mut());
    let options = [ffi::JIT_ERROR_LOG_BUFFER, ffi::JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
    // SAFETY: each option has its value, and the log has the size given.
    let code = unsafe {
        ffi::cuModuleLoadDataEx(&mut module, ptx.as_ptr(), 2, options.as_ptr(), values.as_mut_ptr())
    };
    let Err(error) = code.during(LOADING) else {
        // SAFETY: it has just been loaded, and nothing uses it.
        let _ = unsafe { ffi::cuModuleUnload(module) };
        return None;
    };
    if code.0 == ffi::UNSUPPORTED_PTX_VERSION {
        return Some(error.with_detail("the NVIDIA driver is too old; install a newer one"));
    }
    Some(error.with_detail(CStr::from_bytes_until_nul(&log).ok()?.to_string_lossy().trim()))
}

impl Drop for LoadedModule {
    fn drop(&mut self) {
        self.usage.release(self.module.take());
    }
}

impl fmt::Debug for LoadedModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.module.fmt(f)
    }
}
