//! A decomposition, least squares or a complex operation, and the host memory that it works on.

use crate::bound::{Bound, HostItems};
use crate::job::Job;
use crate::map_job::MapJob;
use crate::precision::Element;
use crate::task::expect_record;
use crate::{Error, Result, Shape};
use batchmat_math::field::{Kind, LARGEST_SIDE, Problem};
use batchmat_math::operand::{INPUTS, OUTPUT};

/// The problem of a `kind` that is not [`Kind::Complex`], if it takes matrices of this shape.
pub(crate) fn problem(kind: Kind, Shape { rows, columns, .. }: Shape) -> Result<Problem> {
    expect_record(rows, columns)?;
    if let Kind::LeastSquares { columns: sides } = kind {
        expect_record(rows.max(columns), sides as usize)?;
    }
    if rows.min(columns) > LARGEST_SIDE {
        return Err(Error::ShortSide { rows, columns, largest: LARGEST_SIDE });
    }
    Ok(Problem::new(kind, rows, columns))
}

/// A problem on a run of matrices.
pub(crate) struct FieldJob<'a> {
    pub problem: Problem,
    pub element: Element,
    /// An operand for each of the problem's. An input has items of no bytes where the output starts as it.
    pub items: MapJob<'a>,
}

impl<'a> FieldJob<'a> {
    /// That of a complex job.
    pub fn of(job: Job<'a>) -> Self {
        let (task, count, bytes) = (job.task, job.count(), job.task.record_bytes());
        let input = |o: usize| Bound {
            memory: HostItems::Read(job.inputs[o].unwrap_or_default()),
            count,
            item_bytes: job.inputs[o].map_or(0, |_| bytes[o]),
            is_shared: task.is_shared(o),
        };
        let mut operands = Vec::from_iter((0..INPUTS).map(input));
        let (memory, item_bytes) = (HostItems::Written(job.output), bytes[OUTPUT]);
        operands.push(Bound { memory, count, item_bytes, is_shared: false });
        Self {
            problem: Problem { by_columns: job.by_columns, ..task.field_problem() },
            element: task.element(),
            items: MapJob {
                limit: task.problem.limit,
                operands,
                statuses: job.statuses,
                errors: job.errors,
            },
        }
    }

    pub fn count(&self) -> usize {
        self.items.count()
    }

    /// Takes off the first `count` matrices, or all that are left.
    pub fn take(&mut self, count: usize) -> Self {
        Self { items: self.items.take(count), ..*self }
    }

    /// The records of an operand that the problem has. Those of an input last until the output is written.
    #[inline(always)]
    pub fn records(&self, o: usize) -> &[u8] {
        let own = &self.items.operands[o];
        if own.item_bytes == 0 {
            self.items.operands[OUTPUT].memory.bytes()
        } else {
            own.memory.bytes()
        }
    }
}
