//! Which plots the rows make.

use super::Profile;
use super::chart::Plot;
use super::operation::Operation;
use super::row::Row;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::path::Path;

type Measure = fn(&Row) -> Option<f64>;

/// What is drawn against the size: the end of the file's name, the axis and the value.
const BY_SIZE: [(&str, &str, Measure); 3] = [
    ("time", "ns per matrix", Row::ns_per_matrix),
    ("bandwidth", "GB/s, read and written", Row::gb_per_second),
    ("instructions", "PTX warp instructions per matrix", Row::instructions_per_matrix),
];

/// Writes the plots of one back end into `folder`.
pub fn draw(folder: &Path, profile: &Profile, rows: &[Row]) -> Result<()> {
    let mut plots = BTreeMap::new();
    for row in rows.iter().filter(|row| row.case.backend == profile.backend) {
        let (case, dtype) = (&row.case, row.case.dtype.name());
        let prefix = case.operation.prefix("-");
        let name = if case.operation == Operation::Invert {
            "Inverse".into()
        } else {
            case.operation.to_string()
        };
        let mut add = |subject: &str, ending: &str, axes, point| {
            let stem = subject.replace(" = ", "").replace(' ', "-");
            let title = format!("{name}, {dtype}, {subject}: {}", profile.hardware);
            plots
                .entry(format!("{}-{prefix}{dtype}-{stem}-{ending}.svg", case.backend))
                .or_insert_with(|| Plot::new(title, axes))
                .add(&row.peer, point);
        };
        for (ending, axis, measure) in BY_SIZE {
            if let Some(value) = measure(row) {
                add(&case.amount.label(), ending, ["matrix size n", axis], (case.n as f64, value));
            }
        }
        let varies =
            |other: &Row| other.case.backend == case.backend && other.case.amount != case.amount;
        if let Some(time) = row.time().filter(|_| rows.iter().any(varies)) {
            let point = (time.matrices as f64, time.seconds * 1e6);
            add(&format!("n = {}", case.n), "calls", ["matrices", "microseconds per call"], point);
        }
    }
    plots.into_iter().try_for_each(|(name, plot)| {
        let path = folder.join(name);
        plot.write(&path).with_context(|| format!("cannot write {}", path.display()))
    })
}
