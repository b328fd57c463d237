//! SIMD within a matrix: each column fills `W` vectors, with one row per lane.
//!
//! Rows stay in place and are divided at the end, as in the GPU's `warp` strategy.

mod eliminate;
mod scale;

use super::Kernel;
use crate::job::Job;
use crate::simd::prefetch::Ahead;
use crate::simd::vector::Vector;
use batchmat_math::recipe::{MEDIUM, PivotKey, SMALL, Verdict};
use batchmat_math::{Lanes, Real};
use eliminate::{MOST_STEPS, PivotRows};
use scale::Scaling;

/// The largest n of the layout. Beyond, a matrix is far past the level-1 cache, and needs blocking.
pub const LARGEST: usize = 96;

/// A matrix of up to `N` columns, during its inversion. Lanes from n on are padding, and hold zeros.
#[derive(Clone, Copy)]
struct Matrix<V: Vector, const W: usize, const N: usize> {
    columns: [[V; W]; N],
    keys: [PivotKey<V>; W],
    /// For each step of the pass: its multipliers, its pivot row, and each column's entry there.
    multipliers: [[V; W]; MOST_STEPS],
    pivot_rows: PivotRows<V>,
    tops: [[V::Scalar; MOST_STEPS]; N],
    /// For each row: its pivot, and the step at which it gave that.
    pivots: [V; W],
    step_of_row: [u8; N],
    scaling: Scaling<V, W>,
}

/// What is the same for every matrix of a job.
#[derive(Clone, Copy)]
struct Rows<V: Vector, const W: usize> {
    n: usize,
    indices: [V; W],
    padding: [V::Mask; W],
    keys: [PivotKey<V>; W],
}

/// The kernel that inverts n x n matrices, for n above [`SMALL`] and up to [`LARGEST`].
pub fn invert_kernel<V: Vector>(n: usize) -> Kernel {
    macro_rules! narrowest {
        ($capacity:tt, above $smaller:tt: $($width:literal)*) => {$(
            // The constant test keeps widths that no n needs from being compiled.
            if const { $smaller < $width * V::LEN && $width * V::LEN <= $capacity } {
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
        narrowest!(LARGEST, above 64: 5 6 10 12 24 48);
    } else {
        narrowest!(MEDIUM, above SMALL: 16 32);
        narrowest!(LARGEST, above MEDIUM: 96);
    }
    unreachable!("the layout takes n up to {LARGEST}")
}

kernel! {
    fn invert<V, const W: usize, const N: usize>(job) {
        // As many matrices as fit a level-1 cache together.
        if const { size_of::<[[V; W]; N]>() <= 9 << 10 } {
            invert_groups::<V, W, N, 4>(job)
        } else if const { size_of::<[[V; W]; N]>() <= 20 << 10 } {
            invert_groups::<V, W, N, 2>(job)
        } else {
            invert_groups::<V, W, N, 1>(job)
        }
    }
}

/// `INTERLEAVED` matrices advance together, so that one's pivot search overlaps another's update.
#[inline(always)]
fn invert_groups<V: Vector, const W: usize, const N: usize, const INTERLEAVED: usize>(
    job: &mut Job<'_>,
) {
    let rows = Rows::<V, W>::new(job.task.n);
    let (n, len) = (rows.n, rows.n * rows.n);
    let mut matrices = [Matrix::<V, W, N>::new(&rows); INTERLEAVED];
    // A result replaces its input before it is known to need a second pass.
    let mut saved = Vec::new();

    for first in (0..job.count()).step_by(INTERLEAVED) {
        let count = INTERLEAVED.min(job.count() - first);
        let ahead = [job.first::<V::Scalar>().as_ptr(), job.output().as_ptr()]
            .map(|array| Ahead::of(array.wrapping_add(first * len), INTERLEAVED * len, n));
        // The matrices of this pass, by their place in the group.
        let (mut places, mut active) = (std::array::from_fn::<_, INTERLEAVED, _>(|i| i), count);
        while active > 0 {
            for (matrix, &place) in matrices.iter_mut().zip(&places[..active]) {
                let second_pass = matrix.scaling.is_second_pass();
                let input = if second_pass && job.first.is_none() {
                    &saved[place * len..][..len]
                } else {
                    &job.first()[(first + place) * len..][..len]
                };
                matrix.load(&rows, input);
                if job.first.is_none() && matrix.scaling.may_need_second_pass() {
                    saved.resize(INTERLEAVED * len, V::Scalar::ZERO);
                    saved[place * len..][..len]
                        .copy_from_slice(&job.first()[(first + place) * len..][..len]);
                }
            }
            eliminate::run(&rows, &mut matrices[..active], ahead);

            let mut suspects = 0;
            for slot in 0..active {
                let index = first + places[slot];
                let output = &mut job.output()[index * len..][..len];
                let evidence = matrices[slot].store(&rows, output);
                match matrices[slot].scaling.judge(&evidence, n, output) {
                    Some(verdict) => conclude(job, index, verdict),
                    None => {
                        matrices.swap(suspects, slot);
                        places[suspects] = places[slot];
                        suspects += 1;
                    }
                }
            }
            active = suspects;
        }
    }
}

#[inline(always)]
fn conclude<T: Real>(job: &mut Job<'_>, index: usize, verdict: Verdict<T>) {
    if verdict.failed() {
        let len = job.task.n * job.task.n;
        job.output()[index * len..][..len].fill(T::NAN);
    }
    job.report(index, verdict);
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
            scaling: Scaling::new(),
        }
    }
}
