//! What a launch did, for `cargo xtask counts`.

use std::fs::File;
use std::io::Write;

use super::Launch;
use crate::config::CONFIG;
use crate::error::{Result, fault};

pub struct Profile {
    /// How often a warp has run each instruction.
    pub runs: Vec<u64>,
    /// Those of global memory, read and written.
    pub sectors: u64,
    /// The cycles of the pipe that serves shared memory, shuffles and the level-1 cache.
    pub passes: u64,
}

impl Profile {
    /// Adds a line: the kernel, its threads, shared bytes, sectors and passes, and then pairs of a
    /// line of the PTX and its runs.
    pub fn append(&self, launch: &Launch) -> Result {
        let Some(path) = &CONFIG.profile else { return Ok(()) };
        let (kernel, threads) = (&launch.kernel, launch.block.iter().product::<u32>());
        let (Self { runs, sectors, passes }, shared) =
            (self, kernel.static_shared + launch.dynamic_shared);
        let mut text = format!("{} {threads} {shared} {sectors} {passes}", kernel.name);
        for (instruction, runs) in kernel.code.iter().zip(runs).filter(|(it, _)| it.counts) {
            text += &format!(" {} {runs}", instruction.line);
        }
        let file = File::options().create(true).append(true).open(path);
        (file.and_then(|mut file| writeln!(file, "{text}")))
            .map_err(|error| fault!(UNKNOWN, "cannot write the profile: {error}"))
    }
}
