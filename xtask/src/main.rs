//! The project's development commands; docs/testing.md describes them.

mod bundle;
mod checks;
mod climb;
mod counts;
mod cross;
mod install;
mod package;
mod ptx;
mod sim;
mod tools;
mod workspace;

use std::process::ExitCode;

use anyhow::{Result, bail};

use workspace::Workspace;

const USAGE: &str = "\
usage: cargo xtask COMMAND

  test           run every test: CPU, simulator and ptxas
  test-arm       run the CPU tests for aarch64 under qemu, and compare the bits
  test-windows   the same for Windows, under Wine
  lint           check formatting, clippy and rustdoc
  sanitize       run the library's tests under AddressSanitizer
  climb [SECONDS [SEED]]
                 search for an ok result whose error is over its estimate
  climb FILE     check one problem that the search or the contract's test wrote
  ptx            write the kernels to target/ptx and print their registers and spills
  counts [OPERATIONS [SIZES]]
                 print the kernels' counts, and the share of an H100's bandwidth that they allow
  sim -- CMD     run CMD with the simulator as the CUDA driver
  gpu-bundle     write target/gpu-bundle, the tests and benchmark for a GPU machine
  package        write the last commit's crates, with their PTX, to target/publish
  check-install  build and run the last commit outside the checkout, as users would";

fn main() -> ExitCode {
    let Err(error) = dispatch() else { return ExitCode::SUCCESS };
    eprintln!("xtask: {error:#}");
    ExitCode::from(2)
}

fn dispatch() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1);
    let (command, arguments) = (arguments.next().unwrap_or_default(), Vec::from_iter(arguments));
    let workspace = &Workspace::find()?;
    match (command.to_str(), &arguments[..]) {
        (Some("test"), []) => checks::test(workspace),
        (Some("test-arm"), []) => cross::test(workspace, &cross::ARM),
        (Some("test-windows"), []) => cross::test(workspace, &cross::WINDOWS),
        (Some("lint"), []) => checks::lint(workspace),
        (Some("climb"), [] | [_] | [_, _]) => climb::exec(workspace, &arguments),
        (Some("ptx"), []) => ptx::write_and_report(workspace),
        (Some("sim"), [dashes, program, rest @ ..]) if dashes == "--" => {
            sim::exec(workspace, program, rest)
        }
        (Some("gpu-bundle"), []) => bundle::write(workspace),
        (Some("counts"), [] | [_] | [_, _]) => counts::print(workspace, &arguments),
        (Some("sanitize"), []) => checks::sanitize(workspace),
        (Some("package"), []) => package::write(workspace).map(drop),
        (Some("check-install"), []) => install::check(workspace),
        _ => bail!("{USAGE}"),
    }
}
