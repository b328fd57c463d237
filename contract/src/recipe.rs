//! From a few numbers to a problem: a member of a family, reordered, in units, with right sides.

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::families::Draw;
use crate::{FAMILIES, Family, Matrix, Precision, Problem};

/// The kinds that [`right_side`] knows.
const KINDS_OF_RIGHT_SIDE: usize = 7;

/// Everything that decides a problem.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// The kind of matrix.
    pub family: Family,
    /// The type.
    pub precision: Precision,
    /// The size of the matrix.
    pub n: usize,
    /// From 0 to 1, which is usually past the limit.
    pub hardness: f64,
    /// From 0 to 1, with a meaning that is the family's own.
    pub shape: f64,
    /// Decides the rest.
    pub seed: u64,
}

impl Recipe {
    /// A random member of `family`.
    pub fn random(family: Family, precision: Precision, n: usize, rng: &mut StdRng) -> Self {
        Self {
            family,
            precision,
            n,
            hardness: rng.random(),
            shape: rng.random(),
            seed: rng.random(),
        }
    }

    /// `count` problems that take the families in turn, and depend on the arguments alone.
    pub fn batch(precision: Precision, n: usize, count: usize) -> Vec<Problem> {
        let mut rng = StdRng::seed_from_u64(2 * n as u64 + precision as u64);
        // Short batches of different sizes must not all have the same families.
        let families = FAMILIES.iter().cycle().skip(rng.random_range(0..FAMILIES.len()));
        let problem = |&family| Self::random(family, precision, n, &mut rng).problem();
        families.take(count).map(problem).collect()
    }

    /// The problem, with a right-hand side of each kind in a random order.
    pub fn problem(&self) -> Problem {
        let Self { family, precision, n, hardness, shape, seed } = *self;
        let rng = StdRng::seed_from_u64(seed);
        let mut a = (family.make)(&mut Draw { n, precision, hardness, shape, rng });
        // A stream of its own, so that the hardness and the shape change nothing else.
        let rng = &mut StdRng::seed_from_u64(!seed);
        if rng.random_bool(0.25) {
            a = reordered(&a, rng);
        }
        if rng.random_bool(0.35) {
            let widest = precision.widest_unit().powf(rng.random());
            let changed = in_random_units(&a, widest, rng.random(), rng);
            a = if changed.amax() < precision.largest() { changed } else { a };
        }
        a.apply(|entry| *entry = precision.round(*entry));
        let mut kinds = Vec::from_iter(0..KINDS_OF_RIGHT_SIDE);
        kinds.shuffle(rng);
        let sides = kinds.into_iter().flat_map(|kind| right_side(kind, &a, precision, rng));
        let b = Matrix::from_vec(n, KINDS_OF_RIGHT_SIDE, sides.collect());
        Problem { family: family.name.to_owned(), precision, a, b }.rounded()
    }
}

/// Zero, a unit vector, A 1, A x, or random: plain, graded or at an edge of the range.
///
/// Any `kind` picks one of them.
pub fn right_side(kind: usize, a: &Matrix, precision: Precision, rng: &mut StdRng) -> Vec<f64> {
    let n = a.nrows();
    let normal = Matrix::from_fn(n, 1, |_, _| rng.sample(StandardNormal));
    let (chosen, widest) = (rng.random_range(0..n), precision.largest().powf(rng.random()));
    let b = match kind % KINDS_OF_RIGHT_SIDE {
        0 => Matrix::zeros(n, 1),
        1 => Matrix::from_fn(n, 1, |i, _| f64::from(i == chosen)),
        2 => a * Matrix::repeat(n, 1, 1.0),
        3 => a * normal,
        4 => normal,
        5 => normal.map(|entry| entry * widest.powf(rng.random_range(-1.0..1.0))),
        _ => {
            let margin = precision.epsilon().powf(-2.0 * rng.random::<f64>());
            let edges = [precision.largest() / margin, precision.smallest_subnormal() * margin];
            normal * edges[rng.random_range(0..2)]
        }
    };
    b.data.into()
}

/// Symmetry survives both this and new units, which would else leave few symmetric matrices.
fn reordered(a: &Matrix, rng: &mut StdRng) -> Matrix {
    let mut orders = [(); 2].map(|()| Vec::from_iter(0..a.nrows()));
    orders.iter_mut().for_each(|order| order.shuffle(rng));
    let (rows, columns) = (&orders[0], &orders[usize::from(!looks_symmetric(a))]);
    a.select_rows(rows).select_columns(columns)
}

/// Units up to `widest` either way. Powers of two keep a singular matrix singular.
pub(crate) fn in_random_units(a: &Matrix, widest: f64, in_twos: bool, rng: &mut StdRng) -> Matrix {
    let mut unit = || {
        let exponent = widest.log2() * rng.random_range(-1.0..1.0);
        if in_twos { exponent.trunc() } else { exponent }.exp2()
    };
    let units = [(); 2].map(|()| Vec::from_iter((0..a.nrows()).map(|_| unit())));
    let (rows, columns) = (&units[0], &units[usize::from(!looks_symmetric(a))]);
    a.map_with_location(|i, j, entry| entry * (rows[i] * columns[j]))
}

fn looks_symmetric(a: &Matrix) -> bool {
    a.iter().zip(&a.transpose()).all(|(entry, twin)| (entry - twin).abs() <= entry.abs() / 8.0)
}
