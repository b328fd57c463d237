//! The operations on matrices of mixed sizes. Those of each size go to the back end together.

use super::Engine;
use crate::mixed_sizes::Record;
use crate::{Batch, Error, MixedSizes, Real, Report, Result, memory};

/// The most bytes of matrices that are gathered at a time, unless one has more.
const PIECE_BYTES: usize = 8 << 20;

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
        self.invert_by_size(sizes, Some(a), x)
    }

    /// Replaces each matrix by its inverse, as [`Engine::invert_mixed`] finds it.
    pub fn invert_mixed_in_place<T: Real>(
        &self,
        sizes: &MixedSizes,
        matrices: &mut [T],
    ) -> Result<Report> {
        Error::expect_length("input", matrices.len(), sizes.elements())?;
        self.invert_by_size(sizes, None, matrices)
    }

    fn invert_by_size<T: Real>(
        &self,
        sizes: &MixedSizes,
        a: Option<&[T]>,
        x: &mut [T],
    ) -> Result<Report> {
        self.by_size(sizes, [a, Some(&[])], (x, Record::Matrix), |n, [a, _], x| {
            self.invert(&Batch::new(a, n)?, &mut Batch::new(x, n)?)
        })
    }

    /// Solves A x = b for each matrix of `a` and its rows of the vector `b`.
    ///
    /// Each gets the bits and the status that [`Engine::solve`] gives it.
    pub fn solve_mixed<T: Real>(
        &self,
        sizes: &MixedSizes,
        a: &[T],
        b: &[T],
        x: &mut [T],
    ) -> Result<Report> {
        sizes.lengths().expect_vectors(a.len(), ("right-hand side", b.len()), x.len())?;
        self.by_size(sizes, [Some(a), Some(b)], (x, Record::Vector), |n, [a, b], x| {
            self.solve(&Batch::new(a, n)?, &vectors(b, n)?, &mut vectors(x, n)?)
        })
    }

    /// As [`Engine::determinant`], with its bits and statuses, for matrices of mixed sizes.
    pub fn determinant_mixed<T: Real>(
        &self,
        sizes: &MixedSizes,
        a: &[T],
        determinants: &mut [T],
    ) -> Result<Report> {
        sizes.lengths().expect_values(a.len(), determinants.len())?;
        self.by_size(
            sizes,
            [Some(a), Some(&[])],
            (determinants, Record::Values(1)),
            |n, [a, _], x| self.determinant(&Batch::new(a, n)?, x),
        )
    }

    /// The same for [`Engine::log_determinant`].
    pub fn log_determinant_mixed<T: Real>(
        &self,
        sizes: &MixedSizes,
        a: &[T],
        signs_and_logs: &mut [[T; 2]],
    ) -> Result<Report> {
        sizes.lengths().expect_values(a.len(), signs_and_logs.len())?;
        let output = (signs_and_logs.as_flattened_mut(), Record::Values(2));
        self.by_size(sizes, [Some(a), Some(&[])], output, |n, [a, _], x| {
            self.log_determinant(&Batch::new(a, n)?, x.as_chunks_mut().0)
        })
    }

    /// Multiplies each matrix of `a` by its rows of the vector `r`, into the same rows of `z`.
    ///
    /// With inverses for `a`, this applies a block-Jacobi preconditioner. Each matrix gets the bits
    /// and the status that [`Engine::multiply`] gives it. The CPU reads them where they are.
    ///
    /// ```
    /// # let engine = batchmat::Engine::default();
    /// let sizes = batchmat::MixedSizes::new([1, 2])?;
    /// let (mut blocks, mut z) = ([4.0, 0.0, 2.0, 1.0, 0.0], [0.0; 3]);
    /// engine.invert_mixed_in_place(&sizes, &mut blocks)?.all_ok()?;
    /// engine.multiply_mixed(&sizes, &blocks, &[8.0, 6.0, 5.0], &mut z)?.all_ok()?;
    /// assert_eq!(z, [2.0, 5.0, 3.0]);
    /// # Ok::<(), batchmat::Error>(())
    /// ```
    pub fn multiply_mixed<T: Real>(
        &self,
        sizes: &MixedSizes,
        a: &[T],
        r: &[T],
        z: &mut [T],
    ) -> Result<Report> {
        sizes.lengths().expect_vectors(a.len(), ("vector", r.len()), z.len())?;
        if self.gpu.is_some() {
            return self.by_size(sizes, [Some(a), Some(r)], (z, Record::Vector), |n, [a, r], z| {
                self.multiply(&Batch::new(a, n)?, &vectors(r, n)?, &mut vectors(z, n)?)
            });
        }
        let mut report = self.ok_report(sizes.count());
        self.cpu.multiply_mixed(sizes, a, r, z, &mut report.statuses);
        for (error, status) in report.error_estimates.iter_mut().flatten().zip(&report.statuses) {
            *error = if status.is_ok() { 0.0 } else { f32::INFINITY };
        }
        Ok(report)
    }

    /// Has `call` work on copies of the records of each n, and puts its results in their places.
    ///
    /// The inputs are matrices and a vector, which may be empty. `None` stands for the output.
    fn by_size<T: Real>(
        &self,
        sizes: &MixedSizes,
        inputs: [Option<&[T]>; 2],
        (output, result): (&mut [T], Record),
        call: impl Fn(usize, [&[T]; 2], &mut [T]) -> Result<Report>,
    ) -> Result<Report> {
        let has_vector = inputs[1].is_some_and(|vector| !vector.is_empty());
        let records =
            [Record::Matrix, if has_vector { Record::Vector } else { Record::Values(0) }, result];
        let piece_count = |n: usize| (PIECE_BYTES / size_of::<T>() / (n * n)).max(1);
        for (n, _) in sizes.groups() {
            // An empty batch brings out a size that is refused, before anything is written.
            call(n, [&[]; 2], &mut []).map(drop)?;
        }
        let [a, b, x] = records.map(|record| {
            let lens = sizes.groups().map(|(n, all)| all.len().min(piece_count(n)) * record.len(n));
            memory::zeroed::<T>(lens.max().unwrap_or(0))
        });
        let (mut buffers, mut report) = ([a?, b?, x?], self.ok_report(sizes.count()));

        for (n, all) in sizes.groups() {
            let lens = records.map(|record| record.len(n));
            for indices in all.chunks(piece_count(n)) {
                for o in (0..inputs.len()).filter(|&o| lens[o] > 0) {
                    let input = inputs[o].unwrap_or(output);
                    for (to, &index) in buffers[o].chunks_exact_mut(lens[o]).zip(indices) {
                        to.copy_from_slice(&input[sizes.start(records[o], index)..][..lens[o]]);
                    }
                }
                let ([a, b, x], ends) = (&mut buffers, lens.map(|len| len * indices.len()));
                let part = call(n, [&a[..ends[0]], &b[..ends[1]]], &mut x[..ends[2]])?;
                let errors = part.error_estimates();
                for (place, (from, &index)) in x.chunks_exact(lens[2]).zip(indices).enumerate() {
                    output[sizes.start(result, index)..][..lens[2]].copy_from_slice(from);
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

fn vectors<T: Real, D: AsRef<[T]>>(data: D, n: usize) -> Result<Batch<T, D>> {
    Batch::rectangular(data, n, 1)
}
