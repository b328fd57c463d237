//! Determinants, which keep their value whatever their status.

use super::Factored;
use crate::group::Group;
use crate::linalg::Determinant;
use crate::rules::{Outcome, Range, exponent, smallest_safe};
use crate::tile::{Indexed, WorkspaceOf, index};
use crate::{Lanes, Mask, Real, Status, for_own};

/// The determinant of the matrix whose entries `input` gives, from its factors: its value, or its sign
/// and `logarithm`.
#[inline(always)]
pub fn determinant<V: Lanes, I: Indexed<Value = V>>(
    tile: I,
    work: &WorkspaceOf<I>,
    (factored, limit): (Factored<V>, V),
    logarithm: bool,
    input: impl Fn(usize, usize) -> V,
) -> ([V; 2], Outcome<V>) {
    let (mut sign, mut power) = (V::of(1.0), V::of(0.0));
    for_own!(tile, |k| {
        sign = V::select(work.swaps[k].equals(index(k)), sign, -sign);
        power = power - (exponent(work.rows[k]) + exponent(work.columns[k]));
    });
    let [sign, power] = tile.group().reduce(
        [sign, power],
        #[inline(always)]
        |one, other| [one[0] * other[0], one[1] + other[1]],
    );
    let mut determinant = Determinant::<V>::one();
    let mut outcome = factored.outcome(V::of(1.0), limit);
    if tile.n() == 2 {
        let [difference, cross] = of_two_by_two(
            #[inline(always)]
            |i, j| input(i, j) * work.rows[i] * work.columns[j],
        );
        determinant.multiply(difference);
        let is_zero = difference.equals(V::of(0.0)) & smallest_safe::<V>().less(cross.abs());
        outcome = outcome.failed_if(is_zero & factored.code.equals(V::of(0.0)), Status::Singular);
    } else {
        let [fraction, exponent] = tile.accumulate(
            &work.scratch[2],
            [V::of(1.0), V::of(0.0)],
            #[inline(always)]
            |product, pivot| times(product, pivot),
            #[inline(always)]
            |one, other| times([one[0], one[1] + other[1]], other[0]),
        );
        determinant = Determinant { fraction: fraction * sign, exponent };
    }
    determinant.exponent = determinant.exponent + power;
    let (values, judged) =
        judge_determinant(determinant, logarithm, outcome, Range::of::<V::Scalar>(), limit);
    (values, judged.unless(outcome.is_doubtful(), outcome))
}

/// [`Determinant::multiply`] on a fraction and an exponent.
#[inline(always)]
fn times<V: Lanes>([fraction, exponent]: [V; 2], factor: V) -> [V; 2] {
    let mut product = Determinant { fraction, exponent };
    product.multiply(factor);
    [product.fraction, product.exponent]
}

/// Writes out a determinant with this `outcome`, and adds what that costs in the `range`.
#[inline(always)]
pub fn judge_determinant<V: Lanes>(
    mut determinant: Determinant<V>,
    logarithm: bool,
    outcome: Outcome<V>,
    range: Range<V>,
    limit: V,
) -> ([V; 2], Outcome<V>) {
    let (zero, non_finite) = (V::of(0.0), outcome.is(Status::NonFinite));
    determinant.fraction = V::select(outcome.failed(), zero, determinant.fraction);
    determinant.exponent = V::select(outcome.failed(), zero, determinant.exponent);
    let (mut values, error, leaves) = if logarithm {
        let values = determinant.logarithm();
        (values, (values[1].abs() + V::of(1.0)) * (range.epsilon + range.epsilon), V::never())
    } else {
        let value = determinant.value();
        let is_tiny = value.abs().less(range.smallest) & !outcome.failed();
        let lost = if is_tiny.any() {
            range.lost(determinant.fraction, determinant.exponent)
        } else {
            zero
        };
        let (error, leaves) = range.judge(value.abs(), lost, limit);
        let end = V::select(value.abs().less(V::of(1.0)), zero, value * V::splat(Real::INFINITY));
        ([V::select(leaves, end, value), zero], error, leaves)
    };
    for value in &mut values {
        *value = V::select(non_finite, V::splat(Real::NAN), *value);
    }
    let error = outcome.error + error;
    let judged = Outcome::new(outcome.is_ok() & error.less(limit), error)
        .failed_if(leaves, Status::NonFinite);
    (values, judged.unless(outcome.failed(), outcome))
}

/// The determinant of a 2x2 matrix, and the product that it subtracts. Kahan's way is exact for small integers.
#[inline(always)]
pub(super) fn of_two_by_two<V: Lanes>(entry: impl Fn(usize, usize) -> V) -> [V; 2] {
    let (above, below) = (entry(0, 1), entry(1, 0));
    let cross = above * below;
    [entry(0, 0).mul_add(entry(1, 1), -cross) - above.mul_add(below, -cross), cross]
}
