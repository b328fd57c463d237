//! The crates to publish, with the kernels' PTX among batchmat's files.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::workspace::{Workspace, clear, run};
use crate::{ptx, tools};

pub const PUBLISHED: [&str; 4] =
    ["batchmat", "batchmat-builder", "batchmat-kernels", "batchmat-math"];

/// Packages the last commit in a clone, so that a checkout never holds PTX that could go stale.
///
/// Gives the folder of the `.crate` files.
pub fn write(workspace: &Workspace) -> Result<PathBuf> {
    tools::ensure_rust_source()?;
    let clone = workspace.target.join("publish");
    clear(&clone)?;
    run(Command::new("git").args(["clone", "--quiet"]).arg(&workspace.root).arg(&clone))?;
    let kernels = ptx::builder(workspace, &clone.join("kernels"));
    kernels.feature("field").write_built_in(&clone.join("packaged-ptx"))?;

    let selection = format!("--allow-dirty -p {}", PUBLISHED.join(" -p "));
    let mut cargo = workspace.cargo(&format!("package --locked --no-verify {selection}"));
    run(cargo.current_dir(&clone).env("CARGO_TARGET_DIR", clone.join("target")))?;
    println!("To publish, run `cargo publish {selection}` in {}", clone.display());
    Ok(clone.join("target/package"))
}
