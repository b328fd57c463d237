//! `test` and `lint`.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use batchmat_builder::PtxBuilder;
use serde_json::Value;

use crate::workspace::{Workspace, items, messages, path, run};
use crate::{counts, install, ptx, sim, tools};

/// The one optimised build, which `test` and `gpu-bundle` share.
const TEST: &str =
    "test --locked --workspace --release --features cuda,glam,nalgebra,ndarray,precompiled";

/// Builds the tests and gives cargo's messages about the packages that use the GPU.
pub fn build_tests(workspace: &Workspace) -> Result<Vec<Value>> {
    tools::ensure_rust_source()?;
    let mut messages =
        messages(workspace.cargo(TEST).arg("--no-run").envs(sim::prepare(workspace)?))?;
    messages.retain(|message| workspace.is_about_gpu_package(message));
    Ok(messages)
}

pub fn test(workspace: &Workspace) -> Result<()> {
    let ptxas = tools::ptxas()?;
    let messages = build_tests(workspace)?;
    let (mut spilling, mut built_in) = (Vec::new(), None);
    for script in messages.iter().filter(|message| message["reason"] == "build-script-executed") {
        // batchmat has a folder of modules, and each of the others one file.
        let out_dir = path(&script["out_dir"])?;
        let modules = Some(out_dir.join("ptx")).filter(|folder| folder.is_dir());
        spilling.extend(ptx::report(&ptxas, modules.as_ref().unwrap_or(&out_dir))?);
        modules.as_deref().map_or(Ok(()), ptx::check_memory_instructions)?;
        built_in = built_in.or(modules);
    }
    run(workspace.cargo(TEST).arg("--no-fail-fast").envs(sim::prepare(workspace)?))?;
    run(&mut workspace.cargo("test --locked --package batchmat-lean --test without_cuda"))?;
    check_paying_for_use(workspace)?;
    let simulator = messages.iter().find(|message| message["target"]["name"] == "simulator");
    let mut simulator =
        Command::new(path(&simulator.context("the simulator's tests are missing")?["executable"])?);
    let counted = counts::targets::check(
        simulator.envs(sim::prepare(workspace)?),
        &built_in.context("there are no kernels")?,
    );
    ensure!(spilling.is_empty(), "these kernels spill registers: {}", spilling.join(", "));
    counted
}

/// Without `precompiled`, a program has only the kernels that it can reach, and all of those.
fn check_paying_for_use(workspace: &Workspace) -> Result<()> {
    const MOST_BYTES: u64 = 1_500_000;
    let options = "--locked --release --package batchmat-lean";
    run(&mut workspace.cargo(&format!("test {options} --test typed_sizes")))?;
    run(&mut workspace.cargo(&format!("rustc {options} --example smallest -- -Cstrip=symbols")))?;
    let bytes = workspace.target.join("release/examples/smallest").metadata()?.len();
    ensure!(bytes <= MOST_BYTES, "a program that inverts 3x3 matrices has {bytes} bytes");
    Ok(())
}

/// Runs the tests that reach the host's unsafe code, with checks on every access and for leaks.
pub fn sanitize(workspace: &Workspace) -> Result<()> {
    tools::ensure_rust_source()?;
    let mut cargo = workspace.cargo("test --locked --release --package batchmat --no-fail-fast");
    cargo.args([
        "--features",
        "cuda,glam,nalgebra,ndarray,precompiled",
        "--test=batched",
        "--test=simulator",
    ]);
    // Naming the target keeps the flags from build scripts and macros.
    cargo.arg("--target=host-tuple").envs(sim::prepare(workspace)?);
    // Level 1 is the quickest to compile that has the vector kernels.
    let flags = "-Zsanitizer=address -Copt-level=1 -Cdebug-assertions";
    run(cargo.env("RUSTC_BOOTSTRAP", "1").env("RUSTFLAGS", flags))
}

pub fn lint(workspace: &Workspace) -> Result<()> {
    run(&mut workspace.cargo("fmt --all --check"))?;
    tools::ensure_rust_source()?;
    install::check_parts(workspace)?;
    for selection in [
        "--workspace --all-targets --features cuda,glam,nalgebra,ndarray,precompiled",
        "--workspace --all-targets",
        "--package batchmat --no-default-features",
    ] {
        run(&mut workspace.cargo(&format!("clippy --locked {selection} -- -Dwarnings")))?;
    }
    for package in workspace.packages.iter().filter(|package| is_kernel_crate(package)) {
        eprintln!("Linting {} as device code", package["name"]);
        let features =
            package["features"].as_object().into_iter().flat_map(|features| features.keys());
        let builder = ptx::builder(workspace, &path(&package["manifest_path"])?.with_file_name(""));
        features.fold(builder, PtxBuilder::feature).clippy()?;
    }
    let mut doc = workspace.cargo(
        "doc --locked --workspace --no-deps --features cuda,glam,nalgebra,ndarray,precompiled",
    );
    run(doc.env("RUSTDOCFLAGS", "-Dwarnings"))
}

/// `batchmat-kernels`, and each crate that uses it and does not itself build kernels.
fn is_kernel_crate(package: &Value) -> bool {
    let uses =
        |name: &str| items(&package["dependencies"]).any(|dependency| dependency["name"] == name);
    package["name"] == "batchmat-kernels" || uses("batchmat-kernels") && !uses("batchmat-builder")
}
