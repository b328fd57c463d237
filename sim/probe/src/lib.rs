//! Reads the simulator's counts and injects its failures, from tests.
//!
//! Everything here concerns the calling thread alone, so parallel tests do not disturb each other.
//!
//! ```
//! if let Some(probe) = batchmat_sim_probe::Probe::find() {
//!     let (sum, counts) = probe.measure(|| 1 + 1);
//!     assert_eq!((sum, counts.launches), (2, 0));
//! }
//! ```

use std::ffi::{CString, c_char};
use std::sync::OnceLock;

use libloading::Library;

macro_rules! counts {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What a thread has done. A kernel's counts appear once something has waited for it.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct Counts {
            $($(#[$doc])* pub $name: i64,)*
        }

        impl std::ops::Sub for Counts {
            type Output = Self;
            fn sub(self, earlier: Self) -> Self {
                Self { $($name: self.$name - earlier.$name,)* }
            }
        }

        impl Probe {
            /// This thread's counts since it started.
            pub fn counts(&self) -> Counts {
                Counts { $($name: self.count(stringify!($name)),)* }
            }
        }
    };
}

counts! {
    /// Driver calls, but for those that name an error.
    calls,
    /// Kernel launches.
    launches,
    /// Calls that blocked: synchronisations, and copies without `Async` to or from the host.
    waits,
    /// Allocations of device or pinned memory.
    allocations,
    /// Those of them that no thread has freed.
    live_allocations,
    /// Modules loaded.
    module_loads,
    /// Allocations, streams, events, modules and shares of a context that were made.
    created,
    /// Calls to release one of those, whether or not they failed.
    released,
    /// Mistakes that the simulator found and printed.
    faults,
    /// 32-byte sectors of global memory read, counted once per warp request.
    sectors_read,
    /// 32-byte sectors of global memory written, counted once per warp request.
    sectors_written,
    /// Extra passes over the banks of shared memory.
    bank_conflicts,
    /// PTX instructions, counted once per warp or diverged part of one.
    warp_instructions,
}

/// Runs the calling test again in a process of its own, with these `BATCHMAT_SIM_*` settings.
///
/// The simulator reads those once, and a fault or a capture would disturb parallel tests.
pub fn in_own_process(settings: &[(&str, &str)], test: impl FnOnce()) {
    const INSIDE: &str = "BATCHMAT_TEST_PROCESS";
    if std::env::var_os(INSIDE).is_some() {
        return test();
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]).env(INSIDE, "1");
    command.envs(settings.iter().map(|(name, value)| (format!("BATCHMAT_SIM_{name}"), value)));
    let output = command.output().unwrap();
    let [text, errors] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(text.contains("ok. 1 passed"), "{text}{errors}");
}

/// The simulator's test interface.
pub struct Probe {
    count: unsafe extern "C" fn(*const c_char) -> i64,
    last_fault: unsafe extern "C" fn(*mut u8, usize) -> usize,
    fail_call: extern "C" fn(u64, u32),
    fail_named: unsafe extern "C" fn(*const c_char, u32),
    cancel_failure: extern "C" fn() -> bool,
    _library: Library,
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("a name has no zero byte")
}

impl Probe {
    /// The probe, or `None` if `libcuda.so.1` is a real driver or is missing.
    pub fn find() -> Option<&'static Self> {
        static PROBE: OnceLock<Option<Probe>> = OnceLock::new();
        PROBE.get_or_init(|| Self::load().ok()).as_ref()
    }

    fn load() -> Result<Self, libloading::Error> {
        // SAFETY: loading a CUDA driver has no preconditions, and the types are the simulator's.
        unsafe {
            let library = Library::new("libcuda.so.1")?;
            Ok(Self {
                count: *library.get("batchmat_sim_count")?,
                last_fault: *library.get("batchmat_sim_last_fault")?,
                fail_call: *library.get("batchmat_sim_fail_call")?,
                fail_named: *library.get("batchmat_sim_fail_named")?,
                cancel_failure: *library.get("batchmat_sim_cancel_failure")?,
                _library: library,
            })
        }
    }

    fn count(&self, name: &str) -> i64 {
        // SAFETY: the argument is a C string.
        let count = unsafe { (self.count)(c_string(name).as_ptr()) };
        assert!(count >= 0, "the simulator has no count `{name}`");
        count
    }

    /// Runs `f`, and gives its result and what it added to the counts.
    pub fn measure<T>(&self, f: impl FnOnce() -> T) -> (T, Counts) {
        let before = self.counts();
        (f(), self.counts() - before)
    }

    /// The message of this thread's last fault, or an empty string.
    pub fn last_fault(&self) -> String {
        let mut buffer = [0; 1024];
        // SAFETY: the buffer has the length given.
        let length = unsafe { (self.last_fault)(buffer.as_mut_ptr(), buffer.len()) };
        String::from_utf8_lossy(&buffer[..length]).into_owned()
    }

    /// Makes the `k`-th next driver call fail once with `code`; 1 is the very next.
    pub fn fail_call(&self, k: u64, code: u32) {
        (self.fail_call)(k, code);
    }

    /// Makes the next call of a driver function, such as `cuMemAlloc`, fail once with `code`.
    pub fn fail_named(&self, name: &str, code: u32) {
        // SAFETY: the argument is a C string.
        unsafe { (self.fail_named)(c_string(name).as_ptr(), code) };
    }

    /// Cancels the injected failure, and says whether it was still waiting for its call.
    pub fn cancel_failure(&self) -> bool {
        (self.cancel_failure)()
    }
}
