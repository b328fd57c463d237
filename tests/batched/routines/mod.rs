//! Solves, determinants, symmetric inverses and products.

mod cholesky;
mod determinant;
mod many_sides;
mod product;
mod product_forms;
mod shared;
mod solve;
mod symmetric;

use crate::support::{all_configurations, assert_same_bits, label};
use batchmat::{Engine, Real, Report};

/// Exact sizes on either side of each kernel's range.
const SIZES: [usize; 13] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 16, 17, 32];

/// Checks that `operation` gives the same bits, statuses and estimates in every configuration.
fn agree<T: Real>(engines: &[Engine], len: usize, operation: impl Fn(&Engine) -> (Vec<T>, Report)) {
    let (expected, first) = operation(&engines[0]);
    for engine in &engines[1..] {
        let ((found, report), context) = (operation(engine), format!("{}, {len}", label(engine)));
        assert_eq!(report.statuses(), first.statuses(), "{context}");
        assert_same_bits(&found, &expected, len, &context);
        let [found, expected] = [&report, &first].map(|report| report.error_estimates().unwrap());
        assert_same_bits(found, expected, 1, &context);
    }
}

fn configurations() -> Vec<Engine> {
    all_configurations(Engine::builder())
}

/// Enough matrices for several partial groups, and few enough for the simulator.
fn few(n: usize) -> usize {
    if n <= 8 { 203 } else { 25 }
}
