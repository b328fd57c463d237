//! Contexts, and each thread's stack of current ones.

use std::cell::Cell;
use std::sync::Arc;

use super::device::check_device;
use super::objects::{Context, Objects, objects};
use super::{Handle, Out, put, queue};
use crate::error::{Result, ensure, fault, is_sticky};

const MAX_DEPTH: usize = 64;

thread_local! {
    // Without a destructor, so that those of other thread-locals can still use it.
    static STACK: [Cell<Handle>; MAX_DEPTH + 1] = const { [const { Cell::new(0) }; MAX_DEPTH + 1] };
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// This thread's current context, or 0.
pub(super) fn current() -> Handle {
    STACK.with(|stack| stack[DEPTH.get()].get())
}

/// Ends the current context, if `code` is one that does so.
pub(super) fn note_error(code: u32) {
    if is_sticky(code)
        && let Ok(context) = objects().current()
    {
        context.status.get_or_init(|| code);
    }
}

fn push(context: Handle) -> Result {
    ensure!(
        objects().contexts.contains_key(&context),
        INVALID_CONTEXT,
        "{context:#x} is not a context"
    );
    ensure!(
        DEPTH.get() < MAX_DEPTH,
        INVALID_VALUE,
        "{MAX_DEPTH} contexts were pushed and not popped"
    );
    DEPTH.set(DEPTH.get() + 1);
    STACK.with(|stack| stack[DEPTH.get()].set(context));
    Ok(())
}

fn pop() {
    DEPTH.set(DEPTH.get().saturating_sub(1));
}

impl Objects {
    fn create_context(&mut self, device: i32, is_primary: bool) -> Handle {
        let handle = self.new_handle();
        let retains = usize::from(!is_primary);
        self.contexts.insert(handle, Context { device, is_primary, retains, ..Context::default() });
        handle
    }

    fn primary(&mut self, device: i32) -> Result<(Handle, &mut Context)> {
        check_device(device)?;
        let known = self
            .contexts
            .iter()
            .find(|(_, context)| context.is_primary && context.device == device);
        let handle =
            known.map(|(&handle, _)| handle).unwrap_or_else(|| self.create_context(device, true));
        Ok((handle, self.contexts.entry(handle).or_default()))
    }

    /// Frees all that a context holds and drops its queued work. A fault outlasts that.
    fn empty_context(&mut self, handle: Handle) {
        self.tasks.retain(|_, task| task.context != handle);
        self.captures.retain(|_, capture| capture.context != handle);
        self.contexts.entry(handle).and_modify(|context| {
            let Context { device, is_primary, retains, .. } = *context;
            let status = Arc::clone(&context.status);
            *context = Context { device, is_primary, retains, status, ..Context::default() };
        });
    }
}

driver_calls! {
    fn cuDevicePrimaryCtxRetain(context: Out<Handle>, device: i32) {
        let mut objects = objects();
        let (handle, primary) = objects.primary(device)?;
        primary.retains += 1;
        put(context, handle)
    }

    fn cuDevicePrimaryCtxRelease_v2(device: i32) {
        let mut objects = objects();
        let (handle, primary) = objects.primary(device)?;
        ensure!(primary.retains > 0, INVALID_CONTEXT, "the primary context is not retained");
        primary.retains -= 1;
        if primary.retains == 0 {
            objects.empty_context(handle);
        }
        Ok(())
    }

    fn cuDevicePrimaryCtxReset_v2(device: i32) {
        let mut objects = objects();
        let (handle, _) = objects.primary(device)?;
        objects.empty_context(handle);
        Ok(())
    }

    fn cuDevicePrimaryCtxSetFlags_v2(device: i32, _flags: u32) {
        check_device(device)
    }

    fn cuCtxCreate_v2(context: Out<Handle>, _flags: u32, device: i32) {
        check_device(device)?;
        let handle = objects().create_context(device, false);
        push(handle)?;
        put(context, handle)
    }

    fn cuCtxDestroy_v2(context: Handle) {
        let mut objects = objects();
        let found = objects.contexts.get(&context).filter(|context| !context.is_primary);
        found.ok_or_else(|| fault!(INVALID_CONTEXT, "{context:#x} is not from cuCtxCreate"))?;
        objects.empty_context(context);
        objects.contexts.remove(&context);
        if current() == context {
            pop();
        }
        Ok(())
    }

    fn cuCtxPushCurrent_v2(context: Handle) {
        push(context)
    }

    fn cuCtxPopCurrent_v2(context: Out<Handle>) {
        let popped = current();
        ensure!(popped != 0, INVALID_CONTEXT, "this thread has no current context");
        pop();
        if context.0.is_null() { Ok(()) } else { put(context, popped) }
    }

    fn cuCtxSetCurrent(context: Handle) {
        pop();
        if context == 0 { Ok(()) } else { push(context) }
    }

    fn cuCtxGetCurrent(context: Out<Handle>) {
        put(context, current())
    }

    fn cuCtxGetDevice(device: Out<i32>) {
        put(device, objects().current()?.device)
    }

    fn cuCtxGetApiVersion(_context: Handle, version: Out<u32>) {
        put(version, 3020)
    }

    fn cuCtxSynchronize() {
        let error = fault!(STREAM_CAPTURE_UNSUPPORTED, "a stream of the context is capturing");
        objects().spoil(|capture| capture.context == current(), error)?;
        queue::wait(&queue::end_of_context()?)
    }
}
