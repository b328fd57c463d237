//! The results, any vectors and the statuses, which appear together or not at all.

use super::problem::Problem;
use crate::args::Options;
use crate::destination::Destination;
use crate::npy::{self, Reader, Writer};
use anyhow::{Context, Result, ensure};
use batchmat::Field;
use npyz::AutoSerialize;
use std::path::{Path, PathBuf};

/// An output's option, its path as the user wrote it, and where that leads.
struct Named<'a> {
    option: &'static str,
    path: &'a Path,
    destination: Destination,
}

/// Something for each output.
pub struct Each<X> {
    pub results: X,
    pub vectors: [Option<X>; 2],
    pub statuses: Option<X>,
}

pub struct Destinations<'a>(Each<Named<'a>>);
pub type Outputs = Each<Writer>;

impl<'a> Named<'a> {
    fn find(option: &'static str, path: &'a Path) -> Result<Self> {
        let checked = Destination::of(path).and_then(|destination| {
            if matches!(destination, Destination::File(_)) {
                Reader::expect_replaceable(path)?;
            }
            Ok(destination)
        });
        let destination = checked.with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self { option, path, destination })
    }

    fn create<T: AutoSerialize>(&self, problem: &Problem, shape: &[usize]) -> Result<Writer> {
        Writer::create::<T>(self.path, &self.destination, &[&problem.batch_shape, shape].concat())
    }
}

impl<'a> Destinations<'a> {
    /// Checks that no output replaces another.
    pub fn of(
        options: &'a Options,
        [left, right]: &'a [(&'static str, Option<PathBuf>); 2],
    ) -> Result<Self> {
        let find = |option, path: &'a Option<PathBuf>| {
            path.as_deref().map(|path| Named::find(option, path)).transpose()
        };
        let this = Self(Each {
            results: Named::find("-o", &options.output)?,
            vectors: [find(left.0, &left.1)?, find(right.0, &right.1)?],
            statuses: find("--status", &options.status)?,
        });
        for (index, Named { option, path, destination }) in this.all().enumerate().skip(1) {
            let path = path.display();
            for earlier in this.all().take(index) {
                ensure!(
                    !destination.collides_with(&earlier.destination),
                    "{} and {option} are the same file, {path}",
                    earlier.option
                );
            }
        }
        Ok(this)
    }

    /// Checks that only the results replace the `input`.
    pub fn expect_sparing(&self, input: &Reader) -> Result<()> {
        for Named { option, path, destination } in self.all().skip(1) {
            let is_input = input.file.as_ref().is_some_and(|file| destination.is_file(file));
            ensure!(!is_input, "{option} {} would replace an input", path.display());
        }
        Ok(())
    }

    /// The results come first.
    fn all(&self) -> impl Iterator<Item = &Named<'a>> {
        [&self.0.results].into_iter().chain(self.0.vectors.iter().flatten()).chain(&self.0.statuses)
    }

    pub fn use_standard_output(&self) -> bool {
        self.all().any(|named| named.destination == Destination::StandardOutput)
    }

    pub fn create<T: Field<Part: AutoSerialize> + AutoSerialize>(
        &self,
        problem: &Problem,
    ) -> Result<Outputs> {
        let Each { results, vectors, statuses } = &self.0;
        let vector = |o: usize| {
            vectors[o]
                .as_ref()
                .map(|it| it.create::<T>(problem, &problem.vector_shapes()[o]))
                .transpose()
        };
        let create = if problem.operation.has_real_results() {
            Named::create::<T::Part>
        } else {
            Named::create::<T>
        };
        Ok(Each {
            statuses: statuses.as_ref().map(|it| it.create::<u8>(problem, &[])).transpose()?,
            vectors: [vector(0)?, vector(1)?],
            results: create(results, problem, &problem.result_shape())?,
        })
    }
}

impl Outputs {
    /// The results go last, since they may replace an input.
    pub fn commit(self) -> Result<()> {
        let others = self.statuses.into_iter().chain(self.vectors.into_iter().flatten());
        npy::commit(others.chain([self.results]).collect())
    }
}
