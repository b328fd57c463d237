//! Runs cases in the simulator, and reads its profile.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use super::Case;
use crate::workspace::read;

/// A launch, as the profile has it.
pub struct Launch {
    pub kernel: String,
    pub threads: usize,
    pub shared_bytes: usize,
    /// Those of global memory, read and written.
    pub sectors: usize,
    /// The cycles of the pipe that serves shared memory, shuffles and the level-1 cache.
    pub passes: usize,
    /// How often a warp ran each line of the PTX.
    pub runs: HashMap<usize, usize>,
}

/// The launches of one call.
pub struct Call {
    pub matrices: usize,
    /// Those of its inputs and its output.
    pub bytes: usize,
    pub fast: Launch,
    pub careful: Option<Launch>,
}

/// Has `tests`, which runs the simulator's tests with the arguments that it gets, make each call.
pub fn record(tests: &mut Command, cases: &[Case]) -> Result<Vec<Call>> {
    let file = tempfile::NamedTempFile::new()?;
    let names = Vec::from_iter(cases.iter().map(Case::to_string));
    tests.args(["--ignored", "--no-capture", "workload::profile"]);
    read(tests.env("BATCHMAT_SIM_PROFILE", file.path()).env("BATCHMAT_CASES", names.join(" ")))?;
    let text = fs::read_to_string(file)?;
    text.split("case ").skip(1).map(|part| call(part).context("a bad profile")).collect()
}

fn call(text: &str) -> Option<Call> {
    let mut lines = text.lines();
    let (matrices, bytes) = lines.next()?.split_once(' ')?;
    let fast = launch(lines.next()?)?;
    let careful = lines.next().filter(|line| line.starts_with("careful")).and_then(launch);
    Some(Call { matrices: matrices.parse().ok()?, bytes: bytes.parse().ok()?, fast, careful })
}

fn launch(line: &str) -> Option<Launch> {
    let mut words = line.split(' ');
    let kernel = words.next()?.to_owned();
    let numbers: Vec<usize> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    let (&[threads, shared_bytes, sectors, passes], lines) = numbers.split_first_chunk()?;
    let runs = lines.as_chunks().0.iter().map(|&[line, runs]| (line, runs)).collect();
    Some(Launch { kernel, threads, shared_bytes, sectors, passes, runs })
}
