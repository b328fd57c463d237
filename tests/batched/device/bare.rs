//! The bare driver, as another library calls it.

use batchmat::cuda::{Device, Stream};
use cust::sys::*;
use std::ptr::null_mut;

macro_rules! driver {
    ($call:expr) => {{
        // SAFETY: each test passes live handles and pointers.
        let code = unsafe { $call };
        assert_eq!(code, CUresult::CUDA_SUCCESS, stringify!($call));
    }};
}

pub(super) use driver;

pub fn current_context() -> CUcontext {
    let mut context = null_mut();
    driver!(cuCtxGetCurrent(&mut context));
    context
}

pub fn raw_stream() -> CUstream {
    let mut stream = null_mut();
    driver!(cuStreamCreate(&mut stream, 1));
    stream
}

pub fn borrow(device: &Device, raw: CUstream) -> Stream {
    // SAFETY: the tests destroy a stream only after their last call on it.
    unsafe { Stream::from_raw(device, raw.cast()) }.unwrap()
}

/// A context that is current on this thread, and that no other test's waits can disturb.
pub fn in_own_context(test: impl FnOnce(&Device)) {
    let mut context = null_mut();
    driver!(cuInit(0));
    driver!(cuCtxCreate_v2(&mut context, 0, 0));
    // SAFETY: the context is destroyed last.
    test(&unsafe { Device::from_current_context() }.unwrap());
    assert_eq!(current_context(), context);
    driver!(cuCtxDestroy_v2(context));
}
