//! A task and the host memory that it works on.

use crate::dense::{self, Rows};
use crate::precision::Precision;
use crate::simd::level::for_vector;
use crate::simd::vector::Vector;
use crate::task::Task;
use crate::transpose::transpose_each;
use crate::{Real, Status};
use batchmat_math::operand::{INPUTS, List, OUTPUT, Operand, Order};
use batchmat_math::rules::Outcome;
use bytemuck::{cast_slice, cast_slice_mut};

/// A task on a run of matrices. Each array has one record per status, or just one if it is shared.
pub(crate) struct Job<'a> {
    pub task: Task,
    /// `None` where the output starts as the input, and empty where the task has no such input.
    pub inputs: [Option<&'a [u8]>; INPUTS],
    pub output: &'a mut [u8],
    /// Whether the records of each operand are column-major.
    pub by_columns: List<bool>,
    /// All ok at the start.
    pub statuses: &'a mut [Status],
    /// Empty unless the error estimates are wanted.
    pub errors: &'a mut [f32],
    /// The matrices that the CPU's fast path has doubted so far. A part of the job starts its own list.
    pub doubtful: Vec<usize>,
}

impl<'a> Job<'a> {
    /// A job that stores the factors of row-major `matrices`, and wants no estimates.
    pub fn factoring(
        task: Task,
        matrices: &'a [u8],
        factors: &'a mut [u8],
        statuses: &'a mut [Status],
    ) -> Self {
        let absent = Some(cast_slice::<u64, u8>(&[]));
        Self {
            task,
            inputs: [Some(matrices), absent, absent],
            output: factors,
            by_columns: [false; _],
            statuses,
            errors: &mut [],
            doubtful: Vec::new(),
        }
    }

    pub fn count(&self) -> usize {
        self.statuses.len()
    }

    /// The operands as they lie.
    pub fn operands(&self) -> List<Operand> {
        let mut operands = self.task.problem.sharing(self.task.operands());
        for (operand, _) in operands.iter_mut().zip(self.by_columns).filter(|&(_, turned)| turned) {
            operand.order = Order::Columns;
        }
        operands
    }

    /// The bytes that the job reads and writes, with a shared input's for each matrix.
    #[inline]
    pub fn bytes(&self) -> usize {
        let times = |o| if self.task.is_shared(o) { self.count() } else { 1 };
        let inputs = (0..INPUTS).map(|o| self.input::<u8>(o).len().saturating_mul(times(o)));
        inputs.fold(self.output.len(), usize::saturating_add)
    }

    pub fn bytes_per_matrix(&self) -> usize {
        self.task.record_bytes().iter().sum()
    }

    /// An input, until the output is written.
    #[inline(always)]
    pub fn input<T: bytemuck::Pod>(&self, o: usize) -> &[T] {
        cast_slice(self.inputs[o].unwrap_or(self.output))
    }

    #[inline(always)]
    pub fn output<T: Real>(&mut self) -> &mut [T] {
        cast_slice_mut(self.output)
    }

    /// The start of each array. Only the output may be written.
    pub fn arrays<T: Real>(&mut self) -> List<*mut T> {
        let output = self.output.as_mut_ptr();
        let input = |o: usize| self.inputs.get(o).copied().flatten();
        std::array::from_fn(|o| input(o).map_or(output, |input| input.as_ptr().cast_mut()).cast())
    }

    /// Copies an input to `rows`, in row-major order.
    pub fn read_input(&self, o: usize, rows: &mut [u8]) {
        let operand = self.task.operands()[o];
        let transposed = self.by_columns[o].then_some((operand.columns, operand.rows));
        copy(self.input(o), rows, transposed, self.task);
    }

    /// Takes the output from `rows`, which are in row-major order.
    pub fn write_output(&mut self, rows: &[u8]) {
        let operand = self.task.operands()[OUTPUT];
        let transposed = self.by_columns[OUTPUT].then_some((operand.rows, operand.columns));
        copy(rows, self.output, transposed, self.task);
    }

    /// Records the outcome of one matrix.
    #[inline(always)]
    pub fn report<T: Real>(&mut self, index: usize, outcome: Outcome<T>) {
        self.statuses[index] = outcome.status();
        if let Some(error) = self.errors.get_mut(index) {
            *error = outcome.error.to_f64() as f32;
        }
    }

    /// The same for the fast path.
    #[inline(always)]
    pub fn report_fast<T: Real>(&mut self, index: usize, outcome: Outcome<T>) {
        self.report(index, outcome);
        if outcome.is_doubtful() {
            self.doubtful.push(index);
        }
    }

    /// Lists the doubtful matrices among `indices`, whose statuses are written.
    pub fn note_doubtful(&mut self, indices: std::ops::Range<usize>) {
        self.doubtful
            .extend(indices.filter(|&index| self.statuses[index] == Status::IllConditioned));
    }

    /// The same job, for a shorter time.
    pub fn reborrow(&mut self) -> Job<'_> {
        Job {
            output: self.output,
            statuses: self.statuses,
            errors: self.errors,
            doubtful: Vec::new(),
            ..*self
        }
    }

    /// Takes off the first `count` matrices, or all that are left.
    pub fn take(&mut self, count: usize) -> Self {
        const FITS: &str = "each array has a record per status";
        let (bytes, count) = (self.task.record_bytes(), count.min(self.count()));
        let input = |o: usize| match self.inputs[o].as_mut()? {
            shared if self.task.is_shared(o) => Some(*shared),
            records => Some(records.split_off(..count * bytes[o]).expect(FITS)),
        };
        Self {
            inputs: std::array::from_fn(input),
            output: self.output.split_off_mut(..count * bytes[OUTPUT]).expect(FITS),
            statuses: self.statuses.split_off_mut(..count).expect(FITS),
            errors: self.errors.split_off_mut(..count).unwrap_or_default(),
            doubtful: Vec::new(),
            ..*self
        }
    }
}

/// Copies records, and transposes them if their size is given.
fn copy(from: &[u8], to: &mut [u8], transposed: Option<(usize, usize)>, task: Task) {
    let Some(size) = transposed else { return to.copy_from_slice(from) };
    match (task.parts, task.precision) {
        (1, _) => {}
        (_, Precision::Single) => {
            return transpose_each::<[f32; 2]>(cast_slice(from), cast_slice_mut(to), size);
        }
        (_, Precision::Double) => {
            return transpose_each::<[f64; 2]>(cast_slice(from), cast_slice_mut(to), size);
        }
    }
    // SAFETY: this CPU supports its default level.
    unsafe { for_vector!(transpose, crate::SimdLevel::default(), task.precision)(from, to, size) }
}

/// # Safety
/// The CPU supports `V`.
unsafe fn transpose<V: Vector>(from: &[u8], to: &mut [u8], (rows, columns): (usize, usize)) {
    let (from, to) = (cast_slice::<u8, V::Scalar>(from), cast_slice_mut(to));
    if rows.min(columns) <= 4 {
        return transpose_each(from, to, (rows, columns));
    }
    for (from, to) in from.chunks_exact(rows * columns).zip(to.chunks_exact_mut(rows * columns)) {
        // SAFETY: the caller's promise, and both are whole matrices.
        unsafe {
            let (from, to) = (Rows::new(from.as_ptr(), columns), Rows::new(to.as_mut_ptr(), rows));
            dense::copy::<V>(from.entries(), to.entries().transposed(), [rows, columns]);
        }
    }
}
