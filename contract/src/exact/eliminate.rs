//! Gauss-Jordan elimination, without rounding or with very little.

use std::mem::take;

use super::{Dyadic, Magnitude};

/// How a reference is computed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    /// Without rounding. The time grows as n⁵.
    Exact,
    /// With 256 bits, and one more per row for the growth that partial pivoting allows.
    ///
    /// A singular matrix may pass for one that is hopelessly close to it, which is never ok either.
    Long,
}

impl Arithmetic {
    /// Exact up to the size `largest`.
    pub fn exact_up_to(largest: usize, n: usize) -> Self {
        if n <= largest { Self::Exact } else { Self::Long }
    }
}

/// The inverse is `numerators / denominator`.
pub struct Eliminated {
    pub numerators: Vec<Vec<Dyadic>>,
    pub denominator: Dyadic,
    pub determinant: Dyadic,
}

/// Inverts the matrix with these rows, unless it is singular.
pub fn eliminate(mut rows: Vec<Vec<Dyadic>>, arithmetic: Arithmetic) -> Option<Eliminated> {
    let (n, mut swaps) = (rows.len(), Vec::new());
    let mut minor = Dyadic::from(1.0);
    for k in 0..n {
        let size = |i: usize| rows[i][k].magnitude();
        let least = match arithmetic {
            Arithmetic::Exact => Magnitude::ZERO,
            Arithmetic::Long => Magnitude::largest((k..n).map(size)),
        };
        let chosen = (k..n).find(|&i| !rows[i][k].is_zero() && size(i) >= least)?;
        if chosen != k {
            rows.swap(k, chosen);
            swaps.push((k, chosen));
        }
        minor = match arithmetic {
            Arithmetic::Exact => fraction_free_step(&mut rows, k, &minor),
            Arithmetic::Long => rounded_step(&mut rows, k, &minor),
        };
    }
    for row in &mut rows {
        swaps.iter().rev().for_each(|&(k, chosen)| row.swap(k, chosen));
    }
    let is_exact = arithmetic == Arithmetic::Exact;
    Some(Eliminated {
        numerators: rows,
        denominator: if is_exact { minor.clone() } else { 1.0.into() },
        determinant: if swaps.len() % 2 == 0 { minor } else { -minor },
    })
}

/// Bareiss's step: every entry stays a minor, so the last leading one divides it. Gives the next.
fn fraction_free_step(rows: &mut [Vec<Dyadic>], k: usize, minor: &Dyadic) -> Dyadic {
    let mut pivot_row = take(&mut rows[k]);
    let pivot = std::mem::replace(&mut pivot_row[k], minor.clone());
    for row in rows.iter_mut().filter(|row| !row.is_empty()) {
        let factor = take(&mut row[k]);
        for (entry, above) in row.iter_mut().zip(&pivot_row) {
            *entry = (&pivot * entry - &factor * above).divide_exactly(minor);
        }
    }
    rows[k] = pivot_row;
    pivot
}

/// The usual step. Gives the next leading minor.
fn rounded_step(rows: &mut [Vec<Dyadic>], k: usize, minor: &Dyadic) -> Dyadic {
    let bits = 256 + rows.len() as u64;
    let mut pivot_row = take(&mut rows[k]);
    let pivot = std::mem::replace(&mut pivot_row[k], 1.0.into());
    let reciprocal = pivot.reciprocal(bits);
    pivot_row.iter_mut().for_each(|entry| *entry = (&reciprocal * entry).truncate(bits));
    for row in rows.iter_mut().filter(|row| !row.is_empty() && !row[k].is_zero()) {
        let factor = take(&mut row[k]);
        for (entry, above) in row.iter_mut().zip(&pivot_row).filter(|(_, above)| !above.is_zero()) {
            *entry = (take(entry) - &factor * above).truncate(bits);
        }
    }
    rows[k] = pivot_row;
    (minor * &pivot).truncate(bits)
}
