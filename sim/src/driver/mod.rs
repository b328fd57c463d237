//! The driver's C interface. NVIDIA's driver API reference is its documentation.

#![allow(non_snake_case)]

use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{NOT_INITIALIZED, Result, ensure};
use crate::{lock, tally};

/// Exports functions whose bodies give a [`Result`].
///
/// A body is safe code but for [`put`] and other `unsafe` blocks that rely on the caller.
macro_rules! driver_calls {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $body:block)*) => {$(
        #[doc = concat!("The driver's `", stringify!($name), "`.\n\n# Safety\nPointers are valid as the driver requires.")]
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            $crate::driver::enter(stringify!($name), || $body)
        }
    )*};
}

mod capture;
mod context;
mod copy;
mod device;
mod graph;
mod memory;
mod module;
mod objects;
mod queue;
mod stream;

pub use capture::*;
pub use context::*;
pub use copy::*;
pub use device::*;
pub use graph::*;
pub use memory::*;
pub use module::*;
pub use stream::*;

/// A context, module, function, stream or event. Handles are never reused.
pub type Handle = usize;

static IS_INITIALIZED: AtomicBool = AtomicBool::new(false);

fn enter(name: &str, body: impl FnOnce() -> Result) -> u32 {
    let tally = tally::current();
    let injected = lock(&tally).enter(name);
    if let Some(code) = injected {
        // When a real wait fails, the work is over: it must not touch the caller's memory later.
        if name.ends_with("Synchronize") {
            let _ = body();
        }
        context::note_error(code);
        lock(&tally).note_outcome(name, false);
        return code;
    }
    let is_ready =
        IS_INITIALIZED.load(Ordering::Acquire) || matches!(name, "cuInit" | "cuDriverGetVersion");
    let allowed = if is_ready { capture::check_allowed(name) } else { Err(NOT_INITIALIZED.into()) };
    let outcome = allowed.and_then(|()| body());
    if let Err(error) = &outcome {
        context::note_error(error.code);
    }
    let mut tally = lock(&tally);
    tally.note_outcome(name, outcome.is_ok());
    outcome.map_or_else(|error| tally.report(error.at(name)), |()| 0)
}

/// A pointer through which a call gives a result.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

impl<T> From<&mut T> for Out<T> {
    fn from(target: &mut T) -> Self {
        Self(target)
    }
}

fn put<T>(out: Out<T>, value: T) -> Result {
    ensure!(!out.0.is_null(), INVALID_VALUE, "a result pointer is null");
    // SAFETY: an `Out` reaches this crate only as an argument of an unsafe driver call.
    unsafe { out.0.write(value) };
    Ok(())
}

/// Copies as much of `text` as fits, with a final zero.
///
/// # Safety
/// `buffer` has room for `capacity` bytes.
unsafe fn put_text(buffer: *mut u8, capacity: usize, text: &str) -> usize {
    let Some(room) = capacity.checked_sub(1).filter(|_| !buffer.is_null()) else { return 0 };
    let length = text.len().min(room);
    // SAFETY: the caller's promise.
    unsafe {
        buffer.copy_from(text.as_ptr(), length);
        buffer.add(length).write(0);
    }
    length
}
