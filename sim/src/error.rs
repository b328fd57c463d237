//! The driver's error codes, and failures that carry an explanation.

use std::ffi::CStr;

macro_rules! codes {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        $(pub const $name: u32 = $code;)*

        /// The name and the description of a code.
        pub fn describe(code: u32) -> Option<(&'static CStr, &'static CStr)> {
            let (name, text) = match code {
                0 => ("CUDA_SUCCESS\0", c"no error"),
                $($name => (concat!("CUDA_ERROR_", stringify!($name), "\0"), $text),)*
                _ => return None,
            };
            Some((CStr::from_bytes_with_nul(name.as_bytes()).ok()?, text))
        }
    };
}

codes! {
    INVALID_VALUE = 1, c"invalid argument";
    OUT_OF_MEMORY = 2, c"out of memory";
    NOT_INITIALIZED = 3, c"initialization error";
    DEINITIALIZED = 4, c"driver shutting down";
    STUB_LIBRARY = 34, c"CUDA driver is a stub library";
    DEVICE_UNAVAILABLE = 46, c"device is busy or unavailable";
    NO_DEVICE = 100, c"no CUDA-capable device is detected";
    INVALID_DEVICE = 101, c"invalid device ordinal";
    INVALID_IMAGE = 200, c"device kernel image is invalid";
    INVALID_CONTEXT = 201, c"invalid device context";
    NO_BINARY_FOR_GPU = 209, c"no kernel image is available for execution on the device";
    ECC_UNCORRECTABLE = 214, c"uncorrectable ECC error encountered";
    INVALID_PTX = 218, c"a PTX JIT compilation failed";
    JIT_COMPILER_NOT_FOUND = 221, c"PTX JIT compiler library not found";
    UNSUPPORTED_PTX_VERSION = 222, c"the provided PTX was compiled with an unsupported toolchain";
    INVALID_HANDLE = 400, c"invalid resource handle";
    ILLEGAL_STATE = 401, c"the operation cannot be performed in the present state";
    NOT_FOUND = 500, c"named symbol not found";
    NOT_READY = 600, c"device not ready";
    ILLEGAL_ADDRESS = 700, c"an illegal memory access was encountered";
    LAUNCH_OUT_OF_RESOURCES = 701, c"too many resources requested for launch";
    LAUNCH_TIMEOUT = 702, c"the launch timed out and was terminated";
    CONTEXT_IS_DESTROYED = 709, c"context is destroyed";
    ILLEGAL_INSTRUCTION = 715, c"an illegal instruction was encountered";
    MISALIGNED_ADDRESS = 716, c"misaligned address";
    LAUNCH_FAILED = 719, c"unspecified launch failure";
    NOT_SUPPORTED = 801, c"operation not supported";
    SYSTEM_DRIVER_MISMATCH = 803, c"unsupported display driver / CUDA driver combination";
    STREAM_CAPTURE_UNSUPPORTED = 900, c"operation not permitted when stream is capturing";
    STREAM_CAPTURE_INVALIDATED = 901, c"operation failed due to a previous error during capture";
    STREAM_CAPTURE_MERGE = 902, c"operation would result in a merge of separate capture sequences";
    STREAM_CAPTURE_UNMATCHED = 903, c"capture was not ended in the same stream as it began";
    STREAM_CAPTURE_UNJOINED = 904, c"capturing stream has unjoined work";
    STREAM_CAPTURE_ISOLATION = 905, c"dependency created on uncaptured work in another stream";
    STREAM_CAPTURE_IMPLICIT = 906, c"the legacy stream would depend on a capturing blocking stream";
    CAPTURED_EVENT = 907, c"operation not permitted on an event last recorded in a capturing stream";
    STREAM_CAPTURE_WRONG_THREAD = 908, c"capture was ended in another thread than it began in";
    UNKNOWN = 999, c"unknown error";
}

/// Whether every later call in the context gives this code too.
pub fn is_sticky(code: u32) -> bool {
    matches!(code, ILLEGAL_ADDRESS | LAUNCH_TIMEOUT | ILLEGAL_INSTRUCTION..=LAUNCH_FAILED)
}

/// A failed call or kernel. Only a mistake of the program has a message.
#[derive(Debug)]
pub struct Error {
    pub code: u32,
    pub message: Option<String>,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// Says where the mistake happened.
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        Self { message: self.message.map(|message| format!("{place}: {message}")), ..self }
    }
}

impl From<u32> for Error {
    fn from(code: u32) -> Self {
        Self { code, message: None }
    }
}

/// An [`Error`] for a mistake of the program.
macro_rules! fault {
    ($code:ident, $($message:tt)*) => {
        $crate::error::Error { code: $crate::error::$code, message: Some(format!($($message)*)) }
    };
}

/// Returns a [`fault`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($fault:tt)*) => {
        if !$condition {
            return Err($crate::error::fault!($($fault)*));
        }
    };
}

pub(crate) use {ensure, fault};
