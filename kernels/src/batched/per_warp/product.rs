//! Products whose inner size is of the class. Each lane holds a few rows of the left operand.

use super::Lane;
use crate::intrinsics::thread::strided;
use crate::share::Share;
use batchmat_math::Real;
use batchmat_math::op::{Op, Problem, judge_product};
use batchmat_math::operand::{List, Storage};
use batchmat_math::rules::{Outcome, is_finite};
use batchmat_math::tile::{Indexed, Line};

impl<T: Real, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, WIDTH, LANES, ROWS>
{
    #[inline(always)]
    pub(super) fn multiply(self, problem: Problem, records: List<Line<T>>) -> Outcome<T> {
        // A similarity holds each row twice, and both must fit in the registers.
        let (size, len) = match WIDTH * size_of::<T>() {
            _ if ROWS == 1 => self.sums::<1>(problem.op, records),
            129.. => self.sums::<1>(problem.op, records),
            ..=64 if ROWS % 3 == 0 => self.sums::<3>(problem.op, records),
            ..=64 if ROWS % 4 == 0 => self.sums::<4>(problem.op, records),
            _ => self.sums::<2>(problem.op, records),
        };
        let ([_, b, output], scratch) = (records, &mut Share([T::ZERO; ROWS]));
        judge_product(problem, self.afresh(), scratch, (b, is_finite(size)), (output, len as usize))
    }

    /// Writes the result, `HELD` rows per lane at a time. Returns this lane's size of it, and its length.
    #[inline(always)]
    fn sums<const HELD: usize>(self, op: Op, [a, b, mut output]: List<Line<T>>) -> (T, u32) {
        let (Op::Multiply { rows, .. } | Op::Similarity { rows, .. }) = op else { unreachable!() };
        let mut size = T::ZERO;
        for first in strided(0..rows as usize, LANES * HELD).map(|first| first as u32) {
            let lane = self.afresh();
            let own: [u32; HELD] = core::array::from_fn(|r| first + lane.row(r));
            // Padding repeats the last row.
            let left = lane.read_rows(a, own.map(|i| i.min(rows - 1)));
            match op {
                Op::Multiply { columns, .. } => {
                    for j in 0..columns {
                        let sums = lane.dots(&left, |k| b[(k as u32 * columns + j) as usize]);
                        for r in 0..HELD {
                            size = size.or_size_of(sums[r]);
                            if own[r] < rows {
                                output[(own[r] * columns + j) as usize] = sums[r];
                            }
                        }
                    }
                }
                Op::Similarity { storage, .. } => {
                    let left = lane.times_symmetric(&left, b, storage);
                    let starts =
                        own.map(|i| storage.position(rows as usize, (i as usize, 0)) as u32);
                    for j in 0..rows.min(first + (LANES * HELD) as u32) {
                        let [right] = lane.read_rows(a, [j]);
                        let sums = lane.dots(&left, |k| right[k]);
                        for r in 0..HELD {
                            if j <= own[r] && own[r] < rows {
                                size = size.or_size_of(sums[r]);
                                output[(starts[r] + j) as usize] = sums[r];
                                if storage == Storage::Full {
                                    output[(j * rows + own[r]) as usize] = sums[r];
                                }
                            }
                        }
                    }
                }
                _ => {}
            }
        }
        let len = match op {
            Op::Multiply { columns, .. } => rows * columns,
            Op::Similarity { storage, .. } => storage.len(rows as usize) as u32,
            _ => 0,
        };
        (size, len)
    }

    /// Each row of `left` times the column whose entries `right` gives.
    #[inline(always)]
    fn dots<const HELD: usize>(
        self,
        left: &[[T; WIDTH]; HELD],
        right: impl Fn(usize) -> T,
    ) -> [T; HELD] {
        let mut sums = [T::ZERO; HELD];
        self.steps(
            #[inline(always)]
            |k| {
                let entry = right(k);
                for r in 0..HELD {
                    sums[r] = add_product(k, left[r][k], entry, sums[r]);
                }
            },
        );
        sums
    }

    /// The rows of `left` times a symmetric matrix. Each entry of its lower triangle serves two
    /// sums, which both get their terms in order.
    #[inline(always)]
    fn times_symmetric<const HELD: usize>(
        self,
        left: &[[T; WIDTH]; HELD],
        s: Line<T>,
        storage: Storage,
    ) -> [[T; WIDTH]; HELD] {
        let mut sums = [[T::ZERO; WIDTH]; HELD];
        self.steps(
            #[inline(always)]
            |k| {
                let row = s.from(storage.position(self.pitch(), (k, 0)) as u32 as usize);
                for j in 0..WIDTH {
                    for r in 0..HELD {
                        if j <= k {
                            sums[r][k] = add_product(j, left[r][j], row[j], sums[r][k]);
                        }
                        if j < k {
                            sums[r][j] = add_product(k, left[r][k], row[j], sums[r][j]);
                        }
                    }
                }
            },
        );
        sums
    }
}

/// Adds term `k` to a sum, which starts with a plain product.
#[inline(always)]
fn add_product<T: Real>(k: usize, left: T, right: T, sum: T) -> T {
    if k == 0 { left * right } else { left.mul_add(right, sum) }
}
