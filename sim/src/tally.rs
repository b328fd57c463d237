//! What tests can ask of the simulator: counts and injected failures, both per thread.

use std::ffi::{CStr, c_char};
use std::sync::{Arc, Mutex};

use crate::error::Error;
use crate::lock;

/// What kernels did.
#[derive(Default)]
pub(crate) struct Traffic {
    pub sectors_read: u64,
    pub sectors_written: u64,
    pub bank_conflicts: u64,
    pub warp_instructions: u64,
}

/// The record of one thread. Queued work keeps it, because any thread may come to run that work.
#[derive(Default)]
pub(crate) struct Tally {
    pub calls: u64,
    pub launches: u64,
    pub waits: u64,
    pub allocations: u64,
    pub live_allocations: u64,
    pub module_loads: u64,
    created: u64,
    released: u64,
    pub traffic: Traffic,
    faults: u64,
    last_fault: String,
    injection: Option<(Trigger, u32)>,
}

enum Trigger {
    Call(u64),
    Name(String),
}

pub(crate) type SharedTally = Arc<Mutex<Tally>>;

/// The calling thread's record.
pub(crate) fn current() -> SharedTally {
    thread_local!(static TALLY: SharedTally = SharedTally::default());
    // Destructors of other thread-locals may call the driver after this one is gone.
    TALLY.try_with(Arc::clone).unwrap_or_default()
}

impl Tally {
    /// Counts a driver call, and gives the code that it is to fail with, if any.
    pub fn enter(&mut self, call: &str) -> Option<u32> {
        self.calls += 1;
        let due = self.injection.take_if(|(trigger, _)| match trigger {
            Trigger::Call(number) => *number == self.calls,
            Trigger::Name(name) => name.trim_end_matches("_v2") == call.trim_end_matches("_v2"),
        });
        due.map(|(_, code)| code)
    }

    /// Counts what a call has created, or was asked to release.
    pub fn note_outcome(&mut self, call: &str, succeeded: bool) {
        let has = |words: [&str; 4]| words.iter().any(|word| call.contains(word));
        self.created += u64::from(succeeded && has(["Create", "Alloc", "ModuleLoad", "Retain"]));
        self.released += u64::from(has(["Destroy", "Free", "ModuleUnload", "Release"]));
    }

    /// Prints and records an error that is a mistake of the program.
    pub fn report(&mut self, error: Error) -> u32 {
        if let Some(message) = error.message {
            eprintln!("batchmat-sim: {message}");
            self.faults += 1;
            self.last_fault = message;
        }
        error.code
    }
}

/// The calling thread's count of this name, or `u64::MAX` if there is no such count.
///
/// # Safety
/// `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn batchmat_sim_count(name: *const c_char) -> u64 {
    let tally = current();
    let tally = lock(&tally);
    // SAFETY: the caller's promise.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"calls" => tally.calls,
        b"launches" => tally.launches,
        b"waits" => tally.waits,
        b"allocations" => tally.allocations,
        b"live_allocations" => tally.live_allocations,
        b"module_loads" => tally.module_loads,
        b"created" => tally.created,
        b"released" => tally.released,
        b"faults" => tally.faults,
        b"sectors_read" => tally.traffic.sectors_read,
        b"sectors_written" => tally.traffic.sectors_written,
        b"bank_conflicts" => tally.traffic.bank_conflicts,
        b"warp_instructions" => tally.traffic.warp_instructions,
        _ => u64::MAX,
    }
}

/// Copies as much of this thread's last fault message as fits, and gives the length copied.
///
/// # Safety
/// `buffer` has room for `capacity` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn batchmat_sim_last_fault(buffer: *mut u8, capacity: usize) -> usize {
    let tally = current();
    let message = &lock(&tally).last_fault;
    let length = message.len().min(capacity);
    // SAFETY: the caller's promise.
    unsafe { buffer.copy_from(message.as_ptr(), length) };
    length
}

/// Makes this thread's `k`-th next driver call fail with `code`; 1 is the very next.
#[unsafe(no_mangle)]
pub extern "C" fn batchmat_sim_fail_call(k: u64, code: u32) {
    let tally = current();
    let mut tally = lock(&tally);
    tally.injection = Some((Trigger::Call(tally.calls.saturating_add(k)), code));
}

/// Makes this thread's next call of the function `name` fail with `code`.
///
/// # Safety
/// `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn batchmat_sim_fail_named(name: *const c_char, code: u32) {
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned();
    lock(&current()).injection = Some((Trigger::Name(name), code));
}

/// Cancels this thread's injected failure, and says whether it was still waiting.
#[unsafe(no_mangle)]
pub extern "C" fn batchmat_sim_cancel_failure() -> bool {
    lock(&current()).injection.take().is_some()
}
