//! The tests and the command, packed for a GPU machine without Rust.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::checks::build_tests;
use crate::workspace::{Workspace, clear, path, read};

/// It leaves room for the sources where 64 MiB can be sent to a GPU machine.
const MAX_BYTES: u64 = 50_000_000;

pub fn write(workspace: &Workspace) -> Result<()> {
    let messages = build_tests(workspace)?;
    let folder = workspace.target.join("gpu-bundle");
    clear(&folder)?;
    fs::create_dir(folder.join("tests"))?;
    for message in messages.iter().filter(|message| message["executable"].is_string()) {
        let name = message["target"]["name"].as_str().context("a target has no name")?;
        let kind = message["target"]["kind"][0].as_str().context("a target has no kind")?;
        let copy = folder.join(match (kind, name, message["profile"]["test"] == true) {
            ("test", "simulator" | "without_cuda" | "typed_sizes" | "contract", _)
            | ("bin", "climb" | "digests", _) => {
                continue;
            }
            ("test", _, _) => format!("tests/{name}"),
            ("lib" | "bin" | "example", _, true) => format!("tests/{name}-{kind}"),
            ("bin", _, false) => name.to_owned(),
            _ => continue,
        });
        read(Command::new("strip").arg("-o").arg(&copy).arg(path(&message["executable"])?))?;
        let dynamic = read(Command::new("readelf").arg("--dynamic").arg(&copy))?;
        let has_rpath = dynamic.contains("(RPATH)") || dynamic.contains("(RUNPATH)");
        ensure!(
            !has_rpath,
            "{} has an rpath, so it might not load the real driver",
            copy.display()
        );
    }
    // Several programs embed the same PTX, which a long window of `xz` stores once.
    let mut tar = Command::new("tar");
    tar.args(["-cJf", "programs.tar.xz", "--remove-files"])
        .env("XZ_OPT", "--lzma2=preset=3,dict=128MiB");
    let programs =
        fs::read_dir(&folder)?.map(|entry| Ok(entry?.file_name())).collect::<Result<Vec<_>>>()?;
    read(tar.args(programs).current_dir(&folder))?;
    let mut bytes = 0;
    for entry in fs::read_dir(&folder)? {
        bytes += entry?.metadata()?.len();
    }
    ensure!(bytes < MAX_BYTES, "the bundle has {bytes} bytes, and the limit is {MAX_BYTES}");
    fs::write(folder.join("summary.awk"), include_str!("summary.awk"))?;
    fs::write(folder.join("run"), include_str!("run.sh"))?;
    fs::set_permissions(folder.join("run"), fs::Permissions::from_mode(0o755))?;
    println!(
        "Wrote {} ({:.1} MB). Copy it to a GPU machine and start its `run`.",
        folder.display(),
        bytes as f64 / 1e6
    );
    Ok(())
}
