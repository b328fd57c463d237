//! The driver's functions. It is opened on first use, so a program starts without one.
//!
//! They return a number, since a code newer than cust's enum would be undefined behaviour there.
#![allow(non_snake_case, clippy::too_many_arguments, reason = "they are the driver's")]

use cust::sys::{CUcontext, CUdeviceptr, CUevent, CUfunction, CUmodule, CUstream};
use libloading::Library;
use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

/// A `CUresult`.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Code(pub u32);

/// What a function returns if there is no driver, or if that lacks it.
pub const MISSING: Code = Code(u32::MAX);

const FILE: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

// SAFETY: loading the driver has no preconditions.
pub static DRIVER: LazyLock<Result<Library, libloading::Error>> =
    LazyLock::new(|| unsafe { Library::new(FILE) });

/// Calls the driver's function, which has these parameters.
macro_rules! call {
    ($name:ident($($argument:ident: $type:ty),*)) => {{
        static FUNCTION: LazyLock<Option<unsafe extern "system" fn($($type),*) -> Code>> = LazyLock::new(|| {
            // SAFETY: this is its type, and the driver stays loaded.
            Some(*unsafe { DRIVER.as_ref().ok()?.get(stringify!($name)) }.ok()?)
        });
        // SAFETY: it takes any arguments of these types, or else the caller vouches for them.
        FUNCTION.map_or(MISSING, |function| unsafe { function($($argument),*) })
    }};
}

macro_rules! functions {
    ($($safety:ident $name:ident $parameters:tt;)*) => { $(functions!(@ $safety $name $parameters);)* };
    (@ safe $name:ident($($argument:ident: $type:ty),*)) => {
        pub fn $name($($argument: $type),*) -> Code {
            call!($name($($argument: $type),*))
        }
    };
    (@ unsafe $name:ident($($argument:ident: $type:ty),* $(,)?)) => {
        pub unsafe fn $name($($argument: $type),*) -> Code {
            call!($name($($argument: $type),*))
        }
    };
}

functions! {
    safe cuInit(flags: u32);
    safe cuDriverGetVersion(version: &mut i32);
    safe cuDeviceGetAttribute(value: &mut i32, attribute: u32, device: i32);
    safe cuGetErrorString(code: u32, text: &mut *const c_char);

    safe cuDevicePrimaryCtxRetain(context: &mut CUcontext, device: i32);
    unsafe cuDevicePrimaryCtxRelease_v2(device: i32);
    safe cuCtxGetCurrent(context: &mut CUcontext);
    safe cuCtxGetDevice(device: &mut i32);
    unsafe cuCtxPushCurrent_v2(context: CUcontext);
    unsafe cuCtxPopCurrent_v2(context: &mut CUcontext);
    safe cuCtxSynchronize();
    safe cuThreadExchangeStreamCaptureMode(mode: &mut u32);

    unsafe cuModuleLoadDataEx(
        module: &mut CUmodule,
        image: *const c_char,
        option_count: u32,
        options: *const u32,
        values: *mut *mut c_void,
    );
    unsafe cuModuleUnload(module: CUmodule);
    unsafe cuFuncSetAttribute(function: CUfunction, attribute: u32, value: i32);
    unsafe cuLaunchKernel(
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
    );

    unsafe cuMemsetD8Async(to: CUdeviceptr, value: u8, bytes: usize, on: CUstream);
    unsafe cuMemcpyHtoDAsync_v2(
        to: CUdeviceptr,
        from: *const u8,
        bytes: usize,
        on: CUstream,
    );
    unsafe cuMemcpyDtoHAsync_v2(to: *mut u8, from: CUdeviceptr, bytes: usize, on: CUstream);
    unsafe cuMemcpyDtoDAsync_v2(
        to: CUdeviceptr,
        from: CUdeviceptr,
        bytes: usize,
        on: CUstream,
    );

    safe cuStreamCreate(stream: &mut CUstream, flags: u32);
    unsafe cuStreamDestroy_v2(stream: CUstream);
    unsafe cuStreamSynchronize(stream: CUstream);
    unsafe cuStreamIsCapturing(stream: CUstream, status: &mut u32);
    unsafe cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: u32);

    safe cuEventCreate(event: &mut CUevent, flags: u32);
    unsafe cuEventDestroy_v2(event: CUevent);
    unsafe cuEventRecord(event: CUevent, stream: CUstream);
    unsafe cuEventRecordWithFlags(event: CUevent, stream: CUstream, flags: u32);
    unsafe cuEventQuery(event: CUevent);
    unsafe cuEventSynchronize(event: CUevent);
    unsafe cuEventElapsedTime(milliseconds: &mut f32, start: CUevent, end: CUevent);
}

thread_local! {
    /// The code of cust's last call, if that failed.
    pub static CUSTS_FAILURE: Cell<Option<Code>> = const { Cell::new(None) };
}

/// Defines the symbols that cust calls for us. They are weak and hidden, so that two versions of this crate do not
/// collide, and a shared library does not export them. They must stay beside the functions above, which make the
/// linker take their object file.
macro_rules! for_cust {
    ($($name:ident($($argument:ident: $type:ty),*) as $forwarder:ident;)*) => {$(
        #[cfg(target_os = "linux")]
        std::arch::global_asm!(
            concat!(".weak ", stringify!($name)),
            concat!(".hidden ", stringify!($name)),
            concat!(".set ", stringify!($name), ", {}"),
            sym $forwarder,
        );

        #[cfg(target_os = "linux")]
        unsafe extern "C" fn $forwarder($($argument: $type),*) -> Code {
            known_to_cust(call!($name($($argument: $type),*)))
        }
    )*};
}

for_cust! {
    cuDeviceGetCount(count: *mut i32) as count_devices;
    cuDeviceGet(device: *mut i32, ordinal: i32) as find_device;
    cuDeviceGetName(name: *mut c_char, len: i32, device: i32) as name_device;
    cuDeviceTotalMem_v2(bytes: *mut usize, device: i32) as measure_device;
    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize) as allocate;
    cuMemFree_v2(address: CUdeviceptr) as free;
    cuMemAllocHost_v2(address: *mut *mut c_void, bytes: usize) as allocate_pinned;
    cuMemFreeHost(address: *mut c_void) as free_pinned;
    cuModuleLoadDataEx(module: *mut CUmodule, image: *const c_char, count: u32, options: *const u32, values: *mut *mut c_void) as load_module;
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char) as find_function;
    cuModuleUnload(module: CUmodule) as unload_module;
}

/// The code if cust's enum has it, and else that of an unknown error. cust's own errors drop more codes still.
#[cfg(target_os = "linux")]
fn known_to_cust(code: Code) -> Code {
    CUSTS_FAILURE.set(Some(code).filter(|code| code.0 != 0));
    let is_known = matches!(
        code.0,
        0..=8 | 34 | 100..=102 | 200..=202 | 205..=224 | 300..=304 | 400 | 401 | 500 | 600
            | 700..=705 | 708..=720 | 800..=809 | 900..=911
    );
    if is_known { code } else { Code(999) }
}
