//! Builds the last commit outside the checkout, in each way that users get it, and runs it.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::workspace::{Workspace, items, read, run};
use crate::{package, ptx, sim, tools};

/// The oldest compiler that is promised, and a newer one.
const RUST_VERSIONS: [&str; 2] = ["1.95.0", "1.96.0"];

/// A folder outside the checkout, in which nothing of the checkout's settings holds.
struct Outside<'a> {
    workspace: &'a Workspace,
    folder: &'a Path,
    simulator: sim::Environment,
}

pub fn check(workspace: &Workspace) -> Result<()> {
    tools::ensure_rust_source()?;
    check_parts(workspace)?;
    let folder = tempfile::tempdir()?;
    let outside = Outside { workspace, folder: folder.path(), simulator: sim::prepare(workspace)? };
    let url = format!("file://{}", workspace.root.display());
    outside.install("git", &["--git", &url, "batchmat"])?;

    let with_ptx = outside.unpack("with-ptx", &package::write(workspace)?)?;
    outside.install("package", &["--path", "with-ptx/batchmat", "--config", &with_ptx])?;
    for version in RUST_VERSIONS {
        outside.application(version, &with_ptx)?;
    }
    outside.document(&with_ptx)?;
    let compiled_kernels =
        read(Command::new("find").arg(folder.path()).args(["-name", "kernel-target"]))?;
    ensure!(compiled_kernels.lines().count() == 1, "only the build from git may compile kernels");

    run(&mut workspace
        .cargo(&format!("package --locked --allow-dirty -p {}", package::PUBLISHED.join(" -p "))))?;
    let plain = outside.unpack("plain", &workspace.target.join("package"))?;
    outside.install("plain package", &["--path", "plain/batchmat", "--config", &plain])?;
    println!("Every installation works.");
    Ok(())
}

/// `math` must compile for the device alone, and the library without anything that `cli` brings.
pub fn check_parts(workspace: &Workspace) -> Result<()> {
    eprintln!("Linting \"batchmat-math\" as device code");
    ptx::builder(workspace, &workspace.root.join("math")).clippy()?;
    let tree =
        "tree --locked --package batchmat --no-default-features --edges no-dev --prefix none";
    let tree = read(&mut workspace.cargo(tree))?;
    let batchmat = workspace.packages.iter().filter(|package| package["name"] == "batchmat");
    for item in batchmat.flat_map(|package| items(&package["features"]["cli"])) {
        let name = item.as_str().unwrap_or_default().trim_start_matches("dep:");
        let is_used = tree.lines().any(|line| line.split(' ').next() == Some(name));
        ensure!(!is_used, "the library without default features depends on {name}");
    }
    Ok(())
}

impl Outside<'_> {
    fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder).env("CARGO_TARGET_DIR", self.folder.join("target"));
        command.env_remove("BATCHMAT_KERNEL_TARGET_DIR");
        // The one setting that a machine without the toolkit needs.
        command.env("CUDA_LIBRARY_PATH", self.workspace.root.join("no-toolkit"));
        command
    }

    /// Unpacks the crates, and gives a cargo configuration that stands for the registry.
    fn unpack(&self, name: &str, crates: &Path) -> Result<String> {
        let mut configuration = String::from("[patch.crates-io]\n");
        for package in package::PUBLISHED {
            let folder = self.folder.join(name).join(package);
            fs::create_dir_all(&folder)?;
            let archive = crates.join(format!("{package}-{}.crate", env!("CARGO_PKG_VERSION")));
            read(
                Command::new("tar")
                    .args(["--strip-components=1", "-xzf"])
                    .arg(archive)
                    .current_dir(&folder),
            )?;
            configuration += &format!("{package}.path = {folder:?}\n");
        }
        let path = self.folder.join(name).with_extension("toml");
        fs::write(&path, configuration)?;
        Ok(path.display().to_string())
    }

    /// Installs the command with and without `cuda`, and has both do the README's job.
    fn install(&self, name: &str, source: &[&str]) -> Result<()> {
        let mut outputs = Vec::new();
        for (backend, features) in [("cpu", ""), ("cuda", "cuda")] {
            let environment = self.simulator.iter().filter(|_| backend == "cuda").cloned();
            // Optimising would take minutes, and the tests cover that build.
            let mut cargo = self.command("cargo");
            cargo.args([
                "install",
                "--quiet",
                "--debug",
                "--force",
                "--root=installed",
                "--features",
                features,
            ]);
            run(cargo.args(source))?;
            let mut batchmat = self.command(self.folder.join("installed/bin/batchmat"));
            batchmat.arg("invert").arg(self.workspace.root.join("data/track-covariances.npy"));
            run(batchmat.args(["-o", "weights.npy", "--backend", backend]).envs(environment))?;
            outputs.push(fs::read(self.folder.join("weights.npy"))?);
        }
        // Without any driver, it starts and uses the CPU.
        run(self.command(self.folder.join("installed/bin/batchmat")).arg("info"))?;
        ensure!(outputs[0] == outputs[1], "the back ends of the {name} build disagree");
        Ok(())
    }

    /// Builds and runs a new program that depends on the library, under a lock file of its own.
    fn application(&self, rust_version: &str, configuration: &str) -> Result<()> {
        let folder = self.folder.join(format!("application-{rust_version}"));
        fs::create_dir_all(folder.join("src"))?;
        fs::write(folder.join("Cargo.toml"), include_str!("application/manifest.toml"))?;
        fs::write(folder.join("src/main.rs"), include_str!("application/main.rs"))?;
        let toolchain = tools::toolchain(rust_version)?;
        for features in ["", "cuda"] {
            let mut cargo = self.command(toolchain.join("cargo"));
            cargo.args(["run", "--quiet", "--config", configuration, "--features", features]);
            cargo.envs(self.simulator.iter().filter(|_| features == "cuda").cloned());
            run(cargo.env("RUSTC", toolchain.join("rustc")).current_dir(&folder))?;
        }
        Ok(())
    }

    /// Documents the package with no CUDA, as a user does and as docs.rs does.
    fn document(&self, configuration: &str) -> Result<()> {
        let doc = || {
            let mut cargo = self.command("cargo");
            cargo.args(["doc", "--quiet", "--no-deps", "--config", configuration]);
            cargo.current_dir(self.folder.join("with-ptx/batchmat"));
            cargo.env("CARGO_TARGET_DIR", self.folder.join("doc-target"));
            cargo
        };
        run(&mut doc())?;
        run(doc().arg("--all-features").env("DOCS_RS", "1"))
    }
}
