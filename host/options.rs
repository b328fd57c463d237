//! Where and how a batch is worked on.

use crate::{Error, Result};
use batchmat_math::rules::{LARGEST, MEDIUM, SMALL};
use std::fmt;
use std::ops::RangeInclusive;

/// Where the work runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Backend {
    /// The CPU, unless [`devices`](crate::EngineBuilder::devices) names GPUs.
    ///
    /// Copying host data to a GPU and back costs what a few CPU threads need for the whole job.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// An NVIDIA GPU. Without one, this is an error.
    Cuda,
}

impl Backend {
    /// Every back end.
    pub const ALL: [Self; 3] = [Self::Auto, Self::Cpu, Self::Cuda];

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
        }
    }
}

/// How a general inverse is laid out on a GPU.
///
/// `Thread` and `Warp` give the same bits, which are the CPU's too. The CPU takes its own best
/// layout for every strategy but `Blas2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Strategy {
    /// The first of the others that takes the size.
    #[default]
    Auto,
    /// One matrix per thread.
    Thread,
    /// One matrix across several lanes of a warp.
    Warp,
    /// One matrix per block. Its bits differ from the CPU's.
    Block,
    /// The classic getrf and getri, column by column, with a launch per step for the whole batch.
    Blas2,
}

impl Strategy {
    /// Every strategy, with the others in the order in which [`Strategy::Auto`] prefers them.
    pub const ALL: &[Self] = &[Self::Auto, Self::Thread, Self::Warp, Self::Block, Self::Blas2];

    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Thread => "thread",
            Self::Warp => "warp",
            Self::Block => "block",
            Self::Blas2 => "blas2",
        }
    }

    /// The n that the strategy takes.
    pub const fn sizes(self) -> RangeInclusive<usize> {
        match self {
            Self::Thread => 1..=SMALL,
            Self::Warp => 1..=MEDIUM,
            Self::Auto | Self::Block | Self::Blas2 => 1..=LARGEST,
        }
    }

    /// The strategy that runs for n x n matrices: never `Auto`.
    #[inline]
    pub fn resolve(self, n: usize) -> Result<Self> {
        let choices = if self == Self::Auto { &Self::ALL[1..] } else { &[self] };
        choices.iter().copied().find(|choice| choice.sizes().contains(&n)).ok_or_else(|| {
            let (smallest, largest) = self.sizes().into_inner();
            match self {
                Self::Auto => Error::Size { operation: "an inverse", n, largest },
                strategy => Error::StrategyRange { strategy, n, smallest, largest },
            }
        })
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
