//! The command, on files in the temporary folder.

use super::{Float, Time};
use crate::check::{Order, check};
use crate::problem::{Operation::*, Problem};
use crate::timing::fastest_with_waits;
use anyhow::{Result, ensure};
use npyz::{NpyFile, WriteOptions, WriterBuilder};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Program(PathBuf);

impl Program {
    /// Builds it in this benchmark's profile and beside it, so that they share the build of the library.
    pub fn build() -> Result<Self> {
        let profile = if cfg!(debug_assertions) { "--profile=dev" } else { "--profile=bench" };
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", profile, "--bin=batchmat", "--bench=operations"]);
        // This benchmark is in the profile's folder `deps`.
        let path = std::env::current_exe()?.with_file_name("../batchmat");
        let status = cargo.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).status()?;
        ensure!(status.success(), "the command does not build");
        Ok(Self(path))
    }

    pub fn time<T: Float>(&self, problem: Problem<'_, T>) -> Result<Option<Time>> {
        let arguments = match problem.operation {
            Invert => "invert A.npy",
            InvertPositive | InvertIndefinite => "invert A.npy --symmetric",
            InvertDefinite => "invert A.npy --definite",
            Cholesky => "cholesky A.npy",
            SolveDefinite => "solve A.npy B.npy --definite",
            SolveSymmetric => "solve A.npy B.npy --symmetric",
            Solve | SolveMany => "solve A.npy B.npy",
            LogDeterminant => "det A.npy --log",
            Factor | SolveFactored | Multiply | Similarity | Getrf => return Ok(None),
        };
        let folder = tempfile::tempdir()?;
        let [a, b, x] = ["A.npy", "B.npy", "X.npy"].map(|name| folder.path().join(name));
        save(&a, [problem.count(), problem.n, problem.n], problem.a)?;
        save(&b, [problem.count(), problem.n, problem.columns()], problem.b)?;

        let mut command = Command::new(&self.0);
        command
            .args(arguments.split(' '))
            .args(["--threads=1", "--output=X.npy"])
            .current_dir(&folder);
        let whole = fastest_with_waits(|| {
            let output = command.output()?;
            // 1 says that some matrices are flagged, as random ones can be.
            let message = String::from_utf8_lossy(&output.stderr);
            ensure!(matches!(output.status.code(), Some(0 | 1)), "{}", message.trim());
            Ok(())
        })?;
        let results = fs::read(&x)?;
        check(problem, Order::Rows, &NpyFile::new(&results[..])?.into_vec()?)?;

        let mut buffer = vec![1; size_of_val(problem.a)];
        let files = fastest_with_waits(|| {
            for (path, entries) in [(&a, problem.a), (&b, problem.b)] {
                io::Read::read_exact(&mut File::open(path)?, &mut buffer[..size_of_val(entries)])?;
            }
            write_to_disk(&x, &results)
        })?;
        Ok(Some(Time { whole, files }))
    }
}

fn save<T: Float>(path: &Path, shape: [usize; 3], entries: &[T]) -> Result<()> {
    let options = WriteOptions::new_header_only().dtype(T::default_dtype());
    let options = options.shape(&shape.map(|length| length as u64));
    let mut bytes = options.writer(Vec::new()).write_header_only()?;
    bytes.extend(bytemuck::cast_slice(entries));
    write_to_disk(path, &bytes)
}

fn write_to_disk(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    Ok(file.sync_all()?)
}
