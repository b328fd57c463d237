//! Peers that are compiled for the CPU at hand, while batchmat keeps the default flags.

use libloading::Library;
use std::io::{Error, Result};
use std::process::Command;

/// Builds a package of this workspace as a shared library, and loads it.
pub fn load(package: &str) -> Result<Library> {
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/native");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["rustc", "--quiet", "--release", "--crate-type=cdylib", "--package", package]);
    cargo.args(["--target-dir", folder]).env("RUSTFLAGS", "-Ctarget-cpu=native");
    if !cargo.status()?.success() {
        return Err(Error::other(format!("{package} does not build")));
    }
    let file = libloading::library_filename(package.replace('-', "_"));
    // SAFETY: it runs nothing when it is loaded.
    unsafe { Library::new(format!("{folder}/release/{}", file.display())) }.map_err(Error::other)
}
