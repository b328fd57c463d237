//! The inverse on a structure of arrays.

use super::Engine;
use crate::batch::{Input, Output};
use crate::cpu::{AnySide, INVERSE, Kernels};
use crate::task::Task;
use crate::{Batch, Real, Report, Result, SoaBatch};

impl Engine {
    /// As [`Engine::invert`] with the strategy `thread`, which takes n up to 8, and with its bits.
    pub fn invert_soa<T: Real>(&self, a: &SoaBatch<T>, x: &mut SoaBatch<T>) -> Result<Report> {
        x.shape().expect("output", a.shape())?;
        self.run_soa(Some(a.as_slice()), x)
    }

    /// Replaces each matrix by its inverse.
    pub fn invert_soa_in_place<T: Real>(&self, matrices: &mut SoaBatch<T>) -> Result<Report> {
        self.run_soa(None, matrices)
    }

    fn run_soa<T: Real>(&self, a: Option<&[T]>, x: &mut SoaBatch<T>) -> Result<Report> {
        let (n, count) = (x.shape().rows, x.shape().count);
        let a = a.map(|a| Batch::new(a, n)).transpose()?.map(|a| Input::of(a, false));
        let mut x = Output::of(Batch::new(x.as_mut_slice(), n)?, false);
        let mut report = self.run(
            (Task::invert_soa::<T>(n)?, Kernels::of::<T, INVERSE, AnySide>()),
            [a.as_ref()],
            &mut x,
        )?;
        report.statuses.truncate(count);
        report.error_estimates.iter_mut().for_each(|estimates| estimates.truncate(count));
        Ok(report)
    }
}
