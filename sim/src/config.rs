//! The simulated machine, read once from `BATCHMAT_SIM_*`.

use std::sync::LazyLock;

pub struct Config {
    pub devices: usize,
    pub name: String,
    pub memory: usize,
    /// Ten times the major version plus the minor one, as in `sm_75`.
    pub capability: usize,
    pub multiprocessors: usize,
    pub driver_version: usize,
    pub init_error: u32,
    /// Only so many blocks at the end of a grid run, which puts huge batches within reach.
    pub last_blocks: usize,
    /// The file that gets a line for each launch.
    pub profile: Option<std::ffi::OsString>,
}

pub static CONFIG: LazyLock<Config> = LazyLock::new(|| Config {
    devices: variable("DEVICES", 1),
    name: std::env::var("BATCHMAT_SIM_NAME").unwrap_or("batchmat PTX simulator".into()),
    memory: variable("MEMORY", 4 << 30),
    capability: variable("COMPUTE_CAPABILITY", 75),
    multiprocessors: variable("MULTIPROCESSORS", 4),
    driver_version: variable("DRIVER_VERSION", 13000),
    init_error: variable("INIT_ERROR", 0) as u32,
    last_blocks: variable("LAST_BLOCKS", usize::MAX),
    profile: std::env::var_os("BATCHMAT_SIM_PROFILE"),
});

/// The shared memory that a block may use without opting in to more.
pub const DEFAULT_SHARED_LIMIT: usize = 48 << 10;
pub const MAX_THREADS: u32 = 1024;
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

fn variable(name: &str, default: usize) -> usize {
    let name = format!("BATCHMAT_SIM_{name}");
    let Ok(text) = std::env::var(&name) else { return default };
    // Without its point, the compute capability 7.5 is 75.
    let points = usize::from(name.ends_with("CAPABILITY"));
    text.replacen('.', "", points).parse().unwrap_or_else(|_| {
        eprintln!("batchmat-sim: {name} must be a whole number, not `{text}`");
        std::process::exit(2)
    })
}

impl Config {
    /// The shared memory that a block may use after opting in.
    pub fn shared_limit(&self) -> usize {
        let kibibytes = match self.capability {
            ..70 => 48,
            70..75 => 96,
            75 => 64,
            80 | 87 => 163,
            90..120 => 227,
            _ => 99,
        };
        kibibytes << 10
    }

    /// The newest PTX version that the driver takes, to within a minor version.
    pub fn ptx_version(&self) -> (usize, usize) {
        match (self.driver_version / 1000, self.driver_version % 1000 / 10) {
            (..=9, minor) => (6, minor),
            (10, minor) => (6, minor + 3),
            (major, minor) => (major - 4, minor),
        }
    }
}
