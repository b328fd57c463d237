//! SIMD within a matrix: each column fills `W` vectors, with one row per lane.
//!
//! Rows stay in place and are divided at the end, as in the GPU's `warp` strategy.

mod eliminate;
mod inputs;
mod results;
mod tile;

use super::Kernel;
use super::probe::Probes;
use super::scope::{Side, may_be};
use crate::job::Job;
use crate::precision::Precision;
use crate::simd::prefetch::Ahead;
use crate::simd::vector::{Vector, scalars};
use crate::task::Task;
use batchmat_math::checked::{self, Scaled};
use batchmat_math::op::Op;
use batchmat_math::operand::OUTPUT;
use batchmat_math::rules::{MEDIUM, Outcome, PivotKey, SMALL, backward_error};
use batchmat_math::tile::Tile;
use batchmat_math::{Lanes, Real};
use eliminate::{MOST_STEPS, PivotRows};
use inputs::{Inputs, MOST_INTERLEAVED};
use results::{Steps, conclude};
use tile::{Columns, Held};

/// The largest n of the tile, in `f32`. Beyond, a matrix is far past the level-1 cache, and needs blocking.
const MOST_COLUMNS: usize = 96;

/// A matrix of up to `N` columns, during its inversion. Lanes from n on are padding, and hold zeros.
#[derive(Clone, Copy)]
struct Matrix<V: Vector, const W: usize, const N: usize> {
    columns: [[V; W]; N],
    keys: [PivotKey<V>; W],
    /// For each step of the pass: its multipliers, its pivot row, and each column's entry there.
    multipliers: [[V; W]; MOST_STEPS],
    pivot_rows: PivotRows<V>,
    tops: [[V::Scalar; MOST_STEPS]; N],
    /// In some lane, the size of U so far.
    growth: V,
    /// For each row: its pivot, and the step at which it gave that.
    pivots: [V; W],
    step_of_row: [u8; N],
    /// The size of each row of the input, and its factor. Padding repeats the last row.
    row_sizes: [V; W],
    row_factors: [V; W],
    column_factors: [V; W],
}

/// What is the same for every matrix of a job.
#[derive(Clone, Copy)]
struct Rows<V: Vector, const W: usize> {
    n: usize,
    indices: [V; W],
    padding: [V::Mask; W],
    keys: [PivotKey<V>; W],
}

/// Whether the task is an inverse, or is done faster by way of one than by its own blocked algorithm.
pub fn suits(task: Task) -> bool {
    let sizes = match (task.problem.op, task.precision) {
        (Op::Invert, Precision::Single) => 1..=MOST_COLUMNS,
        (Op::Invert, Precision::Double) => 1..=64,
        (Op::Determinant | Op::LogDeterminant | Op::InvertSymmetric { .. }, Precision::Single) => {
            MEDIUM + 1..=64
        }
        (Op::InvertSymmetric { .. }, Precision::Double) => MEDIUM + 1..=48,
        _ => return false,
    };
    sizes.contains(&task.n())
}

/// The kernel that inverts n x n matrices, for n above [`SMALL`] and up to the largest that [`suits`] it.
pub fn invert_kernel<V: Vector, S: Side>(n: usize) -> Kernel {
    macro_rules! narrowest {
        ($capacity:tt, above $smaller:tt: $($width:literal)*) => {$(
            // The constant test keeps widths that no n needs from being compiled.
            if const { $smaller < $width * V::LEN && $width * V::LEN <= $capacity && may_be::<S>($smaller + 1..=$width * V::LEN) } {
                if n <= $width * V::LEN {
                    return invert::<V, $width, $capacity>;
                }
            }
        )*};
    }
    if const { V::LEN > 1 } {
        narrowest!(MEDIUM, above SMALL: 1 2 3 4 5 6 8 12 16);
        narrowest!(48, above MEDIUM: 3 5 6 12 24);
        narrowest!(64, above 48: 4 8 16 32);
        if const { size_of::<V::Scalar>() == size_of::<f32>() } {
            narrowest!(MOST_COLUMNS, above 64: 5 6 10 12 24);
        }
    } else {
        narrowest!(MEDIUM, above SMALL: 16 32);
        narrowest!(MOST_COLUMNS, above MEDIUM: 96);
    }
    unreachable!("the tile takes n up to {MOST_COLUMNS}")
}

kernel! {
    fn invert<V, const W: usize, const N: usize>(job) {
        // As many matrices as fit a level-1 cache together.
        if const { size_of::<[[V; W]; N]>() <= 9 << 10 } {
            invert_interleaved::<V, W, N, MOST_INTERLEAVED>(job)
        } else if const { size_of::<[[V; W]; N]>() <= 20 << 10 } {
            invert_interleaved::<V, W, N, 2>(job)
        } else {
            invert_interleaved::<V, W, N, 1>(job)
        }
    }
}

/// `INTERLEAVED` matrices advance together, so that one's pivot search overlaps another's update.
#[inline(always)]
fn invert_interleaved<V: Vector, const W: usize, const N: usize, const INTERLEAVED: usize>(
    job: &mut Job<'_>,
) {
    let rows = Rows::<V, W>::new(job.task.n());
    let (n, len) = (rows.n, rows.n * rows.n);
    let mut matrices = [Matrix::<V, W, N>::new(&rows); INTERLEAVED];
    let (limit, zero) = (job.task.problem.limit(), V::of(0.0));
    let (mut inputs, is_direct) = (Inputs::<V>::new(n), results::is_direct(job.task.problem.op));
    let mut spare = vec![V::Scalar::ZERO; if is_direct { 0 } else { len }];
    let mut probes = Probes::new(n);
    let strides = job.task.operands().map(|operand| operand.stride);

    for first in (0..job.count()).step_by(INTERLEAVED) {
        let (live, arrays) = (INTERLEAVED.min(job.count() - first), job.arrays::<V::Scalar>());
        let ahead = [0, OUTPUT].map(|o| {
            Ahead::of(arrays[o].wrapping_add(first * strides[o]), INTERLEAVED * strides[o], n)
        });
        // SAFETY: see `Vector`.
        unsafe { inputs.take(job, first, live) };
        // The matrices that are worth eliminating, by their place among the inputs.
        let (mut open, mut count) =
            ([(0, Scaled { code: zero, by_diagonal: V::never() }); INTERLEAVED], 0);
        for place in 0..live {
            let (tile, matrix) = (
                Columns::<V, W, N> { rows: &rows, input: inputs.eliminated(place) },
                &mut matrices[count],
            );
            tile.load(matrix);
            let scaled = checked::scale(tile, &mut Held { matrix, output: &mut [] });
            let outcome = first_lane(scaled.outcome())
                .unless(inputs.outcome(place).failed(), inputs.outcome(place));
            if outcome.is_ok() {
                (open[count], count) = ((place, scaled), count + 1);
            } else {
                // SAFETY: see `Vector`.
                unsafe {
                    conclude::<V>(
                        job,
                        first + place,
                        (outcome, matrix.steps()),
                        (inputs.given(place), &mut spare),
                    )
                };
            }
        }
        if count > 0 {
            eliminate::run(&rows, &mut matrices[..count], ahead);
        }
        for (matrix, &(place, scaled)) in matrices.iter_mut().zip(&open[..count]) {
            let tile = Columns::<V, W, N> { rows: &rows, input: inputs.given(place) };
            let dropped = V::splat(inputs.dropped(place, matrix.steps().factors));
            let backward = backward_error(n, tile.largest(matrix.growth), dropped);
            let output = if is_direct {
                &mut job.output()[(first + place) * len..][..len]
            } else {
                &mut spare[..]
            };
            let outcome = first_lane(checked::judge_inverse(
                (tile, n),
                &mut Held { matrix, output },
                scaled,
                [backward, limit],
                #[inline(always)]
                |held, largest| tile.probe(held, &mut probes, largest),
            ));
            // SAFETY: see `Vector`.
            unsafe {
                conclude::<V>(
                    job,
                    first + place,
                    (outcome, matrix.steps()),
                    (tile.input, &mut spare),
                )
            };
        }
    }
}

/// The outcome that every lane holds.
#[inline(always)]
fn first_lane<V: Vector>(outcome: Outcome<V>) -> Outcome<V::Scalar> {
    Outcome { code: outcome.code.lanes()[0], error: outcome.error.lanes()[0] }
}

impl<V: Vector, const W: usize> Rows<V, W> {
    #[inline(always)]
    fn new(n: usize) -> Self {
        // Telling the compiler the range of n removes bounds checks and partial vectors.
        let n = n.clamp(if W > 1 { SMALL.max(V::LEN) } else { SMALL } + 1, W * V::LEN);
        let zero = V::of(0.0);
        let mut rows = Self {
            n,
            indices: [zero; W],
            padding: [V::never(); W],
            keys: [PivotKey::new(zero); W],
        };
        for w in 0..W {
            let mut keys = zero;
            for lane in 0..V::LEN {
                rows.indices[w].lanes_mut()[lane] = V::Scalar::of((w * V::LEN + lane) as f64);
                keys.lanes_mut()[lane] = PivotKey::<V>::of_row(w * V::LEN + lane);
            }
            rows.padding[w] = !rows.indices[w].less(V::of(n as f64));
            rows.keys[w] = PivotKey::new(keys).without(rows.padding[w]);
        }
        rows
    }
}

impl<V: Vector, const W: usize, const N: usize> Matrix<V, W, N> {
    #[inline(always)]
    fn steps(&self) -> Steps<'_, V::Scalar> {
        let factors = [scalars(&self.row_factors), scalars(&self.column_factors)];
        Steps { pivots: scalars(&self.pivots), step_of_row: &self.step_of_row, factors }
    }

    #[inline(always)]
    fn new(rows: &Rows<V, W>) -> Self {
        let zeros = [V::of(0.0); W];
        Self {
            columns: [zeros; N],
            keys: rows.keys,
            multipliers: [zeros; MOST_STEPS],
            pivot_rows: PivotRows::new(),
            tops: [[V::Scalar::ZERO; MOST_STEPS]; N],
            pivots: zeros,
            step_of_row: [0; N],
            growth: zeros[0],
            row_sizes: zeros,
            row_factors: zeros,
            column_factors: zeros,
        }
    }
}
