//! The command line.

use crate::bench;
use batchmat::{Backend, Strategy};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser};
use std::path::PathBuf;

const EXIT_CODES: &str = "\
Exit codes:
  0  every matrix is ok
  1  some were flagged; the outputs are written
  2  an error; existing outputs are untouched";

const DEFINITE: &str =
    "The matrices are symmetric or Hermitian, and positive definite; others get status 4";

/// Inverts and solves very many small dense matrices, on NVIDIA GPUs and with SIMD.
#[derive(Debug, Parser)]
#[command(name = "batchmat", version, after_help = EXIT_CODES)]
pub enum Command {
    /// Invert each matrix of a .npy file
    #[command(after_help = EXIT_CODES)]
    Invert {
        #[command(flatten)]
        kind: KindOptions,
        /// How a real general inverse is laid out on the hardware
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
    /// Write the lower triangular L with L Lᴴ = A, for each positive definite matrix
    #[command(after_help = EXIT_CODES)]
    Cholesky {
        #[command(flatten)]
        options: Options,
    },
    /// Minimise |A X - B| for each pair of matrices; a wide A gives the shortest solution
    #[command(after_help = EXIT_CODES)]
    Lstsq {
        /// Right-hand sides of shape (..., m, k), or one vector (m,); A and B broadcast as in NumPy
        #[arg(value_name = "B.npy", index = 2)]
        b: PathBuf,
        #[command(flatten)]
        options: Options,
    },
    /// Write the upper triangular R of the reduced A = Q R
    #[command(after_help = EXIT_CODES)]
    Qr {
        /// Also write Q
        #[arg(long, value_name = "Q.npy")]
        q: Option<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
    /// Write the rising eigenvalues of each symmetric or Hermitian matrix; others get status 4
    #[command(after_help = EXIT_CODES)]
    Eigh {
        /// Also write the eigenvectors, as columns
        #[arg(long, value_name = "V.npy")]
        vectors: Option<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
    /// Write the falling singular values of the reduced A = U S Vᴴ
    #[command(after_help = EXIT_CODES)]
    Svd {
        /// Also write U
        #[arg(long, value_name = "U.npy")]
        u: Option<PathBuf>,
        /// Also write Vᴴ
        #[arg(long, value_name = "VH.npy")]
        vh: Option<PathBuf>,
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
    /// The matrices are symmetric (Hermitian if complex), as their inverses will be, bit for bit; others get status 4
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
    /// Real or complex matrices of shape (..., n, n), or (..., m, n) for lstsq, qr and svd; `-` is standard input, and `F.npz:NAME` an array of an archive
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
    /// CPU threads; 0 is one per core. It is capped at 64, or at the cores if they are more
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub threads: usize,
}

pub fn backend() -> impl TypedValueParser<Value = Backend> {
    one_of(&Backend::ALL, Backend::name)
}

pub fn strategy() -> impl TypedValueParser<Value = Strategy> {
    one_of(Strategy::ALL, Strategy::name)
}

fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(move |chosen| {
        all.iter().copied().find(|&each| name(each) == chosen).ok_or("unknown name")
    })
}
