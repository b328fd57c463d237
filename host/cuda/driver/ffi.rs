//! The driver calls that cust does not wrap well, and the driver's errors.
//!
//! They are declared to return a number: a code newer than cust's enum would be undefined
//! behaviour there.

use crate::{Error, Result};
use cust::error::CudaError;
pub use cust::sys::{CUcontext, CUdeviceptr, CUevent, CUfunction, CUmodule, CUstream};
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::LazyLock;

pub const OUT_OF_MEMORY: u32 = 2;
pub const STUB_LIBRARY: u32 = 34;
pub const NO_DEVICE: u32 = 100;
pub const UNSUPPORTED_PTX_VERSION: u32 = 222;
pub const NOT_READY: u32 = 600;
pub const SYSTEM_DRIVER_MISMATCH: u32 = 803;

pub const DEVICE_MULTIPROCESSORS: u32 = 16;
pub const DEVICE_CAPABILITY_MAJOR: u32 = 75;
pub const DEVICE_CAPABILITY_MINOR: u32 = 76;
pub const DEVICE_SHARED_BYTES_OPT_IN: u32 = 97;
pub const STREAM_NON_BLOCKING: u32 = 1;
pub const CAPTURE_STATUS_NONE: u32 = 0;
pub const CAPTURE_MODE_RELAXED: u32 = 2;
pub const EVENT_DISABLE_TIMING: u32 = 2;
pub const EVENT_RECORD_EXTERNAL: u32 = 1;
pub const JIT_ERROR_LOG_BUFFER: u32 = 5;
pub const JIT_ERROR_LOG_BUFFER_SIZE_BYTES: u32 = 6;
pub const FUNCTION_MAX_DYNAMIC_SHARED_SIZE_BYTES: u32 = 8;

/// A `CUresult`.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Code(pub u32);

unsafe extern "C" {
    pub safe fn cuInit(flags: u32) -> Code;
    pub safe fn cuDriverGetVersion(version: &mut i32) -> Code;
    pub safe fn cuDeviceGetAttribute(value: &mut i32, attribute: u32, device: i32) -> Code;
    safe fn cuGetErrorString(code: u32, text: &mut *const c_char) -> Code;

    pub safe fn cuDevicePrimaryCtxRetain(context: &mut CUcontext, device: i32) -> Code;
    pub fn cuDevicePrimaryCtxRelease_v2(device: i32) -> Code;
    pub safe fn cuCtxGetCurrent(context: &mut CUcontext) -> Code;
    pub safe fn cuCtxGetDevice(device: &mut i32) -> Code;
    pub fn cuCtxPushCurrent_v2(context: CUcontext) -> Code;
    pub fn cuCtxPopCurrent_v2(context: &mut CUcontext) -> Code;
    pub safe fn cuCtxSynchronize() -> Code;
    pub safe fn cuThreadExchangeStreamCaptureMode(mode: &mut u32) -> Code;

    pub fn cuModuleLoadDataEx(
        module: &mut CUmodule,
        image: *const c_char,
        option_count: u32,
        options: *const u32,
        values: *mut *mut c_void,
    ) -> Code;
    pub fn cuModuleUnload(module: CUmodule) -> Code;
    pub fn cuFuncSetAttribute(function: CUfunction, attribute: u32, value: i32) -> Code;
    pub fn cuLaunchKernel(
        function: CUfunction,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared_bytes: u32,
        stream: CUstream,
        parameters: *mut *mut c_void,
        extra: *mut *mut c_void,
    ) -> Code;

    pub fn cuMemsetD8Async(to: CUdeviceptr, value: u8, bytes: usize, on: CUstream) -> Code;
    pub fn cuMemcpyHtoDAsync_v2(
        to: CUdeviceptr,
        from: *const u8,
        bytes: usize,
        on: CUstream,
    ) -> Code;
    pub fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: CUdeviceptr, bytes: usize, on: CUstream)
    -> Code;
    pub fn cuMemcpyDtoDAsync_v2(
        to: CUdeviceptr,
        from: CUdeviceptr,
        bytes: usize,
        on: CUstream,
    ) -> Code;

    pub safe fn cuStreamCreate(stream: &mut CUstream, flags: u32) -> Code;
    pub fn cuStreamDestroy_v2(stream: CUstream) -> Code;
    pub fn cuStreamSynchronize(stream: CUstream) -> Code;
    pub fn cuStreamIsCapturing(stream: CUstream, status: &mut u32) -> Code;
    pub fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: u32) -> Code;

    pub safe fn cuEventCreate(event: &mut CUevent, flags: u32) -> Code;
    pub fn cuEventDestroy_v2(event: CUevent) -> Code;
    pub fn cuEventRecord(event: CUevent, stream: CUstream) -> Code;
    pub fn cuEventQuery(event: CUevent) -> Code;
    pub fn cuEventSynchronize(event: CUevent) -> Code;
    pub fn cuEventElapsedTime(milliseconds: &mut f32, start: CUevent, end: CUevent) -> Code;
}

type RecordWithFlags = unsafe extern "C" fn(CUevent, CUstream, u32) -> Code;

/// `cuEventRecordWithFlags`. It is looked up, since a link to it would not load on CUDA 11.0.
pub static EVENT_RECORD_WITH_FLAGS: LazyLock<Option<RecordWithFlags>> = LazyLock::new(|| {
    let driver = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    // SAFETY: the program links to the driver, which so stays loaded, and this is the call's type.
    unsafe { Some(*libloading::Library::new(driver).ok()?.get("cuEventRecordWithFlags").ok()?) }
});

impl Code {
    /// The driver's words for the code.
    pub fn describe(self) -> String {
        let mut text = ptr::null();
        if cuGetErrorString(self.0, &mut text).0 != 0 || text.is_null() {
            return "an error that the driver does not describe".into();
        }
        // SAFETY: the driver returned a static C string.
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
    }

    fn error(self, step: &'static str) -> Error {
        Error::Cuda { step, code: self.0, message: self.describe() }
    }
}

/// Turns the result of a driver call into ours.
pub trait During<T> {
    /// `step` completes "failed while".
    fn during(self, step: &'static str) -> Result<T>;
}

impl During<()> for Code {
    fn during(self, step: &'static str) -> Result<()> {
        if self.0 == 0 { Ok(()) } else { Err(self.error(step)) }
    }
}

impl<T> During<T> for Result<T, CudaError> {
    fn during(self, step: &'static str) -> Result<T> {
        self.map_err(|error| Code(error as u32).error(step))
    }
}
