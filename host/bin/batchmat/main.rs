//! The `batchmat` command. docs/command.md is its manual.

mod args;
mod bench;
mod compute;
mod console;
mod destination;
mod info;
mod npy;

use anyhow::{Result, ensure};
use args::{Command, Kind};
use batchmat::Strategy;
use clap::Parser;
use compute::{Extras, Operation};
use std::process::ExitCode;

/// How a command ended without an error. The value is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    AllOk = 0,
    Flagged = 1,
}

const ERROR: u8 = 2;

fn main() -> ExitCode {
    ExitCode::from(match run(Command::parse()) {
        Ok(outcome) => outcome as u8,
        Err(error) if error.is::<console::Closed>() => Outcome::AllOk as u8,
        Err(error) => {
            console::note(format!("error: {error:#}"));
            ERROR
        }
    })
}

fn run(command: Command) -> Result<Outcome> {
    let none = Extras::default();
    match command {
        Command::Invert { kind, strategy, options } => {
            let kind = kind.into();
            ensure!(
                kind == Kind::General || strategy == Strategy::Auto,
                "--strategy {strategy} is for general inverses, and cannot go with --symmetric or --definite"
            );
            compute::run(Operation::Invert(kind), Extras { strategy, ..none }, &options)
        }
        Command::Solve { b, kind, options } => {
            compute::run(Operation::Solve(kind.into()), Extras { b: Some(b), ..none }, &options)
        }
        Command::Det { log, definite, options } => {
            compute::run(Operation::Determinant { log, definite }, none, &options)
        }
        Command::Cholesky { options } => compute::run(Operation::Cholesky, none, &options),
        Command::Lstsq { b, options } => {
            compute::run(Operation::LeastSquares, Extras { b: Some(b), ..none }, &options)
        }
        Command::Qr { q, options } => {
            let operation = Operation::Qr { vectors: q.is_some() };
            compute::run(operation, Extras { vectors: [("--q", q), ("", None)], ..none }, &options)
        }
        Command::Eigh { vectors, options } => {
            let operation = Operation::Eigen { vectors: vectors.is_some() };
            compute::run(
                operation,
                Extras { vectors: [("--vectors", vectors), ("", None)], ..none },
                &options,
            )
        }
        Command::Svd { u, vh, options } => {
            let operation = Operation::Svd { vectors: u.is_some() || vh.is_some() };
            compute::run(
                operation,
                Extras { vectors: [("--u", u), ("--vh", vh)], ..none },
                &options,
            )
        }
        Command::Bench(options) => bench::run(&options),
        Command::Info => info::run(),
    }
}
