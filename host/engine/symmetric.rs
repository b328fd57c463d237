//! Solves with symmetric matrices that need not be definite.

use super::Engine;
use crate::batch::Input;
use crate::task::Task;
use crate::{AsBatch, AsBatchMut, AsSymmetric, Field, Report, Result, Status, memory};
use batchmat_math::op::Op;
use batchmat_math::operand::Source;

impl Engine {
    /// As [`Engine::solve`], for symmetric matrices in any form that [`Engine::cholesky`] takes.
    ///
    /// They need not be definite. It solves by LU, from a copy in full storage unless they are symmetric
    /// bit for bit in that.
    pub fn solve_symmetric<T: Field>(
        &self,
        a: &(impl AsSymmetric<T> + ?Sized),
        b: &(impl AsBatch<T> + ?Sized),
        x: &mut (impl AsBatchMut<T> + ?Sized),
    ) -> Result<Report> {
        let (expanding, solving) = (a.cholesky_kernels(), a.expanded_lu_kernels());
        let (a, source) = a.source_input()?;
        let task = Task::new::<T>(Op::Expand { source }, a.shape.n()?)?;
        if T::PARTS == 1
            && source == Source::Full
            && self.cpu.has_equal_twins::<T::Part>(bytemuck::cast_slice(&a.data), task.n())
        {
            let by_rows = Input { by_columns: false, ..a };
            return self.solve_from((&by_rows, solving), |columns| Op::Solve { columns }, b, x);
        }
        let mut whole = memory::zeroed(a.shape.count * a.shape.rows * a.shape.columns)?;
        let kinds = self.run_to_records((task, expanding), &a, a.shape.count, &mut whole)?;
        let whole = Input { is_shared: a.is_shared, ..Input::new(whole.into(), a.shape, false) };
        let mut report =
            self.solve_from((&whole, solving), |columns| Op::Solve { columns }, b, x)?;
        for (status, &kind) in report.statuses.iter_mut().zip(kinds.statuses.iter().cycle()) {
            if (kind, *status) == (Status::WrongKind, Status::Singular) {
                *status = kind;
            }
        }
        Ok(report)
    }
}
