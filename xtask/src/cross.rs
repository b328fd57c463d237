//! Runs the CPU tests for another processor or system, under an emulator, and holds its bits to this machine's.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::tools;
use crate::workspace::{Workspace, read, run};

pub struct Platform {
    triple: &'static str,
    /// Debian's.
    packages: &'static [&'static str],
    compiler: &'static str,
    runner: &'static [&'static str],
    /// The tests that it can run, beside the library's.
    more_tests: &'static str,
}

/// Without the kernel's help, a program under `qemu-user` cannot start another, as the command's tests do.
pub const ARM: Platform = Platform {
    triple: "aarch64-unknown-linux-gnu",
    packages: &["qemu-user", "gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross"],
    compiler: "aarch64-linux-gnu-gcc",
    runner: &["qemu-aarch64", "-cpu", "neoverse-n1", "-L", "/usr/aarch64-linux-gnu"],
    more_tests: "",
};

pub const WINDOWS: Platform = Platform {
    triple: "x86_64-pc-windows-gnu",
    packages: &["wine", "wine64", "gcc-mingw-w64-x86-64"],
    compiler: "x86_64-w64-mingw32-gcc",
    runner: &["wine"],
    more_tests: " --test command",
};

const PACKAGES: &str =
    "-p batchmat -p batchmat-math -p batchmat-contract --features batchmat/precompiled";

pub fn test(workspace: &Workspace, platform: &Platform) -> Result<()> {
    tools::ensure_rust_source()?;
    tools::ensure_debian_packages(platform.packages)?;
    let Platform { triple, compiler, runner, more_tests, .. } = platform;
    let folder = workspace.target.join("cross");
    if triple.contains("windows") {
        prepare_windows(platform, &folder)?;
    }
    let cargo = |subcommand: &str| {
        let mut cargo = workspace.cargo(&format!(
            "{subcommand} --locked --release -Zbuild-std --target {triple} {PACKAGES}"
        ));
        let search = format!("-L{}", folder.display());
        for setting in [
            format!("linker={compiler:?}"),
            format!("runner={runner:?}"),
            format!("rustflags=[{search:?}]"),
        ] {
            cargo.arg("--config").arg(format!("target.{triple}.{setting}"));
        }
        cargo
            .env("RUSTC_BOOTSTRAP", "1")
            .env("WINEDEBUG", "-all")
            .env("WINEPREFIX", folder.join("wine"))
            .env("WINEPATH", &folder);
        cargo
    };
    run(&mut cargo(&format!(
        "test --no-fail-fast --test batched --test math --test contract{more_tests}"
    )))?;

    let program = workspace.target.join(triple).join("release/digests");
    run(&mut cargo("build --bin digests"))?;
    let mut emulated = Command::new(runner[0]);
    emulated.args(&runner[1..]).arg(program.with_extension(if triple.contains("windows") {
        "exe"
    } else {
        ""
    }));
    let theirs = read(
        emulated.envs(cargo("build").get_envs().filter_map(|(name, value)| Some((name, value?)))),
    )?;
    let ours = read(
        &mut workspace.cargo("run --quiet --locked --package batchmat-contract --bin digests"),
    )?;
    let differing = Vec::from_iter(ours.lines().filter(|line| !theirs.contains(line)));
    ensure!(differing.is_empty(), "these differ on {triple}:\n{}", differing.join("\n"));
    println!("All {} digests are the same on {triple}.", ours.lines().count());
    Ok(())
}

/// Writes what a toolchain without this target lacks, and what Wine does before version 9.
fn prepare_windows(platform: &Platform, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let compile = |source: &str, options: &[&str], name: &str| {
        let path = folder.join(name).with_extension("c");
        fs::write(&path, source)?;
        run(Command::new(platform.compiler)
            .arg(path)
            .args(options)
            .arg("-o")
            .arg(folder.join(name)))
    };
    // Only 32-bit programs need anything from these two.
    compile("", &["-c"], "rsbegin.o")?;
    compile("", &["-c"], "rsend.o")?;
    let random = "unsigned char SystemFunction036(void *, unsigned long);\n\
                  int ProcessPrng(void *bytes, unsigned long long len) { return SystemFunction036(bytes, len); }\n";
    compile(random, &["-shared", "-ladvapi32"], "bcryptprimitives.dll")
}
