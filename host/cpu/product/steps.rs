//! What a product does around its multiplications, on scalars or on lanes.

use crate::dense::gemm::Part;
use crate::job::Job;
use crate::{Result, memory};
use batchmat_math::Lanes;
use batchmat_math::blas::{Array, Geometry};
use batchmat_math::group::Solo;
use batchmat_math::op::product::{add_term, check_term, judge};
use batchmat_math::op::{Op, Problem};
use batchmat_math::operand::{List, OUTPUT, Operand, Order, Storage, TERM};
use batchmat_math::rules::Outcome;
use batchmat_math::tile::{Indexed, Line};

/// The costly passes of a product whose entries are `V`.
pub trait Layout<V: Lanes> {
    /// That of the checks on a record.
    type Tile: Indexed<Value = V, Vector = Line<V>>;

    fn tile(n: usize) -> Self::Tile;

    /// Writes the product of two matrices by rows.
    fn multiply(&mut self, factors: [Array; 2], sums: Line<V>, part: Part);

    /// The whole matrix whose lower triangle a record has, in the `room`. That may be left out only if
    /// the record is symmetric bit for bit.
    #[inline(always)]
    fn whole(n: usize, record: (Line<V>, Storage), room: Line<V>) -> Line<V> {
        expand(n, record, room);
        room
    }

    #[inline(always)]
    fn complete(n: usize, matrix: Line<V>) {
        complete(n, matrix)
    }
}

/// A job's product, and its scratch memory.
pub struct Steps<V> {
    problem: Problem,
    operands: List<Operand>,
    /// For the inputs that must be copied first, the order that they are needed in.
    copied: [Option<Order>; 2],
    /// The copies of the second input and of the term, and then a similarity's S, A S and A S Aᵀ.
    spare: Vec<V>,
    starts: [usize; 5],
}

impl<V: Lanes> Steps<V> {
    /// `overwrites_term` says that the record of the term is that of the output.
    pub fn new(job: &Job<'_>, overwrites_term: bool) -> Result<Self> {
        let (problem, mut operands) = (job.task.problem, job.task.operands());
        for (operand, lying) in operands.iter_mut().zip(job.operands()) {
            operand.order = lying.order;
        }
        let is_similarity = matches!(problem.op, Op::Similarity { .. });
        let [a, b, term, result] = operands;
        // A symmetric result is the same in both orders, but its operands need not quite be.
        let order = match result.order {
            Order::Columns if is_similarity => Order::Rows,
            order => order,
        };
        let copied = [
            (is_similarity && b.order == Order::Columns).then_some(order),
            (problem.op.adds() && (overwrites_term || term.order != order)).then_some(order),
        ];
        let copies = [copied[0].map_or(0, |_| b.stride), copied[1].map_or(0, |_| term.stride)];
        let [m, n] = if is_similarity { [a.rows, a.columns] } else { [0; 2] };
        let mut end = 0;
        let starts = [copies[0], copies[1], n * n, m * n, m * m].map(|len| {
            end += len;
            end - len
        });
        Ok(Self { problem, operands, copied, spare: memory::zeroed(end)?, starts })
    }

    /// Works on one set of `records`.
    #[inline(always)]
    pub fn run<L: Layout<V>>(&mut self, mut records: List<Line<V>>, layout: &mut L) -> Outcome<V> {
        // SAFETY: each part is used within the length that `new` gave it.
        let spare = unsafe { Line::new(self.spare.as_mut_ptr()) };
        let part = |index: usize| spare.from(self.starts[index]);
        let (problem, operands, mut scratch) = (self.problem, self.operands, part(3));
        for (copy, o) in [1, TERM].into_iter().enumerate() {
            if let Some(order) = self.copied[copy] {
                reorder((records[o], operands[o]), part(copy), order);
                records[o] = part(copy);
            }
        }
        let ([a, b, term, output], result) = (records, operands[OUTPUT]);
        let (left, m, n) = (matrix(a, operands[0]), result.rows, problem.n as usize);
        let mut has_equal_twins = false;
        if let Op::Similarity { storage, .. } = problem.op {
            let (full, half) = (L::whole(n, (b, storage), part(2)), part(3));
            has_equal_twins = full.as_ptr() == b.as_ptr();
            let sums = if storage == Storage::Full { output } else { part(4) };
            layout.multiply([left, matrix(full, Operand::general(n, n))], half, Part::Whole);
            let factors = [matrix(half, Operand::general(m, n)), transposed(left)];
            layout.multiply(factors, sums, Part::Lower);
            if storage == Storage::Full {
                L::complete(m, output);
            } else {
                for i in 0..m {
                    let (mut to, from) =
                        (output.from(storage.position(m, (i, 0))), sums.from(i * m));
                    (0..i + 1).for_each(|j| to[j] = from[j]);
                }
            }
        } else {
            let right = matrix(b, operands[1]);
            let by_columns = result.order == Order::Columns;
            let factors =
                if by_columns { [transposed(right), transposed(left)] } else { [left, right] };
            layout.multiply(factors, output, Part::Whole);
        }

        let (len, mut size) = (result.stride, V::of(0.0));
        if problem.op.adds() {
            size = add_term(problem, Solo, records, len);
        } else {
            for e in 0..len {
                size = size.or_size_of(output[e]);
            }
        }
        let outcome = check_term(problem, L::tile(m), &mut scratch, term);
        // A tile of no rows finds no asymmetry.
        let tile = L::tile(if has_equal_twins { 0 } else { n });
        judge(problem, tile, &mut scratch, (b, outcome, size), (output, len))
    }
}

/// Writes the `whole` matrix whose lower triangle a record has.
#[inline(always)]
pub fn expand<V: Copy>(n: usize, (record, storage): (Line<V>, Storage), mut whole: Line<V>) {
    for i in 0..n {
        let row = record.from(storage.position(n, (i, 0)));
        for j in 0..i + 1 {
            (whole[i * n + j], whole[j * n + i]) = (row[j], row[j]);
        }
    }
}

/// Gives the entries above the diagonal the values of their twins.
#[inline(always)]
pub fn complete<V: Copy>(n: usize, mut matrix: Line<V>) {
    for i in 0..n {
        for j in 0..i {
            matrix[j * n + i] = matrix[i * n + j];
        }
    }
}

/// Copies the record of an operand into another `order`.
#[inline(always)]
pub fn reorder<V: Copy>((from, operand): (Line<V>, Operand), mut to: Line<V>, order: Order) {
    if operand.order == order {
        return (0..operand.stride).for_each(|e| to[e] = from[e]);
    }
    for i in 0..operand.rows {
        for j in 0..operand.columns {
            to[Operand { order, ..operand }.position(i, j)] = from[operand.position(i, j)];
        }
    }
}

#[inline(always)]
pub fn matrix<V>(record: Line<V>, Operand { rows, columns, order, .. }: Operand) -> Array {
    let [row_stride, column_stride] =
        if order == Order::Columns { [1, rows] } else { [columns, 1] };
    let geometry = Geometry { count: 1, rows, columns, batch_stride: 0, row_stride, column_stride };
    Array { start: record.as_ptr().cast(), geometry }
}

#[inline(always)]
pub fn transposed(matrix: Array) -> Array {
    Array { geometry: matrix.geometry.transposed(), ..matrix }
}
