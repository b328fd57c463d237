//! Builds the stand-in driver and puts it on a command's paths.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::workspace::{Workspace, items, messages};

/// The environment variables that make programs load the stand-in, and tests link to it.
pub type Environment = [(&'static str, OsString); 2];

pub fn prepare(workspace: &Workspace) -> Result<Environment> {
    let messages =
        messages(&mut workspace.cargo("build --quiet --release --package batchmat-sim"))?;
    let built = messages
        .iter()
        .filter(|message| message["target"]["name"] == "batchmat_sim")
        .flat_map(|message| items(&message["filenames"]))
        .find_map(|file| file.as_str().filter(|file| file.ends_with(".so")))
        .context("the simulator is a shared library for Linux, and cargo built none")?;
    let library = fs::read(built)?;
    let folder = workspace.target.join("sim");
    fs::create_dir_all(&folder)?;
    let (target, link) = (folder.join("libcuda.so.1"), folder.join("libcuda.so"));
    if !fs::read(&target).is_ok_and(|old| old == library) {
        // A running program may have the old file mapped, so replace it and do not overwrite it.
        let draft = folder.join(format!("draft-{}", std::process::id()));
        fs::write(&draft, &library)?;
        fs::rename(draft, target)?;
    }
    // A copy would be a second simulator, with memory of its own.
    if !link.is_symlink() {
        std::os::unix::fs::symlink("libcuda.so.1", link)?;
    }
    let leading_there = |name| {
        let inherited = env::var_os(name).filter(|paths| !paths.is_empty());
        let paths =
            std::iter::once(folder.clone()).chain(inherited.iter().flat_map(env::split_paths));
        env::join_paths(paths).map(|paths| (name, paths))
    };
    Ok([leading_there("LIBRARY_PATH")?, leading_there("LD_LIBRARY_PATH")?])
}

/// Becomes `program`, so that its output, signals and exit code are its own.
pub fn exec(workspace: &Workspace, program: &OsString, arguments: &[OsString]) -> Result<()> {
    // The command is usually a build with `cuda`.
    crate::tools::ensure_rust_source()?;
    let error = Command::new(program).args(arguments).envs(prepare(workspace)?).exec();
    Err(error).with_context(|| format!("cannot start {program:?}"))
}
