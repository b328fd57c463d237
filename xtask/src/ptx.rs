//! The kernels' PTX, and what `ptxas` makes of it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use batchmat_builder::PtxBuilder;

use crate::tools;
use crate::workspace::{Workspace, clear};

const ARCHITECTURES: [&str; 2] = ["sm_75", "sm_90"];

/// What a kernel needs on one architecture. All but the registers are in bytes.
pub struct Usage {
    kernel: String,
    pub registers: u32,
    spills: u32,
    stack: u32,
    shared: u32,
}

/// A builder that shares its work with build.rs.
pub fn builder(workspace: &Workspace, crate_dir: &Path) -> PtxBuilder {
    let shared = env::var_os("BATCHMAT_KERNEL_TARGET_DIR").map(PathBuf::from);
    PtxBuilder::new(crate_dir)
        .target_dir(shared.unwrap_or_else(|| workspace.target.join("kernels")))
}

/// Writes the modules, and gives their folder.
pub fn write(workspace: &Workspace) -> Result<PathBuf> {
    tools::ensure_rust_source()?;
    let folder = workspace.target.join("ptx");
    clear(&folder)?;
    builder(workspace, &workspace.root.join("kernels")).feature("field").write_built_in(&folder)?;
    Ok(folder)
}

pub fn write_and_report(workspace: &Workspace) -> Result<()> {
    report(&tools::ptxas()?, &write(workspace)?).map(drop)
}

/// Prints what each kernel in a folder of modules needs, and gives those that spill.
pub fn report(ptxas: &Path, folder: &Path) -> Result<Vec<String>> {
    let entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let mut modules = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    modules.retain(|path| path.extension().is_some_and(|extension| extension == "ptx"));
    modules.sort();
    ensure!(!modules.is_empty(), "there are no modules in {}", folder.display());
    let assemble_all = |architecture| -> Result<Vec<_>> {
        modules.iter().map(|module| assemble(ptxas, module, architecture)).collect()
    };
    let [old, new] = thread::scope(|scope| {
        let threads =
            ARCHITECTURES.map(|architecture| scope.spawn(move || assemble_all(architecture)));
        threads.map(|thread| thread.join().expect("running ptxas does not panic"))
    });
    println!(
        "{:<32} {:>6} {:>9} {:>7} {:>6} {:>7}",
        "kernel", "target", "registers", "spill B", "stack B", "shared B"
    );
    let mut spilling = Vec::new();
    for (old, new) in old?.into_iter().flatten().zip(new?.into_iter().flatten()) {
        for (Usage { kernel, registers, spills, stack, shared }, target) in
            [old, new].into_iter().zip(ARCHITECTURES)
        {
            println!("{kernel:<32} {target:>6} {registers:>9} {spills:>7} {stack:>7} {shared:>8}");
            if spills > 0 {
                spilling.push(format!("{kernel} ({target})"));
            }
        }
    }
    Ok(spilling)
}

/// Checks that no fast kernel uses local memory, that staged ones move 128 bits at a time, and that
/// those with a matrix in a thread's registers know the space of every address.
pub fn check_memory_instructions(folder: &Path) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("careful_") || !name.ends_with(".ptx") {
            continue;
        }
        let ptx = fs::read_to_string(&path)?;
        ensure!(!ptx.contains(".local"), "{name} uses local memory");
        if name.contains("_thread_") || name.contains("_warp_") {
            for access in ["ld.global", "st.global"] {
                let has = |width: &str| ptx.contains(&format!("{access}.{width}"));
                ensure!(has("v4.b32") || has("v2.b64"), "{name} has no 128-bit {access}");
            }
        }
        let is_generic = |word: &str| {
            ["ld.b", "ld.v", "st.b", "st.v"].iter().any(|start| word.starts_with(start))
        };
        let is_in_registers =
            name.contains("_thread_") || name.contains("_field_") && !name.ends_with("_0.ptx");
        ensure!(
            !is_in_registers || !ptx.split_whitespace().any(is_generic),
            "{name} has generic accesses"
        );
    }
    Ok(())
}

pub fn assemble(ptxas: &Path, module: &Path, architecture: &str) -> Result<Vec<Usage>> {
    let mut command = Command::new(ptxas);
    command.args(["--verbose", "--gpu-name", architecture, "--output-file"]);
    let cubin = module.with_extension(format!("{architecture}.cubin"));
    let output = command
        .arg(cubin)
        .arg(module)
        .output()
        .with_context(|| format!("cannot start {}", ptxas.display()))?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "ptxas rejects {}:\n{log}", module.display());
    let kernels =
        log.split("Compiling entry function '").skip(1).map(usage).collect::<Option<Vec<_>>>();
    kernels
        .filter(|kernels| !kernels.is_empty())
        .with_context(|| format!("no kernel figures for {} in:\n{log}", module.display()))
}

/// Reads one kernel's part of the log, which includes the functions that it calls.
fn usage(log: &str) -> Option<Usage> {
    let total = |unit: &str| {
        let figure = |(end, _)| log[..end].rsplit(' ').next()?.parse::<u32>().ok();
        log.match_indices(unit).filter_map(figure).reduce(|sum, figure| sum + figure)
    };
    Some(Usage {
        kernel: log.split_once('\'')?.0.to_owned(),
        registers: total(" registers")?,
        spills: total(" bytes spill stores")?.max(total(" bytes spill loads")?),
        stack: total(" bytes stack frame")?,
        shared: total(" bytes smem").unwrap_or(0),
    })
}
