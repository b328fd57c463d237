//! Tables of calls that the host and the GPU both evaluate, and kernels that only a GPU can run.
#![no_std]

#[macro_use]
mod record;

#[cfg(target_arch = "nvptx64")]
mod entries;
pub mod maps;
pub mod matrices;
pub mod numbers;

pub use record::{Number, Sink, Value, Word};

/// What each thread of an `atomics` kernel does, to one cell after the other.
pub const ATOMIC_OPERATIONS: [&str; 6] = ["add", "min", "max", "swap", "compare_exchange", "store"];
