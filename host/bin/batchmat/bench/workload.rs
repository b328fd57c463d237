//! The benchmark's input and output in host memory.

use super::check;
use super::operation::Operand;
use super::row::Case;
use crate::compute::allocate;
use anyhow::Result;
use batchmat::Real;
use rand::prelude::*;
use rand_distr::StandardNormal;
use rayon::prelude::*;

/// The input repeats after this many values. It is prime, so repeats do not line up with matrices.
const PERIOD: usize = 1_000_003;
const CACHE_LINE: usize = 64;
const PAGE: usize = 4096;
/// The output starts this far on in its page, so that no load seems to depend on a recent store.
const STAGGER: usize = 21 * CACHE_LINE;

/// The memory that cases use in turn.
pub struct Memory<T> {
    /// Standard normal entries, which make a matrix pivot.
    noise: Vec<T>,
    values: Vec<T>,
    input_start: usize,
    output_start: usize,
}

/// The input of a case, with B after A, and as much room for its results.
pub struct Workload<'a, T> {
    pub case: &'a Case,
    input: &'a [T],
    output: &'a mut [T],
}

/// The operands of one call.
pub struct Arrays<'a, T> {
    pub a: &'a [T],
    pub b: &'a [T],
    pub x: &'a mut [T],
}

/// Where B starts and ends in the input.
fn place_of_b(case: &Case) -> [usize; 2] {
    let [a, b, _] = case.operation.lens(case.n).map(|len| len * case.count);
    let start = a.next_multiple_of(CACHE_LINE);
    [start, start + b]
}

impl<T: Real> Memory<T> {
    pub fn new(cases: &[Case]) -> Result<Self> {
        let len = cases.iter().map(|case| place_of_b(case)[1]).max().unwrap_or_default();
        let gap = ((len * size_of::<T>()).next_multiple_of(PAGE) + STAGGER) / size_of::<T>();
        let values = allocate::<T>(CACHE_LINE + gap + len)?;
        let input_start = values.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        let noise = StdRng::seed_from_u64(1).sample_iter(StandardNormal).map(T::from_f64);
        let noise = noise.take(len.min(PERIOD)).collect();
        Ok(Self { noise, values, input_start, output_start: input_start + gap })
    }

    pub fn load<'a>(&'a mut self, case: &'a Case) -> Workload<'a, T> {
        let [b_start, len] = place_of_b(case);
        let (input, output) = self.values.split_at_mut(self.output_start);
        let input = &mut input[self.input_start..][..len];
        input.par_chunks_mut(PERIOD).for_each(|run| run.copy_from_slice(&self.noise[..run.len()]));
        let (a, b) = input.split_at_mut(b_start);
        for (values, operand) in [a, b].into_iter().zip(case.operation.operands()) {
            shape(values, operand, case.n);
        }
        Workload { case, input, output: &mut output[..len] }
    }
}

/// Turns standard normal `values` into operands of this kind.
fn shape<T: Real>(values: &mut [T], operand: Operand, n: usize) {
    if operand == Operand::Scaled {
        // The mean square of the determinant is n!.
        let logarithm = (1..=n).map(|k| (k as f64).ln()).sum::<f64>() / (2 * n) as f64;
        let scale = T::from_f64((-logarithm).exp());
        values.par_iter_mut().for_each(|value| *value *= scale);
    } else if operand == Operand::Symmetric {
        // The eigenvalues lie within about 2 √n, so nearly all become definite, as covariances are.
        let shift = T::from_f64(3.0 * (n as f64).sqrt());
        values.par_chunks_exact_mut(n * n).for_each(|matrix| {
            for i in 0..n {
                matrix[i * n + i] = matrix[i * n + i].abs() + shift;
                (0..i).for_each(|j| matrix[j * n + i] = matrix[i * n + j]);
            }
        });
    }
}

impl<T: Real> Workload<'_, T> {
    /// Those of the first `matrices`.
    pub fn operands(&mut self, matrices: usize) -> Arrays<'_, T> {
        let [a, b, x] = self.case.operation.lens(self.case.n).map(|len| len * matrices);
        let b = &self.input[place_of_b(self.case)[0]..][..b];
        Arrays { a: &self.input[..a], b, x: &mut self.output[..x] }
    }

    /// An A and an X between which a copy moves as many bytes as the operation must.
    pub fn for_copy(&mut self, matrices: usize) -> Arrays<'_, T> {
        let len = matrices * self.case.moved_bytes() / (2 * size_of::<T>());
        Arrays { a: &self.input[..len], b: &[], x: &mut self.output[..len] }
    }

    /// This touches the output, and a result that is not written then fails its check.
    pub fn spoil_output(&mut self) {
        self.output.fill(T::NAN);
    }

    /// Reads all front to back, which leaves the front of a large array out of the caches.
    pub fn evict(&self) {
        for values in [&*self.output, self.input] {
            for &value in values.iter().step_by(CACHE_LINE / size_of::<T>()) {
                std::hint::black_box(value);
            }
        }
    }

    /// Checks the results of the first `matrices`.
    pub fn check(
        &mut self,
        matrices: usize,
        is_flagged: impl Fn(usize) -> bool + Sync,
    ) -> Result<()> {
        let Case { operation, n, .. } = *self.case;
        let Arrays { a, b, x } = self.operands(matrices);
        check::results(operation, n, [a, b, x], &is_flagged)
    }
}
