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
use compute::Operation;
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
    match command {
        Command::Invert { kind, strategy, options } => {
            let kind = kind.into();
            ensure!(
                kind == Kind::General || strategy == Strategy::Auto,
                "--strategy {strategy} is for general inverses, and cannot go with --symmetric or --definite"
            );
            compute::run(Operation::Invert(kind), strategy, None, &options)
        }
        Command::Solve { b, kind, options } => {
            compute::run(Operation::Solve(kind.into()), Strategy::Auto, Some(&b), &options)
        }
        Command::Det { log, definite, options } => {
            compute::run(Operation::Determinant { log, definite }, Strategy::Auto, None, &options)
        }
        Command::Cholesky { options } => {
            compute::run(Operation::Cholesky, Strategy::Auto, None, &options)
        }
        Command::Bench(options) => bench::run(&options),
        Command::Info => info::run(),
    }
}
