//! The rows as a table or as CSV.

use super::Profile;
use super::row::{COPY, Case, Row};
use crate::console::{duration, print, rounded};
use anyhow::Result;
use std::fmt::Display;

const CSV_COLUMNS: &str = "peer,dtype,n,working_set,ns_per_matrix,backend,strategy,count,\
    ns_per_call,gb_per_s,fraction_of_copy,clock,launches,traffic_ratio,bank_conflicts,\
    warp_instructions_per_matrix,operation";
const TIME_COLUMNS: [&str; 4] = ["per matrix", "per call", "GB/s", "of copy"];
const COUNT_COLUMNS: [&str; 4] = ["launches", "traffic", "conflicts", "PTX/matrix"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    Csv,
}

impl Format {
    pub fn start(self) -> Result<()> {
        if self == Self::Csv { print(CSV_COLUMNS) } else { Ok(()) }
    }

    /// Introduces the cases that differ from `first` only in size.
    pub fn start_section(self, profile: &Profile, first: &Case) -> Result<()> {
        if self == Self::Csv {
            return Ok(());
        }
        let (columns, remark) = match profile.has_times {
            true => (TIME_COLUMNS, ""),
            false => (COUNT_COLUMNS, ": counts, and no times"),
        };
        let (dtype, amount) = (first.dtype.name(), first.amount.label());
        let (Profile { backend, hardware, .. }, operation) =
            (profile, first.operation.prefix(", "));
        print(format!("\n{backend} ({hardware}), {operation}{dtype}, {amount}{remark}"))?;
        print(table_line("n", "peer", "strategy", columns))
    }

    /// Prints all rows of one case.
    pub fn rows(self, rows: &[Row]) -> Result<()> {
        let copy = rows.iter().find(|row| row.peer == COPY).and_then(Row::ns_per_matrix);
        rows.iter().try_for_each(|row| {
            let of_copy = copy.zip(row.ns_per_matrix()).map(|(copy, ns)| copy / ns);
            print(if self == Self::Csv { csv_row(row, of_copy) } else { table_row(row, of_copy) })
        })
    }
}

fn cell(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn csv_row(row: &Row, of_copy: Option<f64>) -> String {
    let (case, time, counts) = (&row.case, row.time(), row.counts());
    let number = |value: Option<f64>| {
        cell(value.map(|value| if value < 1.0 { rounded(value) } else { format!("{value:.3}") }))
    };
    [
        row.peer.clone(),
        case.dtype.name().into(),
        case.n.to_string(),
        case.amount.label(),
        number(row.ns_per_matrix()),
        case.backend.to_string(),
        cell(row.resolved_strategy()),
        time.map_or(case.count, |time| time.matrices).to_string(),
        number(time.map(|time| time.seconds * 1e9)),
        number(row.gb_per_second()),
        number(of_copy),
        cell(time.map(|time| time.clock)),
        cell(counts.map(|counts| counts.launches)),
        number(row.traffic_ratio()),
        cell(counts.map(|counts| counts.bank_conflicts)),
        number(row.instructions_per_matrix()),
        case.operation.to_string(),
    ]
    .join(",")
}

fn table_row(row: &Row, of_copy: Option<f64>) -> String {
    let cells = match row.counts() {
        None => [
            row.ns_per_matrix().map(|ns| duration(ns * 1e-9)),
            row.time().map(|time| duration(time.seconds)),
            row.gb_per_second().map(rounded),
            of_copy.map(|fraction| format!("{:.1}%", 100.0 * fraction)),
        ],
        Some(counts) => [
            Some(counts.launches.to_string()),
            row.traffic_ratio().map(rounded),
            Some(counts.bank_conflicts.to_string()),
            row.instructions_per_matrix().map(rounded),
        ],
    };
    table_line(row.case.n, &row.peer, &cell(row.resolved_strategy()), cells.map(cell))
}

fn table_line(n: impl Display, peer: &str, strategy: &str, cells: [impl Display; 4]) -> String {
    let [a, b, c, d] = cells;
    format!("{n:>4}  {peer:<19} {strategy:<8} {a:>11} {b:>11} {c:>11} {d:>11}")
}
