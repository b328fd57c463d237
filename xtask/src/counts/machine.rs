//! An estimate of the sm_90 instructions that ran, from the PTX line that each was compiled from.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::tools;
use crate::workspace::read;

/// The opcodes that go through the half-rate pipe of comparisons, selects and integer logic.
const LOGIC: &[&str] = &[
    "BMSK",
    "BREV",
    "FLO",
    "FMNMX",
    "FSEL",
    "FSET",
    "FSETP",
    "I2FP",
    "IABS",
    "IADD3",
    "ISETP",
    "LEA",
    "LOP3",
    "MOV",
    "P2R",
    "PLOP3",
    "POPC",
    "PRMT",
    "R2P",
    "SEL",
    "SGXT",
    "SHF",
    "VIADDMNMX",
    "VIMNMX",
    "VIMNMX3",
    "VOTE",
    "CS2R",
];

/// Warp instructions.
#[derive(Clone, Copy, Default)]
pub struct Instructions {
    pub all: usize,
    pub logic: usize,
    pub double: usize,
}

/// Instructions without a branch or a label among them.
#[derive(Default)]
struct Stretch {
    /// The line of the PTX that each came from.
    lines: Vec<usize>,
    instructions: Instructions,
    /// Whether the last is a branch.
    branches: bool,
    /// Whether it is the slow path of a division or of a divergent warp.
    is_slow: bool,
}

/// A kernel's machine code.
pub struct Code {
    stretches: Vec<Stretch>,
}

impl Code {
    pub fn assemble(module: &Path) -> Result<Self> {
        let (source, folder) = (fs::read_to_string(module)?, tempfile::tempdir()?);
        let (rolled, cubin) =
            (folder.path().join("rolled.ptx"), folder.path().join("rolled.cubin"));
        // Each copy in a loop that `ptxas` has unrolled would count as often as its line ran.
        fs::write(
            &rolled,
            source.replacen(".address_size 64", ".address_size 64 .pragma \"nounroll\";", 1),
        )?;
        read(
            Command::new(tools::ptxas()?)
                .args(["-lineinfo", "-arch=sm_90", "-o"])
                .args([&cubin, &rolled]),
        )?;
        let code = read(Command::new(tools::nvdisasm()?).args(["--print-code", "-gp"]).arg(cubin))?;
        // Its numbers count only the lines that have text.
        let lines = (1..).zip(source.lines()).filter(|(_, text)| !text.trim().is_empty());
        let lines: Vec<usize> = lines.map(|(line, _)| line).collect();

        let branches = code.lines().filter(|text| text.contains(" BRA") || text.contains(" BRX"));
        let targets: HashSet<&str> =
            branches.flat_map(|text| text.split(['(', ')', ' ', ',', '"'])).collect();
        let (mut stretches, mut stretch, mut line) = (Vec::new(), Stretch::default(), 0);
        for text in code.lines().map(str::trim).take_while(|text| !text.starts_with("$__internal"))
        {
            if let Some((_, number)) = text.split_once("_ptx_txt\", line ") {
                line = lines.get(number.parse::<usize>()? - 1).copied().unwrap_or(0);
            } else if text.starts_with("/*") {
                stretch.push(line, text);
            }
            stretch.branches = text.contains(" BRA") || text.contains(" EXIT");
            if stretch.branches
                || text.strip_suffix(':').is_some_and(|label| targets.contains(label))
            {
                stretches.push(std::mem::take(&mut stretch));
            }
        }
        stretches.retain(|stretch| !stretch.is_slow && !stretch.lines.is_empty());
        Ok(Self { stretches })
    }

    /// `ptxas` moves instructions across branches, and turns short branches into predicates. So a
    /// stretch runs as often as the line of its branch, or without one as its upper quartile.
    pub fn executed(&self, runs: &HashMap<usize, usize>) -> Instructions {
        let mut total = Instructions::default();
        for Stretch { lines, instructions, branches, .. } in &self.stretches {
            let mut runs = Vec::from_iter(lines.iter().map(|line| *runs.get(line).unwrap_or(&0)));
            let times = if *branches {
                runs[lines.len() - 1]
            } else {
                *runs.select_nth_unstable(3 * lines.len() / 4).1
            };
            total.all += times * instructions.all;
            total.logic += times * instructions.logic;
            total.double += times * instructions.double;
        }
        total
    }
}

impl Stretch {
    /// `text` is an address, perhaps a predicate, and an opcode with its operands.
    fn push(&mut self, line: usize, text: &str) {
        let opcode = text.split_whitespace().skip(1).find(|word| !word.starts_with('@'));
        let opcode = opcode.and_then(|word| word.split(['.', ';']).next()).unwrap_or_default();
        self.lines.push(line);
        self.instructions.all += 1;
        self.instructions.logic += usize::from(LOGIC.contains(&opcode));
        self.instructions.double +=
            usize::from(["DADD", "DFMA", "DMUL", "DSETP"].contains(&opcode));
        self.is_slow |= opcode == "CALL" || text.contains("COLLECTIVE");
    }
}
