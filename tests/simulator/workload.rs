//! Each batched operation on typical input in device memory.

use batchmat::cuda::{
    DeterminantPlan, Device, DeviceBatch, DeviceBuffer, DeviceLuFactors, EigenPlan, InvertPlan,
    LeastSquaresPlan, MultiplyPlan, SimilarityPlan, SolvePlan, Stream,
};
use batchmat::{Batch, Complex, Real, Shape, Storage};
use rand::prelude::*;
use rand_distr::StandardNormal;
use std::fs::File;
use std::io::Write;

/// A call that is ready to queue.
pub struct Workload {
    pub queue: Box<dyn FnMut(&Stream)>,
    /// The bytes of its inputs, and those of its output without the statuses.
    pub bytes: [usize; 2],
}

/// Gives the entries of an n x n matrix.
pub type Family = fn(&mut StdRng, usize) -> Vec<f64>;

fn normal(rng: &mut StdRng, n: usize) -> Vec<f64> {
    rng.sample_iter(StandardNormal).take(n * n).collect()
}

/// Shuffled rows of a diagonally dominant matrix: it pivots, and the fast path accepts it.
pub fn dominant(rng: &mut StdRng, n: usize) -> Vec<f64> {
    let (mut matrix, mut columns) = (normal(rng, n), Vec::from_iter(0..n));
    columns.shuffle(rng);
    for (i, j) in columns.into_iter().enumerate() {
        matrix[i * n + j] = n as f64 * if rng.random() { 4.0 } else { -4.0 };
    }
    matrix
}

/// A well-conditioned symmetric matrix, whose diagonal entries have the signs that `sign` gives.
fn symmetric(rng: &mut StdRng, n: usize, sign: fn(usize) -> f64) -> Vec<f64> {
    let random = normal(rng, n);
    let entry = |i: usize, j: usize| match i == j {
        true => 4.0 * n as f64 * sign(i),
        false => random[i.max(j) * n + i.min(j)],
    };
    (0..n * n).map(|e| entry(e / n, e % n)).collect()
}

impl Workload {
    /// `operation` on `count` matrices, of which the general ones are from `family`.
    pub fn new<T: Real>(
        device: &Device,
        operation: &str,
        (n, count): (usize, usize),
        family: Family,
    ) -> Self {
        let mut rng = StdRng::seed_from_u64(n as u64);
        let mut batch = |rows: usize, columns: usize, family: Family| {
            let records =
                (0..count).flat_map(|_| family(&mut rng, n).into_iter().take(rows * columns));
            let values = Vec::from_iter(records.map(T::of));
            DeviceBatch::new(DeviceBuffer::from_slice(device, &values).unwrap(), rows, columns)
                .unwrap()
        };
        let definite: Family = |rng, n| symmetric(rng, n, |_| 1.0);
        let packed: Family = |rng, n| {
            let full = symmetric(rng, n, |_| 1.0);
            (0..n * n).filter(|e| e % n <= e / n).map(|e| full[e]).collect()
        };
        let (square, triangle, stored) = (n * n, n * (n + 1) / 2, 2 * n * n + 3 * n + 3);
        let columns = if operation == "solve-many" { n } else { 1 };
        let (a, shape) = (batch(n, n, family), Shape { count, rows: n, columns: n });
        let mut s = DeviceBuffer::zeroed(device, count).unwrap();
        macro_rules! workload {
            ($elements:expr, $plan:expr, $call:ident($($input:expr),*; $output:expr)) => {{
                let (plan, mut output) = ($plan.unwrap(), $output);
                let queue = move |stream: &Stream| {
                    plan.$call(stream, $(&$input,)* &mut output, &mut s).unwrap()
                };
                Self { queue: Box::new(queue), bytes: $elements.map(|len| len * count * size_of::<T>()) }
            }};
        }
        let (solver, factors) = (
            || SolvePlan::<T>::new(device, n, columns, count),
            || DeviceLuFactors::<T>::new(device, n, count).unwrap(),
        );
        let symmetric_plan = |storage| InvertPlan::symmetric(device, n, count, storage);
        let (b, x, y) = (batch(n, columns, normal), batch(n, columns, normal), batch(n, n, normal));
        match operation {
            "invert" => workload!([square; 2], InvertPlan::new(device, n, count), invert(a; y)),
            "solve" | "solve-many" => {
                workload!([square + n * columns, n * columns], solver(), solve(a, b; x))
            }
            "factor" => workload!([square, stored], solver(), factor(a; factors())),
            "solve-factored" => {
                let (stream, mut factors) = (Stream::new(device).unwrap(), factors());
                solver().unwrap().factor(&stream, &a, &mut factors, &mut s).unwrap();
                stream.synchronize().unwrap();
                workload!([stored + n, n], solver(), solve_factored(factors, b; x))
            }
            "determinant" => {
                let values = DeviceBuffer::zeroed(device, count).unwrap();
                workload!([square, 1], DeterminantPlan::new(device, n, count), determinant(a; values))
            }
            "definite" | "indefinite" => {
                let mixed: Family = |rng, n| symmetric(rng, n, |i| [-1.0, 1.0][i % 2]);
                let a = batch(n, n, if operation == "definite" { definite } else { mixed });
                workload!([square; 2], symmetric_plan(Storage::Full), invert(a; y))
            }
            "packed" => {
                let (a, y) = (batch(triangle, 1, packed), batch(triangle, 1, packed));
                workload!([triangle; 2], symmetric_plan(Storage::Packed), invert(a; y))
            }
            "multiply" => {
                let b = batch(n, n, normal);
                workload!([2 * square, square], MultiplyPlan::new(device, shape, n), multiply(a, b; y))
            }
            "similarity" => {
                let (plan, b) =
                    (SimilarityPlan::new(device, shape, Storage::Full), batch(n, n, definite));
                workload!([2 * square, square], plan, similarity(a, b; y))
            }
            "similarity-packed" => {
                let plan = SimilarityPlan::new(device, shape, Storage::Packed);
                let (b, y) = (batch(triangle, 1, packed), batch(triangle, 1, packed));
                workload!([square + triangle, triangle], plan, similarity(a, b; y))
            }
            "complex-invert" => {
                let [a, x] = [(); 2].map(|()| {
                    let parts = [(); 2].map(|()| batch(n, n, family).buffer().to_vec().unwrap());
                    let entries = Vec::from_iter(
                        parts[0].iter().zip(&parts[1]).map(|(&re, &im)| Complex::new(re, im)),
                    );
                    DeviceBatch::from_host(device, &Batch::new(entries, n).unwrap()).unwrap()
                });
                workload!([2 * square; 2], InvertPlan::new(device, n, count), invert(a; x))
            }
            "least-squares" => {
                let tall: Family = |rng, n| normal(rng, 3 * n);
                let (a, b) = (batch(5 * n, n, tall), batch(5 * n, 1, tall));
                let plan = LeastSquaresPlan::new(device, a.shape(), 1);
                workload!([5 * (square + n), n], plan, least_squares(a, b; x))
            }
            "eigen" => {
                let (a, mut values, mut vectors) =
                    (batch(n, n, |rng, n| symmetric(rng, n, |_| 0.0)), x, y);
                let plan = EigenPlan::new(device, n, count, Storage::Full).unwrap();
                let queue = move |stream: &Stream| {
                    plan.eigen(stream, &a, &mut values, &mut vectors, &mut s).unwrap()
                };
                Self {
                    queue: Box::new(queue),
                    bytes: [square, square + n].map(|len| len * count * size_of::<T>()),
                }
            }
            _ => panic!("there is no operation {operation}"),
        }
    }
}

/// Runs the cases in `BATCHMAT_CASES`, such as `solve:f32:16`. Each gets a heading in the profile.
#[test]
#[ignore = "`cargo xtask counts` runs it"]
fn profile() {
    let variable = |name| std::env::var(name).unwrap();
    let mut profile = File::options().append(true).open(variable("BATCHMAT_SIM_PROFILE")).unwrap();
    let device = Device::new(0).unwrap();
    let stream = Stream::new(&device).unwrap();
    for case in variable("BATCHMAT_CASES").split(' ') {
        let [operation, dtype, n] = Vec::from_iter(case.split(':'))[..] else { panic!("{case}") };
        let n = n.parse().unwrap();
        let count = match n {
            ..=2 => 256,
            3..=8 => 128,
            9..=32 => 32,
            _ => 2,
        };
        let new = if dtype == "f32" { Workload::new::<f32> } else { Workload::new::<f64> };
        let Workload { mut queue, bytes } = new(&device, operation, (n, count), normal);
        writeln!(profile, "case {count} {}", bytes[0] + bytes[1]).unwrap();
        queue(&stream);
        stream.synchronize().unwrap();
    }
}
