//! A CUDA context, and making it current for a while.

use super::ffi::{self, CUcontext, During};
use crate::{Error, Result};
use std::marker::PhantomData;
use std::ptr;

/// A device's primary context, which other libraries in the process share, or a caller's own.
#[derive(Debug)]
pub(super) struct Context {
    handle: CUcontext,
    /// The device whose primary context is retained.
    retained: Option<i32>,
}

// SAFETY: the driver lets any thread use a context.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

/// Keeps a context current on this thread until it is dropped.
///
/// The thread's capture mode is relaxed meanwhile. In the default mode, any wait or allocation
/// would fail, and spoil a graph that another thread captures.
pub(super) struct Current<'a> {
    /// `None` if it was current already.
    pushed: Option<&'a Context>,
    callers_mode: u32,
    thread: PhantomData<*const ()>,
}

impl Context {
    /// Unlike cust's, it leaves the thread's current context alone.
    pub fn primary(device: i32) -> Result<Self> {
        let mut handle = ptr::null_mut();
        ffi::cuDevicePrimaryCtxRetain(&mut handle, device).during("opening the device")?;
        Ok(Self { handle, retained: Some(device) })
    }

    /// The thread's current context, and its device.
    ///
    /// # Safety
    /// That context outlives the result.
    pub unsafe fn current() -> Result<(Self, i32)> {
        let (handle, mut device) = (current()?, 0);
        ffi::cuCtxGetDevice(&mut device).during("reading the current context")?;
        Ok((Self { handle, retained: None }, device))
    }

    pub fn expect_same(&self, other: &Self) -> Result<()> {
        if self.handle == other.handle { Ok(()) } else { Err(Error::WrongDevice) }
    }

    pub fn enter(&self) -> Result<Current<'_>> {
        let pushed = (current()? != self.handle).then_some(self);
        if pushed.is_some() {
            // SAFETY: `self` keeps the context alive.
            unsafe { ffi::cuCtxPushCurrent_v2(self.handle) }.during("entering the context")?;
        }
        let callers_mode = ffi::CAPTURE_MODE_RELAXED;
        let mut entered = Current { pushed, callers_mode, thread: PhantomData };
        ffi::cuThreadExchangeStreamCaptureMode(&mut entered.callers_mode)
            .during("entering the context")?;
        Ok(entered)
    }

    /// Enters to free something. A drop cannot report a failure, so it tries twice.
    pub fn enter_to_release(&self) -> Option<Current<'_>> {
        self.enter().or_else(|_| self.enter()).ok()
    }
}

fn current() -> Result<CUcontext> {
    let mut handle = ptr::null_mut();
    ffi::cuCtxGetCurrent(&mut handle).during("reading the current context")?;
    Ok(handle)
}

impl Drop for Current<'_> {
    fn drop(&mut self) {
        let restore = || ffi::cuThreadExchangeStreamCaptureMode(&mut { self.callers_mode });
        if self.callers_mode != ffi::CAPTURE_MODE_RELAXED && restore().0 != 0 {
            let _ = restore();
        }
        let Some(context) = self.pushed else { return };
        // SAFETY: it undoes the push that made `self`.
        let pop = || unsafe { ffi::cuCtxPopCurrent_v2(&mut ptr::null_mut()) };
        // A pop can also report an earlier fault, and yet take effect.
        if pop().0 != 0 && current().is_ok_and(|handle| handle == context.handle) {
            let _ = pop();
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(device) = self.retained {
            // SAFETY: it undoes the retain that made `self`.
            let _ = unsafe { ffi::cuDevicePrimaryCtxRelease_v2(device) };
        }
    }
}
