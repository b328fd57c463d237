//! The peers that are Rust crates. The benchmark builds this for the CPU at hand, and loads it.

mod in_faer;
mod in_nalgebra;
#[path = "../../problem.rs"]
#[expect(missing_docs, reason = "it is the benchmark's own")]
pub mod problem;

use nalgebra::Complex;
use problem::{Measure, Problem};

macro_rules! offers {
    ($($name:ident $kind:ident $type:ty),*) => {$(
        /// Hands `measure` each route that faer and nalgebra have for a problem.
        #[unsafe(no_mangle)]
        pub fn $name(problem: Problem<'_, $type>, measure: Measure<'_, $type>) {
            in_faer::$kind(problem, measure);
            in_nalgebra::$kind(problem, measure);
        }
    )*};
}

offers!(offer_s real f32, offer_d real f64, offer_c complex Complex<f32>, offer_z complex Complex<f64>);
