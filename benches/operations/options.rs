//! The command line.

use crate::ours::Interface;
use crate::peers::Peer;
use crate::problem::Operation;
use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use rand::prelude::*;
use std::num::NonZero;
use std::ops::RangeInclusive;

/// By default a size is drawn from above each of these, up to the next.
const BANDS: [usize; 13] = [1, 4, 8, 12, 16, 24, 32, 48, 64, 100, 160, 256, 512];

/// Times every CPU operation on one thread, beside the best of the peers. Lists are separated by
/// commas, and one that is left out means all.
#[derive(Parser)]
pub struct Options {
    /// Fixes the sizes and the inputs
    #[arg(long, default_value_t = rand::random::<u32>().into(), hide_default_value = true)]
    pub seed: u64,
    /// Such as 3,9,30-34; by default 12 are drawn between 2 and 512
    #[arg(long, value_delimiter = ',', value_parser = range)]
    sizes: Vec<RangeInclusive<usize>>,
    #[arg(long, value_delimiter = ',')]
    pub operations: Vec<Operation>,
    #[arg(long, value_delimiter = ',')]
    pub interfaces: Vec<Interface>,
    #[arg(long, value_delimiter = ',')]
    pub types: Vec<Type>,
    #[arg(long, value_delimiter = ',')]
    pub peers: Vec<Peer>,
    /// The MiB of the first input, which has at least 4 matrices
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u16).range(..=4096))]
    pub mebibytes: u16,
    /// How often the routes take turns; the fastest call counts
    #[arg(long, default_value = "2")]
    pub rounds: NonZero<usize>,
    /// How many of each interface's cells, cliffs and detours are listed
    #[arg(long, default_value_t = 12)]
    pub worst: usize,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Type {
    F32,
    F64,
}

impl Options {
    pub fn read() -> Self {
        let mut options = Self::parse();
        all_if_none(&mut options.operations);
        all_if_none(&mut options.interfaces);
        all_if_none(&mut options.types);
        all_if_none(&mut options.peers);
        options
    }

    /// In ascending order.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes: Vec<_> = self.sizes.iter().cloned().flatten().collect();
        if sizes.is_empty() {
            let mut rng = SmallRng::seed_from_u64(self.seed);
            sizes
                .extend(BANDS.array_windows().map(|&[low, high]| rng.random_range(low + 1..=high)));
        }
        sizes.sort_unstable();
        sizes.dedup();
        sizes
    }
}

fn all_if_none<T: ValueEnum>(chosen: &mut Vec<T>) {
    if chosen.is_empty() {
        chosen.extend_from_slice(T::value_variants());
    }
}

fn range(text: &str) -> Result<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let (first, last) = (first.parse()?, last.parse()?);
    ensure!(1 <= first && first <= last && last <= 4096, "sizes rise from 1 to at most 4096");
    Ok(first..=last)
}
