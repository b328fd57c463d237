//! The counts that the kernels have reached, which `cargo xtask test` holds them to.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::{Case, Row, cases, measure};

/// The least bound, in percent of the bandwidth.
fn least_bound(Case { operation, dtype, n }: &Case) -> f64 {
    match (operation.as_str(), *dtype, n) {
        (_, _, 33..) => 9.0,
        ("invert" | "multiply" | "similarity" | "similarity-packed", _, ..=16) => 90.0,
        ("invert", "f64", 25) => 73.0,
        ("invert" | "multiply", ..) => 75.0,
        ("eigen", _, 3) => 70.0,
        ("eigen", ..) => 55.0,
        ("solve-factored" | "complex-invert" | "least-squares", ..) => 90.0,
        ("definite" | "indefinite" | "factor", ..) => 58.0,
        ("solve" | "determinant", ..) => 24.0,
        _ => 44.0,
    }
}

/// The most machine instructions, over those of the inverse.
fn most_instructions(Case { operation, n, .. }: &Case) -> f64 {
    match (operation.as_str(), n) {
        ("solve" | "determinant" | "definite", 33..) => 1.7,
        ("solve" | "determinant" | "packed", 2) | ("indefinite", _) => 1.45,
        ("solve", _) => 1.27,
        ("determinant", _) => 1.2,
        ("definite" | "packed", _) => 1.0,
        _ => f64::INFINITY,
    }
}

/// Runs every size in the simulator's `tests`, whose kernels are the modules in `folder`.
pub fn check(tests: &mut Command, folder: &Path) -> Result<()> {
    let mut all = cases("invert,solve,determinant,definite", "2-32,64,128")?;
    all.extend(cases("factor,solve-factored,indefinite,packed", "2-32")?);
    all.extend(cases("multiply,similarity,similarity-packed", "2-32")?);
    all.extend(cases("complex-invert", "2-5")?);
    all.extend(cases("least-squares", "2-4")?);
    let only_single = cases("complex-invert", "6-8")?;
    all.extend(only_single.into_iter().filter(|case| case.dtype == "f32"));
    all.extend(cases("eigen", "3-4")?);
    let rows = measure(tests, folder, all)?;
    let mut misses = Vec::new();
    for row @ Row { case, machine, .. } in &rows {
        let inverse = Case { operation: "invert".into(), ..case.clone() };
        let inverse =
            rows.iter().find(|row| row.case == inverse).map_or(f64::NAN, |row| row.machine);
        let (bound, limit) = row.bound();
        if bound < least_bound(case) {
            misses.push(format!("{case} is held to {bound:.1}% by {limit}"));
        }
        if machine / inverse > most_instructions(case) {
            misses.push(format!(
                "{case} has {:.2} times the inverse's instructions",
                machine / inverse
            ));
        }
    }
    ensure!(misses.is_empty(), "these counts have become worse:\n{}", misses.join("\n"));
    Ok(())
}
