//! The peers that are Rust crates. The benchmark builds this for the CPU at hand, and loads it.

mod in_faer;
mod in_nalgebra;
#[path = "../../problem.rs"]
pub mod problem;

use problem::{Measure, Problem};

trait Float: nalgebra::RealField + faer::traits::RealField + Copy + Default + Into<f64> {}
impl Float for f32 {}
impl Float for f64 {}

/// Hands `measure` each route that the crate `peer` has for a problem in `f32`.
#[unsafe(no_mangle)]
pub fn offer_f32(peer: &str, problem: Problem<'_, f32>, measure: Measure<'_, f32>) {
    offer(peer, problem, measure)
}

/// The same in `f64`.
#[unsafe(no_mangle)]
pub fn offer_f64(peer: &str, problem: Problem<'_, f64>, measure: Measure<'_, f64>) {
    offer(peer, problem, measure)
}

fn offer<T: Float>(peer: &str, problem: Problem<'_, T>, measure: Measure<'_, T>) {
    match peer {
        "faer" => in_faer::offer(problem, measure),
        _ => in_nalgebra::offer(problem, measure),
    }
}
