//! `Debug` prints nested lists, and `Display` an aligned table. Both honour a precision.

use crate::{Packable, SMatrix, SVector, SymMatrix};
use core::fmt::{self, Debug, Display, Formatter, Write};

/// Counts the characters written to it.
struct Width(usize);

impl Write for Width {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text.chars().count();
        Ok(())
    }
}

fn write_entry(
    out: &mut impl Write,
    entry: &impl Display,
    width: usize,
    precision: Option<usize>,
) -> fmt::Result {
    match precision {
        Some(precision) => write!(out, "{entry:>width$.precision$}"),
        None => write!(out, "{entry:>width$}"),
    }
}

fn write_table<T: Display, const C: usize>(rows: &[[T; C]], f: &mut Formatter<'_>) -> fmt::Result {
    let precision = f.precision();
    let mut widths = [f.width().unwrap_or(0); C];
    for row in rows {
        for j in 0..C {
            let mut width = Width(0);
            write_entry(&mut width, &row[j], 0, precision)?;
            widths[j] = widths[j].max(width.0);
        }
    }
    for (i, row) in rows.iter().enumerate() {
        f.write_str(if i == 0 { "[" } else { "\n[" })?;
        for j in 0..C {
            f.write_str(if j == 0 { "" } else { "  " })?;
            write_entry(f, &row[j], widths[j], precision)?;
        }
        f.write_str("]")?;
    }
    Ok(())
}

impl<T: Display, const N: usize> Display for SVector<T, N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_table(core::slice::from_ref(&self.0), f)
    }
}

impl<T: Display, const R: usize, const C: usize> Display for SMatrix<T, R, C> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_table(&self.0, f)
    }
}

impl<T: Packable + Display, const N: usize> Display for SymMatrix<T, N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.to_matrix(), f)
    }
}

impl<T: Packable + Debug, const N: usize> Debug for SymMatrix<T, N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Debug::fmt(&self.to_matrix(), f)
    }
}
