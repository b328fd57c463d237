//! The search for an ok result whose error is over its estimate.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;

use anyhow::{Context, Result};

use crate::workspace::Workspace;

/// Becomes the search, so that its exit code tells a broken contract from a failure to run.
pub fn exec(workspace: &Workspace, arguments: &[OsString]) -> Result<()> {
    let mut cargo = workspace.cargo("run --locked --release --package batchmat-contract --");
    // A file is named from where the user is.
    cargo.current_dir(std::env::current_dir()?);
    Err(cargo.arg(&workspace.target).args(arguments).exec()).context("cannot start cargo")
}
