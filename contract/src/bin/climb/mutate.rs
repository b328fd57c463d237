//! The steps of a climb.

use batchmat_contract::{Matrix, Problem, Recipe, right_side};
use rand::RngExt;
use rand::rngs::StdRng;
use rand_distr::StandardNormal;

/// The same family and size, with one parameter changed.
pub fn nearby_recipe(mut recipe: Recipe, rng: &mut StdRng) -> Recipe {
    let step = rng.sample::<f64, _>(StandardNormal) * 0.3 * 0.01_f64.powf(rng.random());
    match rng.random_range(0..4) {
        0 | 1 => recipe.hardness = (recipe.hardness + step).clamp(0.0, 1.0),
        2 => recipe.shape = (recipe.shape + step).clamp(0.0, 1.0),
        _ => recipe.seed = rng.random(),
    }
    recipe
}

/// The problem with other entries, units or right-hand side. A symmetric one mostly stays so.
pub fn nearby_problem(problem: &Problem, solves: bool, rng: &mut StdRng) -> Problem {
    let (n, precision, mut next) = (problem.n(), problem.precision, problem.clone());
    let keeps_symmetry = problem.is_symmetric() && rng.random_bool(0.95);
    let (i, j) = (rng.random_range(0..n), rng.random_range(0..n));
    // Small steps reroll the rounding errors, and large ones change the problem.
    let step = rng.sample::<f64, _>(StandardNormal) * precision.epsilon().powf(rng.random());
    let unit = rng.random_range(-8.0..8.0_f64);
    let unit = if rng.random() { unit.round() } else { unit }.exp2();
    let (a, b) = (&mut next.a, &mut next.b);
    match rng.random_range(0..if solves { 11 } else { 8 }) {
        0 | 1 => a[(i, j)] *= 1.0 + step,
        2 => a[(i, j)] = if rng.random() { 0.0 } else { step * a.row(i).amax() },
        // Changing equal entries together keeps their errors in step.
        3 => a.apply(|entry| *entry *= if *entry == problem.a[(i, j)] { 1.0 + step } else { 1.0 }),
        4 => *a *= unit,
        5 => a.set_diagonal(&(a.diagonal() * (1.0 + step))),
        6 | 7 => {
            let is_row = rng.random::<bool>();
            if is_row || keeps_symmetry {
                a.row_mut(i).scale_mut(unit);
                b.row_mut(i).scale_mut(unit);
            }
            if !is_row || keeps_symmetry {
                a.column_mut(i).scale_mut(unit);
            }
        }
        8 => b[i] *= 1.0 + step,
        9 => b[i] *= unit,
        _ => *b = Matrix::from_vec(n, 1, right_side(rng.random_range(0..1000), a, precision, rng)),
    }
    if keeps_symmetry {
        a[(j, i)] = a[(i, j)];
    }
    next.rounded()
}
