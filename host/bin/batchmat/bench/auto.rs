//! Compares the strategy that `auto` picks with the fastest one.

use super::operation::Operation;
use super::row::Row;
use crate::Outcome;
use batchmat::Strategy;

/// How much slower than the best the choice may be.
const TOLERANCE: f64 = 1.1;

/// A line for each case in which `auto` loses, and a total.
pub fn judge(rows: &[Row]) -> (String, Outcome) {
    let cases = rows.chunk_by(|first, second| first.case == second.case);
    let cases: Vec<_> = cases.filter(|rows| rows[0].case.operation == Operation::Invert).collect();
    let losses: String = cases.iter().filter_map(|rows| loss(rows)).collect();
    let (lost, total) = (losses.lines().count(), cases.len());
    let outcome = if lost == 0 { Outcome::AllOk } else { Outcome::Flagged };
    let won = total - lost;
    (
        format!("{losses}auto is within 10% of the fastest strategy in {won} of {total} cases"),
        outcome,
    )
}

fn loss(rows: &[Row]) -> Option<String> {
    let auto = rows.iter().find(|row| row.strategy == Some(Strategy::Auto))?;
    let chosen = auto.resolved_strategy()?;
    let times =
        rows.iter().filter_map(|row| Some((row.resolved_strategy()?, row.ns_per_matrix()?)));
    let by_time = |first: &(_, f64), second: &(_, f64)| first.1.total_cmp(&second.1);
    let (_, ours) = times.clone().filter(|time| time.0 == chosen).min_by(by_time)?;
    let (fastest, best) = times.min_by(by_time)?;
    let ratio = ours / best;
    (ratio > TOLERANCE).then(|| {
        format!("{}: auto picks {chosen}, but {fastest} is {ratio:.2} times as fast\n", auto.case)
    })
}
