//! A task and the host memory that it works on.

use crate::batch::transpose_each;
use crate::precision::Precision;
use crate::task::Task;
use crate::{Real, Status};
use batchmat_math::recipe::Verdict;
use bytemuck::{cast_slice, cast_slice_mut};

/// A task on a run of matrices. Each array has one record per status.
pub(crate) struct Job<'a> {
    pub task: Task,
    /// `None` when the output starts as the first operand.
    pub first: Option<&'a [u8]>,
    /// Empty unless the task has a second operand.
    pub second: &'a [u8],
    pub output: &'a mut [u8],
    /// Whether the records of those three are column-major.
    pub by_columns: [bool; 3],
    /// All ok at the start.
    pub statuses: &'a mut [Status],
    /// Empty unless the error estimates are wanted.
    pub errors: &'a mut [f32],
}

impl<'a> Job<'a> {
    pub fn count(&self) -> usize {
        self.statuses.len()
    }

    /// The bytes that the job reads and writes.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.first.unwrap_or(self.output).len() + self.second.len() + self.output.len()
    }

    pub fn bytes_per_matrix(&self) -> usize {
        let bytes = self.task.record_bytes();
        bytes.first + bytes.second + bytes.output
    }

    /// The first operand, until the output is written.
    #[inline(always)]
    pub fn first<T: Real>(&self) -> &[T] {
        cast_slice(self.first.unwrap_or(self.output))
    }

    #[inline(always)]
    pub fn second<T: Real>(&self) -> &[T] {
        cast_slice(self.second)
    }

    #[inline(always)]
    pub fn output<T: Real>(&mut self) -> &mut [T] {
        cast_slice_mut(self.output)
    }

    /// Copies the first operand to `rows`, in row-major order.
    pub fn read_first(&self, rows: &mut [u8]) {
        self.read(0, self.first.unwrap_or(self.output), rows);
    }

    pub fn read_second(&self, rows: &mut [u8]) {
        self.read(1, self.second, rows);
    }

    fn read(&self, operand: usize, from: &[u8], to: &mut [u8]) {
        let (rows, columns) = self.task.records()[operand];
        copy(from, to, self.by_columns[operand].then_some((columns, rows)), self.task.precision);
    }

    /// Takes the output from `rows`, which are in row-major order.
    pub fn write_output(&mut self, rows: &[u8]) {
        let transposed = self.by_columns[2].then_some(self.task.records()[2]);
        copy(rows, self.output, transposed, self.task.precision);
    }

    /// Records the verdict on one matrix.
    #[inline(always)]
    pub fn report<T: Real>(&mut self, index: usize, verdict: Verdict<T>) {
        self.statuses[index] = verdict.status();
        if let Some(error) = self.errors.get_mut(index) {
            *error = verdict.error.to_f64() as f32;
        }
    }

    /// The same job, for a shorter time.
    pub fn reborrow(&mut self) -> Job<'_> {
        Job { output: self.output, statuses: self.statuses, errors: self.errors, ..*self }
    }

    /// The first `count` matrices, and the rest.
    pub fn split_at(self, count: usize) -> (Self, Self) {
        let (task, bytes) = (self.task, self.task.record_bytes());
        let first = self.first.map(|first| first.split_at(count * bytes.first)).unzip();
        let second = self.second.split_at(count * bytes.second);
        let output = self.output.split_at_mut(count * bytes.output);
        let statuses = self.statuses.split_at_mut(count);
        let errors = self.errors.split_at_mut(count.min(self.errors.len()));
        macro_rules! part {
            ($side:tt) => {
                Self {
                    task,
                    first: first.$side,
                    second: second.$side,
                    output: output.$side,
                    by_columns: self.by_columns,
                    statuses: statuses.$side,
                    errors: errors.$side,
                }
            };
        }
        (part!(0), part!(1))
    }
}

/// Copies records, and transposes them if their size is given.
fn copy(from: &[u8], to: &mut [u8], transposed: Option<(usize, usize)>, precision: Precision) {
    match (transposed, precision) {
        (None, _) => to.copy_from_slice(from),
        (Some(size), Precision::Single) => {
            transpose_each::<u32>(cast_slice(from), cast_slice_mut(to), size)
        }
        (Some(size), Precision::Double) => {
            transpose_each::<u64>(cast_slice(from), cast_slice_mut(to), size)
        }
    }
}
