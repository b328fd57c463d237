//! The command line.

use crate::bench;
use batchmat::{Backend, Strategy};
use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use clap::{Args, Parser};
use std::path::PathBuf;

const EXIT_CODES: &str = "\
Exit codes:
  0  every matrix is ok
  1  some were flagged; the outputs are written
  2  an error; existing outputs are untouched";

const DEFINITE: &str = "The matrices are symmetric and positive definite; others get status 4";

/// Inverts and solves very many small dense matrices, on NVIDIA GPUs and with SIMD.
#[derive(Debug, Parser)]
#[command(name = "batchmat", version, after_help = EXIT_CODES)]
pub enum Command {
    /// Invert each matrix of a .npy file
    #[command(after_help = EXIT_CODES)]
    Invert {
        #[command(flatten)]
        kind: KindOptions,
        /// How a general inverse is laid out on the hardware
        #[arg(long, default_value = "auto", value_parser = strategy())]
        strategy: Strategy,
        #[command(flatten)]
        options: Options,
    },
    /// Solve A X = B for each pair of matrices
    #[command(after_help = EXIT_CODES)]
    Solve {
        /// Right-hand sides of shape (..., n, k), or one vector (n,); A and B broadcast as in NumPy
        #[arg(value_name = "B.npy", index = 2)]
        b: PathBuf,
        #[command(flatten)]
        kind: KindOptions,
        #[command(flatten)]
        options: Options,
    },
    /// Take the determinant of each matrix
    #[command(after_help = EXIT_CODES)]
    Det {
        /// Write (..., 2): the sign and log|det|, which does not overflow
        #[arg(long)]
        log: bool,
        #[arg(long, help = DEFINITE)]
        definite: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Write the lower triangular L with L Lᵀ = A, for each positive definite matrix
    #[command(after_help = EXIT_CODES)]
    Cholesky {
        #[command(flatten)]
        options: Options,
    },
    /// Time the operations, beside a plain copy and cuBLAS
    Bench(bench::Options),
    /// List the back ends, the devices and the SIMD level
    Info,
}

/// What is known of the matrices.
#[derive(Debug, Args)]
#[group(multiple = false)]
pub struct KindOptions {
    /// The matrices are symmetric, as their inverses will be, bit for bit; others get status 4
    #[arg(long)]
    symmetric: bool,
    #[arg(long, help = DEFINITE)]
    definite: bool,
}

/// The kind of matrix that an operation takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    General,
    Symmetric,
    Definite,
}

impl From<KindOptions> for Kind {
    fn from(options: KindOptions) -> Self {
        match options {
            KindOptions { definite: true, .. } => Self::Definite,
            KindOptions { symmetric: true, .. } => Self::Symmetric,
            _ => Self::General,
        }
    }
}

/// What every operation on files takes.
#[derive(Debug, Args)]
pub struct Options {
    /// Matrices of shape (..., n, n); `-` is standard input
    #[arg(value_name = "A.npy", index = 1)]
    pub a: PathBuf,
    /// The results; it may be an input, and `-` is standard output
    #[arg(short, long, value_name = "X.npy")]
    pub output: PathBuf,
    /// Also write each matrix's status: 0 ok, 1 ill-conditioned, 2 singular, 3 non-finite, 4 not symmetric or not definite
    #[arg(long, value_name = "S.npy")]
    pub status: Option<PathBuf>,
    /// The relative error from which a result is not ok; it can only be lowered
    #[arg(long, value_name = "T", default_value_t = 0.125, allow_negative_numbers = true)]
    pub tolerance: f64,
    /// Where the work runs; `auto` is the CPU
    #[arg(long, default_value = "auto", value_parser = backend())]
    pub backend: Backend,
    /// CPU threads; 0 is one per core
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = threads())]
    pub threads: usize,
}

pub fn backend() -> impl TypedValueParser<Value = Backend> {
    one_of(&Backend::ALL, Backend::name)
}

pub fn strategy() -> impl TypedValueParser<Value = Strategy> {
    one_of(Strategy::ALL, Strategy::name)
}

/// The limit stops a slip of the keyboard from exhausting the machine's threads.
pub fn threads() -> RangedU64ValueParser<usize> {
    (0..=4096).into()
}

fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(move |chosen| {
        all.iter().copied().find(|&each| name(each) == chosen).ok_or("unknown name")
    })
}
