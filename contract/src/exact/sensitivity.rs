//! What rounding the input can do, from |A| and |X| with X the exact inverse.

use super::Magnitude;

/// The magnitudes of a matrix's entries, row by row.
pub type Sizes = Vec<Vec<Magnitude>>;

const POWER_STEPS: usize = 6;

pub fn times(matrix: &Sizes, vector: &[Magnitude]) -> Vec<Magnitude> {
    matrix.iter().map(|row| row.iter().zip(vector).map(|(&a, &b)| a * b).sum()).collect()
}

pub fn transpose(matrix: &Sizes) -> Sizes {
    (0..matrix.len()).map(|j| matrix.iter().map(|row| row[j]).collect()).collect()
}

/// Whether the spectral radius of u |X| |A| is certainly 1 or more.
///
/// It is if that matrix shrinks no entry of some vector that is neither negative nor zero.
pub fn is_nearly_singular(a: &Sizes, x: &Sizes, roundoff: f64) -> bool {
    let step = |vector: &[Magnitude]| times(x, &times(a, vector));
    let mut vector = (0..4 * POWER_STEPS).fold(vec![Magnitude::ONE; a.len()], |v, _| step(&v));
    // Entries outside the worst diagonal block do shrink, so they are dropped.
    loop {
        let kept = vector.iter().zip(step(&vector)).map(|(&entry, next)| {
            if roundoff * next.over(entry) < 1.0 { Magnitude::ZERO } else { entry }
        });
        let kept = Vec::from_iter(kept);
        if kept == vector {
            return Magnitude::largest(kept) > Magnitude::ZERO;
        }
        vector = kept;
    }
}

/// The least condition number found in units up to `widest` either way.
///
/// The candidates approach Bauer's optimal scaling, which comes from the Perron vectors of |X| |A|.
pub fn condition_in_best_units(a: &Sizes, x: &Sizes, widest: f64) -> f64 {
    let (a_transposed, x_transposed) = (transpose(a), transpose(x));
    let ones = vec![Magnitude::ONE; a.len()];
    let mut best = condition(a, x, &ones, &ones);
    let (mut right, mut left) = (ones.clone(), ones);
    for _ in 0..POWER_STEPS {
        let (row_sums, column_sums) = (times(a, &right), times(&a_transposed, &left));
        let (rows, columns) =
            (units(&left, &row_sums, widest), units(&right, &column_sums, widest));
        best = best.min(condition(a, x, &rows, &columns));
        (right, left) = (times(x, &row_sums), times(&x_transposed, &column_sums));
    }
    best
}

/// The roots of `weights / sums`, centred on 1 and held within `widest` of it.
fn units(weights: &[Magnitude], sums: &[Magnitude], widest: f64) -> Vec<Magnitude> {
    let roots =
        Vec::from_iter(weights.iter().zip(sums).map(|(&weight, &sum)| (weight / sum).sqrt()));
    let largest = Magnitude::largest(roots.iter().copied());
    let centre = (largest / Magnitude::largest(reciprocals(&roots))).sqrt();
    roots.iter().map(|root| Magnitude::of(root.over(centre).clamp(1.0 / widest, widest))).collect()
}

fn reciprocals(vector: &[Magnitude]) -> Vec<Magnitude> {
    vector.iter().map(|&entry| Magnitude::ONE / entry).collect()
}

/// The larger of the condition numbers in the norms 1 and ∞, which bounds that in the norm 2.
fn condition(a: &Sizes, x: &Sizes, rows: &[Magnitude], columns: &[Magnitude]) -> f64 {
    let norm = |matrix: &Sizes, left: &[Magnitude], right: &[Magnitude]| {
        Magnitude::largest(
            times(matrix, right).into_iter().zip(left).map(|(sum, &unit)| sum * unit),
        )
    };
    let (inverse_rows, inverse_columns) = (&reciprocals(columns), &reciprocals(rows));
    let by_rows = norm(a, rows, columns) * norm(x, inverse_rows, inverse_columns);
    let by_columns =
        norm(&transpose(a), columns, rows) * norm(&transpose(x), inverse_columns, inverse_rows);
    Magnitude::largest([by_rows, by_columns]).over(Magnitude::ONE)
}
