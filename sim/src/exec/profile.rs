//! How often each line of the PTX ran, for `cargo xtask counts`.

use std::fs::File;
use std::io::Write;

use super::Launch;
use crate::config::CONFIG;
use crate::error::{Result, fault};

/// Adds a line: the kernel, its threads and shared bytes, and pairs of a line and its `runs`.
pub fn append(launch: &Launch, runs: &[u64]) -> Result {
    let Some(path) = &CONFIG.profile else { return Ok(()) };
    let (kernel, threads) = (&launch.kernel, launch.block.iter().product::<u32>());
    let mut text =
        format!("{} {threads} {}", kernel.name, kernel.static_shared + launch.dynamic_shared);
    for (instruction, runs) in kernel.code.iter().zip(runs).filter(|(it, _)| it.counts) {
        text += &format!(" {} {runs}", instruction.line);
    }
    let file = File::options().create(true).append(true).open(path);
    (file.and_then(|mut file| writeln!(file, "{text}")))
        .map_err(|error| fault!(UNKNOWN, "cannot write the profile: {error}"))
}
