//! Everything that the driver holds, under one lock. No work runs while it is held.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use super::capture::{Capture, Point};
use super::graph::Graph;
use super::queue::{Marker, Status, Task};
use super::{Handle, context};
use crate::error::{Result, ensure, fault};
use crate::lock;
use crate::memory::{self, Allocation, Place};
use crate::ptx::Module;
use crate::ptx::program::Kernel;
use crate::tally::SharedTally;

pub struct Objects {
    last_handle: Handle,
    pub contexts: BTreeMap<Handle, Context>,
    /// Work that is queued or running, in the order of submission.
    pub tasks: BTreeMap<Handle, Arc<Task>>,
    pub(super) captures: BTreeMap<Handle, Capture>,
}

#[derive(Default)]
pub struct Context {
    pub device: i32,
    pub is_primary: bool,
    /// A primary context outlives its last release, but is empty and unusable until retained.
    pub retains: usize,
    pub status: Status,
    /// By address.
    pub buffers: BTreeMap<u64, Buffer>,
    pub modules: BTreeMap<Handle, Module>,
    pub functions: BTreeMap<Handle, Function>,
    /// The default stream is 0.
    pub streams: BTreeMap<Handle, Stream>,
    pub events: BTreeMap<Handle, Event>,
    pub(super) graphs: BTreeMap<Handle, Graph>,
}

pub struct Buffer {
    pub allocation: Arc<Allocation>,
    pub owner: SharedTally,
}

pub struct Function {
    pub module: Handle,
    pub kernel: Arc<Kernel>,
    pub dynamic_shared_limit: usize,
}

#[derive(Default)]
pub struct Stream {
    pub is_non_blocking: bool,
    pub last_task: Option<Handle>,
    pub(super) captured: Option<Point>,
}

pub struct Event {
    pub has_timing: bool,
    pub recorded: Option<Marker>,
    /// Where it was last recorded, if that was in a capture.
    pub(super) captured: Option<Point>,
}

pub fn objects() -> MutexGuard<'static, Objects> {
    static OBJECTS: Mutex<Objects> = Mutex::new(Objects {
        last_handle: 0x1000,
        contexts: BTreeMap::new(),
        tasks: BTreeMap::new(),
        captures: BTreeMap::new(),
    });
    lock(&OBJECTS)
}

/// Looks a handle up among the current context's objects of one kind.
pub fn find<'a, T>(
    table: &'a mut BTreeMap<Handle, T>,
    handle: Handle,
    kind: &str,
) -> Result<&'a mut T> {
    let found = table.get_mut(&handle);
    found.ok_or_else(|| {
        fault!(INVALID_HANDLE, "{handle:#x} is not a live {kind} of the current context")
    })
}

impl Objects {
    pub fn new_handle(&mut self) -> Handle {
        self.last_handle += 16;
        self.last_handle
    }

    /// The calling thread's current context. After a fault, that is the error.
    pub fn current(&mut self) -> Result<&mut Context> {
        let handle = context::current();
        ensure!(handle != 0, INVALID_CONTEXT, "this thread has no current context");
        let context = self.contexts.get_mut(&handle).filter(|context| context.retains > 0);
        let context = context.ok_or_else(|| {
            fault!(CONTEXT_IS_DESTROYED, "the current context has been destroyed")
        })?;
        context.status.get().copied().map_or(Ok(context), |code| Err(code.into()))
    }

    pub fn free_memory(&mut self) -> Result<usize> {
        let device = self.current()?.device;
        let contexts = self.contexts.values().filter(|context| context.device == device);
        let allocations =
            contexts.flat_map(|context| context.buffers.values().map(|buffer| &buffer.allocation));
        let used =
            allocations.filter(|a| a.place == Place::Device).map(|a| a.size()).sum::<usize>();
        Ok(crate::config::CONFIG.memory - used)
    }
}

impl Context {
    pub fn stream(&mut self, handle: Handle) -> Result<&mut Stream> {
        // 1 is CU_STREAM_LEGACY.
        if handle <= 1 {
            Ok(self.streams.entry(0).or_default())
        } else {
            find(&mut self.streams, handle, "stream")
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        memory::free(&self.allocation);
        lock(&self.owner).live_allocations -= 1;
    }
}
