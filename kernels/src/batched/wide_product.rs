//! Products whose records do not fit in shared memory. A warp reads and writes them where they are.

use super::Batch;
use crate::geometry::wide_product::WARPS;
use crate::group::Subwarp;
use crate::intrinsics::warp::WARP_SIZE;
use crate::intrinsics::{shared, thread};
use batchmat_math::Real;
use batchmat_math::group::Group;
use batchmat_math::op::product::{add_term, check_term, judge};
use batchmat_math::op::{Op, Problem};
use batchmat_math::operand::{List, Order, Storage, lower};
use batchmat_math::rules::Outcome;
use batchmat_math::tile::{InMemory, Line};

/// # Safety
/// The launch has the [`tiling`](crate::geometry::wide_product::tiling) of the product. `scratch`
/// has what that asks for each block, or is null if that is none.
#[inline(always)]
pub unsafe fn run<T: Real>(batch: Batch<T>, problem: Problem, scratch: *mut T) {
    let (n, own) = (problem.n as usize, (thread::thread_idx_x() / WARP_SIZE) as usize);
    let rows = if scratch.is_null() {
        shared::opaque_shared_mem::<T>()
    } else {
        scratch.wrapping_add(thread::block_idx_x() as usize * WARPS * n)
    };
    // SAFETY: a warp's lanes have the same matrices, and so take the same branches, and its own row.
    let (group, row) =
        unsafe { (Subwarp::in_step(WARP_SIZE as usize), Line::new(rows.wrapping_add(own * n))) };
    for span in batch.spans(WARPS).take_while(|span| own < span.matrices) {
        // SAFETY: the matrix is within the batch, and is this warp's.
        unsafe {
            let outcome = multiply(problem, group, row, batch.records(problem, span.first + own));
            if group.leads() {
                batch.report(span.first + own, outcome);
            }
        }
    }
}

/// A similarity takes `row` as scratch.
#[inline(always)]
fn multiply<T: Real>(
    problem: Problem,
    group: Subwarp,
    mut row: Line<T>,
    records: List<Line<T>>,
) -> Outcome<T> {
    let ([a, b, term, mut output], [left, right, _, result]) = (records, problem.operands());
    let (n, rows, len, mut size) = (problem.n as usize, result.rows, result.stride, T::ZERO);
    let outcome = check_term(problem, InMemory::new(group, rows), &mut output, term);
    let a = if left.order == Order::Columns { a.grid(1, rows) } else { a.grid(n, 1) };
    if let Op::Similarity { storage, .. } = problem.op {
        for i in 0..rows {
            for j in group.each(0..n) {
                row[j] = sum_of_products(n, |k| [a[(i, k)], b[storage.position(n, lower(k, j))]]);
            }
            for j in group.each(0..i + 1) {
                let sum = sum_of_products(n, |k| [row[k], a[(j, k)]]);
                (output[storage.position(rows, (i, j))], size) = (sum, size.or_size_of(sum));
                if storage == Storage::Full {
                    output[j * rows + i] = sum;
                }
            }
        }
    } else {
        let columns = result.columns;
        let b = if right.order == Order::Columns { b.grid(1, n) } else { b.grid(columns, 1) };
        for e in group.each(0..len) {
            let i = (e as u32 / (columns as u32).max(1)) as usize;
            let sum = sum_of_products(n, |k| [a[(i, k)], b[(k, e - i * columns)]]);
            (output[e], size) = (sum, size.or_size_of(sum));
        }
    }
    let size = if problem.op.adds() { add_term(problem, group, records, len) } else { size };
    judge(problem, InMemory::new(group, n), &mut row, (b, outcome, size), (output, len))
}

/// The product of the first pair of `factors`, then one fused multiply-add for each later pair.
#[inline(always)]
fn sum_of_products<T: Real>(n: usize, factors: impl Fn(usize) -> [T; 2]) -> T {
    let [left, right] = factors(0);
    let mut sum = left * right;
    for k in 1..n {
        let [left, right] = factors(k);
        sum = left.mul_add(right, sum);
    }
    sum
}
