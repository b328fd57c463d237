//! A user's function over host batches.

use super::Engine;
use crate::batch::count_items;
use crate::bound::HostItems;
use crate::map_job::MapJob;
use crate::{MapOperands, Real, Report, Result};
use batchmat_math::Map;
use batchmat_math::rules::LIMIT;

impl Engine {
    /// Calls a function from [`map!`](crate::math::map!) on each item: in a SIMD lane or a GPU thread,
    /// with the bits of a plain call.
    ///
    /// An item has the status that the function returns. It is also non-finite if a number that the
    /// function writes is, and ill-conditioned if a step's estimate passes the engine's tolerance.
    ///
    /// ```
    /// use batchmat::math::{Checks, Number, SMatrix, SVector, map};
    /// use batchmat::{Engine, Shared, Status};
    ///
    /// map!(
    ///     struct Correct;
    ///
    ///     fn correct<T: Number>(step: &T, a: &SMatrix<T, 2, 2>, x: &mut SVector<T, 2>) -> Checks<T> {
    ///         let mut checks = Checks::new();
    ///         *x -= checks.take(a.solve(x)) * *step;
    ///         checks
    ///     }
    /// );
    ///
    /// let (a, mut x) = ([SMatrix::identity(), SMatrix::zeros()], [SVector::new([2.0, 4.0]); 2]);
    /// let report = Engine::default().map(Correct, (Shared(&0.5f32), &a, &mut x))?;
    /// assert_eq!(x[0], SVector::new([1.0, 2.0]));
    /// assert_eq!(report.statuses(), [Status::Ok, Status::Singular]);
    /// # Ok::<(), batchmat::Error>(())
    /// ```
    pub fn map<'a, T: Real, F: Map>(
        &self,
        _function: F,
        operands: impl MapOperands<F::Signature<T>, HostItems<'a>>,
    ) -> Result<Report> {
        let operands = operands.bind();
        let count = count_items::<T, _>(F::RECORDS, &operands)?;
        let mut report = self.ok_report(count);
        let job = MapJob {
            limit: self.limit.unwrap_or(LIMIT as f32),
            operands,
            statuses: &mut report.statuses,
            errors: report.error_estimates.as_deref_mut().unwrap_or_default(),
        };
        // SAFETY: the operands are those of the function's signature.
        unsafe {
            match &self.gpu {
                Some(gpu) => gpu.map::<T, F>(job, self.kernels, self.threads())?,
                None => self.cpu.map::<T, F>(job),
            }
        }
        Ok(report)
    }
}
