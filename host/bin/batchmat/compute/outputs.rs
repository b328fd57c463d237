//! The results and the statuses, which appear together or not at all.

use super::problem::Problem;
use crate::args::Options;
use crate::destination::Destination;
use crate::npy::{self, Writer};
use anyhow::{Context, Result, ensure};
use npyz::AutoSerialize;
use std::fs;
use std::path::Path;

/// Each output's path as the user wrote it, and where that leads.
pub struct Destinations<'a> {
    results: (&'a Path, Destination),
    statuses: Option<(&'a Path, Destination)>,
}

pub struct Outputs {
    pub results: Writer,
    pub statuses: Option<Writer>,
}

impl<'a> Destinations<'a> {
    /// Checks that the statuses replace neither the results nor one of the `inputs`.
    pub fn of<'b>(options: &'a Options, inputs: impl Iterator<Item = &'b Path>) -> Result<Self> {
        let find = |path: &'a Path| {
            let destination = Destination::of(path).map(|destination| (path, destination));
            destination.with_context(|| format!("cannot write {}", path.display()))
        };
        let results = find(&options.output)?;
        let statuses = options.status.as_deref().map(find).transpose()?;
        if let Some((path, statuses)) = &statuses {
            let path = path.display();
            ensure!(
                !statuses.collides_with(&results.1),
                "-o and --status are the same file, {path}"
            );
            let mut inputs = inputs.flat_map(fs::canonicalize).map(Destination::File);
            ensure!(
                inputs.all(|input| input != *statuses),
                "--status {path} would replace an input"
            );
        }
        Ok(Self { results, statuses })
    }

    pub fn use_standard_output(&self) -> bool {
        let mut all = [&self.results].into_iter().chain(&self.statuses);
        all.any(|(_, destination)| *destination == Destination::StandardOutput)
    }

    pub fn create<T: AutoSerialize>(&self, problem: &Problem) -> Result<Outputs> {
        let (shape, batch_shape) = (problem.output_shape(), &problem.batch_shape);
        let create = |(path, to): &(&Path, _)| Writer::create::<u8>(path, to, batch_shape);
        let statuses = self.statuses.as_ref().map(create).transpose()?;
        let (path, to) = &self.results;
        Ok(Outputs { statuses, results: Writer::create::<T>(path, to, &shape)? })
    }
}

impl Outputs {
    /// The results go last, since they may replace an input.
    pub fn commit(self) -> Result<()> {
        npy::commit(self.statuses.into_iter().chain([self.results]).collect())
    }
}
