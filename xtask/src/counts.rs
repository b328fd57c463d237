//! What can be counted of the default inverse without a GPU, as a Markdown table.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::workspace::{Workspace, read};
use crate::{ptx, sim, tools};

const SIZES: [usize; 15] = [2, 3, 4, 5, 8, 9, 10, 12, 13, 16, 17, 21, 24, 25, 32];
/// The warp instructions that an H100 can issue while it moves a byte: 4 per cycle on each of 132
/// multiprocessors at 1.755 GHz, against 3.0 TB/s.
const ISSUES_PER_BYTE: f64 = 4.0 * 132.0 * 1.755 / 3000.0;

/// A launch, as the simulator's profile has it.
struct Launch {
    kernel: String,
    threads: usize,
    shared_bytes: usize,
    /// How often a warp ran each line of the PTX.
    runs: HashMap<usize, usize>,
}

impl Launch {
    /// The warp instructions that ran.
    fn total(&self) -> f64 {
        self.runs.values().sum::<usize>() as f64
    }
}

pub fn print(workspace: &Workspace) -> Result<()> {
    let folder = ptx::write(workspace)?;
    let (profile, environment) = (workspace.target.join("profile.txt"), sim::prepare(workspace)?);
    println!("| type | n | registers | warps | traffic | PTX | machine | budget | second |");
    println!("| --- | --: | --: | --: | --: | --: | --: | --: | --: |");
    for (dtype, bytes) in [("f32", 4), ("f64", 8)] {
        for n in SIZES {
            fs::write(&profile, "")?;
            let bench = format!("bench --backend cuda --csv --dtypes {dtype} --sizes {n}");
            let mut cargo = workspace.cargo(&format!("run --quiet --features cuda -- {bench}"));
            let csv = read(cargo.envs(environment.clone()).env("BATCHMAT_SIM_PROFILE", &profile))?;
            let (traffic, both) = (figure(&csv, "traffic")?, figure(&csv, "instructions")?);

            let profile = fs::read_to_string(&profile)?;
            let launches: Option<Vec<_>> = profile.lines().take(2).map(parse).collect();
            let Some([launch, careful]) = launches.as_deref() else { bail!("a bad profile") };
            let each = both * launch.total() / (launch.total() + careful.total());
            let module = folder.join(format!("{}.ptx", launch.kernel));
            let registers = ptx::assemble(&tools::ptxas()?, &module, "sm_90")?[0].registers;
            let growth = machine_instructions(&module, &launch.runs)? as f64 / launch.total();
            println!(
                "| {dtype} | {n} | {registers} | {} | {traffic:.3} | {each:.0} | {:.0} | {:.0} | {:.1} |",
                resident_warps(launch, registers as usize),
                each * growth,
                ISSUES_PER_BYTE * (2 * n * n * bytes) as f64,
                both - each,
            );
        }
    }
    Ok(())
}

/// The first row's value in the column whose name has `word`.
fn figure(csv: &str, word: &str) -> Result<f64> {
    let mut rows = csv.lines().map(|line| line.split(','));
    let mut cells = rows.next().into_iter().flatten().zip(rows.next().into_iter().flatten());
    let (_, value) = cells.find(|(name, _)| name.contains(word)).context("a column is missing")?;
    Ok(value.parse()?)
}

fn parse(line: &str) -> Option<Launch> {
    let mut words = line.split(' ');
    let kernel = words.next()?.to_owned();
    let numbers: Vec<usize> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    let (&[threads, shared_bytes], lines) = numbers.split_first_chunk()?;
    let runs = lines.as_chunks().0.iter().map(|&[line, runs]| (line, runs)).collect();
    Some(Launch { kernel, threads, shared_bytes, runs })
}

/// The warps that fit on a multiprocessor of compute capability 9.0.
fn resident_warps(launch: &Launch, registers: usize) -> usize {
    let per_block = launch.threads.div_ceil(32);
    // Each quarter has its own registers, and the driver keeps 1 KiB of shared memory per block.
    let by_registers = 4 * (16384 / (32 * registers.next_multiple_of(8))).min(16) / per_block;
    let by_memory = (228 << 10) / (launch.shared_bytes + 1024);
    by_registers.min(by_memory).min(32) * per_block
}

/// An estimate of the sm_90 instructions that ran, from the PTX line that each was compiled from.
///
/// A stretch without branches runs as often as its median line, since `ptxas` moves a few
/// instructions across them. The slow paths of divisions and of divergent warps are left out.
fn machine_instructions(module: &Path, runs: &HashMap<usize, usize>) -> Result<usize> {
    let cubin = module.with_extension("lines.cubin");
    read(
        Command::new(tools::ptxas()?)
            .args(["-lineinfo", "-arch=sm_90", "-o"])
            .args([&cubin, module]),
    )?;
    let code = read(Command::new(tools::nvdisasm()?).args(["--print-code", "-gp"]).arg(cubin))?;
    // Its numbers count only the lines that have text.
    let source = fs::read_to_string(module)?;
    let lines = (1..).zip(source.lines()).filter(|(_, text)| !text.trim().is_empty());
    let runs: Vec<usize> = lines.map(|(line, _)| runs.get(&line).copied().unwrap_or(0)).collect();

    let (mut total, mut current, mut stretch, mut is_slow) = (0, 0, Vec::new(), false);
    for text in code.lines().map(str::trim).take_while(|text| !text.starts_with("$__internal")) {
        if let Some((_, line)) = text.split_once("_ptx_txt\", line ") {
            current = runs.get(line.parse::<usize>()? - 1).copied().unwrap_or(0);
        } else if text.starts_with("/*") {
            stretch.push(current);
            is_slow |= text.contains("CALL") || text.contains("COLLECTIVE");
        }
        if text.starts_with(".L_") || text.contains(" BRA") || text.contains(" EXIT") {
            stretch.sort_unstable();
            let median = stretch.get(stretch.len() / 2).filter(|_| !is_slow);
            total += median.unwrap_or(&0) * stretch.len();
            (stretch, is_slow) = (Vec::new(), false);
        }
    }
    Ok(total)
}
