//! The driver's constants and errors, beside its functions.

pub use super::table::*;
use crate::{Error, Result};
use cust::error::CudaError;
pub use cust::sys::{CUcontext, CUevent, CUfunction, CUstream};
use std::ffi::CStr;
use std::ptr;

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

impl Code {
    /// The driver's words for the code.
    pub fn describe(self) -> String {
        if self == MISSING {
            return "the driver's library lacks a function, so it is too old or incomplete".into();
        }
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
        self.map_err(|error| {
            let hidden = CUSTS_FAILURE.take().filter(|_| error == CudaError::UnknownError);
            hidden.unwrap_or(Code(error as u32)).error(step)
        })
    }
}
