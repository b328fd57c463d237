//! The report, in Markdown.

use crate::cell::Cell;
use crate::name;
use crate::options::Options;
use crate::ours::Interface;

/// The most that the time over n³ may rise from one size to the next.
const CLIFF: f64 = 1.5;
/// The most time over the general inverse's, for an operation that has less to do.
const DETOUR: f64 = 1.25;

/// The cells of each operation, type and interface are in the order of their sizes.
pub fn print(options: &Options, cells: &[Cell]) {
    let missed = cells.iter().filter(|cell| cell.shortfall() > 1.0).count();
    let lost = cells.iter().filter(|cell| cell.lead() < 1.0).count();
    println!("\nOf {} cells, {missed} miss their target and {lost} lose to a peer.", cells.len());

    let columns = "ns | best peer | its ns | peer / ours | target | ours / inverse | ours / copy";
    let rows = cells.iter().map(|cell| {
        let copy = cell.copy.map_or(String::new(), |copy| rounded(cell.ours / copy));
        let [ours, peer] = [cell.ours, cell.peer].map(|seconds| rounded(seconds * 1e9));
        let [lead, target, inverse] =
            [cell.lead(), cell.target(), cell.over_inverse()].map(rounded);
        let more =
            format!("{ours} | {} | {peer} | {lead} | {target} | {inverse} | {copy}", cell.route);
        (cell, cell.shortfall(), more)
    });
    worst_first(options, "The worst cells", &format!("ours / allowed | {columns}"), rows);

    let cliffs = cells.iter().enumerate().filter_map(|(index, cell)| {
        let series = |cell: &Cell| (cell.operation, cell.element, cell.interface);
        let smaller = cells[..index].iter().rfind(|other| series(other) == series(cell))?;
        let rise = cell.rise_from(smaller);
        (rise > CLIFF).then(|| (cell, rise, smaller.n.to_string()))
    });
    worst_first(options, "Cliffs", "rise of time / n³ | from n", cliffs);

    let through_engine = || cells.iter().filter(|cell| cell.interface == Interface::Engine);
    let detours = through_engine()
        .filter(|cell| cell.operation.is_within_inverse() && cell.over_inverse() > DETOUR)
        .map(|cell| (cell, cell.over_inverse(), rounded(cell.ours * 1e9)));
    worst_first(options, "Detours", "ours / inverse | ns", detours);

    let cells: Vec<_> = through_engine().collect();
    if !cells.is_empty() {
        by_size(options, "Our time over our general inverse's", &cells, Cell::over_inverse);
        by_size(options, "The best peer's time over ours", &cells, Cell::lead);
    }
}

/// Each row has a cell, how bad it is, and its further columns.
fn worst_first<'a>(
    options: &Options,
    title: &str,
    columns: &str,
    rows: impl Iterator<Item = (&'a Cell, f64, String)>,
) {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by(|one, other| other.1.total_cmp(&one.1));
    if rows.is_empty() {
        return println!("\n## {title}: none");
    }
    println!("\n## {title}, of {}\n\n| operation | type | n | interface | {columns} |", rows.len());
    println!("| --- | --- | --: | --- |{}", " --: |".repeat(columns.split('|').count()));
    let mut listed = Vec::new();
    for (&Cell { operation, element, n, interface, .. }, badness, more) in rows {
        if listed.iter().filter(|&&other| other == interface).count() < options.worst {
            listed.push(interface);
            let (operation, element, interface) = (name(operation), name(element), name(interface));
            println!(
                "| {operation} | {element} | {n} | {interface} | {} | {more} |",
                rounded(badness)
            );
        }
    }
}

fn by_size(options: &Options, title: &str, cells: &[&Cell], figure: fn(&Cell) -> f64) {
    let sizes = options.sizes();
    println!("\n## {title}, through the engine");
    for &element in &options.types {
        let header: String = sizes.iter().map(|n| format!(" {n} |")).collect();
        println!("\n| {} |{header}\n| --- |{}", name(element), " --: |".repeat(sizes.len()));
        for &operation in &options.operations {
            let entry = |&n: &usize| {
                let cell = cells
                    .iter()
                    .find(|cell| (cell.operation, cell.element, cell.n) == (operation, element, n));
                format!(" {} |", cell.map_or(String::new(), |cell| rounded(figure(cell))))
            };
            println!("| {} |{}", name(operation), sizes.iter().map(entry).collect::<String>());
        }
    }
}

/// With at least two digits.
fn rounded(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 9.95) + usize::from(value < 0.995))
}
