//! Inverts matrices of mixed sizes, by passing those of each size to the back end together.

use super::Engine;
use crate::batch::Output;
use crate::task::Task;
use crate::{Batch, Error, MixedSizes, Real, Report, Result, memory, report};

/// The most bytes that are gathered at a time, unless one matrix has more.
const PIECE_BYTES: usize = 16 << 20;

impl Engine {
    /// Writes the inverse of each matrix of `a` to the same place in `x`.
    ///
    /// Each gets the bits and the status that [`Engine::invert`] gives it.
    ///
    /// ```
    /// # let engine = batchmat::Engine::default();
    /// let sizes = batchmat::MixedSizes::new([1, 2, 1])?;
    /// let mut x = [0.0; 6];
    /// engine.invert_mixed(&sizes, &[4.0, 0.0, 2.0, 1.0, 0.0, 8.0], &mut x)?.all_ok()?;
    /// assert_eq!(x[sizes.range(1)], [0.0, 1.0, 0.5, 0.0]);
    /// # Ok::<(), batchmat::Error>(())
    /// ```
    pub fn invert_mixed<T: Real>(
        &self,
        sizes: &MixedSizes,
        a: &[T],
        x: &mut [T],
    ) -> Result<Report> {
        Error::expect_length("input", a.len(), sizes.elements())?;
        Error::expect_length("output", x.len(), sizes.elements())?;
        self.invert_groups(sizes, Some(a), x)
    }

    /// Replaces each matrix by its inverse, as [`Engine::invert_mixed`] finds it.
    pub fn invert_mixed_in_place<T: Real>(
        &self,
        sizes: &MixedSizes,
        matrices: &mut [T],
    ) -> Result<Report> {
        Error::expect_length("input", matrices.len(), sizes.elements())?;
        self.invert_groups(sizes, None, matrices)
    }

    fn invert_groups<T: Real>(
        &self,
        sizes: &MixedSizes,
        a: Option<&[T]>,
        x: &mut [T],
    ) -> Result<Report> {
        let piece_count = |n: usize| (PIECE_BYTES / (n * n * size_of::<T>())).max(1);
        let groups = sizes.groups().map(|(n, all)| Ok((Task::invert::<T>(n, self.strategy)?, all)));
        let groups: Vec<_> = groups.collect::<Result<_>>()?;
        let lens = sizes.groups().map(|(n, all)| all.len().min(piece_count(n)) * n * n);
        let mut buffer = memory::zeroed::<T>(lens.max().unwrap_or(0))?;
        let mut report = Report {
            statuses: report::all_ok(sizes.count()),
            error_estimates: self.error_estimates.then(|| vec![0.0; sizes.count()]),
            backend: self.backend(),
        };

        for (task, all) in groups {
            for indices in all.chunks(piece_count(task.n())) {
                let len = task.n() * task.n();
                let piece = &mut buffer[..indices.len() * len];
                for (matrix, &index) in piece.chunks_exact_mut(len).zip(indices) {
                    matrix.copy_from_slice(&a.unwrap_or(x)[sizes.range(index)]);
                }
                let mut output = Output::of(Batch::new(piece, task.n())?, false);
                let part = self.run(task, [None, None], &mut output)?;
                let errors = part.error_estimates();
                for (place, &index) in indices.iter().enumerate() {
                    x[sizes.range(index)].copy_from_slice(&output.elements()[place * len..][..len]);
                    report.statuses[index] = part.statuses[place];
                    if let Some((estimates, errors)) = report.error_estimates.as_mut().zip(errors) {
                        estimates[index] = errors[place];
                    }
                }
            }
        }
        Ok(report)
    }
}
