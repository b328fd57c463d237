//! The status that the contract demands of a problem, where it demands one.

use std::ops::Range;

use batchmat::Status;

use super::{Breach, Case, Clause, DEFAULT_LIMIT};
use crate::Call;
use crate::calls::{Input, Output};
use crate::exact::Target;

/// A good problem moves by less than this when its input is rounded.
const GOOD: f64 = 1.0 / 256.0;

/// The promise that `status` breaks, if any, whatever the values are.
pub fn check(
    case: &Case,
    call: Call,
    columns: Range<usize>,
    status: Status,
    limit: f64,
) -> Option<Breach> {
    let demand = |is_met: bool, clause, severity: f64, reason: &str| {
        (!is_met).then(|| Breach { clause, severity, detail: format!("{reason}: {status}") })
    };
    let (precision, b) = (case.problem.precision, case.problem.b.columns_range(columns.clone()));
    let inputs = || case.problem.a.iter().chain(&b).map(|entry| entry.abs());
    if !inputs().all(f64::is_finite) {
        return demand(status == Status::NonFinite, Clause::Range, 1.0, "input is not finite");
    }

    let is_wrong_kind = match call.input() {
        Input::General | Input::Packed => Some(false),
        Input::BothTriangles => case.asymmetry().is_too_large,
        Input::Definite => None,
        Input::BothOfDefinite => case.asymmetry().is_too_large.filter(|&is_wrong| is_wrong),
    };
    if is_wrong_kind.is_some_and(|is_wrong| is_wrong != (status == Status::WrongKind)) {
        let entrywise = case.asymmetry().entrywise;
        return demand(false, Clause::Kind, 1.0, &format!("entries differ by {entrywise:.1e}"));
    }
    if call.output() == Output::Similarity {
        return None;
    }

    let Some(reference) = &case.reference else {
        return demand(!status.is_ok(), Clause::Singular, 1.0, "exactly singular");
    };
    let needs_definite = matches!(call.input(), Input::Definite | Input::BothOfDefinite);
    let has_both = matches!(call.input(), Input::BothTriangles | Input::BothOfDefinite);
    let may_be_asymmetric = has_both && case.asymmetry().is_too_large != Some(false);
    let cholesky = needs_definite.then(|| case.cholesky()).flatten();
    if cholesky.is_some() && !may_be_asymmetric && status == Status::WrongKind {
        return demand(false, Clause::Kind, 1.0, "positive definite");
    }
    let targets: Vec<&Target> = match call.output() {
        Output::Lower => cholesky.iter().map(|exact| &exact.lower).collect(),
        Output::Whitened => {
            cholesky.iter().flat_map(|exact| &exact.whitened[columns.clone()]).flatten().collect()
        }
        Output::Solution => reference.solutions[columns].iter().flatten().collect(),
        Output::Determinant | Output::LogDeterminant => vec![&reference.determinant],
        _ => vec![&reference.inverse],
    };
    let sensitivity = targets.iter().map(|target| target.sensitivity).fold(0.0, f64::max);
    let condition = reference.condition * precision.roundoff();
    let reason = &format!("rounding moves it by {sensitivity:.1e}, u cond = {condition:.1e}");
    // Factors can still serve a right-hand side whose solution is better determined.
    if reference.is_nearly_singular || sensitivity >= 1.0 && call.output() != Output::Factors {
        return demand(!status.is_ok(), Clause::Hopeless, sensitivity, reason);
    }

    // A subnormal input, or a dropped triangle, stands for more than one rounding.
    let smallest = inputs().filter(|&entry| entry > 0.0).fold(f64::MAX, f64::min);
    let dropped = if has_both { case.asymmetry().entrywise } else { 0.0 };
    let roundings =
        (precision.smallest_normal() / smallest).max(1.0) + dropped / precision.roundoff();
    let margin = GOOD / (roundings * sensitivity.max(condition));
    let is_well_posed = margin > 1.0;
    if needs_definite && cholesky.is_none() {
        let is_met = if is_well_posed { status == Status::WrongKind } else { !status.is_ok() };
        return demand(is_met, Clause::Kind, margin, "not positive definite");
    }
    if may_be_asymmetric || !is_well_posed {
        return None;
    }
    let is_logarithm = call.output() == Output::LogDeterminant;
    if is_logarithm || targets.iter().all(|target| target.fits(precision)) {
        return demand(status.is_ok() || limit < DEFAULT_LIMIT, Clause::Good, margin, reason);
    }
    // Under a lower limit a result can be ill-conditioned as well, and either flag is right.
    let is_flagged = status == Status::NonFinite || limit < DEFAULT_LIMIT && !status.is_ok();
    let leaves_range =
        call.has_estimate() && targets.iter().any(|t| t.leaves_range(precision, limit));
    demand(is_flagged || !leaves_range, Clause::Range, margin, "the result leaves the range")
}
