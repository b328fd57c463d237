//! What the benchmark sweeps.

use super::engine;
use super::operation::Operation;
use crate::args;
use batchmat::{Backend, Engine, EngineBuilder, SimdLevel, Strategy};
use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};
use std::path::PathBuf;

const DEFAULT_SIZES: [usize; 11] = [2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 64];

#[derive(Debug, Args)]
pub struct Options {
    /// Operations; without a list, all of them [default: invert]
    #[arg(long, value_name = "OP,...", value_delimiter = ',', num_args = 0..=1)]
    operations: Option<Vec<Operation>>,
    /// Matrix sizes n [default: 2,3,4,5,6,8,12,16,24,32,64, where they are taken]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = positive(1 << 16))]
    sizes: Vec<usize>,
    /// Element types
    #[arg(long, value_name = "TYPE,...", value_delimiter = ',', default_value = "f32,f64")]
    pub dtypes: Vec<Dtype>,
    /// Bytes of input, as in 256KiB or 1GB [default: 256MiB on the CPU, 1GiB on a GPU]
    #[arg(long, value_name = "BYTES,...", value_delimiter = ',', value_parser = Amount::parse)]
    working_set: Vec<Amount>,
    /// Batch counts, instead of working sets or beside them [default: 1,1024 on a GPU]
    #[arg(long, value_name = "COUNT,...", value_delimiter = ',', value_parser = positive(1 << 40))]
    counts: Vec<usize>,
    /// Back ends; `auto` is the GPU if there is one
    #[arg(long, value_name = "B,...", value_delimiter = ',', default_value = "auto")]
    #[arg(value_parser = args::backend())]
    pub backend: Vec<Backend>,
    /// Strategies of `invert`; each is timed at the sizes that it takes
    #[arg(long, alias = "strategies", value_name = "S,...", value_delimiter = ',')]
    #[arg(default_value = "auto", value_parser = args::strategy())]
    strategy: Vec<Strategy>,
    /// Time every strategy
    #[arg(long, conflicts_with = "strategy")]
    all_strategies: bool,
    /// Time every strategy, and exit with 1 if `auto` picks one that is over 10% slower than the best
    #[arg(long, conflicts_with = "strategy")]
    pub check_auto: bool,
    /// CPU threads; 0 is one per core
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub threads: usize,
    /// The CPU's instruction set, as `info` names it [default: the best]
    #[arg(long, value_name = "LEVEL", value_parser = simd_level)]
    simd: Option<SimdLevel>,
    /// Rounds of timing; the fastest pass counts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = positive(1 << 20))]
    pub rounds: usize,
    /// Print CSV instead of a table
    #[arg(long)]
    pub csv: bool,
    /// Draw SVG plots into this folder
    #[arg(long, value_name = "FOLDER")]
    pub plots: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Dtype {
    F32,
    F64,
}

/// How large a batch is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Amount {
    /// With the text that the user wrote.
    Bytes(usize, String),
    Matrices(usize),
}

fn positive(largest: u64) -> RangedU64ValueParser<usize> {
    (1..=largest).into()
}

fn simd_level(name: &str) -> Result<SimdLevel, String> {
    let plain = |name: &str| name.replace('-', "").to_lowercase();
    SimdLevel::supported().find(|level| plain(&level.to_string()) == plain(name)).ok_or_else(|| {
        let levels: Vec<_> = SimdLevel::supported().map(|level| level.to_string()).collect();
        format!("this CPU has {}", levels.join(", "))
    })
}

impl Options {
    pub fn cpu_engine(&self) -> EngineBuilder {
        let builder = Engine::builder().backend(Backend::Cpu).threads(self.threads);
        builder.simd_level(self.simd.unwrap_or_default())
    }

    pub fn strategies(&self) -> &[Strategy] {
        if self.all_strategies || self.check_auto { Strategy::ALL } else { &self.strategy }
    }

    pub fn operations(&self) -> &[Operation] {
        match self.operations.as_deref() {
            None => &[Operation::Invert],
            Some([]) => Operation::value_variants(),
            Some(chosen) => chosen,
        }
    }

    /// The chosen strategies that take n x n matrices. Only the inverse has any but the default.
    pub fn strategies_for(&self, operation: Operation, n: usize) -> impl Iterator<Item = Strategy> {
        let chosen =
            if operation == Operation::Invert { self.strategies() } else { &[Strategy::Auto] };
        chosen.iter().copied().filter(move |strategy| strategy.resolve(n).is_ok())
    }

    /// The sizes that `operation` takes. One that was asked for must suit some chosen operation.
    pub fn sizes(&self, operation: Operation) -> batchmat::Result<Vec<usize>> {
        let check = |operation, n| match self.strategies_for(operation, n).next() {
            Some(_) => engine::check_size(operation, n),
            None => self.strategies()[0].resolve(n).map(drop),
        };
        for &n in &self.sizes {
            let checks = self.operations().iter().map(|&operation| check(operation, n));
            checks.reduce(Result::or).transpose()?;
        }
        let sizes = if self.sizes.is_empty() { &DEFAULT_SIZES[..] } else { &self.sizes };
        Ok(sizes.iter().copied().filter(|&n| check(operation, n).is_ok()).collect())
    }

    /// The amounts asked for, or else `defaults`.
    pub fn amounts_or(&self, defaults: Vec<Amount>) -> Vec<Amount> {
        let counts = self.counts.iter().copied().map(Amount::Matrices);
        let chosen: Vec<_> = self.working_set.iter().cloned().chain(counts).collect();
        if chosen.is_empty() { defaults } else { chosen }
    }
}

impl Dtype {
    pub fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    pub fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

impl Amount {
    fn parse(text: &str) -> Result<Self, &'static str> {
        const EXPECTED: &str = "expected a number and B, KiB, MiB, GiB, kB, MB or GB";
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = match text[number.len()..].to_lowercase().as_str() {
            "" | "b" => 1.0,
            "kib" => 1024.0,
            "mib" => 1024.0 * 1024.0,
            "gib" => 1024.0 * 1024.0 * 1024.0,
            "kb" => 1e3,
            "mb" => 1e6,
            "gb" => 1e9,
            _ => return Err(EXPECTED),
        };
        let number: f64 = number.trim().parse().map_err(|_| EXPECTED)?;
        Ok(Self::Bytes((number * unit) as usize, text.trim().to_owned()))
    }

    /// The number of matrices, when each has `bytes`.
    pub fn count(&self, bytes: usize) -> usize {
        match *self {
            Self::Bytes(total, _) => total / bytes,
            Self::Matrices(count) => count,
        }
    }

    pub fn label(&self) -> String {
        match self {
            Self::Bytes(_, text) => text.clone(),
            Self::Matrices(count) => crate::console::counted(*count, "matrix", "matrices"),
        }
    }
}
