//! Times complex operations, least squares and the decompositions on one thread, beside MKL, faer and nalgebra.

#[path = "../installed.rs"]
mod installed;
mod mkl;
#[path = "../native.rs"]
mod native;
mod problem;

use anyhow::{Result, ensure};
use batchmat::math::Entry;
use batchmat::{Batch, Complex, Engine, Field, Lower, Real, Transposed};
use libloading::Library;
use problem::{Measure, Operation, Operation::*, Problem, Results};
use rand::prelude::*;
use std::time::{Duration, Instant};

/// The bytes of a batch's matrices.
const BYTES: usize = 2 << 20;

const SQUARES: &[(usize, usize)] = &[(2, 2), (3, 3), (4, 4), (8, 8), (16, 16)];
const TALL: &[(usize, usize)] = &[(6, 3), (20, 4), (33, 6), (64, 8)];

struct Run {
    engine: Engine,
    mkl: Library,
    crates: Library,
}

fn main() -> Result<()> {
    let engine = Engine::builder().threads(1).build()?;
    let run = Run {
        engine,
        mkl: installed::load_mkl()?,
        crates: native::load("decompositions-in-crates")?,
    };
    println!("| operation | shape | f32, ns | over the best peer | f64, ns | over the best peer |");
    println!("| --- | --- | --: | --- | --: | --- |");
    for (operation, name, shapes) in [
        (Invert, "complex inverse", SQUARES),
        (SolveDefinite, "Hermitian solve", SQUARES),
        (LeastSquares, "least squares", TALL),
        (Qr, "Q and R", &SQUARES[1..]),
        (Eigen, "eigenvectors", SQUARES),
        (Svd, "SVD", SQUARES),
    ] {
        for &(m, n) in shapes {
            let [single, double] = match operation {
                Invert | SolveDefinite => [Run::cell::<Complex<f32>>, Run::cell::<Complex<f64>>],
                _ => [Run::cell::<f32>, Run::cell::<f64>],
            }
            .map(|cell| cell(&run, operation, (m, n)));
            println!("| {name} | {m}x{n} | {} | {} |", single?, double?);
        }
    }
    Ok(())
}

impl Run {
    fn cell<T: Field>(&self, operation: Operation, (m, n): (usize, usize)) -> Result<String> {
        let count = BYTES / (m * n * size_of::<T>());
        let (a, b) = (matrices::<T>(operation, m, n, count), matrices::<T>(Qr, m, 1, count));
        let problem = Problem { operation, m, n, a: &a, b: &b };
        let lens = [if matches!(operation, Invert | Qr) { n * n } else { n }, m * n, n * n];
        let [mut ours, mut theirs] =
            [(); 2].map(|()| lens.map(|len| vec![T::zeroed(); count * len]));
        let mut result = Ok(());
        let own = fastest(|| result = self.ours(problem, ours.each_mut().map(|it| &mut it[..])));
        result?;

        let (mut routes, mut wrong) = (Vec::new(), None);
        let measure: Measure<'_, T> = &mut |name, work| {
            let seconds = fastest(|| {
                let [x, left, right] = &mut theirs;
                let results = x
                    .chunks_mut(lens[0])
                    .zip(left.chunks_mut(lens[1]))
                    .zip(right.chunks_mut(lens[2]));
                for ((a, b), ((x, left), right)) in a.chunks(m * n).zip(b.chunks(m)).zip(results) {
                    work(a, b, [x, left, right]);
                }
            });
            routes.push((seconds, name.to_owned()));
            let mut pairs = ours[0].chunks(lens[0]).zip(theirs[0].chunks(lens[0]));
            if !pairs.all(|(ours, theirs)| (norm(ours) / norm(theirs) - 1.0).abs() < 0.05) {
                wrong = Some(name.to_owned());
            }
            theirs[0].fill(T::zeroed());
        };
        mkl::offer(&self.mkl, problem, measure);
        // SAFETY: the same compiler has built this function, with types from the same source.
        let offer = unsafe {
            self.crates
                .get::<fn(Problem<'_, T>, Measure<'_, T>)>(format!("offer_{}", mkl::prefix::<T>()))
        }?;
        offer(problem, measure);
        ensure!(wrong.is_none(), "{wrong:?} differs from us for {operation:?} at {m}x{n}");
        routes.sort_by(|one, other| one.0.total_cmp(&other.0));
        Ok(format!("{:.1} | {:.1} ({})", own * 1e9 / count as f64, routes[0].0 / own, routes[0].1))
    }

    fn ours<T: Field>(
        &self,
        Problem { operation, m, n, a, b }: Problem<'_, T>,
        [x, left, right]: Results<'_, T>,
    ) -> batchmat::Result<()> {
        let (engine, a, b) =
            (&self.engine, Transposed(Batch::rectangular(a, n, m)?), Batch::rectangular(b, m, 1)?);
        let (left, right) = (&mut Batch::rectangular(left, m, n)?, &mut Batch::new(right, n)?);
        let values =
            |x| Batch::<T::Part, &mut [T::Part]>::rectangular(bytemuck::cast_slice_mut(x), n, 1);
        // A few random matrices are flagged, and take their time.
        match operation {
            Invert => engine.invert(&a, &mut Batch::new(x, n)?),
            SolveDefinite => {
                engine.solve_definite(&Lower(a), &b, &mut Batch::rectangular(x, n, 1)?)
            }
            LeastSquares => engine.least_squares(&a, &b, &mut Batch::rectangular(x, n, 1)?),
            Qr => engine.qr(&a, left, &mut Batch::new(x, n)?),
            Eigen => engine.eigen(&Lower(a), &mut values(x)?, left),
            Svd => engine.svd(&a, left, &mut values(x)?, right),
        }
        .map(drop)
    }
}

/// Random ones of the kind that the operation takes.
fn matrices<T: Field>(operation: Operation, m: usize, n: usize, count: usize) -> Vec<T> {
    let mut rng = SmallRng::seed_from_u64((m * n) as u64);
    let mut part = || T::Part::from_f64(rng.random_range(-1.0..1.0));
    let mut all = Vec::from_iter((0..count * m * n).map(|_| T::from_parts(part(), part())));
    if matches!(operation, SolveDefinite | Eigen) {
        let shift = T::Part::from_f64(if operation == Eigen { 0.0 } else { 1.5 * n as f64 });
        for a in all.chunks_mut(n * n) {
            for i in 0..n {
                (0..i).for_each(|j| a[j * n + i] = a[i * n + j].conjugate());
                a[i * n + i] = T::from_real(a[i * n + i].real_part().plus(shift));
            }
        }
    }
    all
}

/// It does not depend on the order or the signs, which differ by library.
fn norm<T: Field>(entries: &[T]) -> f64 {
    entries.iter().map(|entry| entry.squared_plus(Real::ZERO).to_f64()).sum::<f64>().sqrt()
}

/// The least seconds of several runs.
fn fastest(mut work: impl FnMut()) -> f64 {
    let (first, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || first.elapsed() < Duration::from_millis(50) {
        let start = Instant::now();
        work();
        times.push(start.elapsed().as_secs_f64());
    }
    times.into_iter().fold(f64::INFINITY, f64::min)
}
