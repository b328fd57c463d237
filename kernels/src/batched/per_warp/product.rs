//! Products whose inner size is of the class. Each lane holds a few rows of the left operand.

use super::{Class, Lane};
use crate::intrinsics::hint::opaque;
use crate::intrinsics::thread::strided;
use crate::share::Share;
use batchmat_math::Real;
use batchmat_math::op::product::{add_term, check_term, judge};
use batchmat_math::op::{Op, Problem};
use batchmat_math::operand::{List, Storage};
use batchmat_math::rules::Outcome;
use batchmat_math::tile::{InMemory, Indexed, Line};

/// The left operand, whose record may hold its transpose.
#[derive(Clone, Copy)]
struct Left<T> {
    record: Line<T>,
    rows: u32,
    transposed: bool,
}

impl<T: Real, C: Class, const WIDTH: usize, const LANES: usize, const ROWS: usize>
    Lane<T, C, WIDTH, LANES, ROWS>
{
    #[inline(always)]
    pub(super) fn multiply(self, problem: Problem, records: List<Line<T>>) -> Outcome<T> {
        let [_, b, term, mut output] = records;
        let mut outcome = Outcome::exact();
        let (size, len) = match problem.op {
            Op::Multiply { rows, columns, transposed, .. } => {
                (self.product(records, [rows, columns], transposed), rows * columns)
            }
            Op::Similarity { rows, storage, transposed, .. } => {
                let of_term = InMemory::new(self.group, rows as usize);
                outcome = check_term(problem, of_term, &mut output, term);
                let left = Left { record: records[0], rows, transposed };
                // It holds each row twice, and both must fit in the registers.
                let size = match ROWS * WIDTH * size_of::<T>() {
                    ..=256 => self.similarity::<ROWS>(left, records, storage),
                    _ if ROWS.is_multiple_of(3) && 3 * WIDTH * size_of::<T>() <= 256 => {
                        self.similarity::<3>(left, records, storage)
                    }
                    _ if WIDTH * size_of::<T>() <= 128 => {
                        self.similarity::<2>(left, records, storage)
                    }
                    _ => self.similarity::<1>(left, records, storage),
                };
                (size, storage.len(rows as usize) as u32)
            }
            _ => unreachable!(),
        };
        let (lane, len, scratch) = (self.afresh(), len as usize, &mut Share([T::ZERO; ROWS]));
        let size =
            if problem.op.adds() { add_term(problem, lane.group, records, len) } else { size };
        judge(problem, lane, scratch, (b, outcome, size), (output, len))
    }

    /// These `rows` of `a`.
    #[inline(always)]
    fn read_left<const LEN: usize>(self, a: Left<T>, rows: [u32; LEN]) -> [[T; WIDTH]; LEN] {
        if !a.transposed {
            return self.read_rows(a.record, rows);
        }
        let (mut left, mut column) = ([[T::ZERO; WIDTH]; LEN], a.record);
        // Hidden, or each column's address would stay in a register.
        let distance = opaque(a.rows as usize) as u32 as usize;
        for k in 0..WIDTH {
            for r in 0..LEN {
                if self.has(k) {
                    left[r][k] = column[rows[r] as usize];
                }
            }
            column = column.from(distance);
        }
        left
    }

    /// Shows `visit` the indices and the entries of this lane's rows of `a`, `HELD` at a time.
    /// Padding repeats the last row's entries.
    #[inline(always)]
    fn visit_left<const HELD: usize>(
        self,
        a: Left<T>,
        mut visit: impl FnMut(Self, [u32; HELD], [[T; WIDTH]; HELD]),
    ) {
        for first in strided(0..a.rows as usize, LANES * HELD) {
            let lane = self.afresh();
            let own: [u32; HELD] = core::array::from_fn(|r| first as u32 + lane.row(r));
            visit(lane, own, lane.read_left(a, own.map(|i| i.min(a.rows - 1))));
        }
    }

    /// Writes A B, and returns this lane's size of it.
    #[inline(always)]
    fn product(
        self,
        [a, b, _, mut output]: List<Line<T>>,
        [rows, columns]: [u32; 2],
        transposed: [bool; 2],
    ) -> T {
        let mut size = T::ZERO;
        let [down, across] = if transposed[1] { [1, self.n] } else { [columns, 1] };
        self.visit_left::<ROWS>(
            Left { record: a, rows, transposed: transposed[0] },
            #[inline(always)]
            |lane, own, left| {
                for j in 0..columns {
                    let sums = lane.dots(&left, |k| b[(k as u32 * down + j * across) as usize]);
                    for r in 0..ROWS {
                        size = size.or_size_of(sums[r]);
                        if own[r] < rows {
                            output[(own[r] * columns + j) as usize] = sums[r];
                        }
                    }
                }
            },
        );
        size
    }

    /// Writes A B Aᵀ, and returns this lane's size of it.
    #[inline(always)]
    fn similarity<const HELD: usize>(
        self,
        a: Left<T>,
        [_, b, _, mut output]: List<Line<T>>,
        storage: Storage,
    ) -> T {
        let (rows, mut size) = (a.rows, T::ZERO);
        self.visit_left::<HELD>(
            a,
            #[inline(always)]
            |lane, own, left| {
                let left = lane.times_symmetric(&left, b, storage);
                let starts = own.map(|i| storage.position(rows as usize, (i as usize, 0)) as u32);
                for j in 0..rows.min(own[0] - lane.row(0) + (LANES * HELD) as u32) {
                    let [right] = lane.read_left(a, [j]);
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
            },
        );
        size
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
