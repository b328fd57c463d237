//! Times whole jobs on one thread: through `map` and in a plain loop, beside a loop over nalgebra.

mod inputs;
#[path = "../native.rs"]
mod native;

use batchmat::{Backend, Engine, Real, Shared, SimdLevel};
use bytemuck::{cast_slice as items, cast_slice_mut as items_mut};
use inputs::Field::{Covariance, Normal, Positive};
use inputs::Operand;
use job_steps::{Fit, Kalman, LogLikelihood, fit, kalman, log_likelihood};
use jobs_in_nalgebra::Operands;
use rand::prelude::*;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Run<T> = fn(&str, Operands<'_, T>);
/// Whether it takes batchmat's storage, and the work.
type Route<'a, T> = (bool, &'a dyn Fn(Operands<'_, T>));

const COUNT: usize = 200_000;
const ROUNDS: usize = 15;

fn main() -> Result<()> {
    let native = native::load("jobs-in-nalgebra")?;
    println!(
        "| job | type | `map`, ns | over native nalgebra | in AVX2 | plain loop, ns | over nalgebra |"
    );
    println!("| --- | --- | --: | --: | --: | --: | --: |");
    for name in ["Kalman", "mixture", "fit"] {
        // SAFETY: the same compiler has built these functions from the same source.
        let (single, double) = unsafe { (*native.get("run_f32")?, *native.get("run_f64")?) };
        row::<f32>(name, [single, jobs_in_nalgebra::run_f32])?;
        row::<f64>(name, [double, jobs_in_nalgebra::run_f64])?;
    }
    Ok(())
}

fn row<T: Real>(name: &str, [native, default]: [Run<T>; 2]) -> Result<()> {
    let (operands, compared) = operands::<T>(name);
    let one_thread = || Engine::builder().backend(Backend::Cpu).threads(1);
    let (best, avx2) =
        (one_thread().build()?, one_thread().simd_level(SimdLevel::Avx2).build().ok());
    let routes: [Route<'_, T>; 5] = [
        (true, &|operands| through_map(&best, name, operands)),
        (true, &|operands| through_map(avx2.as_ref().unwrap_or(&best), name, operands)),
        (true, &|operands| plain_loop(name, operands)),
        (false, &|operands| native(name, operands)),
        (false, &|operands| default(name, operands)),
    ];
    let (mut times, mut work, mut expected) = ([f64::INFINITY; 5], [const { Vec::new() }; 4], None);
    for _ in 0..ROUNDS {
        for (time, (is_ours, route)) in times.iter_mut().zip(routes) {
            for (work, Operand { ours, theirs }) in work.iter_mut().zip(&operands) {
                work.clone_from(if is_ours { ours } else { theirs });
            }
            let start = Instant::now();
            route(work.each_mut().map(Vec::as_mut_slice));
            *time = time.min(start.elapsed().as_secs_f64() * 1e9 / COUNT as f64);
            let expected = expected.get_or_insert_with(|| work[compared].clone());
            let agree =
                |(&one, &other): (&T, &T)| (one - other).abs() < T::of(1e-3) * (T::ONE + one.abs());
            assert!(
                work[compared].iter().zip(&*expected).all(agree),
                "the routes of {name} disagree"
            );
        }
    }
    let [map, narrow, plain, native, default] = times;
    let narrow = avx2.map_or(String::new(), |_| format!("{:.1}", native / narrow));
    println!(
        "| {name} | {} | {map:.1} | {:.1} | {narrow} | {plain:.0} | {:.2} |",
        T::NAME,
        native / map,
        default / plain
    );
    Ok(())
}

/// A job's operands, and which of them holds a result that both libraries store alike.
fn operands<T: Real>(name: &str) -> ([Operand<T>; 4], usize) {
    let vector = |len| Normal(len, 1, 1.0);
    let model = [Normal(6, 6, 0.4), Normal(3, 6, 1.0), Covariance(6), Covariance(3)];
    let (shapes, compared): ([(usize, &[_]); 4], _) = match name {
        "Kalman" => (
            [(1, &model), (COUNT, &[vector(6)]), (COUNT, &[Covariance(6)]), (COUNT, &[vector(3)])],
            1,
        ),
        "mixture" => (
            [
                (4, &[vector(1), vector(4), Covariance(4)]),
                (COUNT, &[vector(4)]),
                (COUNT, &[Covariance(4)]),
                (COUNT, &[vector(1)]),
            ],
            3,
        ),
        _ => (
            [
                (COUNT, &[Normal(20, 4, 1.0)]),
                (COUNT, &[Positive(20)]),
                (COUNT, &[vector(20)]),
                (COUNT, &[vector(4)]),
            ],
            3,
        ),
    };
    let mut rng = StdRng::seed_from_u64(1);
    (shapes.map(|(count, fields)| Operand::random(&mut rng, count, fields)), compared)
}

fn through_map<T: Real>(engine: &Engine, name: &str, [a, b, c, d]: Operands<'_, T>) {
    let report = match name {
        "Kalman" => {
            engine.map::<T, _>(Kalman, (Shared(&items(a)[0]), items_mut(b), items_mut(c), items(d)))
        }
        "mixture" => {
            engine.map::<T, _>(LogLikelihood, (Shared(&items(a)[0]), items(b), items(c), d))
        }
        _ => engine.map::<T, _>(Fit, (items(a), items(b), items(c), items_mut(d))),
    };
    report.and_then(|report| report.all_ok()).expect("every item is good");
}

fn plain_loop<T: Real>(name: &str, [a, b, c, d]: Operands<'_, T>) {
    match name {
        "Kalman" => {
            for ((x, p), z) in items_mut(b).iter_mut().zip(items_mut(c)).zip(items(d)) {
                kalman::<T>(&items(a)[0], x, p, z).ok().expect("a good item");
            }
        }
        "mixture" => {
            for ((point, noise), result) in items(b).iter().zip(items(c)).zip(d) {
                *result = log_likelihood(&items(a)[0], point, noise).ok().expect("a good item");
            }
        }
        _ => {
            for (((a, weights), b), x) in
                items(a).iter().zip(items(b)).zip(items(c)).zip(items_mut(d))
            {
                *x = fit::<T>(a, weights, b).ok().expect("a good item");
            }
        }
    }
}
