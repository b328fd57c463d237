//! Initialisation, error names and device properties.

use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering;

use super::{IS_INITIALIZED, Out, put, put_text};
use crate::config::{CONFIG, DEFAULT_SHARED_LIMIT, MAX_BLOCK, MAX_GRID, MAX_THREADS};
use crate::error::{self, INVALID_DEVICE, INVALID_VALUE, NO_DEVICE, Result, ensure, fault};

pub(super) fn check_device(device: i32) -> Result {
    let exists = usize::try_from(device).is_ok_and(|device| device < CONFIG.devices);
    if exists { Ok(()) } else { Err(INVALID_DEVICE.into()) }
}

fn attribute(number: u32) -> Result<usize> {
    Ok(match number {
        1 => MAX_THREADS as usize,
        2..=4 => MAX_BLOCK[number as usize - 2] as usize,
        5..=7 => MAX_GRID[number as usize - 5] as usize,
        8 => DEFAULT_SHARED_LIMIT,
        // Constant memory, and registers per block and per multiprocessor.
        9 | 12 | 82 => 65536,
        10 => 32,
        // The largest pitch.
        11 => i32::MAX as usize,
        16 => CONFIG.multiprocessors,
        // Threads, then blocks, per multiprocessor.
        39 => 1024,
        106 => 16,
        // Copy engines; overlap, mapped host memory, concurrent kernels and unified addressing.
        40 => 2,
        15 | 19 | 31 | 41 => 1,
        // No time limit, not integrated, the default mode, no ECC, managed memory or pools.
        17 | 18 | 20 | 32 | 83 | 115 => 0,
        75 => CONFIG.capability / 10,
        76 => CONFIG.capability % 10,
        81 | 97 => CONFIG.shared_limit(),
        _ => return Err(fault!(NOT_SUPPORTED, "device attribute {number} is not simulated")),
    })
}

fn put_description(out: Out<*const c_char>, text: Option<&'static CStr>) -> u32 {
    let pointer = text.map_or(std::ptr::null(), CStr::as_ptr);
    if put(out, pointer).is_ok() && text.is_some() { 0 } else { INVALID_VALUE }
}

/// The driver's `cuGetErrorName`. It is neither counted nor made to fail.
///
/// # Safety
/// `name` is valid for a write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetErrorName(code: u32, name: Out<*const c_char>) -> u32 {
    put_description(name, error::describe(code).map(|(name, _)| name))
}

/// The driver's `cuGetErrorString`. It is neither counted nor made to fail.
///
/// # Safety
/// `text` is valid for a write.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuGetErrorString(code: u32, text: Out<*const c_char>) -> u32 {
    put_description(text, error::describe(code).map(|(_, text)| text))
}

driver_calls! {
    fn cuInit(flags: u32) {
        ensure!(flags == 0, INVALID_VALUE, "the flags must be 0");
        match (CONFIG.init_error, CONFIG.devices) {
            (0, 0) => return Err(NO_DEVICE.into()),
            (0, _) => IS_INITIALIZED.store(true, Ordering::Release),
            (code, _) => return Err(code.into()),
        }
        Ok(())
    }

    fn cuDriverGetVersion(version: Out<i32>) {
        put(version, CONFIG.driver_version as i32)
    }

    fn cuDeviceGetCount(count: Out<i32>) {
        put(count, CONFIG.devices as i32)
    }

    fn cuDeviceGet(device: Out<i32>, ordinal: i32) {
        check_device(ordinal)?;
        put(device, ordinal)
    }

    fn cuDeviceGetName(name: *mut u8, capacity: i32, device: i32) {
        check_device(device)?;
        ensure!(!name.is_null() && capacity > 0, INVALID_VALUE, "there is no room for the name");
        // SAFETY: the caller's promise.
        unsafe { put_text(name, capacity as usize, &CONFIG.name) };
        Ok(())
    }

    fn cuDeviceGetAttribute(value: Out<i32>, number: u32, device: i32) {
        check_device(device)?;
        put(value, attribute(number)? as i32)
    }

    fn cuDeviceTotalMem_v2(bytes: Out<usize>, device: i32) {
        check_device(device)?;
        put(bytes, CONFIG.memory)
    }
}
