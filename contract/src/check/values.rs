//! What the contract says about the numbers in an answer.

use std::ops::Range;

use batchmat::Status;

use super::scaled::scaled_error;
use super::{Breach, Case, Clause};
use crate::calls::{Input, Output};
use crate::exact::Target;
use crate::{Answer, Call, Precision};

/// Smaller errors may be those of a reference in long arithmetic.
const NEGLIGIBLE: f64 = 1e-30;

const RESIDUAL_FACTOR: f64 = 100.0;

/// The error of an ok answer over its estimate, and the promises that it breaks.
pub fn check_ok(
    case: &Case,
    call: Call,
    columns: Range<usize>,
    answer: &Answer,
    limit: f64,
) -> (f64, Vec<Breach>) {
    let (Answer { values, estimate, .. }, mut breaches) = (answer, Vec::new());
    // Without a true answer, the status is a breach already.
    let Some(reference) = &case.reference else { return (0.0, breaches) };
    let mut demand = |is_met: bool, clause, name: &str, severity: f64| {
        if !is_met {
            let detail = format!("{name} {severity:.2e}, estimate {estimate:.2e}");
            breaches.push(Breach { clause, severity, detail });
        }
    };
    let error = match call.output() {
        _ if !values.iter().all(|value| value.is_finite()) => f64::INFINITY,
        Output::Inverse => {
            // The symmetric calls have a scaling of their own.
            if call.input() == Input::General {
                let scaled = scaled_error(&case.problem.a, &reference.inverse, values);
                demand(scaled < limit, Clause::UnderLimitScaled, "scaled error", scaled);
            }
            reference.inverse.error(values.iter().copied())
        }
        Output::Solution => {
            let (mut error, mut residual) = (0.0_f64, 0.0_f64);
            for (offset, column) in columns.clone().enumerate() {
                let Some(solution) = &reference.solutions[column] else { continue };
                let x = Vec::from_iter(values.iter().copied().skip(offset).step_by(columns.len()));
                residual = residual.max(case.residuals().ratio(column, &x));
                error = error.max(solution.error(x.into_iter()));
            }
            demand(residual <= RESIDUAL_FACTOR, Clause::SmallResidual, "residual ratio", residual);
            error
        }
        Output::Lower => {
            case.cholesky().map_or(0.0, |exact| exact.lower.error(values.iter().copied()))
        }
        Output::Whitened => {
            let exact = case.cholesky().map_or(&[][..], |exact| &exact.whitened[columns.clone()]);
            let column = |offset| values.iter().copied().skip(offset).step_by(columns.len());
            let errors =
                exact.iter().enumerate().flat_map(|(j, y)| Some(y.as_ref()?.error(column(j))));
            errors.fold(0.0, f64::max)
        }
        Output::Determinant => reference.determinant.error(values.iter().copied()),
        Output::LogDeterminant => {
            error_of_logarithm(&reference.determinant, values[0], values[1], case.problem.precision)
        }
        Output::Factors | Output::Similarity => return (0.0, breaches),
    };
    let ratio = if error < NEGLIGIBLE { 0.0 } else { error / estimate };
    demand(error < limit && *estimate <= limit, Clause::UnderLimit, "error", error);
    demand((0.0..=1.0).contains(&ratio), Clause::UnderEstimate, "error over estimate", ratio);
    (ratio, breaches)
}

/// The relative error of the determinant, less what a few roundings of its logarithm explain.
fn error_of_logarithm(exact: &Target, sign: f64, logarithm: f64, precision: Precision) -> f64 {
    let excess = exact.size().excess_of_logarithm(logarithm);
    let rounding = 2.0 * precision.epsilon() * logarithm.abs().max(1.0);
    let excess = excess - excess.clamp(-rounding, rounding);
    if sign == exact.sign() { excess.exp_m1().abs() } else { 1.0 + excess.exp() }
}

/// The promise that the values of a flagged answer break, if any.
pub fn check_flagged(case: &Case, call: Call, answer: &Answer) -> Option<Breach> {
    let (values, status) = (&answer.values[..], answer.status);
    let is_finite = case.problem.a.iter().all(|entry| entry.is_finite());
    let is_met = match (call.output(), status) {
        (_, Status::WrongKind) => values.iter().all(|value| value.is_nan()),
        (Output::Determinant, Status::Singular) => values == [0.0],
        (Output::LogDeterminant, Status::Singular) => values == [0.0, f64::NEG_INFINITY],
        (Output::Determinant | Output::LogDeterminant, Status::IllConditioned) => {
            !values.iter().any(|value| value.is_nan())
        }
        (Output::Determinant, _) if is_finite => is_rightly_out_of_range(case, values[0]),
        // A logarithm has room for every determinant.
        (Output::LogDeterminant, _) if is_finite => false,
        (_, Status::IllConditioned) => true,
        _ => values.iter().all(|value| value.is_nan()),
    };
    (!is_met).then(|| {
        let detail = format!("{status}, with {:?}", &values[..values.len().min(2)]);
        Breach { clause: Clause::FlaggedValue, severity: 1.0, detail }
    })
}

/// Whether a determinant has overflowed or underflowed, and the right way if that is determined.
fn is_rightly_out_of_range(case: &Case, value: f64) -> bool {
    let has_underflowed = value.abs() < case.problem.precision.smallest_normal();
    match case.reference.as_ref().map(|reference| &reference.determinant) {
        Some(exact) if exact.sensitivity < 1.0 / 256.0 => match exact.size().exponent() {
            ..0 => has_underflowed,
            _ => value == exact.sign() * f64::INFINITY,
        },
        _ => has_underflowed || value.is_infinite(),
    }
}
