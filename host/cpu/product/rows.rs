//! A B + C where the rows of B are vectors as they lie, so that nothing is packed or transposed.
//!
//! The vector of a short row runs on into the next rows. Stores go in order, and so mend that.

use super::steps::{matrix, reorder, transposed};
use crate::dense::tile;
use crate::job::Job;
use crate::simd::unroll;
use crate::simd::vector::{MAX_LEN, Vector, with_features};
use crate::{Real, Result, memory};
use batchmat_math::Mask;
use batchmat_math::blas::{Array, Geometry};
use batchmat_math::op::Op;
use batchmat_math::op::product::judge;
use batchmat_math::operand::{INPUTS, List, OUTPUT, Operand, Order, TERM};
use batchmat_math::rules::{Outcome, is_finite};
use batchmat_math::tile::{Line, RecordTile};
use std::array::from_fn;

/// The most elements of a B that several tiles read. A larger one is worth packing.
const LARGEST_UNPACKED: usize = 4096;

/// Takes off the job the products that suit this layout, and does them: none, or all but the last few.
///
/// # Safety
/// The CPU has the vectors.
pub unsafe fn take<V: Vector>(job: &mut Job<'_>) -> Result<()> {
    let (operands, lens) = (job.operands(), job.task.operands().map(|operand| operand.stride));
    // A result by columns is Bᵀ Aᵀ by rows.
    let ways = [(Order::Rows, [0, 1]), (Order::Columns, [1, 0])].into_iter();
    let ways = ways.filter(|&(order, [_, right])| suits(job, order, right));
    let size = |order| match operands[OUTPUT] {
        Operand { rows, columns, .. } if order == Order::Rows => [rows, columns],
        Operand { rows, columns, .. } => [columns, rows],
    };
    let vectors = |[rows, columns]: [usize; 2]| rows * columns.div_ceil(V::LEN);
    let Some((order, [left, right])) = ways.min_by_key(|&(order, _)| vectors(size(order))) else {
        return Ok(());
    };
    let [rows, columns] = size(order);
    let is_narrow = columns <= V::Narrow::LEN;
    let overrun = if is_narrow { V::Narrow::LEN } else { V::LEN }.saturating_sub(columns);
    let count = job.count().saturating_sub(overrun.div_ceil(lens[right].min(lens[OUTPUT])));
    if count == 0 || rows > 6 && lens[right] > LARGEST_UNPACKED {
        return Ok(());
    }

    let mut starts = job.arrays::<V::Scalar>();
    let (mut operands, mut copies) = (operands, [const { Vec::<V::Scalar>::new() }; INPUTS]);
    for (o, copy) in copies.iter_mut().enumerate() {
        if job.task.is_shared(o) {
            *copy = memory::zeroed(lens[o] + MAX_LEN)?;
            // SAFETY: both hold the record.
            let [from, to] =
                [starts[o], copy.as_mut_ptr()].map(|start| unsafe { Line::new(start) });
            reorder((from, Operand { stride: lens[o], ..operands[o] }), to, order);
            (starts[o], operands[o].order) = (to.as_ptr(), order);
        }
    }
    let arrays = [left, right, TERM, OUTPUT].map(|o| {
        // SAFETY: nothing is indexed.
        let mut array = matrix(unsafe { Line::new(starts[o]) }, operands[o]);
        array.geometry = Geometry { count, batch_stride: operands[o].stride, ..array.geometry };
        if order == Order::Rows { array } else { transposed(array) }
    });
    let left = arrays[0].geometry;
    let kernel = match columns {
        _ if is_narrow => kernel::<V::Narrow, 1>(left),
        _ if columns <= V::LEN => kernel::<V, 1>(left),
        _ if const { V::REGISTERS >= 32 && V::LEN > 1 } && rows >= 6 => {
            // The widest tiles that overlap little.
            match columns.div_ceil(V::LEN) {
                2 => kernel::<V, 2>(left),
                vectors if vectors % 4 == 0 || vectors % 4 == 3 && vectors % 3 != 0 => {
                    multiply::<V, 6, 4, 0>
                }
                vectors if vectors % 5 == 0 => multiply::<V, 5, 5, 0>,
                _ => multiply::<V, 6, 3, 0>,
            }
        }
        _ => kernel::<V, 2>(left),
    };
    // SAFETY: the caller has checked the CPU, and what a vector overruns is within the arrays.
    unsafe { kernel(job, arrays) };
    job.take(count);
    Ok(())
}

/// Whether the lines of the `right` factor, the term and the result are adjacent in this `order`.
fn suits(job: &Job<'_>, order: Order, right: usize) -> bool {
    let operands = job.operands();
    let is_in_order = |o: usize| {
        let Operand { rows, columns, order: own, .. } = operands[o];
        own == order || rows.min(columns) <= 1 || job.task.is_shared(o)
    };
    // An overrun would spoil a term that lies in the output.
    matches!(job.task.problem.op, Op::Multiply { .. })
        && job.inputs[TERM].is_some()
        && [right, TERM, OUTPUT].into_iter().all(is_in_order)
}

/// The [`multiply`] whose tiles cover the rows of this `left` factor with the fewest loads.
fn kernel<V: Vector, const W: usize>(left: Geometry) -> unsafe fn(&mut Job<'_>, List<Array>) {
    let Geometry { rows, columns: n, row_stride, column_stride, .. } = left;
    // The loops of the usual small products would cost more than their arithmetic.
    unroll!(N in [2 3 4 6] if W == 1 && V::LEN > 1, {
        match (rows, n, column_stride) {
            (1, N, 1) => return multiply::<V, 1, W, N>,
            (N, N, 1) if row_stride == N => return multiply::<V, N, W, N>,
            _ => {}
        }
    });
    let heights = [6, 4, 3, 2, 1].into_iter().filter(|&height| height <= rows);
    let best = heights.min_by_key(|height| rows.div_ceil(*height) * (height + 2));
    unroll!(R in [2 3 4 6] if true, {
        if best == Some(R) {
            return multiply::<V, R, W, 0>;
        }
    });
    multiply::<V, 1, W, 0>
}

/// Works in tiles of R rows and W vectors. The last ones overlap those before them.
///
/// # Safety
/// The CPU has the vectors. The results have at least R rows, which are one vector or less if
/// W is 1, and else more. A vector may be accessed at the start of each row of `b`, `term` and `output`.
/// Unless N is 0, `a` is R x N and row-major.
unsafe fn multiply<V: Vector, const R: usize, const W: usize, const N: usize>(
    job: &mut Job<'_>,
    [mut a, b, term, output]: List<Array>,
) {
    // SAFETY: the caller's promise.
    unsafe {
        with_features!(V, {
            if N > 0 {
                a.geometry =
                    Geometry { rows: R, columns: N, row_stride: N, column_stride: 1, ..a.geometry };
            }
            let (Geometry { count, rows, columns: n, .. }, columns) =
                (a.geometry, b.geometry.columns);
            let (adds, last) = (job.task.problem.op.adds(), columns.saturating_sub(V::LEN));
            let (zero, mut is_spare) = (V::of(0.0), V::zeroed());
            is_spare.lanes_mut().iter_mut().skip(columns).for_each(|lane| *lane = Real::ONE);
            let is_spare = zero.less(is_spare);
            let read = |at: *mut V::Scalar| at.cast::<V>().read_unaligned();
            for m in 0..count {
                let [a, b, term, output] =
                    [a, b, term, output].map(|array| array.matrix::<V::Scalar>(m));
                let (mut size, mut next_row) = (zero, 0);
                while next_row < rows {
                    let (i, mut next_column) = (next_row.min(rows - R), 0);
                    while next_column < if W == 1 { 1 } else { columns } {
                        let starts: [usize; W] =
                            from_fn(
                                |w| if W == 1 { 0 } else { last.min(next_column + w * V::LEN) },
                            );
                        let panel = (0..n).map(|k| from_fn(|w| read(b.at(k, 0).add(starts[w]))));
                        // Adding to this leaves a product as it is, even one that is zero.
                        let mut sums = tile([[V::of(-0.0); W]; R], (a.from(i, 0), R), panel);
                        for r in 0..if adds { R } else { 0 } {
                            for w in 0..W {
                                sums[r][w] += read(term.at(i + r, 0).add(starts[w]));
                            }
                        }
                        for r in 0..R {
                            for w in 0..W {
                                size = size.or_size_of(sums[r][w]);
                                let place = output.at(i + r, 0).add(starts[w]);
                                place.cast::<V>().write_unaligned(sums[r][w]);
                            }
                        }
                        next_column += W * V::LEN;
                    }
                    next_row += R;
                }
                if (!(is_finite(size) | is_spare)).any() {
                    flag::<V::Scalar>(job, m, Line::new(output.at(0, 0)));
                }
            }
        });
    }
}

/// Reports a product that is not finite, and blanks its `output`.
#[cold]
#[inline(never)]
fn flag<T: Real>(job: &mut Job<'_>, index: usize, mut output: Line<T>) {
    let (problem, len) = (job.task.problem, job.task.operands()[OUTPUT].stride);
    let (found, record) = ((output, Outcome::exact(), T::INFINITY), (output, len));
    job.report(index, judge(problem, RecordTile::new(job.task.n()), &mut output, found, record));
}
