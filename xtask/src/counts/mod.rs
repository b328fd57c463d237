//! What can be counted of the batched kernels without a GPU, and the speed that it allows an H100.

mod machine;
mod profile;
pub mod targets;

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use crate::workspace::Workspace;
use crate::{ptx, sim, tools};
use machine::Code;
use profile::{Call, Launch};

const OPERATIONS: &str = "invert,solve,solve-many,factor,solve-factored,determinant,definite,\
                          indefinite,packed,multiply,similarity,similarity-packed";
const SIZES: &str = "2,3,4,6,8,9,12,13,16,17,24,25,32,33,64,100,128";
/// The bytes that each of an H100's 132 multiprocessors moves in a cycle at 1.755 GHz and 3.0 TB/s.
const BYTES_PER_CYCLE: f64 = 3000.0 / 132.0 / 1.755;

/// An operation of `tests/simulator/workload.rs` at a type and a size.
#[derive(Clone, PartialEq)]
struct Case {
    operation: String,
    dtype: &'static str,
    n: usize,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.operation, self.dtype, self.n)
    }
}

/// Every case of the lists, which have commas between their items. `9-16` is a range of sizes.
fn cases(operations: &str, sizes: &str) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for operation in operations.split(',') {
        let is_product = operation == "multiply" || operation.starts_with("similarity");
        for dtype in ["f32", "f64"] {
            for range in sizes.split(',') {
                let (first, last) = range.split_once('-').unwrap_or((range, range));
                let sizes = (first.parse()?..=last.parse()?).filter(|&n| n <= 32 || !is_product);
                cases.extend(sizes.map(|n| Case { operation: operation.into(), dtype, n }));
            }
        }
    }
    ensure!(!cases.is_empty(), "products go up to n = 32");
    Ok(cases)
}

/// The counts of a case, per matrix. docs/performance.md explains each.
struct Row {
    case: Case,
    fast: Launch,
    traffic: f64,
    ptx: f64,
    machine: f64,
    logic: f64,
    double: f64,
    passes: f64,
    /// The cycles that its bytes take.
    cycles: f64,
    second: f64,
}

impl Row {
    fn new(case: Case, Call { matrices, bytes, fast, careful }: Call, code: &Code) -> Self {
        let each = |count: usize| count as f64 / matrices as f64;
        let executed = code.executed(&fast.runs);
        let sectors = fast.sectors + careful.as_ref().map_or(0, |launch| launch.sectors);
        Self {
            case,
            traffic: (32 * sectors) as f64 / (bytes + matrices) as f64,
            ptx: each(fast.runs.values().sum()),
            machine: each(executed.all),
            logic: each(executed.logic),
            double: each(executed.double),
            passes: each(fast.passes),
            cycles: each(bytes) / BYTES_PER_CYCLE,
            second: each(careful.iter().flat_map(|launch| launch.runs.values()).sum()),
            fast,
        }
    }

    /// The percentage of the bandwidth that the tightest limit allows, and that limit.
    fn bound(&self) -> (f64, &'static str) {
        let limits = [
            (self.cycles, "memory"),
            (self.machine / 4.0, "issue"),
            (self.logic / 2.0, "logic"),
            (self.double / 2.0, "f64"),
            (self.passes, "passes"),
        ];
        let tighter = |one: (f64, _), other: (f64, _)| if other.0 > one.0 { other } else { one };
        let (cycles, limit) = limits.into_iter().fold(limits[0], tighter);
        (100.0 * self.cycles / cycles, limit)
    }
}

/// Runs the cases in the simulator's `tests`, whose kernels are the modules in `folder`.
fn measure(tests: &mut Command, folder: &Path, cases: Vec<Case>) -> Result<Vec<Row>> {
    let calls = profile::record(tests, &cases)?;
    ensure!(calls.len() == cases.len(), "the profile lacks some cases");
    let codes = for_each_module(folder, calls.iter().map(|call| &call.fast), Code::assemble)?;
    let row = |(case, call): (Case, Call)| {
        let code = &codes[&call.fast.kernel];
        Row::new(case, call, code)
    };
    Ok(cases.into_iter().zip(calls).map(row).collect())
}

/// What `work` makes of the module of each kernel that was launched.
fn for_each_module<'a, X: Send>(
    folder: &Path,
    launches: impl Iterator<Item = &'a Launch>,
    work: impl Fn(&Path) -> Result<X> + Sync,
) -> Result<HashMap<String, X>> {
    let kernels = BTreeSet::from_iter(launches.map(|launch| &launch.kernel));
    let result = |name: &String| Ok((name.clone(), work(&folder.join(format!("{name}.ptx")))?));
    kernels.into_par_iter().map(result).collect()
}

/// Prints a Markdown table. `arguments` may be a list of operations, and then one of sizes.
pub fn print(workspace: &Workspace, arguments: &[OsString]) -> Result<()> {
    let list = |index: usize, all| match arguments.get(index).and_then(|list| list.to_str()) {
        None | Some("all") => all,
        Some(list) => list,
    };
    let cases = cases(list(0, OPERATIONS), list(1, SIZES))?;
    let folder = ptx::write(workspace)?;
    let mut tests = workspace.cargo("test --quiet --features cuda --test simulator --");
    let rows = measure(tests.envs(sim::prepare(workspace)?), &folder, cases)?;
    let registers = for_each_module(&folder, rows.iter().map(|row| &row.fast), |module| {
        Ok(ptx::assemble(&tools::ptxas()?, module, "sm_90")?[0].registers as usize)
    })?;
    println!(
        "| operation | type | n | registers | warps | traffic | PTX | machine | logic | f64 | passes \
         | bound | by | second |\n| --- | --- {}| --- | --: |",
        "| --: ".repeat(10)
    );
    for row in rows {
        let (bound, limit) = row.bound();
        let registers = registers[&row.fast.kernel];
        let warps = resident_warps(&row.fast, registers);
        let Row { traffic, ptx, machine, logic, double, passes, second, .. } = row;
        let Case { operation, dtype, n } = row.case;
        println!(
            "| {operation} | {dtype} | {n} | {registers} | {warps} | {traffic:.3} | {ptx:.1} | {machine:.1} \
             | {logic:.1} | {double:.1} | {passes:.1} | {bound:.0}% | {limit} | {second:.1} |"
        );
    }
    Ok(())
}

/// The warps that fit on a multiprocessor of compute capability 9.0.
fn resident_warps(launch: &Launch, registers: usize) -> usize {
    let per_block = launch.threads.div_ceil(32);
    // Each quarter has its own registers, and the driver keeps 1 KiB of shared memory per block.
    let by_registers = 4 * (16384 / (32 * registers.next_multiple_of(8))).min(16) / per_block;
    let by_memory = (228 << 10) / (launch.shared_bytes + 1024);
    by_registers.min(by_memory).min(32) * per_block
}
