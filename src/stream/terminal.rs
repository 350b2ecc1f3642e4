//! Showing CSV as a table that people can read.

use bumpalo::Bump;
use unicode_width::UnicodeWidthStr;

use crate::formats::csv::{Dialect, Splitter};

const DIALECT: Dialect = Dialect { delimiter: b',', newline: b'\n', padded: false };
/// A longer cell is shown whole, but does not widen its column.
const WIDEST: usize = 40;

/// Aligns rows as they come. A column widens when it must, and never narrows.
pub struct Aligner {
    /// The header line, until it has been shown.
    header: Vec<u8>,
    widths: Vec<usize>,
}

impl Aligner {
    pub fn new(header: Vec<u8>) -> Aligner {
        Aligner { header, widths: Vec::new() }
    }

    /// The next lines of the table.
    pub fn align(&mut self, csv: &[u8]) -> Vec<u8> {
        let header = std::mem::take(&mut self.header);
        let mut rows = cells(&[&header, csv].concat());
        for row in &rows {
            self.widths.resize(self.widths.len().max(row.len()), 1);
            for (width, cell) in self.widths.iter_mut().zip(row) {
                *width = cell.width().min(WIDEST).max(*width);
            }
        }
        if !header.is_empty() {
            rows.insert(1, self.widths.iter().map(|&width| "─".repeat(width)).collect());
        }
        let lines = rows.iter().map(|row| {
            let padded = row.iter().zip(&self.widths).map(|(cell, width)| {
                format!("{cell}{}", " ".repeat(2 + width.saturating_sub(cell.width())))
            });
            format!("{}\n", padded.collect::<String>().trim_end())
        });
        lines.collect::<String>().into_bytes()
    }
}

/// The cells of each row, with control characters spelt out so that they cannot act on a terminal.
fn cells(csv: &[u8]) -> Vec<Vec<String>> {
    let (mut splitter, arena) = (Splitter::new(csv, 0, DIALECT), Bump::new());
    let rows = std::iter::from_fn(|| {
        let mut cells = Vec::new();
        splitter.next(&mut cells)?;
        let shown = cells.iter().map(|cell| {
            let cell = String::from_utf8_lossy(&csv[cell.range()]);
            crate::formats::text::printable(DIALECT.content(&cell, &arena).chars())
        });
        Some(shown.collect())
    });
    rows.collect()
}
